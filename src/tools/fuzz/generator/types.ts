/** The scalar and vector types of generated kernels, and values of them. */
import type { ScalarName } from "../../../opencl/signature.js";
import { SCALARS } from "../../subject/scalars.js";
import { type Dice, times } from "./dice.js";

export interface Type {
  name: string;
  scalar: ScalarName;
  lanes: number;
  bits: number;
  kind: "signed" | "unsigned" | "float";
}

export const INTEGERS = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"] as const;

export function typeOf(scalar: ScalarName, lanes = 1): Type {
  const { size, isFloat } = SCALARS[scalar];
  const kind = isFloat ? "float" : scalar.startsWith("u") ? "unsigned" : "signed";
  return { name: lanes > 1 ? scalar + lanes : scalar, scalar, lanes, bits: size * 8, kind };
}

export const INT = typeOf("int");
export const UINT = typeOf("uint");

export function unsignedOf({ bits, lanes }: Type): Type {
  return typeOf(bits === 8 ? "uchar" : bits === 16 ? "ushort" : bits === 32 ? "uint" : "ulong", lanes);
}

/** The nearest type in which sums and products cannot overflow. C computes on narrow scalars as `int`. */
export function wrappingOf(type: Type): Type {
  if (type.kind === "float") return type;
  return type.lanes === 1 && type.bits < 32 ? UINT : unsignedOf(type);
}

const PLAIN_FLOATS = ["0.0f", "1.0f", "-1.0f", "0.5f", "2.0f", "0.1f", "-3.75f", "1.0009765f", "100.0f"];
const ODD_FLOATS = ["-0.0f", "INFINITY", "-INFINITY", "NAN", "1e-40f", "3e38f", "2147483648.0f", "-1e10f"];

function scalarLiteral(dice: Dice, { kind, bits }: Type): string {
  if (kind === "float") return dice.pick(dice.chance(0.08) ? ODD_FLOATS : PLAIN_FLOATS);
  if (dice.chance(0.6)) return String(dice.between(-2, 17));
  const half = 1n << BigInt(bits - 1);
  const any = BigInt.asUintN(bits, (BigInt(dice.word()) << 32n) | BigInt(dice.word()));
  return `0x${dice.pick([half, half - 1n, any, any]).toString(16)}`;
}

export function literal(dice: Dice, type: Type): string {
  const one = () => `(${type.scalar})${scalarLiteral(dice, type)}`;
  return type.lanes === 1 ? one() : `(${type.name})(${times(dice.pick([1, type.lanes]), one).join(", ")})`;
}

/** The `random` of a launch file's buffer. */
export function randomRange(dice: Dice, { kind, bits }: Type): (number | string)[] {
  if (kind === "float") {
    const reach = dice.pick([1, 1, 4, 300, bits > 16 ? 1e10 : 6e4]);
    return [dice.pick([0, -reach]), reach];
  }
  const span = dice.pick([4n, 100n, 1n << BigInt(bits), 1n << BigInt(bits)]);
  const low = kind === "signed" ? -span / 2n : 0n;
  return [low, low + span].map((end) => (Number.isSafeInteger(Number(end)) ? Number(end) : String(end)));
}

/** A by-value argument, as a launch file gives it. */
export function argumentValue(dice: Dice, { kind, lanes }: Type): number | number[] {
  const one = () => dice.between(kind === "unsigned" ? 0 : -9, dice.pick([3, 100])) / (kind === "float" ? 4 : 1);
  return lanes === 1 ? one() : times(lanes, one);
}
