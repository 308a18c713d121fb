/**
 * Holds what each scalar value has become in the vectorised function, in the form that its shape calls for:
 *
 *   uniform, or strided both ways     one scalar, the first item's
 *   strided along rows only           one scalar for each row
 *   varying, the same in all rows     one vector for each place in a row
 *   varying                           one vector for each place in each row
 */
import type { Block, Shape, Shapes } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import type { Remark } from "../../opencl/artifact.js";
import { assert, present } from "../../support/errors.js";
import type { Cpu } from "../kernel-state.js";

/** One vector's worth of a block, or one row's. */
export interface Part {
  row: number;
  vector: number;
}

/** Several times quicker than `Array.from`, and a large block makes very many of these. */
function counted<T>(count: number, make: (index: number) => T): T[] {
  const items: T[] = [];
  for (let index = 0; index < count; index++) items.push(make(index));
  return items;
}

export class Widener {
  readonly block: Block;
  readonly remarks: Remark[] = [];
  readonly #held = new Map<ir.Value, ir.Value[]>();
  #shared = new Map<string, ir.Value>();
  #sharedIn: ir.Block | undefined;

  constructor(
    readonly builder: ir.Builder,
    readonly shapes: Shapes,
    readonly cpu: Cpu,
  ) {
    this.block = shapes.block;
  }

  /** The parts that a value of some shape is held in, in order. */
  parts(shape: Shape): Part[] {
    const perRow = shape.lane === undefined ? this.block.vectors : 1;
    return counted(perRow * (shape.row === undefined ? this.block.rows : 1), (index) => ({
      row: Math.floor(index / perRow),
      vector: index % perRow,
    }));
  }

  /** Builds each part of a value. */
  define(value: ir.Value, make: (part: Part, index: number) => ir.Value): void {
    this.#held.set(value, this.parts(this.shapes.of(value)).map(make));
  }

  wideType(type: ir.Type): ir.Type {
    if (ir.typeKind(type) !== "struct") return ir.vectorType(type, this.block.lanes);
    return this.builder.context.struct(ir.fieldTypes(type).map((field) => this.wideType(field)));
  }

  /** A value in the form of a shape that is at least as general as its own. */
  inForm(value: ir.Value, shape: Shape, part: Part): ir.Value {
    return shape.lane === undefined ? this.vector(value, part) : this.scalar(value, part.row);
  }

  /** The value for the first item of a row. It must have a stride along rows. */
  scalar(value: ir.Value, row: number): ir.Value {
    const shape = this.shapes.of(value);
    assert(shape.lane !== undefined, "a varying value has no scalar form");
    if (shape.row === undefined) return present(this.#get(value)[row]);
    return this.#advance(present(this.#get(value)[0]), [shape.row * BigInt(row)]);
  }

  vector(value: ir.Value, { row, vector }: Part): ir.Value {
    const { lane, row: rowStride } = this.shapes.of(value);
    if (lane === undefined)
      return present(this.#get(value)[(rowStride === undefined ? row * this.block.vectors : 0) + vector]);
    const first = present(this.#get(value)[rowStride === undefined ? row : 0]);
    const splat = this.shared(`splat ${first}`, () => this.builder.splat(first, this.block.lanes));
    const start = (rowStride ?? 0n) * BigInt(row) + lane * BigInt(vector * this.block.lanes);
    return this.#advance(
      splat,
      this.eachLane((index) => start + lane * BigInt(index)),
    );
  }

  eachLane<T>(make: (lane: number) => T): T[] {
    return counted(this.block.lanes, make);
  }

  /** A constant vector of integers. */
  constants(type: ir.Type, values: readonly (bigint | number)[]): ir.Value {
    return ir.constantVector(values.map((value) => ir.constantInt(type, value)));
  }

  /** Builds a pure value once for as long as the builder stays in one block. */
  shared(key: string, make: () => ir.Value): ir.Value {
    if (this.#sharedIn !== this.builder.block) [this.#shared, this.#sharedIn] = [new Map(), this.builder.block];
    const value = this.#shared.get(key) ?? make();
    this.#shared.set(key, value);
    return value;
  }

  /** A variable on the stack. */
  variable(type: ir.Type, align?: number): ir.Value {
    const { block, location } = this.builder;
    const variable = this.builder.atStart(ir.functionOf(block)).alloca(type, align);
    this.builder.atEnd(block, location);
    return variable;
  }

  remark(kind: Remark["kind"], reason: string): void {
    const { location } = this.builder;
    this.remarks.push({ kind, reason, location: location && ir.describeLocation(location) });
  }

  #get(value: ir.Value): ir.Value[] {
    return (
      this.#held.get(value) ??
      (ir.isInstruction(value) || ir.isArgument(value) ? present<ir.Value[]>(undefined, ir.printValue(value)) : [value])
    );
  }

  /** Adds a constant to each lane of an integer or a pointer. */
  #advance(value: ir.Value, steps: readonly bigint[]): ir.Value {
    if (steps.every((step) => step === 0n)) return value;
    return this.shared(`${value} + ${steps[0]} ${steps[1]}`, () => {
      const type = ir.typeOf(value);
      const isPointer = ir.isPointer(ir.scalarType(type));
      const element = isPointer ? this.builder.context.i64 : ir.scalarType(type);
      const amount = ir.isVector(type) ? this.constants(element, steps) : ir.constantInt(element, present(steps[0]));
      return isPointer ? this.builder.offset(value, amount) : this.builder.binary("add", value, amount);
    });
  }
}
