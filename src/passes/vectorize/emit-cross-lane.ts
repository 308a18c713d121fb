/**
 * Sub-group primitives as shuffles. A row of the block is a whole number of bundles, so each is done on vectors that
 * hold whole bundles, joined from several of the block's if need be.
 *
 *   %sum = lanes_reduce_add(%x, 0, 4)   ->   %a = select %running, %x, 0
 *                                            %b = %a + shuffle(%a, lane ^ 1)
 *                                            %sum = %b + shuffle(%b, lane ^ 2)
 *
 * The order in which values combine depends on the bundle alone, and so not on the tier or the CPU.
 */
import type { CrossLane } from "../../analysis/cross-lane.js";
import { VARYING } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { assert, present } from "../../support/errors.js";
import { type Mask, restrict } from "./mask.js";
import type { Part, Widener } from "./widener.js";

const count = (length: number, first = 0) => Array.from({ length }, (_, index) => first + index);

function join(builder: ir.Builder, vectors: ir.Value[]): ir.Value {
  if (vectors.length === 1) return present(vectors[0]);
  const low = join(builder, vectors.slice(0, vectors.length / 2));
  return builder.shuffle(
    low,
    join(builder, vectors.slice(vectors.length / 2)),
    count(2 * ir.laneCount(ir.typeOf(low))),
  );
}

function combine(builder: ir.Builder, { operation, isUnsigned }: CrossLane, left: ir.Value, right: ir.Value): ir.Value {
  const isFloat = ir.isFloat(ir.scalarType(ir.typeOf(left)));
  if (operation === "min" || operation === "max") {
    return builder.intrinsic(isFloat ? `${operation}imumnum` : `${isUnsigned ? "u" : "s"}${operation}`, [left, right]);
  }
  return builder.binary(`${isFloat ? "f" : ""}${operation}` as ir.BinaryOpcode, left, right);
}

function lower(builder: ir.Builder, call: CrossLane, running: ir.Value, inputs: ir.Value[]): ir.Value {
  const { kind, width } = call;
  const { i32, i64 } = builder.context;
  const lanes = count(ir.laneCount(ir.typeOf(running)));
  const perLane = (type: ir.Type, make: (lane: number) => number) =>
    ir.constantVector(lanes.map((lane) => ir.constantInt(type, make(lane))));
  const [value, second] = [present(inputs[0]), inputs[1]];

  if (kind === "ballot") {
    const bits = builder.cast("bitcast", restrict(builder, running, value), builder.context.int(lanes.length));
    const all = builder.splat(builder.cast("zext", bits, i64), lanes.length);
    return builder.binary(
      "and",
      builder.binary(
        "lshr",
        all,
        perLane(i64, (lane) => lane & -width),
      ),
      (1n << BigInt(width)) - 1n,
    );
  }
  if (kind === "read") {
    const inBundle = builder.binary("and", builder.freeze(present(second)), BigInt(width - 1));
    const [source, indices] = [
      builder.freeze(value),
      builder.binary(
        "or",
        inBundle,
        perLane(i32, (lane) => lane & -width),
      ),
    ];
    // The code generator makes this one permutation.
    const pick = (lane: ir.Value) => builder.extractElement(source, builder.extractElement(indices, lane));
    return lanes
      .map((lane) => builder.i32(lane))
      .reduce((all, lane) => builder.insertElement(all, pick(lane), lane), source);
  }

  const [identity, cluster] = [present(second), present(inputs[2])];
  const place = builder.binary(
    "and",
    perLane(i32, (lane) => lane),
    builder.binary("sub", cluster, 1n),
  );
  const from = (vector: ir.Value, source: (lane: number) => number) =>
    builder.shuffle(vector, undefined, lanes.map(source));
  const below = (vector: ir.Value, distance: number) => from(vector, (lane) => Math.max(lane - distance, 0));
  let result = builder.select(running, value, identity);
  if (kind === "scan_exclusive") result = builder.select(builder.icmp("eq", place, 0n), identity, below(result, 1));
  for (let step = 1; step < width; step *= 2) {
    const other = kind === "reduce" ? from(result, (lane) => lane ^ step) : below(result, step);
    const applies =
      kind === "reduce" ? builder.icmp("ugt", cluster, BigInt(step)) : builder.icmp("uge", place, BigInt(step));
    result = builder.select(applies, combine(builder, call, other, result), result);
  }
  return result;
}

export function emitCrossLane(widener: Widener, instruction: ir.Instruction, call: CrossLane, mask: Mask): void {
  const { builder, block, shapes } = widener;
  assert((block.lanes * block.vectors) % call.width === 0, "a row of a block holds whole bundles");
  // The lanes are in step already.
  if (call.kind === "barrier") return;

  const joined = Math.max(call.width / block.lanes, 1);
  const results = new Map<string, ir.Value>();
  widener.define(instruction, ({ row, vector }) => {
    const first = vector - (vector % joined);
    const gather = (get: (part: Part) => ir.Value) =>
      join(
        builder,
        count(joined, first).map((each) => get({ row, vector: each })),
      );
    const whole =
      results.get(`${row} ${first}`) ??
      lower(
        builder,
        call,
        gather((part) => mask.at(VARYING, part)),
        call.inputs.map((input) => gather((part) => widener.vector(input, part))),
      );
    results.set(`${row} ${first}`, whole);
    if (shapes.of(instruction).lane === 0n) return builder.extractElement(whole, builder.i32(0));
    return builder.shuffle(whole, undefined, count(block.lanes, (vector - first) * block.lanes));
  });
}
