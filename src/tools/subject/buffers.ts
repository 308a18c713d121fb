/** Makes the buffers that a launch file describes. */
import { extname } from "node:path";
import { CHANNEL_ORDERS, IMAGE_SHAPES, type ImageShape } from "../../opencl/image.js";
import type { DataType } from "../../opencl/signature.js";
import { describeImage, type ImageLayout } from "../../runtime/images.js";
import { allocate } from "../../runtime/memory.js";
import { InputError, present, within } from "../../support/errors.js";
import { readBytes, writeOutput } from "../../support/files.js";
import { product } from "../../support/sizes.js";
import { count } from "../../support/terminal.js";
import type { BufferSpec } from "./launch-schema.js";
import { decodeNpy, isNpy, npyHeader } from "./npy.js";
import { fillRandom } from "./random.js";
import { countSlots, type Scalar, Scalars, scalarType, sizeOf } from "./scalars.js";
import type { BufferBinding } from "./subject.js";

const SOURCES = ["fill", "range", "random", "values", "file"] as const;

export function newBuffer(element: DataType, length: number): Scalars {
  return new Scalars(element, new Uint8Array(allocate(length * sizeOf(element))));
}

/** Reads the strings that stand for numbers. */
export function toScalar(written: Scalar | string): Scalar {
  if (typeof written !== "string") return written;
  if (/NaN|Infinity/.test(written)) return Number(written);
  const exact = written.startsWith("-") ? -BigInt(written.slice(1)) : BigInt(written);
  return Number.isSafeInteger(Number(exact)) ? Number(exact) : exact;
}

function fromScalars(element: DataType, total: number, valueAt: (index: number) => Scalar): Scalars {
  const each = countSlots(element);
  if (total % each !== 0) {
    throw new InputError(`${count(total, "scalar")} do not make whole elements of ${each} (a 3-vector takes 4)`);
  }
  return newBuffer(element, total / each).fill(() => valueAt);
}

function fromValues(element: DataType, values: (Scalar | string)[]): Scalars {
  return fromScalars(element, values.length, (index) => toScalar(present(values[index])));
}

function fromBytes(element: DataType, bytes: Uint8Array): Scalars {
  if (bytes.length % sizeOf(element) !== 0) {
    throw new InputError(`${count(bytes.length, "byte")} do not make whole elements of ${sizeOf(element)} bytes`);
  }
  const contents = newBuffer(element, bytes.length / sizeOf(element));
  contents.bytes.set(bytes);
  return contents;
}

/** An array of another type is converted, under the rules for `values`. */
function fromNpy(element: DataType, file: Buffer): { contents: Scalars; shape?: number[] } {
  const { scalars, shape } = decodeNpy(file);
  if (element.kind === "opaque") return { contents: fromBytes(element, scalars.bytes) };
  if (element.kind === "vector" && element.lanes === 3 && shape.at(-1) === 3 && scalars.slots.length === 1) {
    const padded = (index: number) => (index % 4 === 3 ? 0 : scalars.get(index - Math.floor(index / 4)));
    return { contents: fromScalars(element, (scalars.count / 3) * 4, padded) };
  }
  const isPlain = scalars.element.kind === "scalar" && "scalar" in element && element.scalar === scalars.element.scalar;
  const contents = isPlain
    ? fromBytes(element, scalars.bytes)
    : fromScalars(element, scalars.count, (index) => scalars.get(index));
  return { contents, shape };
}

function fromFile(element: DataType, path: string): ReturnType<typeof fromNpy> {
  const file = readBytes(path);
  return within(path, () => {
    if (isNpy(file) || extname(path) === ".npy") return fromNpy(element, file);
    if (/^\.(npz|csv|tsv|txt|json)$/i.test(extname(path))) throw new InputError("data must be .npy or raw bytes");
    return { contents: fromBytes(element, file) };
  });
}

function fillRange(contents: Scalars, first: Scalar, step: Scalar): void {
  const isWhole = [first, step].every((value) => typeof value === "bigint" || Number.isInteger(value));
  contents.fill(({ scalar }) =>
    isWhole && (scalar === "long" || scalar === "ulong")
      ? (index) => BigInt(first) + BigInt(index) * BigInt(step)
      : (index) => Number(first) + index * Number(step),
  );
}

function generate(element: DataType, { length, fill, range, random }: BufferSpec, seed: string): Scalars {
  if (length === undefined) throw new InputError("a buffer needs a length, values or a file");
  const contents = newBuffer(element, length);
  const [first = 0, second = 0] = (range ?? random ?? [fill ?? 0]).map(toScalar);
  if (range) fillRange(contents, first, second);
  else if (random) fillRandom(contents, [first, second], seed);
  else if (fill !== undefined) contents.fill(() => () => first);
  return contents;
}

/** Paths in `spec` are relative to the working folder. */
export function bindBuffer(name: string, element: DataType, spec: BufferSpec, seed: number): BufferBinding {
  const sources = SOURCES.filter((key) => spec[key] !== undefined);
  if (sources.length > 1) throw new InputError(`give only one of ${sources.join(" and ")}`);

  const { contents, shape } =
    spec.file !== undefined
      ? fromFile(element, spec.file)
      : { contents: spec.values ? fromValues(element, spec.values) : generate(element, spec, `${seed} ${name}`) };
  if (spec.length !== undefined && spec.length !== contents.length) {
    throw new InputError(`length is ${spec.length}, but ${sources[0]} holds ${count(contents.length, "element")}`);
  }

  const { expect } = spec;
  const expected = within("expect", () => {
    if (expect === undefined) return undefined;
    const result = typeof expect === "string" ? fromFile(element, expect).contents : fromValues(element, expect);
    if (result.count === contents.count) return result;
    throw new InputError(`it has ${count(result.count, "scalar")}, but the buffer has ${contents.count}`);
  });
  return { kind: "buffer", name, contents, shape, expected, isOutput: spec.output ?? expected !== undefined };
}

export function bindImage(name: string, shape: ImageShape, spec: BufferSpec, seed: number): BufferBinding {
  const sizeNames = IMAGE_SHAPES[shape].sizes;
  if (!spec.image) throw new InputError(`an image needs "image": { ${sizeNames.join(", ")} }`);
  const { format, bytes, scalar } = within("image", () => describeImage(shape, spec.image));
  const [element, image] = [scalarType(scalar), spec.image as ImageLayout];
  const length = bytes / element.size;
  const binding = bindBuffer(name, element, spec.values || spec.file ? spec : { length, ...spec }, seed);
  if (binding.contents.length < length) {
    throw new InputError(`it has ${count(binding.contents.length, "scalar")}, but the image needs ${length}`);
  }
  const sizes = [...sizeNames.map((size) => present(image[size])).reverse(), CHANNEL_ORDERS[format.order].channels];
  const isPacked = product(sizes) === binding.contents.length;
  return { ...binding, image, shape: binding.shape ?? (isPacked ? sizes : undefined) };
}

/** Writes a .npy file, or raw bytes under any other name. */
export function saveBuffer({ contents, shape }: BufferBinding, path: string): void {
  writeOutput(path, extname(path) === ".npy" ? npyHeader(contents, shape) : "", contents.bytes);
}
