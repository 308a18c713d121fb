/** Reductions of a launch: its sizes, its values and its data. The checker rejects what then goes out of bounds. */
import { join, split } from "shlex";
import { product } from "../../support/sizes.js";
import { isRecord } from "../subject/launch-schema.js";
import { SCALARS, type Scalar, Scalars, sizeOf } from "../subject/scalars.js";
import type { BufferArgument, Launch, Reduction } from "./specimen.js";

/** Gives undefined where it has nothing to take. */
type Step = (launch: Launch) => Launch | undefined;

/** Steps are tried in order, each on top of those that were kept. */
const stepwise =
  (list: (launch: Launch) => Step[], isSingly = true): Reduction =>
  (current, level) => {
    const { launch } = current;
    if (!launch || level > 0) return undefined;
    const steps = list(launch);
    const take = (from: Launch, indices: readonly number[]) =>
      indices.reduce((so, index) => steps[index]?.(so) ?? so, from);
    return {
      count: steps.length,
      isSingly,
      apply(made, added) {
        const before = take(launch, made);
        const after = take(before, added);
        return after === before ? undefined : { ...current, launch: after };
      },
    };
  };

/** What to try in place of a size, the smallest first: once one is kept, the rest have nothing to take. */
function smaller(size: number, least: number): number[] {
  const sizes: number[] = [];
  for (let next = Math.floor(size / 2); next >= least; next = Math.floor(next / 2)) sizes.unshift(next);
  return sizes;
}

function shrinkRange(dimension: number, size: number, leastItems: number): Step {
  return (launch) => {
    const [old = 0, group = 1] = [launch.global[dimension], launch.local?.[dimension]];
    const global = launch.global.with(dimension, size < group ? size : size - (size % group));
    if (size >= old || product(global) < leastItems) return undefined;
    return { ...launch, global, local: launch.local?.with(dimension, Math.min(group, size)) };
  };
}

const rangeSteps = ({ global }: Launch, leastItems: number): Step[] =>
  [...global.entries()]
    .reverse()
    .flatMap(([dimension, size]) => smaller(size, 1).map((each) => shrinkRange(dimension, each, leastItems)));

const changeArgument =
  (name: string, change: (argument: Launch["args"][string]) => Launch["args"][string] | false): Step =>
  (launch) => {
    const argument = launch.args[name];
    const changed = argument && change(argument);
    return changed ? { ...launch, args: { ...launch.args, [name]: changed } } : undefined;
  };

const changeBytes = (name: string, change: (contents: Scalars) => Uint8Array): Step =>
  changeArgument(name, (argument) => {
    if ("value" in argument) return false;
    const { element, bytes } = argument.contents;
    const changed = change(argument.contents);
    return Buffer.compare(changed, bytes) !== 0 && { ...argument, contents: new Scalars(element, changed) };
  });

const buffersOf = ({ args }: Launch) =>
  Object.entries(args).filter((entry): entry is [string, BufferArgument] => "contents" in entry[1]);

function lengthSteps(launch: Launch, leastLength: number): Step[] {
  return buffersOf(launch).flatMap(([name, { contents, image }]) =>
    (image ? [] : smaller(contents.length, leastLength)).map((length) =>
      changeBytes(name, ({ bytes, element }) => bytes.subarray(0, length * sizeOf(element))),
    ),
  );
}

/** Numbers, and the lengths of `local` arguments. */
function valueSteps({ args }: Launch): Step[] {
  return Object.entries(args).flatMap(([name, argument]) => {
    const read = (given: typeof argument) => {
      const value = "value" in given && (isRecord(given.value) ? given.value.length : given.value);
      return typeof value === "number" && Number.isFinite(value) ? value : 0;
    };
    const isLength = "value" in argument && isRecord(argument.value);
    const sizes = [...(isLength ? [] : [0]), 1, ...smaller(Math.abs(read(argument)), 2).slice(0, 12)];
    return sizes.map((size) =>
      changeArgument(name, (now) => size < Math.abs(read(now)) && { value: isLength ? { length: size } : size }),
    );
  });
}

const mapScalars = (name: string, map: (value: Scalar, isFloat: boolean) => Scalar): Step =>
  changeBytes(name, (contents) => {
    const source: Parameters<Scalars["fill"]>[0] = (slot) => (index) =>
      map(contents.get(index), Boolean(SCALARS[slot.scalar].isFloat));
    return new Scalars(contents.element, contents.bytes.slice()).fill(source).bytes;
  });

/** Each scalar can only move down this list, so the steps cannot undo one another. */
const PLAINER: ((value: Scalar, isFloat: boolean) => Scalar)[] = [
  () => 0,
  (value) => (Number(value) === 0 ? value : 1),
  (value, isFloat) => (isFloat ? Math.round(Number(value)) : Number(value) % 16),
];

const MOST_PIECES = 16;

function pieceSteps(launch: Launch): Step[] {
  return buffersOf(launch).flatMap(([name, { contents }]) => {
    const size = Math.ceil(contents.length / MOST_PIECES) * sizeOf(contents.element);
    return Array.from({ length: size && Math.ceil(contents.bytes.length / size) }, (_, piece) =>
      changeBytes(name, ({ bytes }) => bytes.slice().fill(0, piece * size, (piece + 1) * size)),
    );
  });
}

const dropOffset: Step = (launch) => launch.offset && { ...launch, offset: undefined };

/** With more than one work-item, another platform could choose other groups and rightly give another result. */
const dropLocal: Step = (launch) =>
  launch.local && product(launch.global) === 1 ? { ...launch, local: undefined } : undefined;

const flatten: Step = (launch) => {
  const cut = (sizes?: number[]) => sizes?.slice(0, -1);
  if (launch.global.length === 1 || launch.global.at(-1) !== 1) return undefined;
  return { ...launch, global: launch.global.slice(0, -1), local: cut(launch.local), offset: cut(launch.offset) };
};

/** A failure that shows in few work-items is easily masked, which would hold back the reduction of the kernel. */
const ROOMY_ITEMS = 64;
const ROOMY_LENGTH = 1024;

/** These make every later test quick. */
export const EARLY_LAUNCH_REDUCTIONS: Reduction[] = [
  stepwise((launch) => rangeSteps(launch, ROOMY_ITEMS)),
  stepwise((launch) => lengthSteps(launch, ROOMY_LENGTH)),
];

export const LATE_LAUNCH_REDUCTIONS: Reduction[] = [
  stepwise((launch) => [dropOffset, ...rangeSteps(launch, 1), flatten, flatten, dropLocal]),
  stepwise(valueSteps),
  stepwise((launch) => lengthSteps(launch, 1)),
  stepwise((launch) => buffersOf(launch).flatMap(([name]) => PLAINER.map((map) => mapScalars(name, map)))),
  stepwise(pieceSteps, false),
];

/** A flag goes together with its value. */
export const dropOptions: Reduction = (current, level) => {
  const options: string[][] = [];
  for (const word of split(current.options)) {
    if (/^-[DUI]$/.test(options.at(-1)?.join() ?? "")) options.at(-1)?.push(word);
    else options.push([word]);
  }
  const apply = (...gone: (readonly number[])[]) => ({
    ...current,
    options: join(options.filter((_, index) => !gone.flat().includes(index)).flat()),
  });
  return level > 0 || current.keepsOptions ? undefined : { count: options.length, apply };
};
