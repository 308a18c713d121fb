/** Branches, loops, divisions and conversions that are small enough to get a shorter form. */
import { code, type Node, type Part, statement } from "../tree.js";
import { observe, readInput } from "./buffers.js";
import { times } from "./dice.js";
import { inKernel, type Scope, turnsWithin, VARYING } from "./draft.js";
import { expression } from "./expressions.js";
import { size } from "./indices.js";
import { INTEGERS, typeOf, UINT, unsignedOf } from "./types.js";

/** A nest of short-circuit branches over a few variables, with no access to memory. */
export function cheapBranches(scope: Scope): Node {
  const { dice, draft } = scope;
  const type = typeOf(dice.pick(["uint", "uint", "ulong", draft.traits.portable ? "uint" : "float"]));
  const names = times(3, () => draft.name("b"));
  const operand = () => (dice.chance(0.75) ? dice.pick(names) : dice.between(1, 9));
  const operators = type.kind === "float" ? ["+", "-", "*"] : ["+", "-", "*", "^", "&", ">>", "<<"];
  const value = () => `(${dice.pick(names)} ${dice.pick(operators)} ${operand()})`;
  const test = (depth: number): string =>
    depth > 0 && dice.chance(0.6)
      ? `(${test(depth - 1)} ${dice.pick(["&&", "||"])} ${test(depth - 1)})`
      : `(${dice.chance(0.4) ? value() : dice.pick(names)} ${dice.pick(["<", ">", "<=", "==", "!="])} ${operand()})`;
  const assignment = () => statement(code`${dice.pick(names)} = ${value()};`);
  const nest = (depth: number): Node => {
    const arm = () => code`${assignment()}${depth > 0 && dice.chance(0.4) ? nest(depth - 1) : assignment()}`;
    const bodies = times(dice.between(1, 2), arm);
    const [first = "", second] = bodies;
    return statement(code`if ${test(2)} {${first}}${second ? code` else {${second}}` : ""}`, { bodies });
  };
  const declarations = names.map((name) => code`${type.name} ${name} = ${expression(scope, type, VARYING, 0)};\n`);
  const result = observe(scope, `(${names.join(" * 3 + ")})`, type);
  return statement(code`${declarations}${times(dice.between(1, 2), () => nest(1))}${result}`);
}

/** A counter that starts at a multiple of an id, and goes up or down to a uniform limit, perhaps near an end of its type. */
export function stridedLoop(scope: Scope): Node | undefined {
  if (!inKernel(scope) || turnsWithin(scope, 9) < 9) return undefined;
  const { dice, draft } = scope;
  const type = typeOf(dice.pick(["int", "int", "uint", "uint", "ulong", "long", "ushort"]));
  const [name, sum, unsigned] = [draft.name("i"), draft.name("sum"), unsignedOf(type).name];
  const [id, row] = [dice.pick(scope.ids), dice.pick(scope.ids)];
  const [stride, pitch] = [dice.pick([1, 1, 2, 3, -1]), dice.pick([0, 0, 1, 5])];
  const reach = Math.abs(stride) * id.high + pitch * row.high;
  const step = Math.ceil((reach + 1) / dice.pick([1, 1, 3]));
  const distance = step * dice.between(1, 5) + dice.between(0, reach);
  // Every counter stays within this of the origin. So none overflows, though those of idle lanes may.
  const room = Math.max(distance + step, reach) + dice.between(0, 2);
  if (room >= 2 ** (type.bits - 2)) return undefined;
  const isUp = dice.chance(0.6);
  const [sign, half] = [isUp ? "+" : "-", 1n << BigInt(type.bits - 1)];
  const lowest = type.kind === "signed" ? -half : 0n;
  const ahead = dice.pick([BigInt(room), half + 20n, 2n * half - 1n]);
  const origin = isUp ? lowest + 2n * half - 1n - ahead : lowest + ahead;
  const from = (offset: Part) =>
    code`as_${type.name}((${unsigned})(${BigInt.asUintN(type.bits, origin).toString()}ul ${sign} (ulong)(${offset})))`;
  const start = from(code`(long)${id.text} * ${stride} + (long)${row.text} * ${pitch} + ${stride < 0 ? id.high : 0}`);
  const test = code`${name} ${isUp ? "<" : ">"}${dice.pick(["", "="])} ${from(size(scope, distance).text)}`;
  const body = code`${sum} += ${sum} * 2 + (uint)${name};${dice.chance(0.3) ? cheapBranches({ ...scope, repeats: scope.repeats * 9 }) : ""}`;
  return statement(code`uint ${sum} = 0;
    for (${type.name} ${name} = ${start}; ${test}; ${name} ${sign}= ${size(scope, step).text}) {
      ${body}
    }${observe(scope, sum, UINT)}`);
}

/** A counter whose lanes lie on both sides of its wrap. It cannot step over the last eighth of its range, which ends the loop. */
export function wrappingLoop(scope: Scope): Node | undefined {
  if (!inKernel(scope) || turnsWithin(scope, 9) < 9) return undefined;
  const { dice, draft } = scope;
  const type = typeOf(dice.pick(INTEGERS));
  const [name, sum, unsigned] = [draft.name("i"), draft.name("sum"), unsignedOf(type).name];
  const [whole, isUp] = [1n << BigInt(type.bits), dice.chance(0.5)];
  const [step, stride] = [whole / 8n, whole / dice.pick([32n, 64n, 256n])];
  const lowest = type.kind === "signed" ? -whole / 2n : 0n;
  const test = isUp ? `< ${lowest + whole - step}` : `>= ${lowest + step}`;
  const suffix = type.kind === "signed" ? "l" : "ul";
  return statement(code`uint ${sum} = 0;
    ${unsigned} ${name} = (ulong)${dice.pick(scope.ids).text} * ${`${stride}ul`};
    do {
      ${sum} += ${sum} * 2 + (uint)(${name} >> ${type.bits - 8});
      ${name} ${isUp ? "+" : "-"}= ${`${step}ul`};
    } while (as_${type.name}(${name}) ${test}${suffix});${observe(scope, sum, UINT)}`);
}

/** Divides longs that are mostly small enough for a double, or only just too large. */
export function longDivision(scope: Scope): Node | undefined {
  if (!inKernel(scope)) return undefined;
  const { dice } = scope;
  const [ulong, id] = [typeOf("ulong"), dice.pick(scope.ids)];
  const cast = dice.pick(["(long)", ""]);
  const operand = (shifts: number[]) =>
    code`${cast}(${readInput(scope, ulong, id)} * 0x9e3779b97f4a7c15ul >> ${dice.pick(shifts)})`;
  const result = code`(ulong)(${operand([11, 12, 12, 30])} ${dice.pick(["/", "%"])} (${operand([12, 13, 40, 60])} + 1))`;
  return statement(observe(scope, result, ulong));
}

/** Converts longs of every size to doubles. Many lie on a tie between two, or next to one. */
export function longConversion(scope: Scope): Node | undefined {
  if (!inKernel(scope) || scope.draft.traits.portable) return undefined;
  const { dice } = scope;
  const read = readInput(scope, typeOf("ulong"), dice.pick(scope.ids));
  const kept = dice.pick(["~0ul", "~0x1feul", "0x8000000180000001ul", "0xfffful"]);
  const bits = code`(${read} * 0x9e3779b97f4a7c15ul & ${kept})`;
  const long = code`${dice.pick(["(long)", "(long)~", ""])}${bits} >> ${dice.pick([0, 0, 1, 9, 31])}`;
  return statement(observe(scope, code`(double)(${long})`, typeOf("double")));
}

/** Chars and shorts that a loop carries through arithmetic, comparisons and selects. */
export function narrowLoop(scope: Scope): Node | undefined {
  if (!inKernel(scope)) return undefined;
  const { dice, draft } = scope;
  const types = times(2, () => typeOf(dice.pick(["char", "uchar", "short", "ushort"])));
  const variables = times(3, () => ({ name: draft.name("c"), type: dice.pick(types) }));
  const [turn, any] = [draft.name("k"), () => dice.pick(variables).name];
  const value = (type: string) => {
    const operand = () => `(${type})${dice.chance(0.8) ? any() : dice.between(-3, 200)}`;
    return dice.oneOf(
      () => `(uint)${any()} ${dice.pick(["+", "-", "*", "^", "&", "|"])} ${operand()}`,
      () => `${dice.pick([`${any()} >>`, `(uint)${any()} <<`])} ${dice.pick(["1", "5", `(${any()} & 7)`])}`,
      () => `${dice.pick(["min", "max", "sub_sat", "add_sat"])}(${operand()}, ${operand()})`,
      () => `abs(${operand()})`,
      !draft.traits.portable && (() => `${operand()} * 0.7f`),
    );
  };
  const step = () => {
    const { name, type } = dice.pick(variables);
    const arm = () => `(${type.name})(${value(type.name)})`;
    const test = `${any()} ${dice.pick(["<", ">=", "==", "&"])} ${any()}`;
    return statement(code`${name} = ${dice.chance(0.6) ? `${test} ? ${arm()} : ${arm()}` : arm()};`);
  };
  const declarations = variables.map(
    ({ name, type }) => code`${type.name} ${name} = ${readInput(scope, type, dice.pick(scope.ids))};\n`,
  );
  const turns = size(scope, turnsWithin(scope, 5)).text;
  const test = code`${turn} < ${turns}${dice.chance(0.5) ? ` && ${any()} & 6` : ""}`;
  const sum = `(${variables.map(({ name }, at) => `(uint)${name} * ${3 ** (5 * at)}`).join(" + ")})`;
  return statement(code`${declarations}for (int ${turn} = 0; ${test}; ${turn}++) {${times(dice.between(2, 5), step)}
    }${observe(scope, sum, UINT)}`);
}
