/**
 * Transposes a local array in which each work-item works along a row of its own, so that neighbours' elements are
 * consecutive:
 *
 *   local float a[32][33];  a[id][k]   ->   local float a[33][32];  a[k][id]
 *
 * An array of vectors or structs is such an array too. Every index must provably stay within its row.
 */
import { accessedType } from "../../analysis/access-groups.js";
import { derivedPointers, type Term } from "../../analysis/addresses.js";
import { exactly, type Interval, magnitude, within } from "../../analysis/intervals.js";
import { isPerItem, type Shapes } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import { present } from "../../support/errors.js";
import { BARRIER, type KernelState } from "../kernel-state.js";
import { buildSum } from "./build-sum.js";
import { plainShapes } from "./survey.js";

/** How many times more accesses must become consecutive than cease to be. */
const LEAST_GAIN = 2;
/** Sums of terms in this range cannot wrap. */
const SMALL: Interval = { low: -(1n << 24n), high: 1n << 24n };

interface Sum {
  terms: Term[];
  constant: bigint;
}

export function transposeLocals(state: KernelState): void {
  const arrays = state.inputs.flatMap((input, index) =>
    "bytes" in input && input.bytes && ir.addressSpace(input.type) === ADDRESS_SPACES.local
      ? [{ index, bytes: input.bytes }]
      : [],
  );
  if (arrays.length === 0) return;
  for (const body of state.bodies) {
    const shapes = plainShapes(state, body, 2);
    if (ir.allInstructions(body.func).some((value) => runsDownRows(shapes, value))) continue;
    for (const { index, bytes } of arrays)
      transpose(state.builder, shapes, present(ir.parameters(body.func)[index]), BigInt(bytes));
  }
}

/** Such an access of a buffer is best served by lanes along the second dimension, which suit the array as it is. */
function runsDownRows(shapes: Shapes, access: ir.Instruction): boolean {
  const pointer = ir.accessedPointer(access);
  if (!pointer || ir.addressSpace(ir.typeOf(pointer)) !== ADDRESS_SPACES.global) return false;
  const { lane = 0n, row = 0n } = shapes.of(pointer);
  return row !== 0n && magnitude(row) < magnitude(lane);
}

function transpose(builder: ir.Builder, shapes: Shapes, array: ir.Value, bytes: bigint): void {
  const accesses = plainAccesses(array) ?? [];
  const [size, ...otherSizes] = new Set(accesses.map((access) => BigInt(builder.module.sizeOf(accessedType(access)))));
  if (size === undefined || otherSizes.length > 0) return;
  const pitch = bestPitch(shapes, accesses, size);
  if (pitch === undefined || bytes % pitch !== 0n || pitch % size !== 0n) return;
  const places = accesses.map((access) => findPlace(shapes, access, size, pitch / size));
  if (places.includes(undefined)) return;

  const { i8, i32 } = builder.context;
  const build = ({ terms, constant }: Sum) => builder.binary("add", buildSum(builder, terms, i32), constant);
  for (const [index, access] of accesses.entries()) {
    const { row, column } = present(places[index]);
    builder.before(access);
    const element = builder.binary("add", builder.binary("mul", build(column), bytes / pitch), build(row));
    const pointer = builder.gep(ir.arrayType(i8, Number(size)), array, [element]);
    ir.setOperand(access, Number(ir.opcode(access) === "store"), pointer);
  }
}

/** The loads and stores of an array, if nothing else uses it. */
function plainAccesses(array: ir.Value): ir.Instruction[] | undefined {
  const pointers = derivedPointers(array);
  const others = [...pointers]
    .flatMap(ir.users)
    .filter(ir.isInstruction)
    .filter((user) => ir.opcode(user) !== "getelementptr" && ir.calleeName(user) !== BARRIER);
  const isPlain = (user: ir.Instruction) =>
    ["load", "store"].includes(ir.opcode(user)) && !isPerItem(user) && !ir.isPointer(accessedType(user));
  return others.every(isPlain) ? others : undefined;
}

/** In bytes: the commonest distance between neighbouring work-items, if making it one element is worth the rest. */
function bestPitch(shapes: Shapes, accesses: readonly ir.Instruction[], size: bigint): bigint | undefined {
  const weights = new Map<bigint, number>();
  for (const access of accesses) {
    // An access that follows no pattern does best with its neighbours beside it, as a consecutive one does.
    const stride = magnitude(shapes.of(present(ir.accessedPointer(access))).lane ?? size);
    weights.set(stride, (weights.get(stride) ?? 0) + shapes.subject.ranges.flow.weightOf(ir.blockOf(access)));
  }
  const [best] = [...weights].filter(([stride]) => stride > size).sort(([, a], [, b]) => b - a);
  return best && best[1] > LEAST_GAIN * (weights.get(size) ?? 0) ? best[0] : undefined;
}

/** Reads an access's index as `row * length + column`, with the column in `[0, length)` for every work-item. */
function findPlace(
  shapes: Shapes,
  access: ir.Instruction,
  size: bigint,
  length: bigint,
): { row: Sum; column: Sum } | undefined {
  const { addresses, ranges } = shapes.subject;
  const { terms, scale, constant } = addresses.of(present(ir.accessedPointer(access)));
  if (constant % size !== 0n) return undefined;
  const [row, column]: [Term[], Term[]] = [[], []];
  const reach = exactly(constant / size);
  for (const { value, factor } of terms) {
    const [step, { low, high }] = [(factor * scale) / size, ranges.of(value)];
    if ((factor * scale) % size !== 0n || !within({ low: low * magnitude(step), high: high * magnitude(step) }, SMALL))
      return undefined;
    const rows = BigInt(Math.trunc(Number(step) / Number(length)));
    const rest = step - rows * length;
    row.push({ value, factor: rows });
    column.push({ value, factor: rest });
    reach.low += rest * (rest > 0n ? low : high);
    reach.high += rest * (rest > 0n ? high : low);
  }
  const rows = BigInt(Math.floor(Number(reach.low) / Number(length)));
  if (reach.high >= (rows + 1n) * length) return undefined;
  return { row: { terms: row, constant: rows }, column: { terms: column, constant: constant / size - rows * length } };
}
