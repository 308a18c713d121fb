// The built-ins other than math, against exact arithmetic in JavaScript.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compileSync } from "../dist/index.js";
import { sequence } from "./support/tiers.js";

const INTEGERS = Object.fromEntries(
  Object.entries({ char: 8, short: 16, int: 32, long: 64 }).flatMap(([name, width]) => {
    const bits = BigInt(width);
    return [
      [name, { bits, low: -(1n << (bits - 1n)), high: (1n << (bits - 1n)) - 1n, wrap: (x) => BigInt.asIntN(width, x) }],
      [`u${name}`, { bits, low: 0n, high: (1n << bits) - 1n, wrap: (x) => BigInt.asUintN(width, x) }],
    ];
  }),
);
const FLOATS = { half: [11, -24, 16], float: [24, -149, 128], double: [53, -1074, 1024] };
const clamp = (x, { low, high }) => [x, low, high].sort((a, b) => Number(a - b))[1];
const PRAGMA = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";

/** Evaluates each expression in each work-item, which reads `x`, `y` and `z` of type `type` from 64-bit arrays. */
function evaluate(type, inputs, expressions, Results) {
  const [wide, result] = [inputs[0], new Results()].map((array) => (array instanceof Float64Array ? "double" : "long"));
  const count = inputs[0].length;
  const names = ["x", "y", "z"].slice(0, inputs.length);
  const source = `${PRAGMA} kernel void k(global ${result}* out, ${names.map((name) => `global ${wide}* ${name}s`)}) {
    int i = get_global_id(0);
    ${names.map((name) => `${type} ${name} = ${name}s[i];`).join(" ")}
    ${expressions.map((expression, index) => `out[${index * count} + i] = ${expression};`).join("\n")} }`;
  const out = new Results(count * expressions.length);
  const args = Object.fromEntries(names.map((name, index) => [`${name}s`, inputs[index]]));
  compileSync(source, { options: "-cl-std=CL3.0", tier: "quick" })
    .kernel()
    .runSync({ global: [count] }, { out, ...args });
  return (expression, item) => out[expression * count + item];
}

/** `table` gives each expression's exact value, or undefined where the specification leaves it open. */
function check(type, rows, table, Inputs, Results) {
  const inputs = rows[0].map((_, index) => Inputs.from(rows, (row) => row[index]));
  const resultOf = evaluate(type, inputs, Object.keys(table), Results);
  for (const [index, [expression, exact]] of Object.entries(table).entries()) {
    for (const [item, row] of rows.entries()) {
      const value = exact(...row);
      if (value !== undefined) assert.equal(resultOf(index, item), Results.of(value)[0], `${expression} of ${row}`);
    }
  }
}

const edgesOf = ({ low, high, wrap }) => [
  0n,
  1n,
  3n,
  wrap(-1n),
  wrap(-2n),
  low,
  high,
  high / 2n,
  wrap(0x5a3c96f012d4e7b1n),
];

for (const [type, facts] of Object.entries(INTEGERS)) {
  test(`integer functions of ${type}`, () => {
    const { bits, wrap } = facts;
    const digits = (x) => BigInt.asUintN(Number(bits), x).toString(2).padStart(Number(bits), "0");
    const magnitude = (x) => (x < 0n ? -x : x);
    const functions = {
      "abs(x)": magnitude,
      "abs_diff(x, y)": (x, y) => magnitude(x - y),
      "add_sat(x, y)": (x, y) => clamp(x + y, facts),
      "sub_sat(x, y)": (x, y) => clamp(x - y, facts),
      "hadd(x, y)": (x, y) => (x + y) >> 1n,
      "rhadd(x, y)": (x, y) => (x + y + 1n) >> 1n,
      "clamp(x, y, z)": (x, low, high) => (low <= high ? clamp(x, { low, high }) : undefined),
      "clz(x)": (x) => BigInt(/^0*/.exec(digits(x))[0].length),
      "ctz(x)": (x) => BigInt(/0*$/.exec(digits(x))[0].length),
      "popcount(x)": (x) => BigInt(digits(x).replaceAll("0", "").length),
      "mul_hi(x, y)": (x, y) => (x * y) >> bits,
      "mad_hi(x, y, z)": (x, y, z) => wrap(((x * y) >> bits) + z),
      "mad_sat(x, y, z)": (x, y, z) => clamp(x * y + z, facts),
      "rotate(x, y)": (x, y) => wrap(BigInt(`0b${digits(x).repeat(2)}`) >> (bits - (y & (bits - 1n)))),
      "bitselect(x, y, z)": (x, y, z) => (x & ~z) | (y & z),
    };
    const inVector = ([call, exact]) => [`${call.replace(/\b[xyz]\b/g, `(${type}3)(1, 1, $&)`)}.z`, exact];
    const table = {
      ...functions,
      ...Object.fromEntries(Object.entries(functions).map(inVector)),
      "select(x, y, z)": (x, y, z) => (z ? y : x),
      [`select((${type}2)x, (${type}2)y, (${type}2)z).y`]: (x, y, z) => (digits(z)[0] === "1" ? y : x),
    };
    for (const [to, target] of Object.entries(INTEGERS)) {
      table[`convert_${to}_sat(x)`] = (x) => clamp(x, target);
      table[`convert_${to}2((${type}2)x).y`] = target.wrap;
    }
    if (bits < 64n)
      table[`upsample(x, (${type.replace(/^u?/, "u")})y)`] = (x, y) => (x << bits) | BigInt(`0b${digits(y)}`);
    const edges = edgesOf(facts);
    const rows = edges.flatMap((x) => edges.flatMap((y) => edges.map((z) => [x, y, z])));
    check(type, rows, table, BigInt64Array, BigInt64Array);
  });
}

/** Whether each mode moves a magnitude up, given the sign, its part past a whole unit against a half, and its parity. */
const MODES = {
  _rte: (_, versusHalf, isOdd) => versusHalf > 0 || (versusHalf === 0 && isOdd),
  _rtz: () => false,
  _rtp: (isNegative) => !isNegative,
  _rtn: (isNegative) => isNegative,
};

/** Rounds a number or a bigint to a multiple of 2^`exponent`, and gives the multiple. */
function roundTo(x, exponent, mode) {
  let [scaled, shift] = [x < 0 ? -x : x, exponent];
  for (; typeof scaled === "number" && !Number.isInteger(scaled); shift++) scaled *= 2;
  const unit = 1n << BigInt(Math.max(shift, 0));
  const whole = BigInt(scaled) << BigInt(Math.max(-shift, 0));
  const [quotient, rest] = [whole / unit, whole % unit];
  const rounded =
    quotient + BigInt(rest > 0n && MODES[mode](x < 0, Math.sign(Number(2n * rest - unit)), quotient % 2n === 1n));
  return x < 0 ? -rounded : rounded;
}

function toFloat(x, type, mode) {
  if (!Number.isFinite(Number(x)) || Number(x) === 0) return Number(x);
  const [precision, least, limit] = FLOATS[type];
  const top = roundTo(x, -1074, "_rtz").toString(2).replace("-", "").length - 1074;
  const exponent = Math.max(top - precision, least);
  const magnitude = Math.abs(Number(roundTo(x, exponent, mode))) * 2 ** exponent;
  const largest = (2 ** precision - 1) * 2 ** (limit - precision);
  return (x < 0 ? -1 : 1) * (magnitude <= largest ? magnitude : MODES[mode](x < 0, 1) ? Infinity : largest);
}

const floatConversions = () =>
  Object.fromEntries(
    Object.keys(FLOATS).flatMap((to) =>
      Object.keys(MODES).map((mode) => [`convert_${to}${mode}(x)`, (x) => toFloat(x, to, mode)]),
    ),
  );

for (const type of ["short", "int", "uint", "long", "ulong"]) {
  test(`conversions from ${type} to floats`, () => {
    const nearPowers = [11n, 16n, 24n, 25n, 53n, 60n].flatMap((power) =>
      [-17n, -1n, 1n, 2n, 3n].map((step) => (1n << power) + step),
    );
    const values = [...edgesOf(INTEGERS[type]), ...nearPowers.flatMap((x) => [x, -x]).map(INTEGERS[type].wrap)];
    check(
      type,
      values.map((x) => [x]),
      floatConversions(),
      BigInt64Array,
      Float64Array,
    );
  });
}

const MAGNITUDES = [
  0,
  2 ** -25,
  2 ** -150,
  1e-300,
  0.1,
  0.5,
  1.5,
  2.5,
  1 + 2 ** -11,
  1 + 2 ** -11 + 2 ** -40,
  127.5,
  255.5,
  65519,
  65520,
  2 ** 31,
  2 ** 32 - 0.5,
  2 ** 63,
  2 ** 64,
  1e39,
  Infinity,
];

for (const type of Object.keys(FLOATS)) {
  test(`conversions from ${type}`, () => {
    const rows = [NaN, ...MAGNITUDES.flatMap((x) => [x, -x])].map((x) => [toFloat(x, type, "_rte")]);
    check(type, rows, floatConversions(), Float64Array, Float64Array);

    const table = {};
    for (const [to, target] of Object.entries(INTEGERS)) {
      for (const mode of Object.keys(MODES)) {
        const exact = (x) =>
          Number.isNaN(x) ? 0n : Number.isFinite(x) ? roundTo(x, 0, mode) : BigInt(Math.sign(x)) << 70n;
        table[`convert_${to}_sat${mode}(x)`] = (x) => clamp(exact(x), target);
        table[`convert_${to}${mode}(x)`] = (x) =>
          Number.isFinite(x) && clamp(exact(x), target) === exact(x) ? exact(x) : undefined;
      }
    }
    check(type, rows, table, Float64Array, BigInt64Array);
  });

  test(`relational functions of ${type}`, () => {
    const smallestNormal = 2 ** (FLOATS[type][1] + FLOATS[type][0] - 1);
    const tests = {
      "isequal(x, y)": (x, y) => x === y,
      "isnotequal(x, y)": (x, y) => x !== y,
      "isgreater(x, y)": (x, y) => x > y,
      "islessequal(x, y)": (x, y) => x <= y,
      "islessgreater(x, y)": (x, y) => x < y || x > y,
      "isunordered(x, y)": (x, y) => Number.isNaN(x) || Number.isNaN(y),
      "isinf(x)": (x) => Math.abs(x) === Infinity,
      "isfinite(x)": Number.isFinite,
      "isnormal(x)": (x) => Number.isFinite(x) && Math.abs(x) >= smallestNormal,
      "signbit(x)": (x) => x < 0 || Object.is(x, -0),
    };
    const table = Object.entries(tests).flatMap(([call, holds]) => [
      [call, (x, y) => BigInt(holds(x, y))],
      [`${call.replace(/\b[xy]\b/g, `(${type}4)$&`)}.w`, (x, y) => -BigInt(holds(x, y))],
    ]);
    const edges = [NaN, 0, -0, -1, smallestNormal, smallestNormal / 2, Infinity, -Infinity];
    check(
      type,
      edges.flatMap((x) => edges.map((y) => [x, y])),
      Object.fromEntries(table),
      Float64Array,
      BigInt64Array,
    );
  });
}

test("single values", () => {
  const values = {
    "length((float2)(0x3p100f, 0x4p100f) * x)": 5 * 2 ** 100,
    "length((float2)(0x3p-140f, 0x4p-140f) * x)": 5 * 2 ** -140,
    "distance((double3)(1, 2, 2) * 0x1p1000, (double3)(x - 1))": 3 * 2 ** 1000,
    "rint(1e4f * normalize((float2)(0x3p-140f, 0x4p-140f) * x).y)": 8000,
    "rint(1e4f * normalize((float3)(-INFINITY, 5, x)).x)": -10000,
    "normalize((float3)(x - 1)).z": 0,
    "cross((float4)(x, 2, 3, 9), (float4)(4, 5, 6, 9)).y": 6,
    "dot((half3)(x, 2, 3), (half3)(4, 5, 6))": 32,
    "clamp(NAN * x, 2.0f, 3.0f)": 2,
    "mix((float2)(x), (float2)(3), 0.25f).y": 1.5,
    "smoothstep(0.0f, 4.0f, (float2)(x)).x": 0.15625,
    "step(1.0f, x) + sign(-2 * x) + sign(NAN * x)": 0,
    "shuffle((int4)(1, 2, 3, 4), (uint2)(0, 5 + (uint)x)).y": 3,
    "shuffle2((char2)(1, 2), (char2)(3, 4), (uchar4)(6 + (uint)x)).w": 4,
    "any((int3)(0, 1, -(int)x)) + 2 * all((char2)(-1, (char)x))": 1,
    "mad24(-(int)x, 5, 2)": -3,
    "nextafter((half)x, 2.0h)": 1 + 2 ** -10,
    "({ half whole; fract((half)(-0x1p-20f * x), &whole); })": 1 - 2 ** -11,
    "({ int3 e; half3 m = frexp((half3)(x, 2, 12), &e); m.z + e.z; })": 4.75,
    "({ short p[8] = {0}; vstore3((short3)(x, 2, 3), 1, p + 1); vload4(0, p + 4).z + p[7] + p[3]; })": 3,
    "({ half p[8]; vstorea_half3_rtp((float3)(x, 2, 1.0001f), 1, p); vload_half(6, p); })": 1 + 2 ** -10,
    "({ half p[6]; vstore_half3((double3)(x, 2, 3), 1, p); vload_half2(2, p).y; })": 3,
  };
  const table = Object.entries(values).map(([expression, value]) => [expression, () => value]);
  check(
    "float",
    sequence(20, () => [1]),
    Object.fromEntries(table),
    Float64Array,
    Float64Array,
  );
});
