/**
 * Every math built-in: its limit in ULPs from the OpenCL C specification, and its exact value.
 *
 *   takes    the arguments after x: a real y, an int n, or reals y and z
 *   range    where the function does most of its work; inputs also come from the whole of the type
 *   call     the OpenCL C for the result, if it is not a plain call; `other` and `integer` take pointer outputs
 *   inputs   further arguments to try
 *   exactAt  values of x at which the result must be correctly rounded, besides zeros and infinities
 *   typed    `exact` takes the type after the arguments
 *   power    also try the exponents that take x to the ends of the type's range
 *   absolute the error of a result below 1 counts in ULPs of 1
 *   bounded  no result may be above 1 in magnitude
 *   sampledOnly  libclc's, or one instruction, so not tried on every float
 *   eitherZero  of +0 and -0, it may give either
 *   reference  the OpenCL C, in double, that the sweep compares with, if it is not `call`
 *   loose    float only; need not handle denormals, nor an |x| past `largest`
 */
import { exponentOf, INTEGER_OUTPUT, lastInteger, mp, toNumber } from "./exact.js";

const named =
  (name) =>
  (...operands) =>
    mp(name, ...operands);
const pi = () => mp("const_pi");
const inHalfTurns =
  (name) =>
  (...operands) =>
    mp("div", mp(name, ...operands), pi());
const isNegative = (x) => x < 0 || Object.is(x, -0);
const withSign = (magnitude, sign) => mp("copysign", magnitude, sign);
const isRegular = (x) => Number.isFinite(x) && x !== 0;

const sinpi = (x) => (Number.isInteger(x) ? withSign(0, x) : mp("sin", mp("mul", x % 2, pi())));
const cospi = (x) => (Math.abs(x % 1) === 0.5 ? 0 : mp("cos", mp("mul", x % 2, pi())));
const rsqrt = (x) => mp("div", 1, mp("sqrt", x));

function powr(x, y) {
  const undefinedLimit = (y === 0 && !isRegular(x)) || (x === 1 && !Number.isFinite(y));
  return x < 0 || undefinedLimit ? Number.NaN : mp("pow", Math.abs(x), y);
}

function rootn(x, n) {
  if (n === 0 || (x < 0 && n % 2 === 0)) return Number.NaN;
  const magnitude = mp("exp", mp("div", mp("log", Math.abs(x)), n));
  return n % 2 === 0 ? magnitude : withSign(magnitude, x);
}

function lowQuotientBits(x, y) {
  if (Number.isNaN(toNumber(mp("remquo", INTEGER_OUTPUT, x, y)))) return 0;
  return (lastInteger() % 128) + 0;
}

function gammaSign(x) {
  mp("lgamma", INTEGER_OUTPUT, x);
  return lastInteger();
}

function nextafter(x, y, type) {
  if (Number.isNaN(x) || Number.isNaN(y)) return Number.NaN;
  if (x === y) return y;
  const value = type.Array.of(x === 0 ? 0 * Math.sign(y) : x);
  const step = x === 0 || y > x === x > 0 ? 1 : -1;
  if (value.BYTES_PER_ELEMENT === 4) new Int32Array(value.buffer)[0] += step;
  else new BigInt64Array(value.buffer)[0] += BigInt(step);
  return value[0];
}

const byMagnitude = (sign, tie) => (x, y) => {
  const order = sign * Math.sign(Math.abs(x) - Math.abs(y));
  return order > 0 ? x : order < 0 ? y : mp(tie, x, y);
};

function fract(x, type) {
  if (!isRegular(x)) return Number.isNaN(x) ? x : withSign(0, x);
  return mp("min", mp("sub", x, Math.floor(x)), 1 - 2 ** -(type.fractionBits + 1));
}

const ANGLES = [-400, 400];
/** Numbers very near a multiple of pi/2: two floats, and two doubles. */
const NEAR_RIGHT_ANGLES = [
  [252.89820861816406],
  [16367173 * 2 ** 72],
  [45.553093477052],
  [6381956970095103 * 2 ** 797],
];
/** A float product that lies just between two floats, and an addend that a double sum would lose. */
const TIES = [1, -1].map((sign) => [1 + 2 ** -12, 1 + 2 ** -12, sign * 2 ** -60]);
const LGAMMA = {
  limit: 16,
  range: [2.5, 200],
  exact: (x) => mp("lgamma", INTEGER_OUTPUT, x),
  absolute: true,
  sampledOnly: true,
};

const FULL = {
  acos: { limit: 4, range: [-1, 1], exactAt: [1] },
  acosh: { limit: 4, range: [1, 4], exactAt: [1] },
  acospi: { limit: 5, range: [-1, 1], exactAt: [1, -1], exact: inHalfTurns("acos") },
  asin: { limit: 4, range: [-1, 1] },
  asinh: { limit: 4 },
  asinpi: { limit: 5, range: [-1, 1], exact: inHalfTurns("asin") },
  atan: { limit: 5 },
  atan2: { limit: 6, takes: "y" },
  atan2pi: { limit: 6, takes: "y", exact: inHalfTurns("atan2") },
  atanh: { limit: 5, range: [-1, 1] },
  atanpi: { limit: 5, exact: inHalfTurns("atan") },
  cbrt: { limit: 2, exactAt: [1, 8, -27, 1000] },
  ceil: { limit: 0, sampledOnly: true, exact: Math.ceil },
  copysign: { limit: 0, takes: "y", exact: (x, y) => (isNegative(y) ? -Math.abs(x) : Math.abs(x)) },
  cos: { limit: 4, bounded: true, range: ANGLES, inputs: [...NEAR_RIGHT_ANGLES, [28224.068359375]] },
  cosh: { limit: 4, range: [0, 720] },
  cospi: { limit: 4, bounded: true, exact: cospi, exactAt: [0.5, 1, 1.5, 2] },
  erf: { limit: 16, bounded: true, range: [0, 6] },
  erfc: { limit: 16, range: [-3, 28] },
  exp: { limit: 3, range: [-750, 750] },
  exp10: { limit: 3, range: [-330, 330] },
  exp2: { limit: 3, range: [-1100, 1100], exactAt: [1, 10, -140] },
  expm1: { limit: 3, range: [-50, 750] },
  fabs: { limit: 0, sampledOnly: true, exact: Math.abs },
  fdim: { limit: 0.5, takes: "y", exact: named("dim") },
  floor: { limit: 0, sampledOnly: true, exact: Math.floor },
  fma: { limit: 0.5, takes: "yz", inputs: TIES },
  fmax: { limit: 0, eitherZero: true, takes: "y", exact: named("max") },
  fmin: { limit: 0, eitherZero: true, takes: "y", exact: named("min") },
  fmod: { limit: 0, takes: "y", range: [0, 100] },
  fract: {
    limit: 0.5,
    call: "fract(x, &other)",
    exact: fract,
    reference: "isnan(x) ? x : fmin(fract(x, &other), 0x1.fffffep-1)",
    typed: true,
  },
  "fract (floor)": { limit: 0, call: "fract(x, &other), other", exact: Math.floor },
  frexp: {
    limit: 0,
    call: "frexp(x, &integer)",
    exact: (x) => (isRegular(x) ? mp("mul_2si", x, BigInt(-1 - exponentOf(x))) : x),
  },
  "frexp (exponent)": {
    limit: 0,
    call: "frexp(x, &integer), integer",
    exact: (x) => (isRegular(x) ? exponentOf(x) + 1 : 0),
  },
  hypot: { limit: 4, takes: "y" },
  ilogb: {
    limit: 0,
    exact: (x, type) => (isRegular(x) ? exponentOf(x) : x === 0 ? -(2 ** 31) : type.round(2 ** 31 - 1)),
    typed: true,
  },
  ldexp: { limit: 0.5, takes: "n", exact: (x, n) => mp("mul_2si", x, BigInt(Math.max(-5000, Math.min(n, 5000)))) },
  lgamma: LGAMMA,
  lgamma_r: { ...LGAMMA, call: "lgamma_r(x, &integer)" },
  "lgamma_r (sign)": {
    limit: 0,
    sampledOnly: true,
    call: "lgamma_r(x, &integer), isfinite(x) ? integer : 0",
    exact: (x) => (!Number.isFinite(x) || (x <= 0 && Number.isInteger(x)) ? 0 : gammaSign(x)),
  },
  log: { limit: 3, range: [0, 4], exactAt: [1] },
  log10: { limit: 3, range: [0, 4], exactAt: [1] },
  log1p: { limit: 2, range: [-1, 3] },
  log2: { limit: 3, range: [0, 4], exactAt: [1, 8, 0.25] },
  logb: { limit: 0, exact: (x) => (isRegular(x) ? exponentOf(x) : mp("log", Math.abs(x))) },
  maxmag: { limit: 0, eitherZero: true, takes: "y", exact: byMagnitude(1, "max") },
  minmag: { limit: 0, eitherZero: true, takes: "y", exact: byMagnitude(-1, "min") },
  modf: { limit: 0, sampledOnly: true, call: "modf(x, &other)", exact: named("frac") },
  "modf (integer)": { limit: 0, sampledOnly: true, call: "modf(x, &other), other", exact: Math.trunc },
  nan: { limit: 0, takes: "n", call: "sizeof x == 4 ? nan((uint)n) : nan((ulong)n)", exact: () => Number.NaN },
  nextafter: { limit: 0, takes: "y", exact: nextafter, typed: true },
  pow: { limit: 16, takes: "y", range: [-3, 3], power: true, exactAt: [1] },
  pown: { limit: 16, takes: "n", range: [-3, 3], power: true, exact: (x, n) => mp("pow", x, n) },
  powr: { limit: 16, takes: "y", range: [0, 3], power: true, exact: powr },
  remainder: { limit: 0, takes: "y", range: [0, 100] },
  remquo: { limit: 0, takes: "y", call: "remquo(x, y, &integer)", exact: named("remainder") },
  "remquo (quotient)": { limit: 0, takes: "y", call: "remquo(x, y, &integer), integer", exact: lowQuotientBits },
  rint: { limit: 0, sampledOnly: true },
  rootn: { limit: 16, takes: "n", exact: rootn },
  round: { limit: 0, sampledOnly: true, exact: named("rint_round") },
  rsqrt: { limit: 2, range: [0, 4], exact: rsqrt },
  sin: { limit: 4, bounded: true, range: ANGLES, inputs: NEAR_RIGHT_ANGLES },
  "sincos (cosine)": { limit: 4, bounded: true, range: ANGLES, call: "sincos(x, &other), other", exact: named("cos") },
  "sincos (sine)": { limit: 4, bounded: true, range: ANGLES, call: "sincos(x, &other)", exact: named("sin") },
  sinh: { limit: 4, range: [0, 720] },
  sinpi: { limit: 4, bounded: true, exact: sinpi, exactAt: [0.5, 1, -1.5, 2] },
  sqrt: { limit: 0.5, sampledOnly: true, range: [0, 4] },
  tan: { limit: 5, range: ANGLES, inputs: NEAR_RIGHT_ANGLES },
  tanh: { limit: 5, bounded: true, range: [0, 20] },
  tanpi: { limit: 6, exact: (x) => mp("div", sinpi(x), cospi(x)) },
  tgamma: { limit: 16, range: [-190, 180], exact: named("gamma"), exactAt: [1, 2, 5, 10] },
  trunc: { limit: 0, sampledOnly: true, exact: Math.trunc },
};

const ANGLE_LIMIT = { largest: 2 ** 16 };
const APPROXIMATED = {
  cos: { ...FULL.cos, ...ANGLE_LIMIT },
  divide: { takes: "y", exact: named("div") },
  exp: FULL.exp,
  exp10: FULL.exp10,
  exp2: FULL.exp2,
  log: FULL.log,
  log10: FULL.log10,
  log2: FULL.log2,
  powr: FULL.powr,
  recip: { sampledOnly: true, exact: (x) => mp("div", 1, x), reference: "1 / x" },
  rsqrt: FULL.rsqrt,
  sin: { ...FULL.sin, ...ANGLE_LIMIT },
  sqrt: FULL.sqrt,
  tan: { ...FULL.tan, ...ANGLE_LIMIT },
};

function describe(name, base, row) {
  const takes = row.takes ?? "";
  const call = row.call ?? `${name}(${["x", ...takes].join(", ")})`;
  return {
    range: [-4, 4],
    inputs: [],
    exactAt: [],
    exact: named(base),
    reference: row.call ?? `${base}(x)`,
    ...row,
    name,
    takes,
    call,
  };
}

// The specification sets no limit for native_ functions; glasscl holds them to that of half_.
export const FUNCTIONS = [
  ...Object.entries(FULL).map(([name, row]) => describe(name, name, row)),
  ...["half_", "native_"].flatMap((prefix) =>
    Object.entries(APPROXIMATED).map(([name, row]) =>
      describe(prefix + name, name, { ...row, limit: 8192, loose: true }),
    ),
  ),
];
