/** PTX's arithmetic, for the simulator. Integers are bigints and floats are numbers; halves are not simulated. */
import koffi from "koffi";

const libm = koffi.load("libm.so.6");
const FUSED = {
  f32: libm.func("float fmaf(float, float, float)"),
  f64: libm.func("double fma(double, double, double)"),
};
const roundToEven = libm.func("double rint(double)");
const ROUNDINGS = { rzi: Math.trunc, rmi: Math.floor, rpi: Math.ceil, rni: roundToEven };

const scratch = new DataView(new ArrayBuffer(8));
export const bitsOf = (type) => (type === "pred" ? 1 : Number(type.slice(1)));

/** A register's bits as a value of a type. */
export function decode(bits, type) {
  if (type[0] !== "f") return (type[0] === "s" ? BigInt.asIntN : BigInt.asUintN)(bitsOf(type), bits);
  scratch.setBigUint64(0, bits, true);
  return scratch[`getFloat${bitsOf(type)}`](0, true);
}

export function encode(value, type) {
  if (type[0] !== "f") return decode(BigInt(value), type);
  scratch[`setFloat${bitsOf(type)}`](0, value, true);
  return BigInt.asUintN(bitsOf(type), scratch.getBigUint64(0, true));
}

const isNan = (value) => Number.isNaN(value);
const COMPARISONS = {
  eq: (a, b) => a === b,
  ne: (a, b) => a < b || a > b,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  gt: (a, b) => a > b,
  ge: (a, b) => a >= b,
  num: (a, b) => !isNan(a + b),
  nan: (a, b) => isNan(a) || isNan(b),
};

function convert(value, { modifiers, types: [to] }) {
  const rounded = ROUNDINGS[modifiers[0]]?.(value) ?? value;
  if (to[0] === "f") return modifiers.includes("sat") ? Math.min(Math.max(rounded || 0, 0), 1) : Number(rounded);
  if (typeof value === "bigint") return value;
  const span = 1n << BigInt(bitsOf(to) - (to[0] === "s"));
  const least = to[0] === "s" ? -span : 0n;
  return rounded >= span ? span - 1n : rounded <= least ? least : BigInt(rounded || 0);
}

const product = (a, b, { modifiers, width }) => (modifiers[0] === "hi" ? (a * b) >> width : a * b);
const ones = (count) => (1n << count) - 1n;

function permute(a, b, selector) {
  const pick = (at) => {
    const byte = (((b << 32n) | a) >> (8n * ((selector >> (4n * at)) & 7n))) & 255n;
    return ((selector >> (4n * at)) & 8n ? (byte >> 7n) * 255n : byte) << (8n * at);
  };
  return pick(0n) | pick(1n) | pick(2n) | pick(3n);
}

/** Each takes its operands, and then the instruction. */
export const OPERATIONS = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: product,
  mad: (a, b, c, instruction) => product(a, b, instruction) + c,
  fma: (a, b, c, { type }) => FUSED[type](a, b, c),
  div: (a, b) => (b === 0n ? -1n : a / b),
  rem: (a, b) => (b === 0n ? -1n : a % b),
  neg: (a) => -a,
  abs: (a) => (a < 0 || Object.is(a, -0) ? -a : a),
  min: (a, b) => (b < a || isNan(a) || (a === b && Object.is(b, -0)) ? b : a),
  max: (a, b) => (b > a || isNan(a) || (a === b && Object.is(a, -0)) ? b : a),
  copysign: (sign, a) => Math.abs(a) * (sign < 0 || Object.is(sign, -0) ? -1 : 1),
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  not: (a) => ~a,
  shl: (a, count) => a << (count & 255n),
  shr: (a, count) => a >> (count & 255n),
  shf: (a, b, count, { modifiers: [side, mode] }) => {
    const distance = mode === "wrap" ? count & 31n : count > 32n ? 32n : count;
    return ((b << 32n) | a) >> (side === "l" ? 32n - distance : distance);
  },
  bfe: (a, at, count, { type }) => decode(a >> at, type[0] + count),
  bfi: (field, a, at, count) => (a & ~(ones(count) << at)) | ((field & ones(count)) << at),
  prmt: permute,
  popc: (a) => a.toString(2).replaceAll("0", "").length,
  clz: (a, { width }) => (a ? Number(width) - a.toString(2).length : width),
  brev: (a, { width }) => `0b${[...a.toString(2).padStart(Number(width), "0")].reverse().join("")}`,
  setp: (a, b, { modifiers: [test] }) =>
    COMPARISONS[test]?.(a, b) ?? (COMPARISONS.nan(a, b) || COMPARISONS[test.slice(0, 2)](a, b)),
  selp: (a, b, chosen) => (chosen ? a : b),
  cvt: convert,
  sqrt: Math.sqrt,
  rsqrt: (a) => 1 / Math.sqrt(a),
  rcp: (a) => 1 / a,
  ex2: (a) => 2 ** a,
  lg2: Math.log2,
  sin: Math.sin,
  cos: Math.cos,
  exch: (_, b) => b,
  cas: (old, expected, desired) => (old === expected ? desired : old),
};

/** The types of an instruction's result and of each operand. */
export function typesOf({ name, modifiers, types, type }) {
  const wide = modifiers[0] === "wide" ? type[0] + 2 * bitsOf(type) : type;
  const result = name === "setp" ? "pred" : name === "cvt" ? types[0] : wide;
  return [result, type, type, name === "selp" ? "pred" : wide, type];
}
