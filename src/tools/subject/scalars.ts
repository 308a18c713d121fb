/** A buffer seen scalar by scalar, as launch files see it: a struct field by field, and four to a `float3`. */

import type { DataType, ScalarName } from "../../opencl/signature.js";
import { ValueError, WRITERS } from "../../runtime/values.js";
import { InputError, present } from "../../support/errors.js";
import { excess } from "../../support/limits.js";
import { sum } from "../../support/statistics.js";

/** 64-bit integers are `bigint`; all else is a number. */
export type Scalar = number | bigint;

/** Whether text is a number in base ten, with or without a fraction or an exponent. */
export const isDecimal = (text: string): boolean => /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text);

function halfValue(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const sign = bits & 0x8000 ? -1 : 1;
  if (exponent === 31) return fraction === 0 ? sign * Number.POSITIVE_INFINITY : Number.NaN;
  return sign * (exponent === 0 ? fraction : fraction + 1024) * 2 ** (Math.max(exponent, 1) - 25);
}

export const SCALARS: Record<ScalarName, { size: number; isFloat?: true; read(view: DataView, at: number): Scalar }> = {
  bool: { size: 1, read: (view, at) => view.getUint8(at) },
  char: { size: 1, read: (view, at) => view.getInt8(at) },
  uchar: { size: 1, read: (view, at) => view.getUint8(at) },
  short: { size: 2, read: (view, at) => view.getInt16(at, true) },
  ushort: { size: 2, read: (view, at) => view.getUint16(at, true) },
  int: { size: 4, read: (view, at) => view.getInt32(at, true) },
  uint: { size: 4, read: (view, at) => view.getUint32(at, true) },
  long: { size: 8, read: (view, at) => view.getBigInt64(at, true) },
  ulong: { size: 8, read: (view, at) => view.getBigUint64(at, true) },
  half: { size: 2, isFloat: true, read: (view, at) => halfValue(view.getUint16(at, true)) },
  float: { size: 4, isFloat: true, read: (view, at) => view.getFloat32(at, true) },
  double: { size: 8, isFloat: true, read: (view, at) => view.getFloat64(at, true) },
};

const cell = new DataView(new ArrayBuffer(8));

/** The value as `scalar` holds it. Throws if it does not fit. */
export function convert(value: Scalar, scalar: ScalarName): Scalar {
  WRITERS[scalar](cell, 0, SCALARS[scalar].isFloat ? Number(value) : value);
  return SCALARS[scalar].read(cell, 0);
}

/** One scalar of an element. */
export interface Slot {
  offset: number;
  scalar: ScalarName;
  /** The fourth scalar of a three-component vector, which a kernel may leave in any state. */
  isPadding: boolean;
}

/** A union counts as its first member, and what has no host form as its bytes. */
export function countSlots(type: DataType): number {
  if (type.kind === "array") return type.length * countSlots(type.element);
  if ("fields" in type) return sum(usedFields(type).map((field) => countSlots(field.type)));
  return sizeOf(type) / ("scalar" in type ? SCALARS[type.scalar].size : 1);
}

const usedFields = ({ kind, fields }: Extract<DataType, { fields: unknown }>) =>
  kind === "union" ? fields.slice(0, 1) : fields;

function slotsOf(type: DataType, offset = 0): Slot[] {
  const row = (scalar: ScalarName, used = Number.POSITIVE_INFINITY) => {
    const { size } = SCALARS[scalar];
    return Array.from({ length: sizeOf(type) / size }, (_, index) => ({
      offset: offset + index * size,
      scalar,
      isPadding: index >= used,
    }));
  };
  switch (type.kind) {
    case "scalar":
      return row(type.scalar);
    case "vector":
      return row(type.scalar, type.lanes);
    case "opaque":
      return row("uchar");
    case "array":
      return Array.from({ length: type.size && type.length }, (_, index) =>
        slotsOf(type.element, offset + index * type.element.size),
      ).flat();
    case "struct":
    case "union":
      return usedFields(type).flatMap((field) => slotsOf(field.type, offset + field.offset));
  }
}

/** `void` and incomplete types count in bytes. */
export function sizeOf(type: DataType): number {
  return type.size || 1;
}

export function scalarType(scalar: ScalarName): DataType {
  return { kind: "scalar", scalar, size: SCALARS[scalar].size };
}

export class Scalars {
  readonly slots: Slot[];
  /** The number of elements. */
  readonly length: number;
  /** The number of scalars. */
  readonly count: number;
  readonly #view: DataView;
  readonly #stride: number;

  constructor(
    readonly element: DataType,
    readonly bytes: Uint8Array,
  ) {
    const problem = excess("elementScalars", countSlots(element), "scalars");
    if (problem) throw new InputError(`one element has ${problem}`);
    this.slots = slotsOf(element);
    this.#stride = sizeOf(element);
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    this.length = Math.floor(bytes.byteLength / this.#stride);
    this.count = this.length * this.slots.length;
  }

  slot(index: number): Slot {
    return present(this.slots[index % this.slots.length]);
  }

  get(index: number): Scalar {
    const { offset, scalar } = this.slot(index);
    return SCALARS[scalar].read(this.#view, Math.floor(index / this.slots.length) * this.#stride + offset);
  }

  /** Visits every scalar but padding, slot by slot. */
  forEachUsed(visit: (value: Scalar, slot: Slot) => void): void {
    const [view, stride] = [this.#view, this.#stride];
    for (const slot of this.slots.filter(({ isPadding }) => !isPadding)) {
      const { read } = SCALARS[slot.scalar];
      for (let at = slot.offset; at < this.length * stride; at += stride) visit(read(view, at), slot);
    }
  }

  /** Sets every scalar, or throws at one that does not fit. `source` gives, for each slot, the value at an index. */
  fill(source: (slot: Slot) => (index: number) => Scalar): this {
    const { slots, length } = this;
    const [view, stride] = [this.#view, this.#stride];
    for (const [position, slot] of slots.entries()) {
      const write = WRITERS[slot.scalar];
      const { isFloat } = SCALARS[slot.scalar];
      const valueAt = source(slot);
      let index = position;
      try {
        for (let at = slot.offset; at < length * stride; at += stride, index += slots.length) {
          write(view, at, isFloat ? Number(valueAt(index)) : valueAt(index));
        }
      } catch (error) {
        throw error instanceof ValueError ? new ValueError(error.problem, ` at ${index}`) : error;
      }
    }
    return this;
  }
}
