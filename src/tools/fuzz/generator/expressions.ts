/** Expressions of a given type that vary no more than a given level. None has a side effect. */
import { code, joined, type Node, type Part } from "../tree.js";
import { readInput } from "./buffers.js";
import { times } from "./dice.js";
import { inKernel, type Level, pickLevel, pickType, type Scope } from "./draft.js";
import { anyIndex, compare, size } from "./indices.js";
import { FAMILIES, HELPERS } from "./operations.js";
import { argumentValue, INT, literal, type Type, typeOf, unsignedOf } from "./types.js";

export function helper({ draft }: Scope, kind: keyof typeof HELPERS, type: Type): string {
  const name = `${kind}_${type.name}`;
  draft.programScope.set(name, code`${HELPERS[kind](type).replace("@", name)}`);
  return name;
}

export function swizzle(lanes: number[]): string {
  return `.s${lanes.map((lane) => lane.toString(16)).join("")}`;
}

/** The bits of a value, as an unsigned integer. */
export function bitsOf(scope: Scope, value: Part, type: Type): Node {
  const known = type.kind === "float" ? code`${helper(scope, "number", type)}(${value})` : value;
  return code`as_${unsignedOf(type).name}(${known})`;
}

export function convert(scope: Scope, value: Part, from: Type, to: Type): Part {
  const { dice } = scope;
  if (from.name === to.name) return value;
  if (from.lanes === 1 && to.lanes > 1) return code`(${to.name})(${convert(scope, value, from, typeOf(to.scalar))})`;
  if (from.lanes !== to.lanes) {
    const lanes = swizzle(times(to.lanes, () => dice.between(0, from.lanes - 1)));
    return convert(scope, code`(${value})${lanes}`, typeOf(from.scalar, to.lanes), to);
  }
  const truncates = from.kind === "float" && to.kind !== "float";
  if (truncates && dice.chance(0.4)) return convert(scope, bitsOf(scope, value, from), unsignedOf(from), to);
  if (to.lanes === 1 && dice.chance(0.7)) {
    return truncates ? code`(${to.name})${helper(scope, "opaque", from)}(${value})` : code`(${to.name})${value}`;
  }
  const saturation = to.kind !== "float" && dice.chance(0.3) ? "_sat" : "";
  const rounds = (truncates || to.kind === "float") && dice.chance(0.2);
  return code`convert_${to.name}${saturation}${rounds ? dice.pick(["_rte", "_rtz", "_rtp", "_rtn"]) : ""}(${value})`;
}

function leaf(scope: Scope, type: Type, level: Level): Part {
  const { dice, draft } = scope;
  const places = scope.places.filter((place) => place.level <= level);
  const fromPlace = () => {
    const fitting = places.filter((place) => place.type.name === type.name);
    const place = dice.pick(dice.pick([places, places.slice(-3), fitting.length > 0 ? fitting : places]));
    return convert(scope, place.access(scope, level), place.type, type);
  };
  const fromIndex = () => {
    const index = anyIndex(scope, level);
    return convert(scope, index.text, typeOf(index.type), type);
  };
  const fromInput = () => {
    const stored = dice.chance(0.7) ? type : pickType(scope);
    return convert(scope, readInput(scope, stored, anyIndex(scope, level)), stored, type);
  };
  const fromArgument = () => draft.addParameter("a", { type: type.name, value: argumentValue(dice, type) });
  if (places.length > 0 && dice.chance(0.5)) return fromPlace();
  return dice.oneOf(
    () => literal(dice, type),
    fromIndex,
    inKernel(scope) && fromInput,
    inKernel(scope) && (dice.chance(0.3) && type.scalar !== "half" ? fromArgument : fromInput),
  );
}

function operation(scope: Scope, type: Type, level: Level, depth: number): Node {
  const families = FAMILIES.filter(({ applies }) => applies(type, scope.draft.traits.portable));
  const { templates } = scope.dice.pick(families.flatMap((family) => times(family.weight, () => family)));
  const types: Record<string, Type> = { U: unsignedOf(type), I: typeOf("int", type.lanes), S: typeOf(type.scalar) };
  const fill = (piece: string): Part => {
    const [mark, key] = [piece[0], piece.slice(1)];
    if (mark === "@") return helper(scope, key as keyof typeof HELPERS, type);
    if (mark === "#") return (types[key] ?? type).name;
    const operandLevel = scope.dice.chance(0.75) ? level : pickLevel(scope, level);
    if (key === "C") return condition(scope, operandLevel, depth - 1);
    return expression(scope, types[key] ?? type, operandLevel, depth - scope.dice.between(1, 2));
  };
  const pieces = scope.dice.pick(templates).split(/([$#][A-Z]|@[a-z]+)/);
  const parts = pieces.map((piece, index) => (index % 2 === 1 ? fill(piece) : piece));
  // On scalars, C widens narrow operands, and a comparison gives an `int`.
  return type.lanes === 1 && type.bits !== 32 ? code`(${type.name})(${parts})` : code`(${parts})`;
}

const usualDepth = ({ dice }: Scope, { lanes }: Type) => (lanes > 4 ? 1 : dice.between(1, 2));

export function expression(scope: Scope, type: Type, level: Level, depth = usualDepth(scope, type)): Node {
  const { dice } = scope;
  const converted = () => {
    const from = pickType(scope);
    return convert(scope, expression(scope, from, level, depth - 1), from, type);
  };
  const assembled = () => {
    const lanes = times(type.lanes, () => expression(scope, typeOf(type.scalar), level, 0));
    return code`(${type.name})(${joined(lanes)})`;
  };
  const reinterpreted = () => {
    const narrower = typeOf(type.bits === 64 ? "uint" : "uchar", type.lanes * (type.bits === 64 ? 2 : type.bits / 8));
    const from = type.bits > 8 ? narrower : typeOf(type.lanes === 2 ? "ushort" : "uint", Math.ceil(type.lanes / 4));
    return code`as_${type.name}(${expression(scope, from, level, depth - 1)})`;
  };
  const canReinterpret = type.lanes !== 3 && type.bits * type.lanes > 8 && type.bits * type.lanes <= 128;
  let text: Part;
  if (depth <= 0) text = leaf(scope, type, level);
  else if (dice.chance(0.85)) text = operation(scope, type, level, depth);
  else
    text = dice.oneOf(
      converted,
      converted,
      canReinterpret && reinterpreted,
      type.lanes > 1 && type.lanes <= 4 && assembled,
    );
  return { parts: [text], valueType: type.name, simpler: [[`(${type.name})0`], [`(${type.name})1`]] };
}

export function condition(scope: Scope, level: Level, depth = 1): Node {
  const { dice } = scope;
  const relation = () => dice.pick(["<", "<", ">=", ">", "<=", "!=", "=="]);
  const onIndex = () => {
    const index = anyIndex(scope, level);
    return compare(index, relation(), size(scope, dice.between(index.low, index.high)));
  };
  const onValues = () => {
    const type = pickType(scope);
    const operand = () => expression(scope, type, level, depth - 1);
    const test = code`${operand()} ${relation()} ${operand()}`;
    return type.lanes === 1 ? test : code`${dice.pick(["any", "all"])}(${test})`;
  };
  const inner = () => condition(scope, pickLevel(scope, level), depth - 1);
  const text = dice.oneOf(
    onIndex,
    onValues,
    () => code`(${expression(scope, INT, level, depth - 1)} & ${dice.pick([1, 2, 3, 7])}) ${dice.pick(["==", "!="])} 0`,
    depth > 0 && (() => code`${inner()} ${dice.pick(["&&", "||"])} ${inner()}`),
  );
  return { parts: ["(", text, ")"], valueType: "condition", simpler: [["(0)"], ["(1)"]] };
}
