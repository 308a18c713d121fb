/** A kernel in the making: its declarations and parameters, and what is known at each point of its body. */
import type { BufferSpec } from "../../subject/launch-schema.js";
import type { Node, Part } from "../tree.js";
import type { Dice } from "./dice.js";
import type { Index } from "./indices.js";
import type { Type } from "./types.js";

/** Among which work-items a value, or the path taken, is certain to be the same. */
export const [UNIFORM, GROUP_UNIFORM, VARYING] = [0, 1, 2];
export type Level = number;

/** Something that can be read, and perhaps written, without a race and within bounds. */
export interface Place {
  type: Type;
  level: Level;
  /** Where it lies, if it may be written. */
  writable?: "private" | "global";
  /** Any index in it varies no more than `level`. */
  access(scope: Scope, level: Level): Part;
}

/** A statement that leaves the block, legal under control that varies no more than `level`. */
export interface Jump {
  text: Part;
  level: Level;
  /** A `switch` hides a loop's `break`, and a loop hides both. */
  kind?: "break" | "continue";
}

/** The ids within work-groups that are all of one known size. */
export interface Group {
  ids: Index[];
  /** The local id and the group id, each flattened to one dimension. */
  item: Index;
  number: Index;
  size: number;
}

export interface Scope {
  draft: Draft;
  dice: Dice;
  places: Place[];
  indices: Index[];
  /** Together these tell the work-items apart. A helper function has none, and sees no argument of the kernel. */
  ids: Index[];
  group?: Group;
  control: Level;
  jumps: Jump[];
  /** Whether every work-item of a group is still running. */
  barriers: boolean;
  /** The most times that a work-item comes here. It is above 1 in any loop. */
  repeats: number;
  depth: number;
  /** Statements for the end of the block. */
  epilogue: Node[];
}

export interface Parameter {
  name: string;
  /** What stands before the name. */
  type: string;
  /** Parameters that share one object share one buffer. */
  buffer?: BufferSpec;
  value?: unknown;
}

/** What sets one kernel apart from the next, so that each feature is sometimes dense and sometimes absent. */
export interface Traits {
  /** Use only what every OpenCL implementation must compute alike. */
  portable: boolean;
  /** Results go straight to buffers, as in everyday kernels, and none into a hash. */
  plain: boolean;
  types: Type[];
  indexType: Index["type"];
  /** Each kind of statement, as many times as its weight. */
  statements: ((scope: Scope) => Node | undefined)[];
  /** The most times that a work-item may run one statement. */
  mostRepeats: number;
}

/** Only the declarations and parameters that the body mentions are printed. */
export class Draft {
  readonly parameters: Parameter[] = [];
  /** By name, each after those that it uses. */
  readonly programScope = new Map<string, Node>();
  readonly kernelScope = new Map<string, Node>();
  /** Read-only buffers, which any work-item may read anywhere. */
  readonly inputs: { name: string; type: Type; buffer: BufferSpec }[] = [];
  #names = 0;

  constructor(
    readonly traits: Traits,
    public statementsLeft: number,
  ) {}

  name(stem: string): string {
    return `${stem}${this.#names++}`;
  }

  addParameter(stem: string, parameter: Omit<Parameter, "name">): string {
    const name = this.name(stem);
    this.parameters.push({ name, ...parameter });
    return name;
  }
}

export function inKernel(scope: Scope): boolean {
  return scope.ids.length > 0;
}

export function pickType({ dice, draft }: Scope): Type {
  return dice.pick(draft.traits.types);
}

export function pickLevel({ dice }: Scope, most: Level = VARYING): Level {
  return Math.min(most, dice.pick([UNIFORM, GROUP_UNIFORM, VARYING, VARYING, VARYING]));
}

/** How many turns a loop here may take, up to `wanted`. */
export function turnsWithin({ draft, repeats }: Scope, wanted: number): number {
  return Math.max(1, Math.min(wanted, Math.floor(draft.traits.mostRepeats / repeats)));
}
