/** The reference: MPFR at 128 bits, and the distance of a result from it in units in the last place. */
import { init } from "gmp-wasm";

const { binding } = await init();
const PRECISION = 128;
const NEAREST = 0;

export const TYPES = {
  float: { Array: Float32Array, fractionBits: 23, minExponent: -126, maxExponent: 127, round: Math.fround },
  double: { Array: Float64Array, fractionBits: 52, minExponent: -1022, maxExponent: 1023, round: (x) => x },
};

const registers = Array.from({ length: 32 }, () => {
  const pointer = binding.mpfr_t();
  binding.mpfr_init2(pointer, PRECISION);
  return { pointer };
});
let used = 0;
const integerOutput = binding.malloc(8);

/** Stands in a call for the place of MPFR's integer output, which `lastInteger` then reads. */
export const INTEGER_OUTPUT = { pointer: integerOutput };
export const lastInteger = () => binding.memView.getInt32(integerOutput, true);

function lift(value) {
  if (typeof value !== "number") return value;
  const register = registers[used++];
  binding.mpfr_set_d(register.pointer, value, NEAREST);
  return register;
}

/** Calls `mpfr_NAME`. A number is passed as a real, and a bigint as an integer. */
export function mp(name, ...operands) {
  const words = operands.map((operand) => (typeof operand === "bigint" ? Number(operand) : lift(operand).pointer));
  const result = registers[used++];
  binding[`mpfr_${name}`](result.pointer, ...words, NEAREST);
  return result;
}

export const toNumber = (value) => binding.mpfr_get_d(lift(value).pointer, NEAREST);

export const exponentOf = (value) => binding.mpfr_get_exp(lift(value).pointer) - 1;

/** What `compute` gives, as the nearest value of the type, the size of a ULP there, and the rest in ULPs. */
export function exactValue(type, compute) {
  used = 0;
  const exact = lift(compute());
  const nearest = type.round(toNumber(exact));
  if (!Number.isFinite(nearest)) return { nearest };
  const unit = Math.max(nearest === 0 ? -Infinity : exponentOf(exact), type.minExponent) - type.fractionBits;
  const ulp = toNumber(mp("mul_2si", 1, BigInt(unit)));
  return { nearest, ulp, rest: toNumber(mp("div", mp("sub", exact, nearest), ulp)) };
}

/** Infinite if the result has the wrong sign, or is the wrong kind of infinity or NaN. */
export function errorInUlps(result, { nearest, ulp, rest }) {
  if (ulp === undefined || !Number.isFinite(result)) return Object.is(result, nearest) ? 0 : Infinity;
  if (Math.sign(1 / result) !== Math.sign(1 / nearest)) return Infinity;
  return Math.abs((result - nearest) / ulp - rest);
}
