/**
 * Global memory. Nothing writes an input, and each element of an output belongs to one work-item. Each buffer is only
 * as long as its indices need, so that a stray access meets the guard page.
 */
import type { BufferSpec } from "../../subject/launch-schema.js";
import { code, type Node, type Part, statement } from "../tree.js";
import { times } from "./dice.js";
import { inKernel, type Place, pickType, type Scope, VARYING } from "./draft.js";
import { bitsOf, condition, expression, helper } from "./expressions.js";
import { apply, constant, extentOf, fromZero, type Index, indexBelow, rowMajor, shrinkable, size } from "./indices.js";
import { randomRange, type Type, typeOf, unsignedOf } from "./types.js";

const MOST_INPUTS = 6;

/** The least that an OpenCL device must offer for a `constant` buffer is 64 KiB. */
const MOST_CONSTANT_ELEMENTS = 256;

export function newInput({ dice, draft }: Scope, type: Type, buffer: BufferSpec): string {
  buffer.random = randomRange(dice, type);
  return draft.addParameter("in", { type: `global const ${type.name}*`, buffer });
}

function inputOf({ dice, draft }: Scope, type: Type, length: number): string {
  const fitting = draft.inputs.filter((input) => input.type.name === type.name);
  const known = fitting.length > 0 ? dice.pick(fitting) : undefined;
  if (known && (draft.inputs.length >= MOST_INPUTS || dice.chance(0.25))) {
    known.buffer.length = Math.max(known.buffer.length ?? 0, length);
    return known.name;
  }
  const buffer = { length, random: randomRange(dice, type) };
  if (length <= MOST_CONSTANT_ELEMENTS && draft.parameters.length < 8 && dice.chance(0.2)) {
    return draft.addParameter("in", { type: `constant ${type.name}*`, buffer });
  }
  const pointer = `global ${dice.pick(["const ", "const ", ""])}${type.name}*${dice.chance(0.2) ? " restrict" : ""}`;
  const name = draft.addParameter("in", { type: pointer, buffer });
  draft.inputs.push({ name, type, buffer });
  return name;
}

export function readInput(scope: Scope, type: Type, index: Index): Node {
  const { lanes, scalar } = type;
  const [at, length] = [shrinkable(index), index.high + 1];
  if (scope.dice.chance(0.03)) {
    const [first = "", second = ""] = times(2, () => newInput(scope, type, { length }));
    return code`(${condition(scope, index.level, 0)} ? ${first} : ${second})[${at}]`;
  }
  if (lanes === 1 || scope.dice.chance(0.7)) return code`${inputOf(scope, type, length)}[${at}]`;
  return scope.dice.oneOf(
    () => code`vload${lanes}(${at}, ${inputOf(scope, typeOf(scalar), length * lanes)})`,
    () => code`vload${lanes}(0, ${inputOf(scope, typeOf(scalar), index.high + lanes)} + ${at})`,
  );
}

/** Reads of one new input, which grows to hold them all. */
export function reader(scope: Scope, type: Type): (index: Index) => Node {
  const buffer = { length: 1 };
  const name = newInput(scope, type, buffer);
  return (index) => {
    buffer.length = Math.max(buffer.length, index.high + 1);
    return code`${name}[${shrinkable(index)}]`;
  };
}

export function addOutput({ draft }: Scope, element: string, buffer: BufferSpec): string {
  return draft.addParameter("out", { type: `global ${element}*`, buffer: Object.assign(buffer, { output: true }) });
}

export function outputOf(scope: Scope, type: Type, length: number): string {
  return addOutput(scope, type.name, { length, random: randomRange(scope.dice, type) });
}

/** An index that no two work-items share. */
export function ownIndex(scope: Scope): Index {
  const { dice } = scope;
  const ids = scope.ids.map((id) => (id.low < 50 && dice.chance(0.5) ? id : fromZero(scope, id)));
  const flat = (dice.chance(0.85) ? ids.toReversed() : ids).reduce((row, column) =>
    rowMajor(row, size(scope, extentOf(column) + dice.pick([0, 0, 0, 3])), column),
  );
  if (dice.chance(0.75)) return flat;
  return dice.oneOf(
    () => apply(size(scope, flat.high), "-", flat),
    () => apply(flat, "^", size(scope, dice.pick([1, 2, 5, 8, 16]))),
    () => apply(flat, "+", size(scope, dice.between(1, 17))),
    flat.high < 256 && (() => apply(apply(flat, "+", size(scope, dice.between(200, 255))), "&", constant(255))),
  );
}

/** A few elements for each work-item, side by side or in planes, through one pointer or two that are the same. */
export function ownPlaces(scope: Scope, type: Type): Place[] {
  const { dice, draft } = scope;
  const own = ownIndex(scope);
  const slots = dice.pick([1, 1, 1, 2, 3, 4, 8]);
  const inPlanes = dice.chance(0.3);
  const pitch = size(scope, inPlanes ? own.high + 1 : slots);
  const indexOf = (inner: Scope) => {
    if (slots === 1) return own;
    const slot = dice.chance(0.6) ? constant(dice.between(0, slots - 1)) : indexBelow(inner, VARYING, slots);
    return inPlanes ? rowMajor(slot, pitch, own) : rowMajor(own, pitch, slot);
  };
  const buffer = { length: (own.high + 1) * slots, random: randomRange(dice, type) };
  const names = [addOutput(scope, type.name, buffer)];
  if (dice.chance(0.3) && !draft.traits.portable)
    names.push(draft.addParameter("alias", { type: `global ${type.name}*`, buffer }));
  return names.map((name) => ({
    type,
    level: VARYING,
    writable: "global",
    access: (inner) => code`${name}[${indexOf(inner).text}]`,
  }));
}

/** Brings an output into scope, and stores to it. */
export function output(scope: Scope): Node | undefined {
  if (!inKernel(scope)) return undefined;
  const type = pickType(scope);
  const places = ownPlaces(scope, type);
  scope.places.push(...places);
  const stores = [...places, ...(scope.dice.chance(0.4) ? places : [])].map((place) =>
    statement(code`${place.access(scope, VARYING)} = ${expression(scope, type, VARYING)};`),
  );
  return code`${stores}`;
}

export function store(scope: Scope, value: Part, type: Type): Node {
  const own = ownIndex(scope);
  if (type.lanes === 1 || scope.dice.chance(0.7)) {
    return statement(code`${outputOf(scope, type, own.high + 1)}[${own.text}] = ${value};`);
  }
  const name = outputOf(scope, typeOf(type.scalar), (own.high + 1) * type.lanes);
  return statement(code`vstore${type.lanes}(${value}, ${own.text}, ${name});`);
}

/** Makes a result depend on a value. */
export function observe(scope: Scope, value: Part, type: Type): Node {
  const stores = scope.draft.traits.plain || (scope.repeats === 1 && scope.dice.chance(0.3));
  if (stores && inKernel(scope)) return store(scope, value, type);
  const bits = type.kind === "unsigned" ? value : bitsOf(scope, value, type);
  const isWord = type.lanes === 1 && type.bits <= 32;
  const word = isWord ? bits : code`${helper(scope, "digest", unsignedOf(type))}(${bits})`;
  return statement(code`hash = hash * 31 + ${word};`);
}
