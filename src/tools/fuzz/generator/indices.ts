/**
 * Integer expressions whose bounds are known. They use the plain signed and unsigned arithmetic that the compiler's
 * analyses look for, and the bounds prove that it cannot overflow, and say how long a buffer must be.
 */
import { assert } from "../../../support/errors.js";
import { code, type Node, type Part } from "../tree.js";
import { inKernel, type Level, type Scope, UNIFORM } from "./draft.js";
import { expression } from "./expressions.js";
import { UINT } from "./types.js";

/** In the order of C's usual conversions. */
const INDEX_TYPES = ["int", "uint", "long", "ulong"] as const;

export interface Index {
  text: Part;
  type: (typeof INDEX_TYPES)[number];
  /** Both are included. */
  low: number;
  high: number;
  level: Level;
}

const MOST_ELEMENTS = 70_000;

export function constant(value: number): Index {
  return { text: value < 0 ? `(${value})` : value, type: "int", low: value, high: value, level: UNIFORM };
}

/** A number as a literal, or as an argument, which only the tuned tier knows. */
export function size(scope: Scope, value: number): Index {
  if (!inKernel(scope) || scope.dice.chance(0.35)) return constant(value);
  const { draft } = scope;
  const type = value >= 0 && draft.traits.indexType === "uint" ? "uint" : "int";
  const known = draft.parameters.find((parameter) => parameter.type === type && parameter.value === value);
  return { ...constant(value), type, text: known?.name ?? draft.addParameter("n", { type, value }) };
}

export const extentOf = ({ low, high }: Index) => high - low + 1;

export function cast(index: Index, type: Index["type"]): Index {
  return index.type === type ? index : { ...index, type, text: code`(${type})${index.text}` };
}

/** Brings operands to one type, a signed one if any of them, or the result, may be negative. */
export function alike(operands: Index[], resultLow = 0): { type: Index["type"]; texts: Part[] } {
  const widest = INDEX_TYPES.findLast((name) => operands.some(({ type }) => type === name)) ?? "int";
  const isNegative = resultLow < 0 || operands.some(({ low }) => low < 0);
  const type = isNegative && widest.startsWith("u") ? "int" : widest;
  return { type, texts: operands.map((operand) => cast(operand, type).text) };
}

const corners = (apply: (a: number, b: number) => number) => (a: Index, b: Index) =>
  [a.low, a.high].flatMap((left) => [apply(left, b.low), apply(left, b.high)]);

/** Values that span the result. Those from `/` on are for operands that are not negative. */
const BOUNDS = {
  "+": corners((a, b) => a + b),
  "-": corners((a, b) => a - b),
  "*": corners((a, b) => a * b),
  min: corners(Math.min),
  max: corners(Math.max),
  "/": corners((a, b) => Math.floor(a / b)),
  ">>": corners((a, b) => a >> b),
  "%": (a: Index, b: Index) => [0, Math.min(a.high, b.high - 1)],
  "&": (a: Index, b: Index) => [0, Math.min(a.high, b.high)],
  "^": (a: Index, b: Index) => [0, a.high | (2 ** (32 - Math.clz32(b.high)) - 1)],
};

export function apply(a: Index, operator: keyof typeof BOUNDS, b: Index): Index {
  const bounds = BOUNDS[operator](a, b);
  const [low, high] = [Math.min(...bounds), Math.max(...bounds)];
  assert(Math.max(-low, high) < 2 ** 31, "an index fits an int");
  const { type, texts } = alike([a, b], low);
  const [left = "", right = ""] = texts;
  const text = /\w/.test(operator) ? code`${operator}(${left}, ${right})` : code`(${left} ${operator} ${right})`;
  return { text, type, low, high, level: Math.max(a.level, b.level) };
}

export function compare(a: Index, operator: string, b: Index): Node {
  const [left = "", right = ""] = alike([a, b]).texts;
  return code`${left} ${operator} ${right}`;
}

export function fromZero(scope: Scope, index: Index): Index {
  return index.low === 0 ? index : apply(index, index.low < 0 ? "+" : "-", size(scope, Math.abs(index.low)));
}

export function rowMajor(row: Index, pitch: Index, column: Index): Index {
  return apply(apply(row, "*", pitch), "+", column);
}

/** Holds an index within `length`, in one of the ways that image kernels treat their borders. */
export function atBorder(scope: Scope, index: Index, length: number): Index {
  const count = size(scope, length);
  const last = apply(count, "-", constant(1));
  const { type, texts } = alike([index, constant(0), last]);
  const [value = "", zero = "", end = ""] = texts;
  const held = (text: Node): Index => ({ text, type, low: 0, high: length - 1, level: index.level });
  const reflects = index.low > -length && index.high < 2 * length - 1;
  return scope.dice.oneOf(
    () => held(code`clamp(${value}, ${zero}, ${end})`),
    () => apply(apply(index, "max", constant(0)), "min", last),
    () => apply(apply(index, "min", last), "max", constant(0)),
    () => held(code`(${value} < 0 ? 0 : ${value} > ${end} ? ${end} : ${value})`),
    reflects && (() => held(code`(${value} < 0 ? -${value} : ${value} > ${end} ? 2 * ${end} - ${value} : ${value})`)),
    index.low >= -length && (() => apply(apply(index, "+", count), "%", count)),
  );
}

/** Sums that wrap part of the way through a vector of work-items. */
function wrapping(scope: Scope, index: Index): Index {
  const { dice } = scope;
  const before = dice.between(1, 40);
  const sum = (top: number) => apply(index, "+", size(scope, top - before)).text;
  const within = (text: Node, low: number, high: number): Index => ({ ...index, text, type: "int", low, high });
  const wide = (type: string) => code`(ulong)((${type})${index.text} + (${type})${size(scope, -before).text})`;
  return dice.oneOf(
    () => within(code`(int)(uchar)${sum(256)}`, 0, 255),
    () => within(code`(int)(char)${sum(128)}`, -128, 127),
    () => within(code`(int)(ushort)${sum(65536)}`, 0, 65535),
    () => within(code`(int)(short)${sum(32768)}`, -32768, 32767),
    () => within(code`(int)(${wide(dice.pick(["uint", "size_t"]))} % 251)`, 0, 250),
    () => within(code`(int)(${wide("uint")} >> 26)`, 0, 63),
  );
}

function compound(scope: Scope, level: Level, depth: number): Index {
  const { dice } = scope;
  const inner = () => anyIndex(scope, level, depth - 1);
  const a = inner();
  const some = (...choices: number[]) => size(scope, dice.pick(choices));
  return dice.oneOf(
    () => apply(a, "+", some(1, 2, 3, 16, 31)),
    () => apply(a, dice.pick(["+", "+", "-", "min", "max"]), inner()),
    () => rowMajor(a, some(2, 3, 4, 5, 8, 16, 17), constant(dice.between(0, 2))),
    () => apply(size(scope, a.high), "-", a),
    () => apply(a, dice.pick(["/", "%"]), some(1, 2, 3, 7, 8, 16, 24, 32, 100)),
    () => apply(a, dice.pick(["^", "^", "&"]), dice.chance(0.7) ? some(1, 2, 3, 4, 8, 15, 16, 32) : inner()),
    () => apply(a, ">>", some(1, 2, 4)),
    () => atBorder(scope, apply(a, "+", some(-3, -1, 1, 2)), a.high + 1),
    () => wrapping(scope, a),
    () => {
      const column = inner();
      return a.high * column.high < MOST_ELEMENTS ? rowMajor(a, size(scope, column.high + 1), column) : a;
    },
  );
}

/** An index from 0 up, of any shape. */
export function anyIndex(scope: Scope, level: Level, depth: number = scope.dice.pick([0, 0, 1, 1, 2])): Index {
  const { dice } = scope;
  const known = scope.indices.filter((index) => index.level <= level);
  let index: Index;
  if (depth > 0) index = compound(scope, level, depth);
  else if (dice.chance(0.12)) index = computed(scope, level, dice.pick([2, 4, 7, 16, 32, 64, 256]));
  else if (known.length === 0 || dice.chance(0.08)) index = size(scope, dice.between(0, 9));
  else index = dice.pick(dice.chance(0.4) ? known.slice(-2) : known);
  if (index.low < 0) index = fromZero(scope, index);
  return index.high < MOST_ELEMENTS ? index : apply(index, "%", size(scope, 1000));
}

/** An index that comes from data. */
function computed(scope: Scope, level: Level, length: number): Index {
  const value = expression(scope, UINT, level, 0);
  return { text: code`(${value} % ${length}u)`, type: "uint", low: 0, high: length - 1, level };
}

export function indexBelow(scope: Scope, level: Level, length: number): Index {
  const index = anyIndex(scope, level);
  if (index.high < length) return index;
  return scope.dice.oneOf(
    () => apply(index, "%", size(scope, length)),
    () => apply(index, "&", constant(length - 1)),
    () => apply(index, "min", size(scope, length - 1)),
  );
}

/** An index where 0 would do as well. */
export function shrinkable({ text }: Index): Node {
  return { parts: [text], simpler: [[0]] };
}

export function subscript(scope: Scope, level: Level, length: number): Node {
  return shrinkable(indexBelow(scope, level, length));
}
