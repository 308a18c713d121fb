/**
 * Builds gathers and scatters from scalar accesses, on a CPU that has slow instructions for them or none:
 *
 *   gather(gep(%base, sext %index), %mask)   ->   load(gep(%base, %index[0])), load(gep(%base, %index[1])), ...
 *
 * LLVM would make a vector of 64-bit addresses, and branch for each lane. Here indices leave their register 64 bits at
 * a time, and an idle lane loads what a running one does. instcombine must not run again.
 */
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { entryOf } from "../../support/maps.js";
import type { KernelState } from "../kernel-state.js";
import { buildFence } from "./fence.js";
import { anyLane, firstLane, knownLanes } from "./mask.js";

export function expandGathers({ module, builder }: KernelState): void {
  // Last first, so that each split moves little.
  for (const value of module.functions().flatMap(ir.allInstructions).reverse()) {
    const name = ir.intrinsicName(value);
    if (name === "masked.gather") expandGather(builder, value);
    else if (name === "masked.scatter") expandScatter(builder, value);
    else if (isLaneOfAddress(value)) {
      const lanes = new Lanes(builder.before(value));
      const extraction = ir.opcode(value) === "extractelement" ? value : ir.operand(value, 0);
      const [vector, lane] = [ir.operand(extraction, 0), Number(ir.intValue(ir.operand(extraction, 1)))];
      ir.replace(value, extraction === value ? lanes.of(vector, lane) : lanes.extended(value, vector, lane));
    }
  }
}

const isExtension = (value: ir.Value) =>
  ["sext", "zext"].includes(ir.opcode(value)) &&
  ir.bitsOf(ir.scalarType(ir.typeOf(value))) === 64 &&
  [8, 16, 32].includes(ir.bitsOf(ir.scalarType(ir.typeOf(ir.operand(value, 0)))));

/** What all lanes of a vector were copied from. */
function splatted(vector: ir.Value): ir.Value | undefined {
  if (ir.opcode(vector) !== "shufflevector" || ir.shuffleMask(vector).some((lane) => lane !== 0)) return undefined;
  const single = ir.operand(vector, 0);
  const isFirst = ir.opcode(single) === "insertelement" && ir.intValue(ir.operand(single, 2)) === 0n;
  return isFirst ? ir.operand(single, 1) : undefined;
}

function isLaneOfAddress(value: ir.Value): boolean {
  const isLane = (each: ir.Value) =>
    ir.opcode(each) === "extractelement" && ir.intValue(ir.operand(each, 1)) !== undefined;
  if (isLane(value)) return ir.opcode(ir.operand(value, 0)) === "getelementptr" || isExtension(ir.operand(value, 0));
  return isExtension(value) && isLane(ir.operand(value, 0));
}

function expandGather(builder: ir.Builder, gather: ir.Instruction): void {
  const [pointers, running, idle] = ir.operands(gather) as [ir.Value, ir.Value, ir.Value];
  const type = ir.typeOf(gather);
  const load = (lanes: Lanes, wanted: readonly boolean[], start: ir.Value) =>
    wanted.reduce((vector, isWanted, lane) => {
      if (!isWanted) return vector;
      const element = builder.load(ir.elementType(type), lanes.of(pointers, lane), 1);
      return builder.insertElement(vector, element, builder.i32(lane));
    }, start);
  const known = knownLanes(running);
  if (known) {
    ir.replace(gather, load(new Lanes(builder.before(gather)), known, idle));
    return;
  }
  const rest = ir.splitBefore(builder, gather);
  const borrowing = () => {
    const first = firstLane(builder, running);
    const borrow = (vector: ir.Value) =>
      builder.select(running, vector, builder.splat(builder.extractElement(vector, first), ir.laneCount(type)));
    const loaded = load(new Lanes(builder, borrow), new Array(ir.laneCount(type)).fill(true), ir.poison(type));
    return [ir.isUndefined(idle) ? loaded : builder.select(running, loaded, idle)];
  };
  const [loaded] = ir.buildChoice(builder, anyLane(builder, running), borrowing, () => [idle], true);
  builder.jump(rest);
  ir.replace(gather, present(loaded));
}

function expandScatter(builder: ir.Builder, scatter: ir.Instruction): void {
  const [values, pointers, running] = ir.operands(scatter) as [ir.Value, ir.Value, ir.Value];
  const known = knownLanes(running);
  if (!known) return;
  const lanes = new Lanes(builder.before(scatter));
  for (const [lane, runs] of known.entries())
    if (runs) builder.store(builder.extractElement(values, builder.i32(lane)), lanes.of(pointers, lane), 1);
  ir.erase(scatter);
}

/** Works out single lanes of a vector of addresses in scalar code. `prepare` may change each vector that it reads. */
class Lanes {
  readonly #prepared = new Map<ir.Value, ir.Value>();
  readonly #words = new Map<ir.Value, ir.Value>();

  constructor(
    private readonly builder: ir.Builder,
    private readonly prepare?: (vector: ir.Value) => ir.Value,
  ) {}

  of(value: ir.Value, lane: number): ir.Value {
    const { builder } = this;
    const same = ir.isVector(ir.typeOf(value)) ? splatted(value) : value;
    if (same) return same;
    if (isExtension(value)) return this.extended(value, ir.operand(value, 0), lane);
    if (ir.opcode(value) !== "getelementptr") return builder.extractElement(this.#read(value), builder.i32(lane));
    const [base, ...indices] = ir.operands(value).map((input) => this.of(input, lane));
    return builder.gep(ir.steppedType(value), present(base), indices);
  }

  /** A lane of narrow integers, extended as `extension` does. There is no `trunc`, which LLVM would make an extraction. */
  extended(extension: ir.Value, vector: ir.Value, lane: number): ir.Value {
    const { builder } = this;
    const { i64 } = builder.context;
    const [type, isSigned] = [ir.typeOf(vector), ir.opcode(extension) === "sext"];
    if (ir.totalBits(type) % 64 !== 0) return builder.cast(isSigned ? "sext" : "zext", this.of(vector, lane), i64);
    const bits = ir.bitsOf(ir.elementType(type));
    const words = entryOf(this.#words, vector, () => {
      const frozen = builder.freeze(this.#read(vector));
      // LLVM 22 selects `zext(and(trunc word, c))` trusting the `and` to clear the upper half, and then drops the `and` if
      // known bits show it needless (`shrinkAndImmediate`). It knows no bits of a load, nor of what is behind a fence.
      const opaque = ir.opcode(vector) === "load" && !this.prepare ? frozen : buildFence(builder, frozen);
      return builder.cast("bitcast", opaque, ir.vectorType(i64, ir.totalBits(type) / 64));
    });
    const word = builder.extractElement(words, builder.i32(Math.floor((lane * bits) / 64)));
    const atTop = builder.binary("shl", word, BigInt(64 - bits - ((lane * bits) % 64)));
    return builder.binary(isSigned ? "ashr" : "lshr", atTop, BigInt(64 - bits));
  }

  #read(vector: ir.Value): ir.Value {
    return entryOf(this.#prepared, vector, () => this.prepare?.(vector) ?? vector);
  }
}
