/** Makes a random kernel, and a launch of it, that is free of races and of undefined behaviour. */
import { product as countOf } from "../../../support/sizes.js";
import type { BufferSpec } from "../../subject/launch-schema.js";
import { code, joined, layOut, mentions, type Node, print } from "../tree.js";
import { globalAtomics, groupAtomics } from "./atomics.js";
import { block, nested, observation, statements } from "./block.js";
import { output, store } from "./buffers.js";
import { branch, choice, guard, jump, loop, narrowed, tangle, untaken, wrappingGuard } from "./control.js";
import { Dice, times } from "./dice.js";
import { Draft, GROUP_UNIFORM, type Scope, type Traits, UNIFORM, VARYING } from "./draft.js";
import { barrier, exchange, ownRows, pingPong, tile } from "./groups.js";
import { product, records, stencil, sweep, window } from "./idioms.js";
import { compare, extentOf, size } from "./indices.js";
import { channels, coordinates, quantise, resample } from "./pixels.js";
import { chooseSizes, declareIds, type Sizes } from "./ranges.js";
import { rowAgain, rowMap, rowScan, triangle } from "./rows.js";
import { cheapBranches, longConversion, longDivision, narrowLoop, stridedLoop, wrappingLoop } from "./short-forms.js";
import { INTEGERS, type Type, typeOf, UINT } from "./types.js";
import { array, assignment, call, pointer, struct, table, union, variable, variablePlace } from "./variables.js";

export interface Launch extends Sizes {
  options?: string;
  args: Record<string, unknown>;
}

export interface Generated {
  /** What shrinking edits. */
  tree: Node;
  /** These follow the tree as it is now. */
  source(): string;
  launch(): Launch;
}

/** Statements run by all work-items together, at most. */
const MOST_WORK = 400_000;

const ALWAYS = [variable, variable, assignment, assignment, assignment, observation];
const CONTROL = [branch, branch, loop, loop, loop, jump, jump, jump, choice, tangle, guard, wrappingGuard, untaken];
const DATA = [array, array, union, table, pointer, call, struct, output, output, globalAtomics];
const IDIOMS = [
  stencil,
  stencil,
  product,
  product,
  records,
  records,
  sweep,
  window,
  output,
  rowMap,
  rowMap,
  rowScan,
  rowAgain,
  triangle,
];
const SHORT = [
  coordinates,
  channels,
  channels,
  quantise,
  cheapBranches,
  cheapBranches,
  stridedLoop,
  wrappingLoop,
  resample,
  longDivision,
  longConversion,
  narrowLoop,
  narrowLoop,
];
const TOGETHER = [barrier, barrier, exchange, exchange, exchange, tile, ownRows, pingPong, groupAtomics];

function chooseTypes(dice: Dice, portable: boolean): Type[] {
  const floats = portable ? [] : (["float", "float", "float", "float", "float", "double", "double", "half"] as const);
  const scalar = () => dice.pick([...INTEGERS, "int", "int", "uint", "uint", ...floats]);
  // Kernels that are mostly 64-bit get half vectors, and those on 16 narrow lanes keep their own.
  if (dice.chance(0.06)) return [typeOf(dice.pick(["ulong", "long", portable ? "ulong" : "double"]))];
  if (dice.chance(0.03)) return [typeOf(dice.pick(["uchar", "char", "short", "ushort"]), 16)];
  // Compile time goes with the number of lanes.
  const lanes = dice.chance(0.62) ? [1] : dice.pick([[1, 1, 2, 3, 4], [1, 4], [1, 2, 3], [1, 1, 4, 8], [16]]);
  return times(dice.between(1, lanes[0] === 16 ? 1 : 3), () => typeOf(scalar(), dice.pick(lanes)));
}

/** `if (x >= n) return;`, for a launch that was rounded up. It narrows the ids for all that follows. */
function leaveIfOutside(scope: Scope): Node {
  const tests = scope.ids.map((id) => {
    const high = id.high - scope.dice.between(0, Math.min(extentOf(id) - 1, scope.dice.pick([0, 3, 20])));
    Object.assign(scope, narrowed(scope, id, id.low, high));
    return compare(id, ">=", size(scope, high + 1));
  });
  return code`\nif (${joined(tests, " || ")}) return;\n`;
}

function kernelBody(scope: Scope): Node {
  const { dice, draft } = scope;
  const { plain } = draft.traits;
  const guarded = !scope.barriers && dice.chance(0.4) ? leaveIfOutside(scope) : "";
  const result = plain ? "" : store(scope, "hash", UINT);
  if (!plain) scope.places.push(variablePlace("hash", UINT));
  const leave = (level: number) => [{ text: code`${print(result)}return;`, level }];

  const inner = nested(scope, { jumps: leave(scope.barriers ? GROUP_UNIFORM : VARYING) });
  const main = statements(inner, draft.statementsLeft);
  // After the last barrier, work-items may leave one by one.
  draft.statementsLeft = scope.barriers && !plain ? 2 : 0;
  const hasTail = main.length === 0 || (draft.statementsLeft > 0 && dice.chance(0.3));
  const tail = hasTail ? block(inner, { barriers: false, jumps: leave(VARYING) }) : "";
  return code`${guarded}${main}${tail}${inner.epilogue}${result}`;
}

/** Puts before `text` the declarations that it needs. */
function withDeclarations(declarations: Map<string, Node>, text: string): string {
  return [...declarations].reduceRight(
    (rest, [name, node]) => (mentions(rest, name) ? `${print(node)}\n${rest}` : rest),
    text,
  );
}

function render(draft: Draft, body: Node, attribute: string): { source: string; args: Launch["args"] } {
  const inside = withDeclarations(draft.kernelScope, print(body));
  const parameters = draft.parameters.filter(({ name }) => mentions(inside, name));
  const list = parameters.map(({ type, name }) => `${type} ${name}`).join(", ");
  const text = withDeclarations(draft.programScope, `${attribute}kernel void fuzzed(${list}) {\n${inside}\n}`);
  const pragma = /half\d*\b/.test(text) ? "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" : "";

  const owners = new Map<BufferSpec, string>();
  const args = parameters.map(({ name, buffer, value }) => {
    const same = buffer && owners.get(buffer);
    if (buffer && !same) owners.set(buffer, name);
    return [name, same ? { same } : (buffer ?? value)];
  });
  return { source: layOut(pragma + text), args: Object.fromEntries(args) };
}

/** A `portable` kernel works on integers alone, and gives the same results on any OpenCL implementation. */
export function generate(seed: number, portable = false): Generated {
  const dice = new Dice(`kernel ${seed}`);
  const plain = dice.chance(0.3);
  const barriers = dice.chance(0.35);
  const grouped = barriers || dice.chance(0.25);
  const ragged = !portable && !plain && dice.chance(0.06);
  const types = chooseTypes(dice, portable);
  const isWide = types.some(({ lanes }) => lanes > 4);
  const sizes = chooseSizes(dice, { grouped, ragged, mostRows: isWide ? 8 : dice.pick([26, 26, 90]) });

  const some = <T>(kinds: T[], share: number) => kinds.filter(() => dice.chance(share));
  const short = dice.chance(0.3) ? SHORT : [];
  const kinds = plain
    ? [
        ...(barriers ? [exchange, exchange, exchange, tile, ownRows, pingPong, groupAtomics] : IDIOMS),
        ...some([loop, guard, table, struct], 0.15),
      ]
    : [...ALWAYS, ...some(CONTROL, 0.7), ...some(DATA, 0.4), ...some(IDIOMS, 0.1), ...(barriers ? TOGETHER : [])];
  const traits: Traits = {
    portable,
    plain,
    types,
    indexType: dice.pick(["int", "int", "int", "uint", "ulong", "long"]),
    statements: [...kinds, ...short, ...short],
    mostRepeats: Math.max(Math.floor(MOST_WORK / countOf(sizes.global)), 25),
  };
  const draft = new Draft(traits, plain ? dice.between(1, 2) : dice.between(isWide ? 2 : 3, isWide ? 4 : 10));
  draft.kernelScope.set("hash", code`uint hash = 1;`);

  const empty = { places: [], indices: [], ids: [], jumps: [], epilogue: [] };
  const scope: Scope = { ...empty, draft, dice, control: UNIFORM, barriers, repeats: 1, depth: 0 };
  declareIds(scope, sizes, grouped);
  const body = kernelBody(scope);

  const required = sizes.local && !ragged && dice.chance(0.1) && [...sizes.local, 1, 1].slice(0, 3);
  const attribute = required ? `__attribute__((reqd_work_group_size(${required.join(", ")})))\n` : "";
  return {
    tree: code`${[...draft.programScope.values()]}${body}`,
    source: () => render(draft, body, attribute).source,
    launch: () => ({
      options: ragged ? "-cl-std=CL2.0" : undefined,
      ...sizes,
      args: render(draft, body, attribute).args,
    }),
  };
}
