/** Lists the ways worth trying to lay a hot launch over the GPU's threads, and takes the candidate that was asked for. */

import { rootOf } from "../../analysis/addresses.js";
import { instructionsUsing } from "../../analysis/call-graph.js";
import { Flow } from "../../analysis/flow.js";
import { findVariance } from "../../analysis/variance.js";
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import { GPU_LIMITS, WARP_LANES } from "../../opencl/ptx.js";
import type { Size3 } from "../../opencl/signature.js";
import { powerOfTwoAbove, product, roundUp } from "../../support/sizes.js";
import { sum } from "../../support/statistics.js";
import { DIMENSIONS, perDimension } from "../kernel-state.js";
import { type GpuState, type Layout, registerName } from "./state.js";

const BLOCK_THREADS = 256;
/** Blocks are made smaller until there are this many, which is a few for each multiprocessor of a large GPU. */
const ENOUGH_BLOCKS = 512;
/** With fewer threads than this, a GPU has too few warps to hide its waits. */
const ENOUGH_THREADS = 2 ** 14;
/** The items of a warp that is nearly square more often branch alike. */
const SQUARE_WIDTH = 8;
const MOST_INSTRUCTIONS = 8000;
const LOOP_BUDGETS = { usual: 256, deep: 1024 };

/** Copies across and down. */
const COPIES = {
  flat: [
    [2, 1],
    [4, 1],
    [8, 1],
  ],
  rows: [
    [1, 2],
    [1, 4],
    [4, 1],
    [2, 2],
    [4, 4],
  ],
} as const;

export const localVariables = ({ module }: GpuState): ir.Global[] =>
  module.globals().filter((global) => ir.addressSpace(ir.typeOf(global)) === ADDRESS_SPACES.local && ir.isUsed(global));

/** The room that each copy of a local variable takes. */
export const strideOf = ({ module }: GpuState, variable: ir.Global): number =>
  roundUp(module.sizeOf(ir.valueType(variable)), ir.alignment(variable) || 1);

/** Rows of `width` threads where the range has several, and what room is left goes to the other dimensions. */
function shapeBlock(range: Size3, width: number): Size3 {
  let room = Math.min(Math.max(powerOfTwoAbove(product(range) / ENOUGH_BLOCKS), WARP_LANES), BLOCK_THREADS);
  const shape: Size3 = [1, 1, 1];
  for (const [axis, limit] of [
    [0, width],
    [1, room],
    [2, GPU_LIMITS.groupDepth],
    [0, room],
  ] as const) {
    const factor = Math.min(powerOfTwoAbove(range[axis]) / shape[axis], limit, room);
    shape[axis] *= factor;
    room /= factor;
  }
  return shape;
}

/** Whether it may be how a work-item waits for another group, which could be one of its own thread's later copies. */
function mayWait(context: ir.Context, value: ir.Instruction): boolean {
  if (ir.opcode(value) === "fence") return ir.syncScope(value) !== context.syncScope("block");
  const pointer = ir.accessedPointer(value);
  if (!pointer || !ir.isUsed(value)) return false;
  if (ir.opcode(value) === "load" && !ir.isVolatile(value) && ir.ordering(value) === "none") return false;
  const root = rootOf(pointer);
  return ir.opcode(root) !== "alloca" && ir.addressSpace(ir.typeOf(root)) !== ADDRESS_SPACES.local;
}

/** Gives the test of whether a thread can run so many copies. */
function allowsCopies(state: GpuState, units: Size3): (copies: Size3) => boolean {
  const { module, kernel, request, isFree } = state;
  const [code, variables] = [ir.allInstructions(kernel), localVariables(state)];
  const strides = variables.map((variable) => strideOf(state, variable));
  const places = DIMENSIONS.flatMap((axis) => module.findFunction(registerName("ctaid", axis)) ?? []);
  const isPossible =
    (isFree || request.facts.evenGroups) &&
    !request.kernel.subGroupSize &&
    // The launch's own local memory has no size here.
    !variables.some(ir.isDeclaration) &&
    !code.some((value) => mayWait(module.context, value)) &&
    findVariance(kernel, [...places, ...variables].flatMap(instructionsUsing));
  return (copies) =>
    !!isPossible &&
    product(copies) * code.length <= MOST_INSTRUCTIONS &&
    product(copies) * sum(strides) <= GPU_LIMITS.placedLocalBytes &&
    DIMENSIONS.every((axis) => (isFree ? units[axis] >= copies[axis] : units[axis] % copies[axis] === 0));
}

function listLayouts(state: GpuState): Layout[] {
  const { kernel, request, isFree } = state;
  const { global, local } = request.facts;
  const plain: Layout = { copies: [1, 1, 1], loopBudget: LOOP_BUDGETS.usual };
  if (!global || !(isFree || local)) return [plain];
  const units = perDimension((axis) => (isFree || !local ? global[axis] : Math.ceil(global[axis] / local[axis])));
  if (DIMENSIONS.some((axis) => units[axis] > GPU_LIMITS.grid[axis])) return [plain];

  const layOut = (across: number, down: number, width = WARP_LANES): Layout => {
    const copies: Size3 = [across, down, 1];
    const range = perDimension((axis) => Math.ceil(global[axis] / copies[axis]));
    return { ...plain, copies, threads: isFree ? shapeBlock(range, width) : undefined };
  };
  const allows = allowsCopies(state, units);
  const [, across = 1, down = 1] = request.block?.split("x").map(Number) ?? [];
  if (across * down > 1 && allows([across, down, 1])) return [layOut(across, down)];

  const first = layOut(1, 1);
  const hasLoops = new Flow(kernel).loops.length > 0;
  const hasRows = units[1] > 1;
  const interleaved = COPIES[hasRows ? "rows" : "flat"]
    .map(([x, y]) => layOut(x, y))
    .filter(({ copies }) => product(global) / product(copies) >= ENOUGH_THREADS && allows(copies));
  return [
    first,
    ...interleaved,
    ...(isFree && hasRows ? [layOut(1, 1, SQUARE_WIDTH)] : []),
    ...(hasLoops ? [{ ...first, loopBudget: LOOP_BUDGETS.deep }] : []),
  ];
}

export function chooseLayout(state: GpuState): void {
  const layouts = listLayouts(state);
  state.candidates = layouts.length;
  state.layout = layouts[state.request.candidate ?? 0] ?? layouts[0];
}
