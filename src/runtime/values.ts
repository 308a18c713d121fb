/** Writes JavaScript values as OpenCL C data: numbers and bigints as scalars, arrays as vectors, objects as structs. */
import { inspect } from "node:util";
import type { DataType, ScalarName } from "../opencl/signature.js";
import { InputError } from "../support/errors.js";

/** A value does not fit its type. `path` leads from the whole value to the part at fault: `.position[2]`. */
export class ValueError extends InputError {
  constructor(
    readonly problem: string,
    readonly path = "",
  ) {
    super(`the value${path} ${problem}`);
  }
}

export function show(value: unknown): string {
  if (ArrayBuffer.isView(value)) return `a ${value.constructor.name}`;
  return inspect(value, { depth: 1, maxArrayLength: 8, maxStringLength: 40, breakLength: Number.POSITIVE_INFINITY });
}

export function mismatch(expected: string, value: unknown, path?: string): ValueError {
  return new ValueError(`must be ${expected}, not ${show(value)}`, path);
}

export function writeUint64(view: DataView, offset: number, value: number): void {
  view.setUint32(offset, value >>> 0, true);
  view.setInt32(offset + 4, Math.floor(value / 2 ** 32), true);
}

export function readUint64(view: DataView, offset: number): number {
  return view.getUint32(offset, true) + view.getUint32(offset + 4, true) * 2 ** 32;
}

/** The bits of the nearest `half`, with ties to even. */
export function halfBits(value: number): number {
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const magnitude = Math.abs(value);
  if (Number.isNaN(value)) return 0x7e00;
  if (magnitude >= 65520) return sign | 0x7c00;
  const exponent = Math.max(Math.floor(Math.log2(magnitude)), -14);
  // Adding 2^52 rounds to a whole number. A significand that rounds up to 2048 carries into the exponent.
  const significand = magnitude * 2 ** (10 - exponent) + 2 ** 52 - 2 ** 52;
  return sign | (((exponent + 14) << 10) + significand);
}

type Writer = (view: DataView, offset: number, value: unknown) => void;

function integer(
  bits: number,
  signed: boolean,
  write: (view: DataView, offset: number, value: number) => void,
): Writer {
  const least = signed ? -(2n ** BigInt(bits - 1)) : 0n;
  const most = least + 2n ** BigInt(bits) - 1n;
  const [low, high] = [Number(least), Number(most)];
  const expected = `a whole number from ${least} to ${most}${bits === 64 ? " (a bigint, past 2^53)" : ""}`;
  return (view, offset, value) => {
    if (typeof value === "number" && Number.isSafeInteger(value) && value >= low && value <= high) {
      write(view, offset, value);
    } else if (typeof value !== "bigint" || value < least || value > most) throw mismatch(expected, value);
    else if (bits === 64) view.setBigUint64(offset, value, true);
    else write(view, offset, Number(value));
  };
}

/** `overflow` is the least magnitude that would round to infinity. */
function float(overflow: number, write: (view: DataView, offset: number, value: number) => void): Writer {
  return (view, offset, value) => {
    if (typeof value !== "number") throw mismatch("a number", value);
    if (Math.abs(value) >= overflow && Number.isFinite(value)) {
      throw mismatch(`infinite or below ${overflow.toPrecision(5)} in magnitude`, value);
    }
    write(view, offset, value);
  };
}

const write8 = (view: DataView, offset: number, value: number) => view.setUint8(offset, value);
const write16 = (view: DataView, offset: number, value: number) => view.setUint16(offset, value, true);
const write32 = (view: DataView, offset: number, value: number) => view.setUint32(offset, value, true);
const writeBit = integer(1, false, write8);

export const WRITERS: Record<ScalarName, Writer> = {
  bool: (view, offset, value) => writeBit(view, offset, typeof value === "boolean" ? Number(value) : value),
  char: integer(8, true, write8),
  uchar: integer(8, false, write8),
  short: integer(16, true, write16),
  ushort: integer(16, false, write16),
  int: integer(32, true, write32),
  uint: integer(32, false, write32),
  long: integer(64, true, writeUint64),
  ulong: integer(64, false, writeUint64),
  half: float(65520, (view, offset, value) => write16(view, offset, halfBits(value))),
  float: float(2 ** 128 - 2 ** 103, (view, offset, value) => view.setFloat32(offset, value, true)),
  double: float(Number.POSITIVE_INFINITY, (view, offset, value) => view.setFloat64(offset, value, true)),
};

function writePart(step: string, view: DataView, offset: number, type: DataType, value: unknown): void {
  try {
    writeValue(view, offset, type, value);
  } catch (error) {
    throw error instanceof ValueError ? new ValueError(error.problem, step + error.path) : error;
  }
}

function writeList(view: DataView, offset: number, element: DataType, length: number, value: unknown): void {
  const list = Array.isArray(value) || ArrayBuffer.isView(value) ? (value as ArrayLike<unknown>) : undefined;
  if (list?.length !== length) throw mismatch(`an array of ${length} values`, value);
  for (let index = 0; index < length; index++) {
    writePart(`[${index}]`, view, offset + index * element.size, element, list[index]);
  }
}

function writeFields(view: DataView, offset: number, type: DataType & { kind: "struct" | "union" }, value: unknown) {
  const names = type.fields.map(({ name }) => name);
  const expected = `an object with ${type.kind === "union" ? "one of " : ""}the fields ${names.join(", ")}`;
  if (typeof value !== "object" || value === null || Array.isArray(value)) throw mismatch(expected, value);
  const given = Object.keys(value);
  const unknown = given.find((name) => !names.includes(name));
  if (unknown !== undefined) throw new ValueError(`has no field "${unknown}"; it must be ${expected}`);
  if (type.kind === "union" && given.length !== 1) throw mismatch(expected, value);
  new Uint8Array(view.buffer, view.byteOffset + offset, type.size).fill(0);
  for (const field of type.fields) {
    if (type.kind === "union" && field.name !== given[0]) continue;
    const part = (value as Record<string, unknown>)[field.name];
    if (part === undefined) throw new ValueError("is missing", `.${field.name}`);
    writePart(`.${field.name}`, view, offset + field.offset, field.type, part);
  }
}

function rawBytes(value: unknown): Uint8Array | undefined {
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  return value instanceof DataView ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength) : undefined;
}

/** A value of any type may also be given as its bytes, in an `ArrayBuffer` or a `DataView`. */
export function writeValue(view: DataView, offset: number, type: DataType, value: unknown): void {
  const raw = typeof value === "object" ? rawBytes(value) : undefined;
  if (raw) {
    if (raw.length !== type.size) throw new ValueError(`must have ${type.size} bytes, not ${raw.length}`);
    new Uint8Array(view.buffer, view.byteOffset + offset).set(raw);
  } else if (type.kind === "scalar") {
    WRITERS[type.scalar](view, offset, value);
  } else if (type.kind === "vector") {
    const size = type.size / (type.lanes === 3 ? 4 : type.lanes);
    writeList(view, offset, { kind: "scalar", scalar: type.scalar, size }, type.lanes, value);
  } else if (type.kind === "array") {
    writeList(view, offset, type.element, type.length, value);
  } else if (type.kind === "opaque") {
    throw mismatch(`a DataView of ${type.size} bytes`, value);
  } else {
    writeFields(view, offset, type, value);
  }
}
