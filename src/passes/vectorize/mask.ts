/** Which items of a block are running. Operations on constant masks fold, so that idle parts can be left out. */
import { type Shape, VARYING } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import type { Part, Widener } from "./widener.js";

/** The lanes of a constant vector of bits. */
export function knownLanes(bits: ir.Value): boolean[] | undefined {
  if (!ir.isConstant(bits) || ir.isConstantExpression(bits)) return undefined;
  if (isFull(bits) || isEmpty(bits)) return new Array(ir.laneCount(ir.typeOf(bits))).fill(isFull(bits));
  return Array.from(
    { length: ir.laneCount(ir.typeOf(bits)) },
    (_, lane) => ir.intValue(ir.constantElement(bits, lane) ?? bits) === -1n,
  );
}

export function isMask(value: ir.Value): boolean {
  const type = ir.typeOf(value);
  return ir.isVector(type) && ir.isInteger(ir.elementType(type)) && ir.bitsOf(ir.elementType(type)) === 1;
}

export const isFull = (bits: ir.Value): boolean => bits === ir.allOnes(ir.typeOf(bits));
export const isEmpty = (bits: ir.Value): boolean => bits === ir.zero(ir.typeOf(bits));

/** A `select`, since the condition may be poison in idle lanes. */
export function restrict(builder: ir.Builder, bits: ir.Value, condition: ir.Value): ir.Value {
  if (isFull(bits)) return condition;
  if (isEmpty(bits) || isFull(condition)) return bits;
  return isEmpty(condition) ? condition : builder.select(bits, condition, ir.zero(ir.typeOf(bits)));
}

export function either(builder: ir.Builder, all: readonly ir.Value[]): ir.Value {
  return [...new Set(all)].reduce((left, right) => {
    if (isFull(left) || isEmpty(right)) return left;
    return isFull(right) || isEmpty(left) ? right : builder.binary("or", left, right);
  });
}

/** One bit for each lane, in an integer. */
export function asInteger(builder: ir.Builder, bits: ir.Value): ir.Value {
  const type = builder.context.int(ir.laneCount(ir.typeOf(bits)));
  const known = knownLanes(bits);
  return known
    ? ir.constantInt(
        type,
        known.reduceRight((total, bit) => 2 * total + Number(bit), 0),
      )
    : builder.cast("bitcast", bits, type);
}

export const anyLane = (builder: ir.Builder, bits: ir.Value): ir.Value =>
  builder.icmp("ne", asInteger(builder, bits), 0n);

/** The index of the first lane that is set. There must be one. */
export function firstLane(builder: ir.Builder, bits: ir.Value): ir.Value {
  const known = knownLanes(bits);
  if (known) return builder.i32(known.indexOf(true));
  const word = builder.cast("zext", asInteger(builder, bits), builder.context.i32);
  return builder.intrinsic("cttz", [word, ir.allOnes(builder.context.i1)]);
}

export class Mask {
  /** In the order of `Mask.shape`'s parts. */
  constructor(
    private readonly widener: Widener,
    readonly values: readonly ir.Value[],
  ) {}

  static shape({ shapes }: Widener): Shape {
    return { ...VARYING, row: shapes.rowsDiverge ? undefined : 0n };
  }

  static build(widener: Widener, make: (part: Part, index: number) => ir.Value): Mask {
    return new Mask(widener, widener.parts(Mask.shape(widener)).map(make));
  }

  get isFull(): boolean {
    return this.values.every(isFull);
  }

  /** The lanes for which a part of a value of some shape is needed. A part that all rows share serves any of them. */
  at({ lane, row }: Shape, part: Part): ir.Value {
    const { widener, values } = this;
    const serves = (each: Part) =>
      (lane !== undefined || each.vector === part.vector) &&
      (row !== undefined || !widener.shapes.rowsDiverge || each.row === part.row);
    const served = widener
      .parts(Mask.shape(widener))
      .flatMap((each, index) => (serves(each) ? [present(values[index])] : []));
    return widener.shared(`either ${served.join()}`, () => either(widener.builder, served));
  }

  any(): ir.Value {
    return anyLane(this.widener.builder, either(this.widener.builder, this.values));
  }

  /** Whether every item of a constant mask is in this one. */
  has(items: Mask): ir.Value {
    const { builder } = this.widener;
    const missing = Mask.build(this.widener, (_, index) =>
      restrict(builder, present(items.values[index]), builder.not(present(this.values[index]))),
    );
    return builder.not(missing.any());
  }

  /** Whether a row has a running item. A block only runs when some row has. */
  rowRuns(shape: Shape, part: Part): ir.Value {
    const { builder, shapes } = this.widener;
    if (shape.row !== undefined || !shapes.rowsDiverge) return ir.allOnes(builder.context.i1);
    const lanes = this.at({ ...shape, lane: 0n }, part);
    return this.widener.shared(`any ${lanes}`, () => anyLane(builder, lanes));
  }

  /** The items for which a scalar condition has a value. */
  where(condition: ir.Value, wanted: boolean): Mask {
    const { widener } = this;
    return Mask.build(widener, (part, index) => {
      const bits = widener.vector(condition, part);
      return restrict(widener.builder, present(this.values[index]), wanted ? bits : widener.builder.not(bits));
    });
  }
}
