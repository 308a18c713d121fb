/** Charges samples of machine code, and counts of basic blocks, to the source's blocks and lines. */

import { normalize } from "node:path";
import type { SourceLocation } from "../../opencl/signature.js";
import { present } from "../../support/errors.js";
import { entryOf } from "../../support/maps.js";
import { sum } from "../../support/statistics.js";
import type { MachineInstruction } from "../asm/disassemble.js";
import { lineKey, type SourceLine } from "../sources.js";
import type { BlockCount } from "./recorder.js";
import type { SourceBlock } from "./source-blocks.js";

export interface Measures {
  /** In work-items. */
  executions: number;
  /** Of the kernel's time, from 0 to 1. */
  share: number;
  seconds: number;
  /** The share of lanes that were active, from 0 to 1. Absent for what never ran. */
  laneUse?: number;
}

export type LineProfile = SourceLine & Measures;

export interface BlockProfile extends Measures, Pick<SourceBlock, "id" | "function" | "name" | "successors"> {
  lines: SourceLine[];
}

export interface InstructionProfile extends MachineInstruction {
  share: number;
  /** Whether `location` is a neighbour's, because LLVM left the instruction on no line. */
  isBorrowed: boolean;
}

/**
 * A timer's interrupt waits for the instruction that is holding the processor up, so a sample names the one after it.
 * After a label, the one before is not known.
 */
export function chargeInstructions(
  code: MachineInstruction[],
  hitsAt: (offset: number) => number,
): InstructionProfile[] {
  const total = sum(code.map(({ offset }) => hitsAt(offset))) || 1;
  const charged = code.map((instruction) => ({ ...instruction, share: 0, isBorrowed: !instruction.location }));
  for (const [index, instruction] of charged.entries()) {
    const culprit = (instruction.label ? undefined : charged[index - 1]) ?? instruction;
    culprit.share += hitsAt(instruction.offset) / total;
  }
  // The nearest location before it in its basic block, or else the nearest after it.
  for (const [index, instruction] of charged.entries()) {
    if (!instruction.label) instruction.location ??= charged[index - 1]?.location;
  }
  for (let index = charged.length - 2; index >= 0; index--) {
    present(charged[index]).location ??= charged[index + 1]?.location;
  }
  return charged;
}

/**
 * A GPU cannot be sampled, so its time is known by block. A block's share goes evenly to its statements, and a line's
 * evenly to its instructions.
 */
export function spreadCycles(survey: SourceBlock[], cycles: number[], code: MachineInstruction[]) {
  const total = sum(cycles) || 1;
  const weighted = survey.flatMap(({ id, locations, jump }) => {
    const places = locations.length > 0 || !jump ? locations : [jump];
    return places.map((location) => ({
      location,
      share: present(cycles[id]) / total / places.length,
      isBorrowed: false,
    }));
  });
  const lines = new Map(weighted.map(({ location }) => [lineKey(location), { share: 0, instructions: 0 }]));
  for (const { location, share } of weighted) present(lines.get(lineKey(location))).share += share;
  const lineOf = ({ location }: MachineInstruction) => location && lines.get(lineKey(location));
  for (const line of code.map(lineOf)) if (line) line.instructions++;
  const instructions = code.map((instruction): InstructionProfile => {
    const line = lineOf(instruction);
    return { ...instruction, share: line ? line.share / line.instructions : 0, isBorrowed: false };
  });
  return { weighted, instructions };
}

const columnKey = (location: SourceLocation) => `${lineKey(location)}:${location.column}`;

type CountedBlock = SourceBlock & BlockCount & { share: number };

/** How many instructions each block has at some place. */
type Presence = Map<CountedBlock, number>;

/** A closing jump counts only where there is nothing else. */
function blocksByPlace(blocks: CountedBlock[], keyOf: (location: SourceLocation) => string) {
  const places = new Map<string, { location: SourceLocation; blocks: Presence }>();
  const add = (location: SourceLocation, block: CountedBlock) => {
    const place = places.get(keyOf(location)) ?? { location, blocks: new Map() };
    places.set(keyOf(location), place);
    place.blocks.set(block, (place.blocks.get(block) ?? 0) + 1);
  };
  for (const block of blocks) for (const location of block.locations) add(location, block);
  const jumps = blocks.filter(({ jump }) => jump && !places.has(keyOf(jump)));
  for (const block of jumps) add(present(block.jump), block);
  return places;
}

const busiest = (blocks: CountedBlock[]) => blocks.reduce((a, b) => (b.executions > a.executions ? b : a));

/** A line runs as often as its busiest block. A macro may put several functions on one line, and those add up. */
function executionsOf(presence: Presence): number {
  const blocks = [...presence.keys()];
  const functions = [...new Set(blocks.map((block) => block.function))];
  return sum(functions.map((name) => busiest(blocks.filter((block) => block.function === name)).executions));
}

/** Over each run of each instruction. */
function laneUseOf(presence: Presence): number | undefined {
  const total = (key: keyof BlockCount) => sum([...presence].map(([block, instructions]) => block[key] * instructions));
  return total("lanes") > 0 ? total("executions") / total("lanes") : undefined;
}

export function chargeSource(
  survey: SourceBlock[],
  counts: BlockCount[],
  instructions: Pick<InstructionProfile, "location" | "share">[],
  seconds: number,
): { blocks: BlockProfile[]; lines: LineProfile[] } {
  const blocks = survey
    .map((block) => ({ ...block, ...present(counts[block.id]), share: 0 }))
    .filter(({ isReachable, executions }) => isReachable || executions > 0);
  const [byLine, byColumn] = [blocksByPlace(blocks, lineKey), blocksByPlace(blocks, columnKey)];

  const lineShares = new Map<string, number>();
  for (const { location, share } of instructions) {
    if (!location || share === 0) continue;
    const key = lineKey(location);
    lineShares.set(key, (lineShares.get(key) ?? 0) + share);
    // A line that has only a scope's clean-up can still have machine code.
    if (!byLine.has(key)) byLine.set(key, { location, blocks: new Map() });
    const candidates = (byColumn.get(columnKey(location)) ?? present(byLine.get(key))).blocks;
    if (candidates.size > 0) busiest([...candidates.keys()]).share += share;
  }

  const measures = (presence: Presence, share: number): Measures => ({
    executions: executionsOf(presence),
    share: Math.min(share, 1),
    seconds: share * seconds,
    laneUse: laneUseOf(presence),
  });
  const linesOf = new Map(blocks.map((block): [CountedBlock, SourceLine[]] => [block, []]));
  const lines = [...byLine]
    .map(([key, { location, blocks: own }]) => ({ key, file: normalize(location.file), line: location.line, own }))
    .sort((a, b) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1))
    .map(({ key, file, line, own }) => {
      for (const block of own.keys()) linesOf.get(block)?.push({ file, line });
      return { file, line, ...measures(own, lineShares.get(key) ?? 0) };
    });
  return {
    lines,
    blocks: [...linesOf].map(([block, own]) => ({
      id: block.id,
      function: block.function,
      name: block.name,
      lines: own,
      successors: block.successors,
      ...measures(new Map([[block, 1]]), block.share),
    })),
  };
}

/** The lines of several kernels, with their shares of the time of them all. */
export function sumLines(kernels: { seconds: number; lines: LineProfile[] }[]): LineProfile[] {
  const all = sum(kernels.map(({ seconds }) => seconds));
  const lines = new Map<string, LineProfile>();
  for (const { file, line, executions, seconds } of kernels.flatMap((kernel) => kernel.lines)) {
    const total = entryOf(lines, lineKey({ file, line }), () => ({ file, line, executions: 0, share: 0, seconds: 0 }));
    total.executions += executions;
    total.seconds += seconds;
    total.share = Math.min(total.seconds / all, 1);
  }
  return [...lines.values()];
}
