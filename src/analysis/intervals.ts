/** Interval arithmetic on LLVM's integers, read as signed numbers. One bit holds 0 (false) or -1 (true). */
import type * as ir from "../llvm/index.js";

/** Both ends are included. */
export interface Interval {
  low: bigint;
  high: bigint;
}

export const exactly = (value: bigint): Interval => ({ low: value, high: value });
export const onlyValue = ({ low, high }: Interval): bigint | undefined => (low === high ? low : undefined);
export const anything = (bits: number): Interval => ({
  low: -(1n << BigInt(bits - 1)),
  high: (1n << BigInt(bits - 1)) - 1n,
});
export const within = (inner: Interval, outer: Interval): boolean => inner.low >= outer.low && inner.high <= outer.high;

// biome-ignore-start lint/complexity/useMathMinMax: Math has no bigints
export const least = (...values: bigint[]): bigint => values.reduce((a, b) => (a < b ? a : b));
export const greatest = (...values: bigint[]): bigint => values.reduce((a, b) => (a > b ? a : b));
// biome-ignore-end lint/complexity/useMathMinMax: Math has no bigints
export const magnitude = (value: bigint): bigint => (value < 0n ? -value : value);
export const gcd = (a: bigint, b: bigint): bigint => (b === 0n ? magnitude(a) : gcd(b, a % b));

const spanning = (...values: bigint[]): Interval => ({ low: least(...values), high: greatest(...values) });
export const union = (a: Interval, b: Interval): Interval => spanning(a.low, a.high, b.low, b.high);

/** What is left of exact results in a type of that width. */
export function wrap(exact: Interval, bits: number): Interval {
  const low = BigInt.asIntN(bits, exact.low);
  const moved = { low, high: low + exact.high - exact.low };
  return within(moved, anything(bits)) ? moved : anything(bits);
}

/** The same values, read as unsigned. */
export function unsigned(interval: Interval, bits: number): Interval {
  if (interval.low >= 0n) return interval;
  const modulus = 1n << BigInt(bits);
  return interval.high < 0n
    ? { low: interval.low + modulus, high: interval.high + modulus }
    : { low: 0n, high: modulus - 1n };
}

type Rule = (a: Interval, b: Interval, bits: number) => Interval | undefined;

/** For an operation that is monotonic in each operand. */
const corners = (a: Interval, b: Interval, apply: (x: bigint, y: bigint) => bigint): Interval =>
  spanning(apply(a.low, b.low), apply(a.low, b.high), apply(a.high, b.low), apply(a.high, b.high));
const onUnsigned =
  (rule: Rule): Rule =>
  (a, b, bits) =>
    rule(unsigned(a, bits), unsigned(b, bits), bits);
const shift =
  (apply: (x: bigint, y: bigint) => bigint): Rule =>
  (a, b, bits) =>
    b.low >= 0n && b.high < bits ? corners(a, b, apply) : undefined;
const bitwise =
  (apply: (x: bigint, y: bigint) => bigint, otherwise: Rule): Rule =>
  (a, b, bits) =>
    a.low === a.high && b.low === b.high ? exactly(apply(a.low, b.low)) : otherwise(a, b, bits);
const upToHighestBit: Rule = (a, b) =>
  a.low >= 0n && b.low >= 0n
    ? { low: 0n, high: (1n << BigInt(greatest(a.high, b.high).toString(2).length)) - 1n }
    : undefined;

const divide: Rule = (a, b) => (b.low > 0n ? corners(a, b, (x, y) => x / y) : undefined);
const remainder: Rule = (a, b) => {
  if (b.low <= 0n) return undefined;
  const oneQuotient = b.low === b.high && a.low / b.low === a.high / b.low;
  if (oneQuotient) return { low: a.low % b.low, high: a.high % b.low };
  return { low: a.low < 0n ? 1n - b.high : 0n, high: least(b.high - 1n, greatest(a.high, 0n)) };
};
const minimum: Rule = (a, b) => corners(a, b, least);
const maximum: Rule = (a, b) => corners(a, b, greatest);
const shiftRight = shift((x, y) => x >> y);

/** By opcode or intrinsic. Results are exact, before any wrapping. */
export const BINARY_RULES: Partial<Record<string, Rule>> = {
  add: (a, b) => ({ low: a.low + b.low, high: a.high + b.high }),
  sub: (a, b) => ({ low: a.low - b.high, high: a.high - b.low }),
  mul: (a, b) => corners(a, b, (x, y) => x * y),
  shl: shift((x, y) => x << y),
  ashr: shiftRight,
  lshr: (a, b, bits) => shiftRight(unsigned(a, bits), b, bits),
  sdiv: divide,
  udiv: onUnsigned(divide),
  srem: remainder,
  urem: onUnsigned(remainder),
  and: bitwise(
    (x, y) => x & y,
    (a, b, bits) => {
      const isLowMask = b.low === b.high && b.low >= 0n && (b.low & (b.low + 1n)) === 0n;
      if (isLowMask) return remainder(unsigned(a, bits), exactly(b.low + 1n), bits);
      const limits = [a, b].filter(({ low }) => low >= 0n).map(({ high }) => high);
      return limits.length > 0 ? { low: 0n, high: least(...limits) } : undefined;
    },
  ),
  or: bitwise((x, y) => x | y, upToHighestBit),
  xor: bitwise(
    (x, y) => x ^ y,
    (a, b, bits) => (onlyValue(b) === -1n ? { low: ~a.high, high: ~a.low } : upToHighestBit(a, b, bits)),
  ),
  smin: minimum,
  smax: maximum,
  umin: onUnsigned(minimum),
  umax: onUnsigned(maximum),
  "usub.sat": onUnsigned((a, b) => corners(a, b, (x, y) => greatest(x - y, 0n))),
  abs: (a) => (a.low >= 0n ? a : { low: greatest(-a.high, 0n), high: greatest(-a.low, a.high) }),
};

/** The outcome of a comparison, if all values of the intervals give the same one. */
export function compare(
  predicate: ir.IntPredicate,
  left: Interval,
  right: Interval,
  bits: number,
): boolean | undefined {
  const [a, b] = predicate.startsWith("u") ? [unsigned(left, bits), unsigned(right, bits)] : [left, right];
  const decide = (always: boolean, never: boolean) => (always ? true : never ? false : undefined);
  const [same, apart] = [a.low === b.high && a.high === b.low, a.high < b.low || b.high < a.low];
  switch (predicate.slice(-2)) {
    case "eq":
      return decide(same, apart);
    case "ne":
      return decide(apart, same);
    case "lt":
      return decide(a.high < b.low, a.low >= b.high);
    case "le":
      return decide(a.high <= b.low, a.low > b.high);
    case "gt":
      return decide(a.low > b.high, a.high <= b.low);
    default:
      return decide(a.low >= b.high, a.high < b.low);
  }
}
