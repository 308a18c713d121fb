// An OpenCL host in JavaScript. It calls the driver's dispatch table as an ICD loader would, so it needs no loader.
import assert from "node:assert/strict";
import koffi from "koffi";
import { DISPATCH_TABLE } from "../../dist/driver/dispatch.js";
import { buildStub } from "../../dist/driver/link/stub.js";

export const words = (...values) => BigUint64Array.from(values, (value) => BigInt(toWord(value)));

/** What the driver may still read or write after a call has returned. */
const kept = new Set();

function toWord(value) {
  if (typeof value === "string") return toWord(Buffer.from(`${value}\0`));
  if (Array.isArray(value)) return toWord(words(...value));
  if (typeof value === "function") return koffi.register(value, koffi.pointer(prototype("void", value.length)));
  if (!ArrayBuffer.isView(value)) return value ?? 0;
  kept.add(value);
  return koffi.address(value);
}

const prototype = (result, count) => koffi.proto(result, Array(count).fill("int64_t"));

const platforms = words(0);
const lookUp = koffi.load(buildStub()).func("void *clGetExtensionFunctionAddress(str)");
koffi.decode(lookUp("clIcdGetPlatformIDsKHR"), prototype("int", 3))(1, toWord(platforms), 0);
export const [platform] = platforms;
const table = koffi.decode.uint64(platform);

/** Each gives `{ status, result }`. Missing arguments are 0, strings are C strings, and arrays are arrays of words. */
export const attempt = {};
/** Each must succeed, and gives its result. */
export const cl = {};
for (const [index, { name, entry }] of DISPATCH_TABLE.entries()) {
  const count = entry.parameters.length;
  const address = BigInt(koffi.decode.uint64(BigInt(table) + BigInt(8 * index)));
  const native = koffi.decode(address, prototype(entry.returns === "status" ? "int" : "int64_t", count));
  const status = new Int32Array(1);
  attempt[name.slice(2)] = (...values) => {
    const given = Array.from({ length: count }, (_, position) => toWord(values[position]));
    if (entry.returns === "object") given[count - 1] = toWord(status);
    const result = native(...given);
    return { status: entry.returns === "status" ? result : status[0], result };
  };
  cl[name.slice(2)] = (...values) => {
    const { status, result } = attempt[name.slice(2)](...values);
    assert.equal(status, 0, `${name} returned ${status}`);
    return result;
  };
}

/** Calls a function with a place for one word, and gives what it put there. */
export function out(call) {
  const place = words(0);
  call(place);
  return Number(place[0]);
}

export function info(name, ...subject) {
  const bytes = Buffer.alloc(out((size) => cl[name](...subject, 0, null, size)));
  cl[name](...subject, bytes.length, bytes);
  return bytes;
}

export const intsAt = (address, count) => new Int32Array(koffi.view(BigInt(address), 4 * count));

export const device = out((place) => cl.GetDeviceIDs(platform, 0xffffffff, 1, place));

export function build(context, source, options = "") {
  const program = cl.CreateProgramWithSource(context, 1, [source]);
  cl.BuildProgram(program, 0, null, options);
  return program;
}

/** A typed array is passed by value, and anything else is a handle. */
export function setArguments(kernel, ...values) {
  for (const [index, value] of values.entries()) {
    const bytes = ArrayBuffer.isView(value) ? value : words(value);
    cl.SetKernelArg(kernel, index, bytes.byteLength, bytes);
  }
  return kernel;
}
