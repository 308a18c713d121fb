/** What image kernels do: coordinates in vectors, pixels with unused channels, packed records, and floats to levels. */
import type { ScalarName } from "../../../opencl/signature.js";
import { code, joined, type Node, type Part, statement } from "../tree.js";
import { newInput, observe, reader, readInput } from "./buffers.js";
import { times } from "./dice.js";
import { inKernel, type Scope, turnsWithin, VARYING } from "./draft.js";
import { expression, swizzle } from "./expressions.js";
import { anyIndex, apply, atBorder, cast, constant, fromZero, type Index, size } from "./indices.js";
import { INT, INTEGERS, typeOf, UINT, wrappingOf } from "./types.js";

/** Walks a vector of coordinates about, and reads where it is once it has been brought inside a box. */
export function coordinates(scope: Scope): Node | undefined {
  if (!inKernel(scope)) return undefined;
  const { dice, draft } = scope;
  const { name: type, lanes } = typeOf("int", dice.pick([2, 2, 3, 4]));
  const [at, last, held, sum, turn] = [
    draft.name("at"),
    draft.name("last"),
    draft.name("held"),
    draft.name("sum"),
    draft.name("k"),
  ];
  const vector = (lane: (index: number) => Part) => code`(${type})(${joined(times(lanes, lane))})`;
  const extents = times(lanes, (lane) => Math.min((scope.ids[lane]?.high ?? 2) + 1, lane === 0 ? 400 : 8));
  const sizes = extents.map((extent) => cast(size(scope, extent), "int").text);
  const start = vector((lane) => cast((dice.chance(0.8) && scope.ids[lane]) || anyIndex(scope, VARYING), "int").text);
  const shift = () => vector(() => dice.between(-3, 3));
  const shuffled = () => at + swizzle(times(lanes, () => dice.between(0, lanes - 1)));
  // None more than doubles a coordinate, so a few turns cannot overflow.
  const move = () =>
    dice.oneOf<Part>(
      () => code`${at} + ${shift()}`,
      () => code`${at} + ${turn}`,
      () => code`${last} - ${at}`,
      () => code`${shuffled()} + (${at} >> 1)`,
      () => code`select(${at}, ${shuffled()}, ${at} > ${last})`,
      () => code`${at} / (${shift()} | 1)`,
      () => code`convert_${type}(abs(${at} - ${shift()}))`,
      () => code`convert_${type}(convert_${dice.pick(["char", "ushort"])}${lanes}(${at}))`,
      () => code`${at} + (${expression(scope, typeOf("int", lanes), VARYING, 0)} & 3)`,
    );
  const inside = dice.pick([
    `clamp(${at}, (${type})0, ${last})`,
    `min(max(${at}, 0), ${last})`,
    `select(min(${at}, ${last}), (${type})0, ${at} < 0)`,
    `${at} < 0 || ${at} > ${last} ? ${last} : ${at}`,
  ]);
  const flat = sizes.reduceRight<Part>((row, pitch, lane) => code`(${row} * ${pitch} + ${held}${swizzle([lane])})`, 0);
  const input = newInput(scope, UINT, { length: extents.reduce((a, b) => a * b) });
  const step = () => statement(code`${at} = ${move()};`);
  return statement(code`uint ${sum} = 0;
    ${type} ${at} = ${start}, ${last} = ${vector((lane) => sizes[lane] ?? 1)} - 1;
    for (int ${turn} = 0; ${turn} < ${size(scope, turnsWithin(scope, dice.pick([1, 3, 5]))).text}; ${turn}++) {${step()}
      ${type} ${held} = ${inside};
      ${sum} += ${sum} + ${input}[${flat}];${dice.chance(0.4) ? code`\nif (${sum} & 1) {${step()}}` : ""}
    }${observe(scope, sum, UINT)}`);
}

/** An index whose highest value is really reached, so that the access meets the buffer's end. */
function nearEnds(scope: Scope): Index {
  const { dice } = scope;
  const id = dice.pick(scope.ids);
  const near = apply(id, "+", constant(dice.between(-3, 3)));
  if (dice.chance(0.5)) return atBorder(scope, near, Math.max(1, id.high + dice.between(-2, 1)));
  // A short table would be held in registers.
  const length = dice.pick([3, 601, 602, 603, 1100]);
  const data = code`(int)(${readInput(scope, UINT, id)} % 8u)`;
  const text = code`((${data} + ${2 * length - 4}) % ${length})`;
  return { text, type: "int", low: 0, high: length - 1, level: VARYING };
}

/** Uses some channels of a pixel, which is a vector, or a run of two to four scalars. */
export function channels(scope: Scope): Node | undefined {
  if (!inKernel(scope)) return undefined;
  const { dice, draft } = scope;
  const widest = draft.traits.portable ? "uint" : "float";
  const scalar: ScalarName = dice.pick(["uchar", "uchar", "uchar", "char", "ushort", widest]);
  const isVector = dice.chance(0.45);
  const count = dice.pick(isVector ? [3, 4, 4, 4] : [2, 3, 3, 4]);
  const used = [...new Set(times(count, () => dice.between(0, count - 1)))];
  const [index, name, type] = [nearEnds(scope), draft.name("pixel"), wrappingOf(typeOf(scalar))];
  const stored = typeOf(scalar, isVector ? count : 1);
  const skipped = dice.between(0, 3);
  const length = isVector ? index.high + 1 : skipped + index.high * count + Math.max(...used) + 1;
  const input = newInput(scope, stored, { length });
  const declaration = isVector
    ? code`${stored.name} ${name} = ${input}[${index.text}];`
    : code`global const ${scalar}* ${name} = ${input} + ${skipped} + ${count} * ${index.text};`;
  const terms = used.map((at) => `(${type.name})${name}${isVector ? swizzle([at]) : `[${at}]`} * ${2 * at + 3}`);
  const use = observe(scope, `(${terms.join(" + ")})`, type);
  const test = code`${expression(scope, INT, VARYING, 0)} & 1`;
  return statement(code`${declaration}${dice.chance(0.3) ? code`\nif (${test}) {${use}}` : use}`);
}

const LIMITS = ["0.0f", "0.0f", "1.0f", "-1.0f", "255.0f", "-0.0f", "2147483520.0f", "-2147483648.0f", "INFINITY"];
const SCALES = ["255.0f", "255.0f", "-3.0f", "65535.0f", "2147483648.0f", "4294967296.0f", "1e19f"];

/** Clamps, scales and rounds a float, and converts it. Some of the clamps let a NaN through, or have one side only. */
export function quantise(scope: Scope): Node | undefined {
  const { dice, draft } = scope;
  if (!inKernel(scope) || draft.traits.portable) return undefined;
  const [type, target] = [typeOf(dice.pick(["float", "float", "double"])), typeOf(dice.pick(INTEGERS))];
  const [name, id] = [draft.name("f"), dice.pick(scope.ids)];
  const read = () => readInput(scope, type, id);
  const limit = () => (dice.chance(0.15) ? read() : `(${type.name})${dice.pick(LIMITS)}`);
  const bound = () =>
    dice.oneOf(
      () => code`clamp(${name}, (${type.name})${dice.pick(["0", "-1"])}, (${type.name})${dice.pick(["1", "255"])})`,
      () => code`${dice.pick(["fmin", "fmax"])}(${name}, ${limit()})`,
      () => code`fmax(${limit()}, fmin(${limit()}, ${name}))`,
      () => {
        const end = limit();
        const [first, second] = dice.chance(0.5) ? [name, end] : [end, name];
        return code`${name} ${dice.pick(["<", "<=", ">", ">="])} ${end} ? ${first} : ${second}`;
      },
    );
  const odd = () => `${name} = ${dice.pick(["NAN", "NAN", "INFINITY", "-INFINITY", "3e38f", "-0.0f"])};`;
  const steps = [
    ...times(2, (at) => code`if (${id.text} % 5 == ${at}) ${odd()}`),
    ...times(dice.between(1, 3), () => code`${name} = ${bound()};`),
    code`${name} = ${name} * ${dice.pick(SCALES)}${dice.pick(["", " + 0.5f", " - 1.0f"])};`,
    code`${name} = ${dice.pick(["", "", "floor", "ceil", "trunc", "round", "rint", "fabs"])}(${name});`,
  ];
  const conversion = dice.pick([`(${target.name})`, `convert_${target.name}${dice.pick(["", "_rte", "_sat"])}`]);
  return statement(code`${type.name} ${name} = ${read()};${steps.map((step) => statement(step))}
    ${observe(scope, `${conversion}(${name})`, target)}${dice.chance(0.3) ? observe(scope, name, type) : ""}`);
}

/** Reads one to three neighbours at a rounded multiple of the id, upwards or downwards, as far as the buffer's end. */
export function resample(scope: Scope): Node | undefined {
  if (!inKernel(scope)) return undefined;
  const { dice, draft } = scope;
  const id = cast(fromZero(scope, dice.pick(scope.ids)), "int");
  const source = dice.chance(0.3) ? apply(size(scope, id.high), "-", id) : id;
  const eighths = dice.pick([3, 6, 11, 15, 17, 40]);
  const exact = apply(apply(source, "*", size(scope, eighths)), "/", size(scope, 8));
  const byFloats = !draft.traits.portable && dice.chance(0.6);
  const scaled: Index = byFloats
    ? { ...exact, type: "int", text: code`(int)(${source.text} * ${(eighths / 8).toFixed(3)}f)` }
    : exact;
  const type = typeOf(dice.pick(["uchar", "ushort", "uint", "uint"]));
  const [read, first] = [reader(scope, type), apply(scaled, "*", constant(dice.pick([1, 1, 2, 3])))];
  const terms = times(dice.between(1, 3), (at) => code`${read(apply(first, "+", constant(at)))} * ${2 * at + 3}u`);
  const use = observe(scope, code`(${joined(terms, " + ")})`, UINT);
  return statement(dice.chance(0.3) ? code`if (${expression(scope, INT, VARYING, 0)} & 7) {${use}}` : use);
}
