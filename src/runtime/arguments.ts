/** Checks arguments that are given by name against a kernel's signature, and puts them in their binary form. */

import { isAnyArrayBuffer, isDataView, isTypedArray } from "node:util/types";
import type { ImageShape, Sampler } from "../opencl/image.js";
import {
  type DataType,
  type KernelSignature,
  type Parameter,
  QUEUE_TYPE,
  type ScalarName,
} from "../opencl/signature.js";
import { InputError } from "../support/errors.js";
import { excess, LIMITS } from "../support/limits.js";
import { describeImage, type Image, samplerBits } from "./images.js";
import type { ArgumentBlock, Slot } from "./launch.js";
import { addressOf } from "./memory.js";
import { Pipe } from "./pipe.js";
import { mismatch, show, ValueError, writeUint64, writeValue } from "./values.js";

/** The size of a `local` pointer's memory. `length` counts elements of the type that it points to. */
export type LocalSize = { length: number } | { bytes: number };

export type Argument =
  | number
  | bigint
  | boolean
  | null
  | "default"
  | Pipe
  | ArrayBufferView
  | ArrayBufferLike
  | Image
  | Sampler
  | readonly Argument[]
  | { readonly [field: string]: Argument };

export type Arguments = Readonly<Record<string, Argument>>;

/** The typed arrays that hold each scalar, by name, since an array may come from another realm. */
const ARRAYS: Record<ScalarName, string[]> = {
  bool: ["Uint8Array"],
  char: ["Int8Array", "Uint8Array"],
  uchar: ["Uint8Array", "Uint8ClampedArray"],
  short: ["Int16Array"],
  ushort: ["Uint16Array"],
  int: ["Int32Array"],
  uint: ["Uint32Array"],
  long: ["BigInt64Array"],
  ulong: ["BigUint64Array"],
  half: ["Uint16Array", "Float16Array"],
  float: ["Float32Array"],
  double: ["Float64Array"],
};

function describeParameter(parameter: Parameter): string {
  if (parameter.kind === "buffer" && parameter.image) {
    return `${parameter.image.access} ${parameter.typeName} ${parameter.name}`;
  }
  if (parameter.kind === "buffer" && parameter.pipe)
    return `${parameter.pipe}_only pipe ${parameter.typeName} ${parameter.name}`;
  const space = parameter.kind === "buffer" ? [parameter.space] : parameter.kind === "local" ? ["local"] : [];
  const constant = parameter.qualifiers.includes("const") && space[0] !== "constant" ? ["const"] : [];
  return [...space, ...constant, parameter.typeName, parameter.name].join(" ");
}

/** An error that says what is wrong with a launch, and shows the kernel's signature. */
export function badLaunch({ name, parameters, location }: KernelSignature, problem: string): InputError {
  const declaration = `kernel void ${name}(${parameters.map(describeParameter).join(", ")})`;
  return new InputError(`cannot run ${name}: ${problem}\n  ${location.file}:${location.line}: ${declaration}`);
}

function arraysFor(element: DataType): string[] | undefined {
  if (element.kind === "array") return arraysFor(element.element);
  return "scalar" in element ? ARRAYS[element.scalar] : undefined;
}

/** Only the attempt to view a buffer tells, in Node 20, whether it is empty or gone. */
function bytesOf(view: () => Uint8Array, path: string | undefined): Uint8Array {
  try {
    return view();
  } catch {
    throw new ValueError("has been detached or transferred, and has no memory", path);
  }
}

function bindBuffer(
  block: ArgumentBlock,
  slot: Slot,
  arrays: string[] | undefined,
  value: unknown,
  path?: string,
): void {
  let array: NodeJS.TypedArray;
  if (value === null) array = new Uint8Array();
  else if (isTypedArray(value) && (!arrays || arrays.includes(value[Symbol.toStringTag]))) array = value;
  else if (isDataView(value))
    array = bytesOf(() => new Uint8Array(value.buffer, value.byteOffset, value.byteLength), path);
  else if (isAnyArrayBuffer(value)) array = bytesOf(() => new Uint8Array(value), path);
  else throw mismatch(`a ${arrays?.[0] ?? "typed array"}`, value, path);
  if (array.length === 0) bytesOf(() => new Uint8Array(array.buffer), path);
  block.setBuffer(slot, array.length > 0 ? addressOf(array) : 0, array.byteLength);
  if (block.keepsArrays) slot.array = array;
}

function bindImage(block: ArgumentBlock, slot: Slot, shape: ImageShape, value: unknown): void {
  const { descriptor, format, bytes, scalar } = describeImage(shape, value, ["data"]);
  bindBuffer(block, slot, ARRAYS[scalar], (value as Image).data, ".data");
  if (slot.extent.bytes < bytes) {
    const needed = `an image of these sizes in ${format.order} and ${format.type} needs ${bytes}`;
    throw new ValueError(`has ${slot.extent.bytes} bytes, but ${needed}`, ".data");
  }
  block.setImage(slot, descriptor);
}

function bindPipe(block: ArgumentBlock, slot: Slot, packet: DataType, value: unknown): void {
  if (!(value instanceof Pipe) || value.packetBytes !== packet.size) {
    throw mismatch(`a Pipe whose packets have ${packet.size} bytes`, value);
  }
  bindBuffer(block, slot, undefined, value.memory);
}

function bindValue(block: ArgumentBlock, offset: number, type: DataType, value: unknown): void {
  if (type.kind !== "opaque" || type.name !== QUEUE_TYPE.name) writeValue(block.view, offset, type, value);
  else if (value === "default" || value === null) writeUint64(block.view, offset, value ? 1 : 0);
  else throw mismatch('"default" or null', value);
}

function localBytes(element: DataType, value: unknown): number {
  const isPlain = typeof value === "object" && value !== null && Object.keys(value).length === 1;
  const { length, bytes }: { length?: unknown; bytes?: unknown } = isPlain && !(0 in value) ? value : {};
  const count = length ?? bytes;
  if (typeof count !== "number" || !Number.isSafeInteger(count) || count < 1) {
    throw mismatch("the size of its local memory, as { length: N } or { bytes: N } with N above 0", value);
  }
  return length === undefined ? count : count * Math.max(element.size, 1);
}

function checkNames(signature: KernelSignature, given: Arguments): void {
  const names = signature.parameters.map(({ name }) => name);
  const list = (some: string[]) => some.map((name) => `"${name}"`).join(", ");
  const unknown = Object.keys(given).filter((name) => !names.includes(name));
  const missing = names.filter((name) => given[name] === undefined);
  const problems = [
    ...(unknown.length > 0 ? [`it has no parameter ${list(unknown)}`] : []),
    ...(missing.length > 0 ? [`there is no argument for ${list(missing)}`] : []),
  ];
  if (problems.length > 0) throw badLaunch(signature, problems.join(", and "));
}

export function bindArguments(block: ArgumentBlock, given: Arguments): void {
  const { signature, slots } = block;
  if (typeof given !== "object" || given === null || Array.isArray(given)) {
    throw badLaunch(signature, `the arguments go by name, in an object, not ${show(given)}`);
  }
  if (Object.keys(given).length !== slots.length) checkNames(signature, given);
  for (const slot of slots) {
    const { parameter } = slot;
    const value = given[parameter.name];
    if (value === undefined) checkNames(signature, given);
    try {
      if (parameter.kind === "value") bindValue(block, parameter.offset, parameter.type, value);
      else if (parameter.kind === "sampler") block.setSampler(slot, samplerBits(value));
      else if (parameter.kind === "local") slot.extent.bytes = localBytes(parameter.element, value);
      else if (parameter.image) bindImage(block, slot, parameter.image.shape, value);
      else if (parameter.pipe) bindPipe(block, slot, parameter.element, value);
      else bindBuffer(block, slot, arraysFor(parameter.element), value);
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      throw badLaunch(signature, `the argument "${parameter.name}${error.path}" ${error.problem}`);
    }
  }
  if (block.localBytes > LIMITS.localBytes) {
    throw badLaunch(signature, `it needs ${excess("localBytes", block.localBytes, "of local memory")}`);
  }
}
