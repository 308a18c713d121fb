/** NumPy's .npy files: either byte order, C or Fortran order, plain, complex and structured types. */

import type { DataType, Field, ScalarName } from "../../opencl/signature.js";
import { InputError } from "../../support/errors.js";
import { LIMITS } from "../../support/limits.js";
import { product, roundUp } from "../../support/sizes.js";
import { SCALARS, Scalars, scalarType, sizeOf } from "./scalars.js";

const MAGIC = Buffer.from("\x93NUMPY", "latin1");

const TYPE_CODES: Record<ScalarName, string> = {
  bool: "b1",
  char: "i1",
  uchar: "u1",
  short: "i2",
  ushort: "u2",
  int: "i4",
  uint: "u4",
  long: "i8",
  ulong: "u8",
  half: "f2",
  float: "f4",
  double: "f8",
};

export interface NpyArray {
  /** Little-endian and in C order. */
  scalars: Scalars;
  shape: number[];
}

export function isNpy(bytes: Uint8Array): boolean {
  return MAGIC.equals(bytes.subarray(0, MAGIC.length));
}

const DAMAGED = "its .npy header is damaged";

const isShape = (value: unknown): value is number[] =>
  Array.isArray(value) &&
  value.length <= LIMITS.nesting &&
  value.every((extent) => Number.isSafeInteger(extent) && extent >= 0);

/** The header is a Python literal: a dictionary of strings, booleans, tuples and lists. */
function parseHeader(literal: string): { descr: unknown; fortran_order: boolean; shape: number[] } {
  const spellings: Record<string, string> = { "(": "[", ")": "]", True: "true", False: "false" };
  const json = literal.replace(/'([^']*)'|,(?=\s*[)\]}])|(?<=\d)L|[()]|True|False/g, (token, quoted) =>
    quoted === undefined ? (spellings[token] ?? "") : JSON.stringify(quoted),
  );
  try {
    const header = JSON.parse(json);
    if (isShape(header.shape) && typeof header.fortran_order === "boolean") return header;
  } catch {
    // Reported below.
  }
  throw new InputError(DAMAGED);
}

/** A NumPy type as ours. `swaps` says, scalar by scalar, which are big-endian, once their number is known to be fit. */
function readType(descr: unknown, depth = 0): { type: DataType; swaps: () => boolean[] } {
  if (depth > LIMITS.nesting) throw new InputError(`its type is nested more than ${LIMITS.nesting} deep`);
  if (Array.isArray(descr)) return readStruct(descr, depth);
  if (typeof descr !== "string") throw new InputError(DAMAGED);
  const [, order, kind = "", digits] = /^([<>|=]?)([a-z])(\d+)$/.exec(descr) ?? [];
  const size = Number(digits);
  const code = kind === "c" ? `f${size / 2}` : kind + size;
  const scalar = (Object.keys(TYPE_CODES) as ScalarName[]).find((name) => TYPE_CODES[name] === code);
  if (!scalar) throw new InputError(`its type ${JSON.stringify(descr)} is not one that a kernel can take`);
  const isBig = order === ">";
  if (kind === "c") return { type: { kind: "vector", scalar, lanes: 2, size }, swaps: () => [isBig, isBig] };
  return { type: scalarType(scalar), swaps: () => [isBig] };
}

function readStruct(members: unknown[], depth: number): ReturnType<typeof readType> {
  const fields: Field[] = [];
  const parts: (() => boolean[])[] = [];
  let offset = 0;
  for (const member of members) {
    const [name, descr, shape = []] = Array.isArray(member) ? member : [];
    const padding = typeof descr === "string" && /^\|?V(\d{1,15})$/.exec(descr);
    if (padding) {
      offset += Number(padding[1]);
      continue;
    }
    if (typeof name !== "string" || !isShape(shape)) throw new InputError(DAMAGED);
    const inner = readType(descr, depth + 1);
    const length = product(shape);
    const size = inner.type.size * length;
    fields.push({ name, offset, type: { kind: "array", element: inner.type, length, size } });
    if (length > 0) parts.push(() => Array<boolean[]>(length).fill(inner.swaps()).flat());
    offset += size;
  }
  if (parts.length === 0) throw new InputError("its structured type has no fields");
  return { type: { kind: "struct", name: "", fields, size: offset }, swaps: () => parts.flatMap((part) => part()) };
}

/** Reorders items whose first index runs fastest, so that the last one does. */
function toCOrder(source: Uint8Array, shape: number[], itemBytes: number): Uint8Array {
  const target = new Uint8Array(source.length);
  let written = 0;
  const copy = (axis: number, from: number, stride: number) => {
    const extent = shape[axis];
    if (extent === undefined) for (let byte = 0; byte < itemBytes; byte++) target[written++] = source[from + byte] ?? 0;
    else for (let index = 0; index < extent; index++) copy(axis + 1, from + index * stride, stride * extent);
  };
  if (source.length > 0) copy(0, 0, itemBytes);
  return target;
}

/** May change `file`. */
export function decodeNpy(file: Buffer): NpyArray {
  if (!isNpy(file) || file.length < 12) throw new InputError("it is not a .npy file");
  const major = file.readUint8(6);
  if (major < 1 || major > 3) throw new InputError(`its .npy version, ${major}, is not 1, 2 or 3`);
  const [start, headerBytes] = major === 1 ? [10, file.readUint16LE(8)] : [12, file.readUint32LE(8)];
  const header = parseHeader(file.toString(major === 3 ? "utf8" : "latin1", start, start + headerBytes));

  const data = file.subarray(start + headerBytes);
  const { type, swaps } = readType(header.descr);
  const needed = product(header.shape) * type.size;
  if (data.length !== needed) {
    throw new InputError(`its shape (${header.shape.join(", ")}) needs ${needed} bytes, but it holds ${data.length}`);
  }
  const scalars = new Scalars(type, header.fortran_order ? toCOrder(data, header.shape, type.size) : data);
  const isBig = swaps();
  for (const [index, { offset, scalar }] of scalars.slots.entries()) {
    if (!isBig[index]) continue;
    const { bytes } = scalars;
    for (let element = offset; element < needed; element += type.size) {
      for (let low = element, high = element + SCALARS[scalar].size - 1; low < high; low++, high--) {
        [bytes[low], bytes[high]] = [bytes[high] ?? 0, bytes[low] ?? 0];
      }
    }
  }
  return { scalars, shape: header.shape };
}

const tuple = (shape: number[]) => `(${shape.map((extent) => `${extent},`).join(" ")})`;

/** One of our types as NumPy's: a description, and the axes that it adds to the shape. */
function writeType(type: DataType): { descr: string; axes: number[] } {
  switch (type.kind) {
    case "scalar":
      return { descr: `'<${TYPE_CODES[type.scalar]}'`, axes: [] };
    case "vector":
      return { descr: `'<${TYPE_CODES[type.scalar]}'`, axes: [type.size / SCALARS[type.scalar].size] };
    case "opaque":
      return { descr: "'|u1'", axes: sizeOf(type) === 1 ? [] : [type.size] };
    case "array": {
      const { descr, axes } = writeType(type.element);
      return { descr, axes: [type.length, ...axes] };
    }
    case "struct":
    case "union": {
      const members: string[] = [];
      let end = 0;
      const padTo = (offset: number) => offset > end && members.push(`('', '|V${offset - end}')`);
      for (const field of type.kind === "union" ? type.fields.slice(0, 1) : type.fields) {
        const { descr, axes } = writeType(field.type);
        padTo(field.offset);
        members.push(`('${field.name || `f${field.offset}`}', ${descr}${axes.length ? `, ${tuple(axes)}` : ""})`);
        end = field.offset + field.type.size;
      }
      padTo(type.size);
      return { descr: `[${members.join(", ")}]`, axes: [] };
    }
  }
}

/** The header that goes before the buffer's own bytes. `inputShape` is kept where it fits. */
export function npyHeader({ element, length }: Scalars, inputShape?: number[]): Buffer {
  const { descr, axes } = writeType(element);
  const natural = [length, ...axes];
  const shape = inputShape && product(inputShape) === product(natural) ? inputShape : natural;
  const literal = Buffer.from(`{'descr': ${descr}, 'fortran_order': False, 'shape': ${tuple(shape)}}`);

  // Version 1 is what every reader knows; a long or non-ASCII header needs version 3.
  const isPlain = literal.length < 65_000 && literal.every((byte) => byte < 128);
  const start = isPlain ? 10 : 12;
  const header = Buffer.alloc(roundUp(start + literal.length + 1, 64), " ");
  header.set([...MAGIC, isPlain ? 1 : 3, 0]);
  header.writeUintLE(header.length - start, 8, start - 8);
  header.set(literal, start);
  header.write("\n", header.length - 1);
  return header;
}
