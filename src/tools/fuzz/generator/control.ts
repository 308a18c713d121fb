/**
 * Branches, loops and jumps. A construct's level is settled first, and nothing inside it may make work-items leave it
 * less uniformly than that: so it is known where barriers are legal. Counters are read-only, so every loop ends.
 */
import { code, type Node, statement } from "../tree.js";
import { block } from "./block.js";
import { observe, readInput } from "./buffers.js";
import { times } from "./dice.js";
import { inKernel, type Jump, type Level, pickLevel, pickType, type Scope, turnsWithin, VARYING } from "./draft.js";
import { condition, expression } from "./expressions.js";
import { anyIndex, apply, compare, constant, type Index, indexBelow, size } from "./indices.js";
import { INT, UINT } from "./types.js";

/** Where barriers are legal, half of the constructs keep them so. */
function controlLevel(scope: Scope): Level {
  return Math.max(scope.control, pickLevel(scope, scope.barriers && scope.dice.chance(0.5) ? 1 : VARYING));
}

export function branch(scope: Scope): Node {
  const control = controlLevel(scope);
  const test = condition(scope, control);
  const bodies = times(scope.dice.between(1, 2), () => block(scope, { control }));
  const [first = "", second] = bodies;
  return statement(code`if ${test} {${first}}${second ? code` else {${second}}` : ""}`, { bodies });
}

export function jump(scope: Scope): Node | undefined {
  const jumps = scope.jumps.filter(({ level }) => level >= scope.control);
  if (jumps.length === 0) return undefined;
  const { text, level } = scope.dice.pick(scope.dice.chance(0.6) ? jumps.slice(-2) : jumps);
  const test = condition(scope, pickLevel(scope, level));
  const before = scope.dice.chance(0.4) ? block(scope, { control: level }, 1) : "\n";
  return statement(code`if ${test} {${before}${text}\n}`);
}

/** The scope that results where `index` is known to lie in a narrower range. */
export function narrowed({ ids, indices }: Scope, index: Index, low: number, high: number) {
  const narrow = (known: Index) => (known.text === index.text ? { ...known, low, high } : known);
  return { ids: ids.map(narrow), indices: indices.map(narrow) };
}

/** An access that only its guard keeps within the buffer. */
function guardedBlock(scope: Scope, index: Index, changes: Partial<Scope>): Node {
  const inner = { ...scope, ...changes };
  const type = pickType(scope);
  const read = inKernel(scope) ? observe(inner, readInput(inner, type, index), type) : "";
  return code`${read}${block(inner)}`;
}

export function guard(scope: Scope): Node | undefined {
  const { dice } = scope;
  const known = scope.indices.filter(({ low, high }) => low >= 0 && low < high);
  if (known.length === 0) return undefined;
  const index = dice.pick(known);
  const [some, other] = [dice.between(index.low, index.high), dice.between(index.low, index.high)];
  const [low, high] = [Math.min(some, other), Math.max(some, other)];
  const above = () => compare(index, ">=", size(scope, low));
  const below = () => compare(index, "<", size(scope, high + 1));
  const [test, from, to] = dice.oneOf<[Node, number, number]>(
    () => [below(), index.low, high],
    () => [above(), low, index.high],
    () => [code`${above()} && ${below()}`, low, high],
    () => [compare(index, "==", size(scope, low)), low, low],
    () => [compare(index, "==", constant(index.low)), index.low, index.low],
  );
  const control = Math.max(scope.control, index.level);
  const inside = { ...narrowed(scope, index, from, to), control };
  const otherwise = dice.chance(0.25) ? code` else {${block(scope, { control })}}` : "";
  const body = guardedBlock(scope, { ...index, low: from, high: to }, inside);
  return statement(code`if (${test}) {${body}}${otherwise}`);
}

/** `uint j = i - k; if (j < n)`: the index wraps in the lanes that are idle. */
export function wrappingGuard(scope: Scope): Node {
  const { dice } = scope;
  const from = anyIndex(scope, VARYING, 0);
  const [name, type] = [scope.draft.name("j"), dice.pick(["uchar", "ushort", "uint", "uint", "size_t"])];
  const length = dice.between(1, Math.min(from.high + 1, 200));
  const promoted = type === "size_t" ? "ulong" : type === "uint" ? "uint" : "int";
  const text = promoted === "int" ? `(int)${name}` : name;
  const index: Index = { text, type: promoted, low: 0, high: length - 1, level: from.level };
  const inside = { indices: [...scope.indices, index], control: Math.max(scope.control, from.level) };
  const start = code`${type} ${name} = (${type})${from.text} - ${size(scope, dice.between(1, 20)).text};`;
  return statement(code`${start}\nif (${name} < ${size(scope, length).text}) {${guardedBlock(scope, index, inside)}}`);
}

/** A branch that no work-item takes, around a uniform access that would fault. */
export function untaken(scope: Scope): Node | undefined {
  if (!inKernel(scope)) return undefined;
  const { dice, draft } = scope;
  const index = anyIndex(scope, VARYING);
  const absent = draft.addParameter("absent", { type: "global uint*", value: null });
  const element = code`${absent}[${anyIndex(scope, pickLevel(scope, 1)).text}]`;
  const access = dice.oneOf(
    () => observe(scope, element, UINT),
    () => code`\n${element} = 1;\n`,
    () => code`\natomic_inc(&${element});\n`,
  );
  return statement(code`if (${compare(index, ">", size(scope, index.high))}) {${access}}`);
}

/** The comment ties a jump to its construct, which therefore cannot be shrunk away from around it. */
function exits(name: string, level: Level, ...kinds: Required<Jump>["kind"][]): Jump[] {
  return kinds.map((kind) => ({ text: `${kind}; // ${name}`, level, kind }));
}

export function loop(scope: Scope): Node {
  const { dice, draft } = scope;
  const [name, control] = [draft.name("i"), controlLevel(scope)];
  const turns = turnsWithin(scope, dice.pick([2, 3, 4, 5, 8, 9, 16, 33]));
  const type = dice.pick(["int", draft.traits.indexType]);
  const counter: Index = { text: name, type, low: 0, high: turns - 1, level: control };
  const limit = dice.chance(0.5) ? size(scope, turns) : indexBelow(scope, control, turns + 1);
  const bodyWith = (index: Index) =>
    block(scope, {
      control,
      indices: [...scope.indices, index],
      jumps: [...scope.jumps.filter(({ kind }) => !kind), ...exits(name, control, "break", "continue")],
      repeats: scope.repeats * Math.max(turns, 2),
    });
  const goesOn = (low: number) => {
    const indices = [...scope.indices, { ...counter, low, high: turns }];
    return condition({ ...scope, indices }, control);
  };

  const [head, index, tail = ""] = dice.oneOf<[Node, Index, Node?]>(
    () => [code`for (; ${compare(counter, "<", limit)}; ${name}++)`, counter],
    () => [code`for (; ${compare(counter, "<", limit)}; ${name}++)`, counter],
    () => {
      const first = anyIndex(scope, control);
      const step = size(scope, dice.pick([1, 1, 2, 3, 16]));
      // Kept in a variable, since the loop may change the data that `first` comes from.
      const end = apply({ ...first, text: name, type }, "+", apply(limit, "*", step));
      const start = code`${name} = ${first.text};\nconst ${type} ${name}_end = ${end.text};`;
      return [code`${start}\nfor (; ${name} < ${name}_end; ${name} += ${step.text})`, { ...counter, high: end.high }];
    },
    () => [code`for (${name} = ${limit.text}; ${name} > 0; ${name}--)`, { ...counter, low: 1, high: turns }],
    () => [code`for (${name} = ${limit.text}; ${name} > 0; ${name} >>= 1)`, { ...counter, low: 1, high: turns }],
    () => [code`while (${name}++ < ${turns} && ${goesOn(1)})`, { ...counter, low: 1, high: turns }],
    () => [code`do`, counter, code` while (++${name} < ${turns} && ${goesOn(1)});`],
  );
  const body = bodyWith(index);
  // A counter that is uniform inside a divergent loop varies after it.
  const after = dice.chance(0.4) ? observe(scope, `(int)${name}`, INT) : "";
  const text = code`${type} ${name} = 0;\n${head} {${body}}${tail}${after}`;
  return statement(text, { binds: [name], bodies: [body] });
}

export function choice(scope: Scope): Node {
  const { dice } = scope;
  const [name, control] = [scope.draft.name("switch"), controlLevel(scope)];
  const jumps = [...scope.jumps.filter(({ kind }) => kind !== "break"), ...exits(name, control, "break")];
  const selector = code`${expression(scope, UINT, control, 1)} % ${dice.between(3, 7)}`;
  const labels = ["case 0", "case 1", "default", "case 2", "case 4"].filter((_, index) => !index || dice.chance(0.6));
  const bodies = labels.map(() => block(scope, { control, jumps }, 1));
  const cases = bodies.map((body, index) =>
    statement(code`${labels[index] ?? ""}: {${body}}${dice.chance(0.7) ? " break;" : ""}`),
  );
  return statement(code`/* ${name} */ switch (${selector}) {${cases}}`, { binds: [name], bodies });
}

/** Labelled blocks that jump to one another, so that a cycle may have several entries. Jumps back use up fuel. */
export function tangle(scope: Scope): Node {
  const { dice, draft } = scope;
  const [fuel, control] = [draft.name("fuel"), controlLevel(scope)];
  const turns = turnsWithin(scope, dice.between(2, 6));
  const labels = times(dice.between(2, 4), () => draft.name("label"));
  const jumpsFrom = (position: number): Jump[] =>
    labels.map((label, target) => ({
      text: `${target > position ? "" : `if (${fuel}-- > 0) `}goto ${label};`,
      level: control,
    }));
  const leave = (position: number) =>
    statement(code`if ${condition(scope, control, 0)} {\n${dice.pick(jumpsFrom(position)).text}\n}`);
  const repeats = scope.repeats * (turns + 1);
  const bodies = labels.map((_, at) =>
    block(scope, { control, repeats, jumps: [...scope.jumps, ...jumpsFrom(at)] }, 1),
  );
  const parts = bodies.map((body, at) => code`\n${labels[at] ?? ""}: {${body}}${leave(at)}`);
  return statement(code`int ${fuel} = ${turns};${leave(-1)}${parts}`, { binds: [fuel, ...labels], bodies });
}
