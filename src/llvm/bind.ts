/** Turns a table of C signatures into typed functions on libLLVM. A function is looked up when it is first called. */
import koffi from "koffi";
import { findToolchain } from "../support/toolchain.js";

declare const brand: unique symbol;
/** An address inside LLVM. It is a plain number at run time, so it works as a `Map` key. */
export type Handle<Name extends string> = number & { readonly [brand]: Name };

/** The C types that are not handles: how koffi spells each, and what it is in TypeScript. */
const PLAIN = {
  void: "void",
  bool: "int",
  int: "int",
  uint: "uint32_t",
  size: "size_t",
  int64: "int64_t",
  uint64: "uint64_t",
  double: "double",
  string: "const char*",
  address: "uintptr_t",
  bytes: "void*",
} as const;

interface Arguments {
  void: never;
  bool: boolean;
  int: number;
  uint: number;
  size: number;
  int64: bigint | number;
  uint64: bigint | number;
  double: number;
  string: string;
  address: number;
  /** Memory that LLVM reads or fills in. */
  bytes: ArrayBufferView | null;
}
type Results = Omit<Arguments, "void" | "int64" | "uint64"> & { void: undefined; int64: bigint; uint64: bigint };

/** `Value` is a handle, `Value?` one that may be null, and `Value[]` an array of them. */
type Spelled<Kind, Plain> = Kind extends keyof Plain
  ? Plain[Kind]
  : Kind extends `${infer Name}?`
    ? Handle<Name> | undefined
    : Kind extends `${infer Name}[]`
      ? readonly Handle<Name>[]
      : Handle<Kind & string>;

type Signature = readonly [result: string, ...parameters: string[]];
type Bound<S> = S extends readonly [infer Result, ...infer Parameters]
  ? (...parameters: { [I in keyof Parameters]: Spelled<Parameters[I], Arguments> }) => Spelled<Result, Results>
  : never;

type Native = (...parameters: unknown[]) => unknown;
let library: ReturnType<typeof koffi.load> | undefined;

function nativeType(kind: string): string {
  if (kind.endsWith("[]")) return "uintptr_t*";
  return PLAIN[kind as keyof typeof PLAIN] ?? "uintptr_t";
}

function openLibrary() {
  library ??= koffi.load(findToolchain().libLLVM);
  return library;
}

/** Whether this build of LLVM has the C function `LLVMName`. */
export function hasFunction(name: string): boolean {
  const opened = openLibrary();
  try {
    return Boolean(opened.func(`LLVM${name}`, "void", []));
  } catch {
    return false;
  }
}

function resolve(name: string, [result, ...parameters]: Signature): Native {
  const native: Native = openLibrary().func(`LLVM${name}`, nativeType(result), parameters.map(nativeType));
  const plain = (value: unknown) => (typeof value === "boolean" ? Number(value) : (value ?? 0));
  const converts = parameters.some((kind) => kind === "bool" || kind.endsWith("?"));
  const call: Native = converts ? (...values) => native(...values.map(plain)) : native;
  if (result.endsWith("?")) return (...values) => call(...values) || undefined;
  if (result === "bool") return (...values) => call(...values) !== 0;
  if (result === "int64" || result === "uint64") return (...values) => BigInt(call(...values) as number);
  return call;
}

/** Binds each `Name: [result, ...parameters]` to the C function `LLVMName`. */
export function bind<const Table extends Record<string, Signature>>(
  table: Table,
): { readonly [Name in keyof Table]: Bound<Table[Name]> } {
  const bound: Record<string, Native> = {};
  for (const [name, signature] of Object.entries(table)) {
    bound[name] = (...values) => {
      const native = resolve(name, signature);
      bound[name] = native;
      return native(...values);
    };
  }
  return bound as never;
}

/** Room for 64-bit results that LLVM returns through a pointer. */
export class Out {
  readonly bytes: BigUint64Array;

  constructor(count = 1) {
    this.bytes = new BigUint64Array(count);
  }

  get number(): number {
    return Number(this.bytes[0]);
  }

  handle<H extends number>(): H {
    return this.number as H;
  }

  handles<H extends number>(): H[] {
    return Array.from(this.bytes, Number) as H[];
  }
}

/** Copies bytes out of LLVM's memory. */
export function readBytes(address: number, length: number): Uint8Array {
  return length === 0 ? new Uint8Array() : koffi.decode(BigInt(address), koffi.array("uint8_t", length, "Typed"));
}

/** Reads text that LLVM gives as an address, and a length through a pointer. */
export function readText(get: (length: BigUint64Array) => number): string {
  const length = new Out();
  const address = get(length.bytes);
  return address === 0 || length.number === 0 ? "" : koffi.decode(BigInt(address), "char", length.number);
}

/** Reads a null-terminated message, and frees it. */
export function takeMessage(address: number, free: (address: number) => void): string {
  if (address === 0) return "";
  const text: string = koffi.decode(BigInt(address), "char", -1);
  free(address);
  return text;
}
