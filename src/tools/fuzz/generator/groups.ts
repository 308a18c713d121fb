/**
 * Work-items that work together. Each exchange has memory of its own: it is filled, then changed in rounds that each
 * end in a barrier, and from then on only read.
 */
import { code, type Node, type Part, statement } from "../tree.js";
import { block } from "./block.js";
import { observe, outputOf, readInput } from "./buffers.js";
import {
  GROUP_UNIFORM,
  type Group,
  type Place,
  pickLevel,
  pickType,
  type Scope,
  turnsWithin,
  UNIFORM,
  VARYING,
} from "./draft.js";
import { expression } from "./expressions.js";
import { anyIndex, apply, atBorder, constant, extentOf, type Index, rowMajor, size, subscript } from "./indices.js";
import { type Type, wrappingOf } from "./types.js";

export interface Shared {
  name: string;
  barrier: string;
  at(index: Part): Node;
}

const mayWait = ({ barriers, control }: Scope) => barriers && control <= GROUP_UNIFORM;

/** The group, if all of its work-items come here together. */
export function wholeGroup(scope: Scope): Group | undefined {
  return mayWait(scope) ? scope.group : undefined;
}

export function barrier(scope: Scope): Node | undefined {
  return mayWait(scope) ? statement(code`barrier(CLK_${scope.dice.pick(["LOCAL", "GLOBAL"])}_MEM_FENCE);`) : undefined;
}

/** A local array, a local argument, or the group's part of a global buffer. */
export function sharedMemory(scope: Scope, group: Group, type: Type, length: number): Shared {
  const { dice, draft } = scope;
  const made = (name: string, space: string, base: Part = ""): Shared => ({
    name,
    barrier: `barrier(CLK_${space}_MEM_FENCE);`,
    at: (index) => code`${name}[${base}${index}]`,
  });
  const declared = () => {
    const name = draft.name("shared");
    draft.kernelScope.set(name, code`local ${type.name} ${name}[${length}];`);
    return made(name, "LOCAL");
  };
  const given = () => made(draft.addParameter("shared", { type: `local ${type.name}*`, value: { length } }), "LOCAL");
  const global = () => {
    const base = apply(group.number, "*", size(scope, length));
    return made(outputOf(scope, type, base.high + length), "GLOBAL", code`${base.text} + `);
  };
  return dice.oneOf(declared, declared, declared, given, global);
}

/** Writes every element. In a loop, the reads of the turn before must be over first. */
export function fill(scope: Scope, group: Group, shared: Shared, length: number, value: (inner: Scope) => Part): Node {
  const { dice, draft } = scope;
  const { item } = group;
  const strided = () => {
    const name = draft.name("i");
    const counter: Index = { text: name, type: "int", low: 0, high: length - 1, level: VARYING };
    return code`for (int ${name} = ${item.text}; ${name} < ${length}; ${name} += ${size(scope, group.size).text}) {
      ${shared.at(name)} = ${value({ ...scope, indices: [...scope.indices, counter] })};
    }`;
  };
  const by = (index: Index) => () => code`${shared.at(index.text)} = ${value(scope)};`;
  const writes = dice.oneOf(
    strided,
    length === group.size && by(item),
    length === group.size && by(dice.pick([item, apply(constant(length - 1), "-", item)])),
    length < group.size && (() => code`if (${item.text} < ${length}) ${by(item)()}`),
  );
  return code`${scope.repeats > 1 ? shared.barrier : ""}\n${writes}\n${shared.barrier}\n`;
}

/** Reductions, scans and sorting steps over one element for each work-item. */
function rounds(scope: Scope, group: Group, { at, barrier: wait }: Shared, type: Type): Node {
  const { dice, draft } = scope;
  const [step, kept, item] = [draft.name("step"), draft.name("v"), group.item.text];
  const counter = dice.pick(["int", "uint"]);
  const isFlat = group.ids.every((id, dimension) => dimension === 0 || id.high === 0);
  const count = isFlat && dice.chance(0.5) ? `(${counter})get_local_size(0)` : size(scope, group.size).text;
  const isPower = (group.size & (group.size - 1)) === 0;
  const operator = dice.pick(["+", "+", "-", "max"]);
  const mix = (a: Part, b: Part) => (operator === "max" ? code`max(${a}, ${b})` : code`${a} ${operator} ${b}`);
  const into = (target: Part, other: Part) => code`${at(target)} = ${mix(at(target), at(other))};`;
  const down = code`for (${counter} ${step} = ${count} / 2; ${step} > 0; ${step} ${dice.pick([">>= 1", "/= 2"])})`;
  const up = code`for (${counter} ${step} = 1; ${step} < ${count}; ${step} ${dice.pick(["<<= 1", "*= 2"])})`;
  const [above, below, partner] = [code`${item} + ${step}`, code`${item} - ${step}`, code`(${item} ^ ${step})`];
  const spread = code`2 * ${step} * ${item}`;
  const halve = (): [Node, Node] => [down, code`if (${item} < ${step}) ${into(item, above)}`];
  const [head, body] = dice.oneOf<[Node, Node]>(
    halve,
    halve,
    () => [up, code`if (${item} % (2 * ${step}) == 0 && ${above} < ${count}) ${into(item, above)}`],
    () => [up, code`if (${spread} + ${step} < ${count}) ${into(spread, code`${spread} + ${step}`)}`],
    () => [
      up,
      code`${type.name} ${kept} = ${item} >= ${step} ? ${at(below)} : (${type.name})0;
        ${wait}
        ${at(item)} = ${mix(at(item), kept)};`,
    ],
    isPower &&
      (() => [
        dice.pick([up, down]),
        code`${type.name} ${kept} = ${at(partner)};\n${wait}\n${at(item)} = ${mix(at(item), kept)};`,
      ]),
    isPower &&
      (() => [
        down,
        code`if (${partner} > ${item}) {
          ${type.name} ${kept} = ${at(item)};
          ${at(item)} = min(${kept}, ${at(partner)});
          ${at(partner)} = max(${kept}, ${at(partner)});
        }`,
      ]),
  );
  return statement(code`${head} {\n${body}\n${wait}\n}`);
}

/** Statements that may read all of `shared`. */
export function readBack(scope: Scope, group: Group, shared: Shared, type: Type, length: number): Node {
  const { dice } = scope;
  const place: Place = {
    type,
    level: GROUP_UNIFORM,
    access: (inner, level) => shared.at(subscript(inner, pickLevel(inner, level), length)),
  };
  const byLeader = () => {
    const result = code`${outputOf(scope, type, group.number.high + 1)}[${group.number.text}]`;
    return statement(code`if (${group.item.text} == 0) ${result} = ${shared.at(dice.pick([0, length - 1]))};`);
  };
  const first = dice.oneOf(
    byLeader,
    () => observe(scope, place.access(scope, VARYING), type),
    length >= group.size && (() => observe(scope, shared.at(group.item.text), type)),
  );
  return code`${first}${dice.chance(0.6) ? block(scope, { places: [...scope.places, place] }) : ""}`;
}

export function exchange(scope: Scope): Node | undefined {
  const group = wholeGroup(scope);
  if (!group) return undefined;
  const { dice } = scope;
  const inRounds = dice.chance(0.6);
  const type = inRounds ? wrappingOf(pickType(scope)) : pickType(scope);
  const length = inRounds ? group.size : dice.pick([group.size, group.size, group.size + 2, 2 * group.size, 1, 16]);
  const shared = sharedMemory(scope, group, type, length);
  const value = (inner: Scope) =>
    dice.chance(0.5) ? readInput(inner, type, anyIndex(inner, VARYING, 0)) : expression(inner, type, VARYING);
  const filled = fill(scope, group, shared, length, value);
  const changed = inRounds ? rounds(scope, group, shared, type) : "";
  const body = readBack(scope, group, shared, type, length);
  return statement(code`${filled}${changed}${body}`, { binds: [shared.name], bodies: [body] });
}

/** A tile with padded rows, which is read transposed, or along its rows and columns as in a tiled matrix product. */
export function tile(scope: Scope): Node | undefined {
  const group = wholeGroup(scope);
  const [column, row] = group?.ids ?? [];
  if (!group || !column || !row || group.ids.length > 2) return undefined;
  const { dice, draft } = scope;
  const type = wrappingOf(pickType(scope));
  const [width, height] = [extentOf(column), extentOf(row)];
  const pitch = width + dice.between(0, 1);
  const { at, barrier: wait } = sharedMemory(scope, group, type, pitch * height);
  const cell = (y: Part, x: Part) => at(code`${y} * ${pitch} + ${x}`);
  const [sum, turn, k] = [draft.name("sum"), draft.name("turn"), draft.name("k")];
  const turns = dice.between(1, 3);
  const counter: Index = { text: turn, type: "int", low: 0, high: turns - 1, level: 0 };
  const source = readInput(scope, type, rowMajor(counter, size(scope, width), anyIndex(scope, VARYING, 0)));
  const transposed =
    width === height
      ? cell(column.text, row.text)
      : cell(code`(${group.item.text} % ${height})`, code`${group.item.text} / ${height}`);
  const use = dice.pick([
    code`${sum} += ${transposed};`,
    code`for (int ${k} = 0; ${k} < ${Math.min(width, height)}; ${k}++) {
      ${sum} += ${cell(row.text, k)} * ${cell(k, column.text)};
    }`,
  ]);
  return statement(code`${type.name} ${sum} = 0;
    for (int ${turn} = 0; ${turn} < ${size(scope, turns).text}; ${turn}++) {
      ${cell(row.text, column.text)} = ${source};
      ${wait}
      ${use}
      ${wait}
    }${observe(scope, sum, type)}`);
}

/** Each work-item fills a row of its own. Then it reads along a row, down a column, or on into the next row. */
export function ownRows(scope: Scope): Node | undefined {
  const group = wholeGroup(scope);
  if (!group || group.size > 256) return undefined;
  const { dice, draft } = scope;
  const type = wrappingOf(pickType(scope));
  const length = turnsWithin(scope, dice.pick([2, 3, 4, 9, 40]));
  const pitch = length + dice.pick([0, 0, 1]);
  const { at, barrier: wait } = sharedMemory(scope, group, type, pitch * group.size);
  const [sum, k, own] = [draft.name("sum"), draft.name("k"), group.item];
  const column: Index = { text: k, type: "int", low: 0, high: length - 1, level: UNIFORM };
  const last = constant(group.size - 1);
  const cell = (row: Index, place: Index) => at(rowMajor(row, constant(pitch), place).text);
  const read = () =>
    dice.oneOf(
      () => cell(own, column),
      () => cell(apply(last, "-", own), apply(constant(length - 1), "-", column)),
      () => cell(apply(column, "min", last), apply(own, "min", constant(length - 1))),
      length <= group.size && (() => cell(column, column)),
      pitch === length &&
        group.size > 1 &&
        (() => cell(apply(own, "min", constant(group.size - 2)), apply(column, "+", constant(1)))),
    );
  const each = code`for (int ${k} = 0; ${k} < ${size(scope, length).text}; ${k}++)`;
  return statement(code`${type.name} ${sum} = 0;
    ${each} ${cell(own, column)} = ${readInput(scope, type, rowMajor(column, size(scope, group.size), own))};
    ${wait}
    ${each} ${sum} = ${sum} + ${sum} + ${read()} - ${read()};
    ${wait}${observe(scope, sum, type)}`);
}

/** Steps that read one local array and write the other, through pointers that change places. */
export function pingPong(scope: Scope): Node | undefined {
  const group = wholeGroup(scope);
  if (!group) return undefined;
  const { dice, draft } = scope;
  const type = wrappingOf(pickType(scope));
  const [both, from, to, turn] = [draft.name("shared"), draft.name("from"), draft.name("to"), draft.name("turn")];
  draft.kernelScope.set(both, code`local ${type.name} ${both}[2][${group.size}];`);
  const [item, pointer, wait] = [group.item.text, `local ${type.name}*`, "barrier(CLK_LOCAL_MEM_FENCE);"];
  const neighbour = () => atBorder(scope, apply(group.item, "+", size(scope, dice.between(-2, 2))), group.size).text;
  return statement(code`${pointer} ${from} = ${both}[0];
    ${pointer} ${to} = ${both}[1];
    ${from}[${item}] = ${expression(scope, type, VARYING)};
    ${wait}
    for (int ${turn} = 0; ${turn} < ${size(scope, dice.between(1, 5)).text}; ${turn}++) {
      ${to}[${item}] = ${from}[${neighbour()}] + ${from}[${dice.chance(0.6) ? neighbour() : subscript(scope, VARYING, group.size)}];
      ${wait}
      ${pointer} old = ${from}; ${from} = ${to}; ${to} = old;
    }${observe(scope, code`${from}[${item}]`, type)}`);
}
