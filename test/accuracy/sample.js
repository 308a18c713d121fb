/** Runs every math built-in on special and seeded random inputs, and measures the results against the reference. */
import { compile } from "../../dist/index.js";
import { errorInUlps, exactValue, TYPES } from "./exact.js";
import { FUNCTIONS } from "./functions.js";

const INTEGERS = [0, 1, -1, 2, -2, 3, -3, 7, 8, 9, 127, -150, 1024, -1075, 2 ** 24 + 1, 2 ** 31 - 1, -(2 ** 31)];

function specialValues({ fractionBits, minExponent, maxExponent }) {
  const extremes = [
    2 ** minExponent / 2 ** fractionBits,
    2 ** minExponent,
    (2 - 2 ** -fractionBits) * 2 ** maxExponent,
  ];
  return [Number.NaN, ...[0, 0.5, 1, 1.5, 2, 9, 10, Infinity, ...extremes].flatMap((x) => [x, -x])];
}

function seededRandom() {
  let state = 1n;
  return () => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return Number(state >> 11n) / 2 ** 53;
  };
}

/** Inputs of one sort stand together, so that some vectors take no rare path and others mix the paths. */
function inputsFor(row, type, count) {
  const random = seededRandom();
  const between = (low, high) => low + (high - low) * random();
  const ofAnySize = (low, high) => (random() < 0.5 ? -1 : 1) * between(1, 2) * 2 ** Math.floor(between(low, high));
  const sorts = [
    () => between(...row.range),
    () => between(...row.range) / 7.5,
    () => between(-2, 2),
    () => ofAnySize(-25, 42),
    () => 1 + ofAnySize(-type.fractionBits, -1),
    () => ofAnySize(type.minExponent - type.fractionBits, type.maxExponent + 1),
  ];
  const specials = specialValues(type);
  const seconds = { "": [0], n: INTEGERS }[row.takes] ?? specials;
  const inputs = [...specials, ...row.exactAt].flatMap((x) => seconds.map((y, i) => [x, y, specials.at(-i)]));
  inputs.push(...row.inputs);
  for (let i = 0; i < count; i++) {
    const sort = sorts[Math.floor((i * sorts.length) / count)];
    const x = type.round(sort());
    let y = row.takes === "n" ? ofAnySize(0, 11) : sort();
    if (row.power && i % 2 === 0) y = (between(-1.2, 1.1) * type.maxExponent) / Math.log2(Math.abs(x));
    inputs.push([x, row.power && x < 0 ? Math.round(y) : y, sort()]);
  }
  return inputs.map(([x, y = 0, z = 0]) =>
    [type.round(x), row.takes === "n" ? y | 0 : type.round(y), type.round(z)].slice(0, 1 + row.takes.length),
  );
}

/** The inputs of one function with their exact results, less those that the specification leaves open. */
function casesFor(row, type, count) {
  const isDenormal = (x) => x !== 0 && Math.abs(x) < 2 ** type.minExponent;
  const mayOverflow = (x) => Number.isFinite(x) && Math.abs(x) > 1.999 * 2 ** type.maxExponent;
  const isOpen = ({ input, exact: { nearest } }) =>
    [...input, nearest].some(isDenormal) || mayOverflow(nearest) || Math.abs(input[0]) > row.largest;
  return inputsFor(row, type, count)
    .map((input) => {
      const exact = exactValue(type, () => row.exact(...input, ...(row.typed ? [type] : [])));
      const [x] = input;
      const strict = x === 0 || !Number.isFinite(x) || row.exactAt.includes(x);
      return { input, exact, strict: strict && exact.rest === 0 };
    })
    .filter((each) => !(row.loose && isOpen(each)));
}

/** Its absolute error, for a function whose small results come from cancellation. */
const absoluteError = (result, { nearest }, type) => Math.abs(result - nearest) * 2 ** type.fractionBits;

function errorOf(result, { exact, strict }, row, type) {
  if (row.eitherZero && result === 0 && exact.nearest === 0) return 0;
  if (row.bounded && Math.abs(result) > 1) return Infinity;
  if (strict) return Object.is(result, exact.nearest) ? 0 : Infinity;
  return row.absolute && Math.abs(exact.nearest) < 1 ? absoluteError(result, exact, type) : errorInUlps(result, exact);
}

/** One kernel for all the functions of a type. Function f has the `stride` inputs from f * stride on. */
function kernelSource(typeName, rows, stride) {
  const steps = rows.map(
    (row, f) => `{
      size_t i = get_global_id(0) + ${f * stride};
      ${typeName} x = xs[i], y = ys[i], z = zs[i], other;
      int n = ns[i], integer;
      results[i] = (${row.call});
    }`,
  );
  const buffers = ["xs", "ys", "zs", "results"].map((name) => `global ${typeName}* ${name}`);
  return `kernel void all(${buffers.join(", ")}, global int* ns) {\n${steps.join("\n")}\n}`;
}

/**
 * Prepares `count` random inputs for each function. The result runs them with the given kernel options, and gives
 * for each function its results and its worst case.
 */
export async function prepareSamples(typeName, count, wanted = FUNCTIONS) {
  const type = TYPES[typeName];
  const rows = wanted.filter((row) => typeName === "float" || !row.loose);
  const cases = rows.map((row) => casesFor(row, type, count));
  const stride = Math.max(...cases.map((list) => list.length));
  const [xs, ys, zs] = [0, 1, 2].map(() => new type.Array(rows.length * stride));
  const ns = new Int32Array(xs.length);
  for (const [f, list] of cases.entries()) {
    for (const [i, { input }] of list.entries()) {
      const at = f * stride + i;
      [xs[at], ys[at], zs[at]] = input;
      ns[at] = input[1];
    }
  }
  const program = await compile(kernelSource(typeName, rows, stride), { options: "-w" });
  return async (options) => {
    const all = new type.Array(xs.length);
    const report = await program.kernel("all", options).run({ global: [stride] }, { xs, ys, zs, ns, results: all });
    const functions = rows.map((row, f) => {
      const results = all.subarray(f * stride, f * stride + cases[f].length);
      const errors = cases[f].map((each, i) => errorOf(results[i], each, row, type));
      const worst = errors.reduce((best, error, i) => (error <= errors[best] ? best : i), 0);
      const { input, exact } = cases[f][worst];
      return { row, results, error: errors[worst], input, result: results[worst], expected: exact.nearest };
    });
    return { report, functions };
  };
}
