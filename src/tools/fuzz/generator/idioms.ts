/** The shapes of everyday kernels, for which the compiler has special treatment: stencils, products and so on. */
import { code, joined, type Node, type Part, statement } from "../tree.js";
import { newInput, observe, outputOf, ownIndex, ownPlaces, reader, readInput } from "./buffers.js";
import { times } from "./dice.js";
import { inKernel, pickType, type Scope, turnsWithin, UNIFORM, VARYING } from "./draft.js";
import { condition, convert, expression } from "./expressions.js";
import { apply, atBorder, compare, constant, extentOf, fromZero, type Index, rowMajor, size } from "./indices.js";
import { type Type, typeOf, wrappingOf } from "./types.js";

/** A work-item's column and row. A launch in one dimension may find them as `id % n` and `id / n`. */
function position(scope: Scope): [Index, Index] {
  const [first = constant(0), second] = scope.ids.map((id) => (id.low < 50 ? id : fromZero(scope, id)));
  if (second) return [first, second];
  if (scope.dice.chance(0.5)) return [first, constant(0)];
  const width = size(scope, scope.dice.pick([7, 16, 33, 64, 100, 128]));
  return [apply(first, "%", width), apply(first, "/", width)];
}

function counting(scope: Scope, first: Index, last: Index): { counter: Index; head: Node } {
  const name = scope.draft.name("k");
  const counter: Index = { text: name, type: "int", low: first.low, high: last.high, level: UNIFORM };
  const test = scope.dice.chance(0.5) ? compare(counter, "<=", last) : compare(counter, "<", next(last));
  const pragma = scope.dice.chance(0.1) && first.text === 0 ? "#pragma unroll 2\n" : "";
  return { counter, head: code`\n${pragma}for (int ${name} = ${first.text}; ${test}; ${name}++)` };
}

const next = (index: Index) =>
  typeof index.text === "number" ? constant(index.text + 1) : apply(index, "+", constant(1));

/** Sums in a variable, or straight into a buffer, which may be bound to a second argument that is read meanwhile. */
function summed(scope: Scope, type: Type, build: (add: (term: Part) => Node) => Part): Node {
  if (scope.dice.chance(0.65)) {
    const sum = scope.draft.name("sum");
    const work = build((term) => statement(code`${sum} += ${term};`));
    return statement(code`${type.name} ${sum} = 0;${work}${observe(scope, sum, type)}`);
  }
  const [target = "", alias] = ownPlaces(scope, type).map(({ access }) => access(scope, VARYING));
  return statement(code`${build((term) => statement(code`${target} += ${term}${alias ? code` - ${alias}` : ""};`))}`);
}

export function stencil(scope: Scope): Node | undefined {
  if (!inKernel(scope) || turnsWithin(scope, 25) < 25) return undefined;
  const { dice } = scope;
  const [x, y] = position(scope);
  const [width, height] = [x.high + 1, y.high + 1];
  const stored = pickType(scope);
  const type = wrappingOf(dice.chance(0.7) ? stored : typeOf(pickType(scope).scalar, stored.lanes));
  const image = reader(scope, stored);
  const radius = dice.between(1, height > 1 ? 2 : 5);
  const border = dice.pick(["held", "held", "held", "skipped", "interior", "padded"]);
  const pitch = size(scope, border === "padded" ? width + 2 * radius : width);

  const tap = (dx: Index, dy: Index, add: (term: Part) => Node, weight: Part): Node => {
    const [column, row] = [apply(x, "+", dx), apply(y, "+", dy)];
    const inside = (index: Index, length: number): Index => {
      if (border === "held") return atBorder(scope, index, length);
      return border === "padded" ? apply(index, "+", constant(radius)) : { ...index, low: 0, high: length - 1 };
    };
    const pixel = image(rowMajor(inside(row, height), pitch, inside(column, width)));
    const addition = add(code`${convert(scope, pixel, stored, type)} * ${weight}`);
    if (border !== "skipped") return addition;
    return statement(code`if (${within(column, 0, width)} && ${within(row, 0, height)}) {${addition}}`);
  };
  const within = (index: Index, margin: number, length: number) => {
    const end = apply(size(scope, length), "-", constant(margin));
    return code`${compare(index, ">=", constant(margin))} && ${compare(index, "<", end)}`;
  };

  const rise = height > 1 ? radius : 0;
  const work = summed(scope, type, (add) => {
    if (dice.chance(0.4)) {
      const shift = (most: number) => constant(dice.between(-most, most));
      const taps = times(dice.between(2, 5), (at) => tap(shift(radius), shift(rise), add, `(${type.name})${at + 1}`));
      return joined(taps, "");
    }
    const around = (reach: Index) => counting(scope, apply(constant(0), "-", reach), reach);
    const [rows, columns] = [around(size(scope, rise)), around(size(scope, radius))];
    const cell = rowMajor(fromZero(scope, rows.counter), constant(2 * radius + 1), fromZero(scope, columns.counter));
    const body = tap(columns.counter, rows.counter, add, readInput(scope, type, cell));
    return code`${rows.head} {${columns.head} {${body}}\n}`;
  });
  if (border !== "interior") return work;
  return statement(code`if (${within(x, radius, width)} && ${within(y, rise, height)}) {${work}}`);
}

/** A loop from one side of each work-item to the other, whose ends may be cut off at the borders. */
export function window(scope: Scope): Node | undefined {
  if (!inKernel(scope) || turnsWithin(scope, 41) < 41) return undefined;
  const { dice, draft } = scope;
  const [x] = position(scope);
  const [type, name, radius] = [wrappingOf(pickType(scope)), draft.name("u"), size(scope, dice.pick([1, 2, 3, 20]))];
  const [first, last] = dice.pick([
    [x, apply(apply(x, "+", radius), "+", radius)],
    [apply(apply(x, "-", radius), "max", constant(0)), apply(apply(x, "+", radius), "min", size(scope, x.high))],
  ]);
  const counter: Index = { text: name, type: draft.traits.indexType, low: 0, high: last.high, level: VARYING };
  const test = compare(counter, dice.pick(["<", "<="]), last);
  const head = code`\nfor (${counter.type} ${name} = ${first.text}; ${test}; ${name} += ${dice.pick([1, 1, 2, 3])})`;
  return summed(scope, type, (add) => code`${head} {${add(readInput(scope, type, counter))}}`);
}

/** A loop over a dimension that two matrices share, either of them stored by rows or by columns. */
export function product(scope: Scope): Node | undefined {
  if (!inKernel(scope)) return undefined;
  const { dice } = scope;
  const [x, y] = position(scope);
  const type = wrappingOf(pickType(scope));
  const fitting = Math.ceil(60_000 / Math.max(x.high, y.high, 1));
  const length = turnsWithin(scope, Math.min(fitting, dice.pick([1, 3, 4, 8, 16, 17, 32, 50, 64])));
  const shared = size(scope, length);
  const isTriangular = dice.chance(0.15);
  const last = apply(shared, "-", constant(1));
  const { counter, head } = counting(scope, constant(0), isTriangular ? apply(dice.pick([x, y]), "min", last) : last);
  const byRows = (id: Index) => readInput(scope, type, rowMajor(id, shared, counter));
  const byColumns = (id: Index) => readInput(scope, type, rowMajor(counter, size(scope, id.high + 1), id));
  const inner = { ...scope, indices: [...scope.indices, counter] };
  const term = dice.oneOf(
    () => code`${byRows(y)} * ${byColumns(x)}`,
    () => code`${dice.pick([byRows, byColumns])(y)} * ${dice.pick([byRows, byColumns])(x)}`,
    () => code`${byRows(x)} * ${readInput(scope, type, counter)}`,
    () => code`${readInput(scope, type, apply(x, "+", counter))} * ${readInput(scope, type, counter)}`,
    () => code`${dice.pick([byRows, byColumns])(x)} * ${expression(inner, type, VARYING, 1)}`,
  );
  if (dice.chance(0.85)) return summed(scope, type, (add) => code`${head} {${add(term)}}`);

  const cursor = scope.draft.name("p");
  const [start, step] = dice.pick([
    [apply(x, "*", shared), constant(1)],
    [x, size(scope, x.high + 1)],
  ]);
  const walked = newInput(scope, type, { length: start.high + length * step.high });
  return summed(
    scope,
    type,
    (add) =>
      code`\nglobal const ${type.name}* ${cursor} = ${walked} + ${start.text};${head} {${add(code`*${cursor} * ${term}`)}${cursor} += ${step.text};\n}`,
  );
}

/** Several fields of interleaved records, read and written at constant offsets. Those that are left out must survive. */
export function records(scope: Scope): Node | undefined {
  if (!inKernel(scope)) return undefined;
  const { dice } = scope;
  const [type, own] = [pickType(scope), ownIndex(scope)];
  const strides = type.lanes > 2 ? [1, 2, 3] : [1, 2, 2, 3, 3, 4, 4, 5, 8, 16];
  const [from, to] = [dice.pick(strides), dice.pick(strides)];
  const field = (stride: number) => {
    const first = apply(own, "*", size(scope, stride));
    return (offset: number) => apply(first, "+", constant(offset));
  };
  const [source, target, read] = [field(from), field(to), reader(scope, type)];
  const offsets = times(to, (offset) => offset).filter((offset) => offset === to >> 1 || dice.chance(0.75));
  const name = outputOf(scope, type, target(Math.max(...offsets)).high + 1);
  const load = () => read(source(dice.between(0, from - dice.pick([1, 1, 1, 0]))));
  const values = offsets.map(() => scope.draft.name("v"));
  const loads = values.map(
    (value) => code`${type.name} ${value} = ${dice.chance(0.5) ? load() : code`max(${load()}, ${load()})`};\n`,
  );
  const stores = offsets.map((offset, at) => {
    const operator = dice.chance(0.8) ? "=" : type.kind === "float" ? "+=" : "^=";
    return statement(code`${name}[${target(offset).text}] ${operator} ${values[at] ?? ""};`);
  });
  const parted = () =>
    values.flatMap((value, at) => [
      loads[at] ?? "",
      statement(code`if ${condition(scope, VARYING)} {${observe(scope, value, type)}}`),
      stores[at] ?? "",
    ]);
  const body =
    values.length <= 4 && dice.chance(0.3)
      ? code`${parted()}`
      : code`${loads}${dice.chance(0.3) ? stores.toReversed() : stores}`;
  return statement(dice.chance(0.3) ? code`if ${condition(scope, VARYING)} {\n${body}}` : body, { bodies: [body] });
}

/** Each work-item covers several elements: a run of them, or every one that is a launch's width from the last. */
export function sweep(scope: Scope): Node | undefined {
  if (!inKernel(scope)) return undefined;
  const { dice, draft } = scope;
  const item = scope.ids
    .map((id) => fromZero(scope, id))
    .reduceRight((row, column) => rowMajor(row, size(scope, extentOf(column)), column));
  const turns = turnsWithin(scope, dice.pick([2, 3, 4, 8, 16]));
  const [type, name] = [pickType(scope), draft.name("i")];
  const length = Math.max(1, extentOf(item) * turns - dice.pick([0, 0, 1, 5, 21]));
  const counter: Index = { text: name, type: draft.traits.indexType, low: 0, high: length - 1, level: VARYING };
  const start = apply(item, "*", size(scope, turns));
  const [first, end, step] = dice.pick([
    [item, size(scope, length), size(scope, extentOf(item))],
    [start, apply(apply(start, "+", constant(turns)), "min", size(scope, length)), constant(1)],
  ]);
  const value = dice.oneOf(
    () => readInput(scope, type, counter),
    () => expression({ ...scope, indices: [...scope.indices, counter] }, type, VARYING),
  );
  const operator = type.kind === "signed" ? "=" : dice.pick(["=", "+="]);
  return statement(code`for (${counter.type} ${name} = ${first.text}; ${compare(counter, "<", end)}; ${name} += ${step.text}) {
    ${outputOf(scope, type, length)}[${name}] ${operator} ${value};
  }`);
}
