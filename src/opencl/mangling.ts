/**
 * The names that clang gives to overloaded functions, which are mangled as in the Itanium C++ ABI:
 *
 *   _Z6sincosDv4_fPU3AS1S_   is   sincos(float4, global float4*)
 */
import { LIMITS } from "../support/limits.js";
import { ADDRESS_SPACES } from "./features.js";
import type { ScalarName } from "./signature.js";

export type ArgumentType =
  | { kind: "number"; scalar: ScalarName; lanes: number }
  | { kind: "pointer"; space: number; target: ArgumentType }
  | { kind: "atomic"; value: ArgumentType }
  /** `void`, an enum such as `memory_order`, a struct, or a handle such as `ocl_image2d_ro`. */
  | { kind: "named"; name: string };

export interface Overload {
  name: string;
  parameters: ArgumentType[];
}

const SCALAR_CODES: Record<ScalarName, string> = {
  bool: "b",
  char: "c",
  uchar: "h",
  short: "s",
  ushort: "t",
  int: "i",
  uint: "j",
  long: "l",
  ulong: "m",
  half: "Dh",
  float: "f",
  double: "d",
};
const SCALARS = new Map(Object.entries(SCALAR_CODES).map(([scalar, code]) => [code, scalar as ScalarName]));

class Reader {
  /** What `S_`, `S0_`, `S1_` and so on stand for. */
  private readonly earlier: (ArgumentType | undefined)[] = [];

  constructor(public rest: string) {}

  private take(pattern: RegExp): RegExpExecArray | null {
    const match = pattern.exec(this.rest);
    if (match) this.rest = this.rest.slice(match[0].length);
    return match;
  }

  private remember(type: ArgumentType | undefined): ArgumentType | undefined {
    this.earlier.push(type);
    return type;
  }

  name(): string | undefined {
    const length = Number(this.take(/^\d+/)?.[0]);
    if (!(length <= this.rest.length)) return undefined;
    const name = this.rest.slice(0, length);
    this.rest = this.rest.slice(length);
    return name;
  }

  type(depth = 0): ArgumentType | undefined {
    if (depth > LIMITS.nesting) return undefined;
    const pointer = this.take(/^P(?:U3AS(\d))?r?V?K?/);
    if (pointer) {
      // The target always has an address space, so it counts as a qualified type even where none is spelt.
      const target = this.remember(this.type(depth + 1));
      return this.remember(target && { kind: "pointer", space: Number(pointer[1] ?? 0), target });
    }
    if (this.take(/^U7_Atomic/)) {
      const value = this.type(depth + 1);
      return this.remember(value && { kind: "atomic", value });
    }
    const substitution = this.take(/^S([0-9A-Z]*)_/);
    if (substitution) return this.earlier[substitution[1] ? Number.parseInt(substitution[1], 36) + 1 : 0];
    if (this.take(/^v/)) return { kind: "named", name: "void" };
    const name = this.name();
    if (name) return this.remember({ kind: "named", name });

    const [, lanes, code = ""] = this.take(/^(?:Dv(\d+)_)?(Dh|[a-z])/) ?? [];
    const scalar = SCALARS.get(code);
    const number: ArgumentType | undefined = scalar && { kind: "number", scalar, lanes: Number(lanes ?? 1) };
    return lanes ? this.remember(number) : number;
  }
}

/** Reads a mangled name. Any other symbol, or one with a type that no built-in takes, gives undefined. */
export function demangle(symbol: string): Overload | undefined {
  if (!symbol.startsWith("_Z")) return undefined;
  const reader = new Reader(symbol.slice(2));
  const name = reader.name();
  if (!name) return undefined;
  const parameters: ArgumentType[] = [];
  while (reader.rest !== "" && reader.rest !== "v") {
    const type = reader.type();
    if (!type) return undefined;
    parameters.push(type);
  }
  return { name, parameters };
}

/** Mangles an overload whose parameters are scalars and at most one private pointer to a scalar. */
export function mangleScalars(name: string, parameters: { scalar: ScalarName; pointer: boolean }[]): string {
  const codes = parameters.map(({ scalar, pointer }) => (pointer ? "P" : "") + SCALAR_CODES[scalar]);
  return `_Z${name.length}${name}${codes.join("")}`;
}

/** A type as OpenCL C spells it, without qualifiers other than a named address space. */
export function spellType(type: ArgumentType): string {
  switch (type.kind) {
    case "number":
      return type.scalar + (type.lanes > 1 ? type.lanes : "");
    case "atomic":
      return `atomic_${spellType(type.value)}`;
    case "named":
      return type.name;
    case "pointer": {
      const space = Object.entries(ADDRESS_SPACES).find(([, number]) => number !== 0 && number === type.space);
      return `${space ? `${space[0]} ` : ""}${spellType(type.target)}*`;
    }
  }
}

/** A function's symbol as a user would write it: `sincos(float4, global float4*)`. */
export function spellFunction(symbol: string): string {
  const overload = demangle(symbol);
  return overload ? `${overload.name}(${overload.parameters.map(spellType).join(", ")})` : symbol;
}
