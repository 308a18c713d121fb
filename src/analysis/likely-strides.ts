/**
 * Guesses the stride that a varying address has in most vectors: a clamped index is consecutive except at the edge,
 * `id % n` except where it wraps, and `id / n` is nearly always uniform. A guess must be tested at run time.
 */
import * as ir from "../llvm/index.js";
import { linearTerms, type Term } from "./addresses.js";
import { magnitude } from "./intervals.js";
import type { Shapes } from "./shapes.js";

const DEPTH_LIMIT = 12;
const FOLLOWS_FIRST = ["sext", "zext", "trunc", "freeze"];
const CHOOSES = ["phi", "select", "smin", "smax", "umin", "umax", "usub.sat", "abs"];

/** In bytes. */
export function likelyStride(shapes: Shapes, pointer: ir.Value): bigint | undefined {
  const guesses = new Map<ir.Value, bigint | undefined>();
  /** A phi that is met again on the way to its own guess agrees with any. */
  const visiting = new Set<ir.Value>();

  const sum = (terms: readonly Term[], depth: number) =>
    terms.reduce<bigint | undefined>((total, { value, factor }) => {
      const stride = total === undefined ? undefined : guess(value, depth + 1);
      return total === undefined || stride === undefined ? undefined : total + stride * factor;
    }, 0n);

  const compute = (value: ir.Value, depth: number): bigint | undefined => {
    const name = ir.intrinsicName(value) ?? ir.opcode(value);
    const linear = linearTerms(value);
    if (linear) return sum(linear, depth);
    if (name === "getelementptr") {
      const { root, terms, scale } = shapes.address(value);
      return sum(
        [{ value: root, factor: 1n }, ...terms.map((term) => ({ ...term, factor: term.factor * scale }))],
        depth,
      );
    }
    if (name === "load" || name === "atomicrmw") return undefined;
    const inputs = (ir.opcode(value) === "call" ? ir.callArguments(value) : ir.operands(value)).slice(
      name === "select" ? 1 : 0,
    );
    const strides = inputs.filter((input) => !visiting.has(input)).map((input) => guess(input, depth + 1));
    const [first, second] = strides;
    if (strides.includes(undefined)) return undefined;
    if (FOLLOWS_FIRST.includes(name)) return first;
    // A choice among uniform values that varies is a lookup, and no stride is likely.
    if (CHOOSES.includes(name))
      return strides.find((stride) => stride !== 0n) ?? (name === "select" || name === "phi" ? undefined : 0n);
    if (strides.every((stride) => stride === 0n)) return 0n;
    const constant = inputs[1] && ir.intValue(inputs[1]);
    const periods: Record<string, bigint | undefined> =
      constant === undefined ? {} : { and: constant + 1n, lshr: 1n << (constant & 63n), ashr: 1n << (constant & 63n) };
    const period = periods[name] ?? constant;
    const isLong =
      second === 0n && (period === undefined || period >= magnitude(first ?? 0n) * BigInt(2 * shapes.block.lanes));
    if (isLong && ["urem", "srem", "and"].includes(name)) return first;
    return isLong && ["udiv", "sdiv", "lshr", "ashr"].includes(name) ? 0n : undefined;
  };

  const guess = (value: ir.Value, depth: number): bigint | undefined => {
    const known = shapes.of(value).lane ?? guesses.get(value);
    if (known !== undefined || guesses.has(value) || depth > DEPTH_LIMIT) return known;
    if (visiting.has(value)) return 0n;
    visiting.add(value);
    guesses.set(value, compute(value, depth));
    visiting.delete(value);
    return guesses.get(value);
  };
  return guess(pointer, 0);
}
