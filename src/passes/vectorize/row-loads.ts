/** What the passes share that serve work-items' own rows from private arrays. */
import type { Address } from "../../analysis/addresses.js";
import { Flow, type Loop } from "../../analysis/flow.js";
import { magnitude } from "../../analysis/intervals.js";
import type { Shapes } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import type { KernelState } from "../kernel-state.js";
import { buildSum } from "./build-sum.js";
import { sizeOf } from "./plans.js";
import { plainShapes } from "./survey.js";

/** The main body's shapes in two rows, if it has them. Nothing, if it has no loop or a third dimension to run along. */
export function shapesForRows(state: KernelState): Shapes | undefined {
  const body = present(state.bodies[0]);
  if (sizeOf(state, 2) !== 1 || new Flow(body.func).loops.length === 0) return undefined;
  return plainShapes(state, body, sizeOf(state, 1) === 1 ? 1 : 2);
}

/** If not, rows of work-items share an element or have neighbouring ones, and a block of several rows does better. */
export function isApartInRows(shapes: Shapes, access: ir.Instruction, step: bigint): boolean {
  const { row } = shapes.of(present(ir.accessedPointer(access)));
  return shapes.block.rows === 1 || row === undefined || magnitude(row) > 4n * magnitude(step);
}

/** Whether a root is a buffer that no work-item changes, so that it may be read at any time. */
export function isUnchanging({ inputs, bodies }: KernelState, root: ir.Value): boolean {
  const input = inputs[ir.parameters(present(bodies[0]).func).indexOf(root)];
  return input?.kind === "argument" && input.noalias && input.parameter.kind === "buffer" && !input.parameter.written;
}

export const exitingBlocks = ({ blocks }: Loop): ir.Block[] =>
  [...blocks].filter((block) => ir.successors(block).some((to) => !blocks.has(to)));

export const leavesOnlyAtLatch = (loop: Loop): boolean =>
  exitingBlocks(loop).every((block) => block === loop.latches[0]);

export function buildAddress(builder: ir.Builder, { root, terms, bits, scale, constant }: Address): ir.Value {
  const index = buildSum(builder, terms, builder.context.int(bits));
  return builder.offset(builder.gep(ir.arrayType(builder.context.i8, Number(scale)), root, [index]), constant);
}

const SMALLEST_PAGE = 4096;

export function crossesPage(builder: ir.Builder, pointer: ir.Value, bytes: number): ir.Value {
  const address = builder.cast("ptrtoint", pointer, builder.context.i32);
  return builder.icmp("ugt", builder.binary("and", address, BigInt(SMALLEST_PAGE - 1)), BigInt(SMALLEST_PAGE - bytes));
}

/** Builds code before an instruction, which the cost model is to take for rare, and which scalar code skips. */
export function buildRarely(state: KernelState, before: ir.Instruction, condition: ir.Value, build: () => void): void {
  const { builder } = state;
  const rest = ir.splitBefore(builder, before);
  const rare = ir.appendBlock(ir.functionOf(rest), "rarely");
  const branch = builder.branch(builder.not(condition), rest, rare);
  ir.markLikely(builder, branch);
  state.scalarOperands.push({ user: branch, index: 0, value: ir.allOnes(builder.context.i1) });
  builder.atEnd(rare, ir.nearestLocation(before));
  build();
  builder.jump(rest);
}

/** Gives a load or a store another pointer, except in scalar code. */
export function redirectAccess(state: KernelState, access: ir.Instruction, pointer: ir.Value): void {
  const index = Number(ir.opcode(access) === "store");
  state.scalarOperands.push({ user: access, index, value: ir.operand(access, index) });
  ir.setOperand(access, index, pointer);
}
