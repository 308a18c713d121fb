/** Loops in which each work-item goes along a row of its own, or along its side of a triangle. */
import { code, joined, type Node, type Part, statement } from "../tree.js";
import { newInput, observe, outputOf, ownIndex, reader } from "./buffers.js";
import { times } from "./dice.js";
import { inKernel, pickType, type Scope, turnsWithin, UNIFORM, VARYING } from "./draft.js";
import { condition, expression } from "./expressions.js";
import { apply, compare, constant, fromZero, type Index, rowMajor, size } from "./indices.js";
import { type Type, typeOf, wrappingOf } from "./types.js";

const MOST_ELEMENTS = 100_000;

function pickElement(scope: Scope): Type {
  const type = pickType(scope);
  return wrappingOf(type.lanes > 4 || scope.dice.chance(0.6) ? typeOf(type.scalar) : type);
}

const fitting = (scope: Scope, own: Index, wanted: number) =>
  turnsWithin(scope, Math.min(wanted, Math.ceil(MOST_ELEMENTS / (own.high + 1))));

/** Reads one row and writes another, forwards or backwards, with branches, and perhaps leaves early. */
export function rowMap(scope: Scope): Node | undefined {
  if (!inKernel(scope)) return undefined;
  const { dice, draft } = scope;
  const [type, own] = [pickElement(scope), ownIndex(scope)];
  const length = fitting(scope, own, dice.pick([5, 16, 17, 33, 47, 64]));
  const [name, sum, value] = [draft.name("j"), draft.name("sum"), draft.name("v")];
  const column: Index = { text: name, type: "int", low: 0, high: length - 1, level: UNIFORM };
  const pitch = size(scope, length + 1);
  const place = (shift = 0) => rowMajor(own, pitch, apply(column, "+", constant(shift)));
  const out = outputOf(scope, type, place(1).high + 1);
  const at = (shift?: number) => code`${out}[${place(shift).text}]`;
  const inner = { ...scope, indices: [...scope.indices, column], repeats: scope.repeats * length };
  const test = () => condition(inner, VARYING, 0);

  const count = size(scope, length).text;
  const head = dice.pick([
    code`for (int ${name} = 0; ${name} < ${count}; ${name}++)`,
    code`for (int ${name} = 0; ${name} != ${count}; ${name}++)`,
    code`for (int ${name} = ${count} - 1; ${name} >= 0; ${name}--)`,
  ]);
  const steps = [
    code`${type.name} ${value} = ${reader(scope, type)(place())};`,
    dice.chance(0.3) ? statement(code`if (${test()}) ${dice.pick(["break", "continue"])};`) : "",
    statement(
      code`if (${test()}) ${sum} += ${value} * ${expression(inner, type, VARYING, 1)}; else ${sum} -= ${value};`,
    ),
    statement(
      dice.pick([
        code`${at()} = ${sum};`,
        code`${at()} += ${sum};`,
        code`${at(1)} = ${at()} + ${sum};`,
        code`${at()} = ${at(1)} - ${sum};`,
        code`if (${test()}) ${at()} = ${sum}; else ${at()} = ${value};`,
        code`if (${test()}) ${at()} = ${sum};`,
        // The long test keeps the exit at the top of the inner loop.
        code`for (uint k = 0; (k < 3) & ((${joined(
          times(8, (shift) => code`(k + ${name}) * (k + ${shift}) >> ${shift}`),
          " ^ ",
        )} | 1) != 9); k++)
          if (${test()}) ${at()} = ${sum};
        ${sum} += ${at()};`,
      ]),
    ),
  ];
  return statement(code`${type.name} ${sum} = 0;\n${head} {\n${steps}}${observe(scope, sum, type)}`);
}

/** Goes from a pointer to a work-item's own end of its row, which may be the end of the buffer. */
export function rowScan(scope: Scope): Node | undefined {
  if (!inKernel(scope)) return undefined;
  const { dice, draft } = scope;
  const [type, own] = [dice.chance(0.5) ? typeOf(dice.pick(["uchar", "ushort"])) : pickElement(scope), ownIndex(scope)];
  const length = fitting(scope, own, dice.pick([9, 23, 64]));
  const start = apply(own, "*", size(scope, length));
  const used = dice.pick([size(scope, length), apply(apply(own, "%", size(scope, length)), "+", constant(1))]);
  const [cursor, end, sum] = [draft.name("p"), draft.name("end"), draft.name("sum")];
  const input = newInput(scope, type, { length: start.high + length });
  const leave = type.lanes === 1 && dice.chance(0.5) ? statement(code`if (*${cursor} == ${sum}) break;`) : "";
  return statement(code`${type.name} ${sum} = 0;
    for (global const ${type.name} *${cursor} = ${input} + ${start.text}, *${end} = ${cursor} + ${used.text};
        ${cursor} ${dice.pick(["<", "!="])} ${end}; ${cursor}++) {${leave}
      ${sum} += ${sum} + *${cursor};
    }${observe(scope, sum, type)}`);
}

/** Reads a work-item's row, or a patch of rows, again on each turn of an outer loop. */
export function rowAgain(scope: Scope): Node | undefined {
  if (!inKernel(scope) || turnsWithin(scope, 30) < 30) return undefined;
  const { dice, draft } = scope;
  const [type, own] = [pickElement(scope), ownIndex(scope)];
  const [repeats, height] = [dice.between(3, 4), dice.pick([1, 1, 2])];
  const length = Math.ceil(fitting(scope, own, dice.pick([35, 40, 50]) * repeats * height) / (repeats * height));
  const loop = (turns: number, body: (counter: Index) => Part, first = constant(0)) => {
    const counter: Index = {
      text: draft.name("k"),
      type: "int",
      low: first.low,
      high: first.high + turns - 1,
      level: first.level,
    };
    const end = apply(first, "+", size(scope, turns));
    return code`\n#pragma nounroll\nfor (int ${counter.text} = ${first.text}; ${compare(counter, "<", end)}; ${counter.text}++) {${body(counter)}}`;
  };
  const [sum, read] = [draft.name("sum"), reader(scope, type)];
  const work = loop(repeats, (turn) => {
    const guard = dice.chance(0.2) ? statement(code`if (${condition(scope, VARYING, 0)}) continue;`) : "";
    const along = (row: Index) =>
      loop(
        length,
        (column) =>
          statement(code`${sum} += ${sum} - ${read(rowMajor(apply(own, "+", row), size(scope, length), column))};`),
        dice.pick([constant(0), constant(0), constant(2), turn]),
      );
    return code`${guard}${loop(height, along)}`;
  });
  return statement(code`${type.name} ${sum} = 0;${work}${observe(scope, sum, type)}`);
}

/** A loop that starts at a work-item's id, and goes down its column. */
export function triangle(scope: Scope): Node | undefined {
  const id = inKernel(scope) && scope.dice.pick(scope.ids);
  if (!id || id.high > 200 || turnsWithin(scope, 40) < 40) return undefined;
  const { dice, draft } = scope;
  const [type, name, sum] = [pickElement(scope), draft.name("k"), draft.name("sum")];
  const start = apply(id, "+", constant(dice.between(0, 2)));
  const end = size(scope, Math.max(40, id.high + dice.pick([-5, 1, 4])));
  const row: Index = { text: name, type: dice.pick(["int", "uint"]), low: 0, high: end.high - 1, level: VARYING };
  const element = reader(scope, type)(rowMajor(row, size(scope, id.high + 1), fromZero(scope, id)));
  const leave = dice.chance(0.2)
    ? statement(code`if (${condition({ ...scope, indices: [row] }, VARYING, 0)}) break;`)
    : "";
  return statement(code`${type.name} ${sum} = 0;
    for (${row.type} ${name} = ${start.text}; ${compare(row, "<", end)}; ${name}++) {
      ${sum} += ${sum} + ${element};${leave}
    }${observe(scope, sum, type)}`);
}
