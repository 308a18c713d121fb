/**
 * Reads a pointer as a root plus a sum of integers with constant factors:
 *
 *   &in[(y + 1) * 640 + x]   is   in + 4 * (640 * y + x) + 2560
 *
 * In a compact launch every valid offset is below 2^31, so the sum may be taken in 32 bits and sign-extended. Then it
 * does not matter whether the source's index was signed, or wrapped on the way, or wraps in an idle lane: only its low
 * 32 bits count, and those are linear.
 */
import * as ir from "../llvm/index.js";
import { present } from "../support/errors.js";
import { gcd, magnitude, within } from "./intervals.js";
import type { Ranges } from "./ranges.js";

export interface Term {
  value: ir.Value;
  factor: bigint;
}

/** `root + scale * sext(sum of terms, in bits) + constant`. */
export interface Address {
  root: ir.Value;
  /** In order of definition, so that sums share their invariant beginnings. */
  terms: Term[];
  bits: 32 | 64;
  scale: bigint;
  constant: bigint;
  /** Equal for addresses that differ only in `constant`. */
  key: string;
}

interface Sum {
  factors: Map<ir.Value, bigint>;
  constant: bigint;
}

/** Constants and strides below this cannot carry a valid offset past 2^31. */
export const SMALL_OFFSET = 1n << 26n;
const TERM_LIMIT = 6;
const DEPTH_LIMIT = 64;
const WORD = { low: -(1n << 32n), high: 1n << 32n };

const emptySum = (): Sum => ({ factors: new Map(), constant: 0n });
const leaf = (value: ir.Value): Sum => ({ factors: new Map([[value, 1n]]), constant: 0n });

function accumulate(total: Sum, part: Sum, times: bigint, bits: number): Sum {
  total.constant = BigInt.asIntN(bits, total.constant + part.constant * times);
  for (const [value, factor] of part.factors) {
    const combined = BigInt.asIntN(bits, (total.factors.get(value) ?? 0n) + factor * times);
    if (combined === 0n) total.factors.delete(value);
    else total.factors.set(value, combined);
  }
  return total;
}

/** An integer operation as a sum of its operands with constant factors, if it is one. */
export function linearTerms(value: ir.Value): Term[] | undefined {
  const code = ir.opcode(value);
  if (!ir.isBinary(code) || !ir.isInteger(ir.typeOf(value))) return undefined;
  const [left, right] = [ir.operand(value, 0), ir.operand(value, 1)];
  const constant = ir.intValue(right);
  const both = (a: bigint, b: bigint) => [
    { value: left, factor: a },
    { value: right, factor: b },
  ];
  if (code === "add" || ir.hasFlag(value, "disjoint")) return both(1n, 1n);
  if (code === "sub") return both(1n, -1n);
  if (code === "xor" && constant === -1n) return both(-1n, 1n);
  if (code === "mul" && constant !== undefined) return [{ value: left, factor: constant }];
  if (code === "shl" && constant !== undefined && constant >= 0n && constant < 64n)
    return [{ value: left, factor: 1n << constant }];
  return undefined;
}

/** `a - b`, in their own wrapping arithmetic, if they differ only by added constants. */
export function constantDifference(a: ir.Value, b: ir.Value): bigint | undefined {
  const split = (value: ir.Value): [rest: ir.Value | undefined, constant: bigint] => {
    const whole = ir.intValue(value);
    if (whole !== undefined) return [undefined, whole];
    const [first, second] = linearTerms(value) ?? [];
    const added = first?.factor === 1n && second ? ir.intValue(second.value) : undefined;
    if (!first || !second || added === undefined) return [value, 0n];
    const [rest, constant] = split(first.value);
    return [rest, constant + added * second.factor];
  };
  const [left, right] = [split(a), split(b)];
  return left[0] === right[0] ? BigInt.asIntN(ir.bitsOf(ir.typeOf(a)), left[1] - right[1]) : undefined;
}

const isStep = (pointer: ir.Value): boolean => ["getelementptr", "addrspacecast"].includes(ir.opcode(pointer));

/** What a pointer is derived from by offsets and casts alone. */
export function rootOf(pointer: ir.Value): ir.Value {
  let root = pointer;
  while (isStep(root)) root = ir.operand(root, 0);
  return root;
}

export const isDeriving = (user: ir.Value): boolean => isStep(user) || ["phi", "select"].includes(ir.opcode(user));

/** A pointer, and all that are made from it by offsets, casts and choices. */
export function derivedPointers(root: ir.Value): Set<ir.Value> {
  const pointers = new Set([root]);
  for (const pointer of pointers) for (const user of ir.users(pointer)) if (isDeriving(user)) pointers.add(user);
  return pointers;
}

export class Addresses {
  readonly #addresses = new Map<ir.Value, Address>();
  readonly #sums = { 32: new Map<ir.Value, Sum>(), 64: new Map<ir.Value, Sum>() };
  readonly #rank: Map<ir.Value, number>;

  constructor(
    private readonly module: ir.Module,
    private readonly ranges: Ranges,
    private readonly compact: boolean,
  ) {
    const { func, blocks } = ranges.flow;
    this.#rank = new Map(
      [...ir.parameters(func), ...blocks.flatMap(ir.instructions)].map((value, index) => [value, index]),
    );
  }

  of(pointer: ir.Value): Address {
    let address = this.#addresses.get(pointer);
    if (!address) {
      address = this.#read(pointer);
      this.#addresses.set(pointer, address);
    }
    return address;
  }

  #read(pointer: ir.Value): Address {
    const bytes = emptySum();
    let [root, inBounds] = [pointer, true];
    for (; isStep(root); root = ir.operand(root, 0)) {
      if (ir.opcode(root) !== "getelementptr") continue;
      inBounds &&= ir.isInBounds(root);
      this.#addSteps(bytes, root);
    }
    const isObject = ir.isArgument(root) || ir.isGlobal(root) || ir.opcode(root) === "alloca";
    const scale = [...bytes.factors.values()].reduce(gcd, 0n) || 1n;
    // An index that is plainly huge keeps its 64 bits, so that it faults and does not wrap into the buffer.
    const narrow =
      this.compact &&
      (isObject || inBounds) &&
      magnitude(bytes.constant) < SMALL_OFFSET &&
      [...bytes.factors].every(
        ([value, factor]) => magnitude(factor) < SMALL_OFFSET && within(this.ranges.of(value), WORD),
      );
    const bits = narrow ? 32 : 64;
    const units = emptySum();
    for (const [value, factor] of bytes.factors)
      accumulate(units, narrow ? this.#sum(value, 32) : leaf(value), factor / scale, bits);
    const terms = [...units.factors].map(([value, factor]) => ({ value, factor }));
    terms.sort((left, right) => (this.#rank.get(left.value) ?? -1) - (this.#rank.get(right.value) ?? -1));
    const peeled = magnitude(units.constant * scale) < SMALL_OFFSET / 2n ? units.constant : 0n;
    if (peeled !== units.constant)
      terms.push({ value: ir.constantInt(this.module.context.i32, units.constant), factor: 1n });
    const key = `${root} ${bits} ${scale} ${terms.map(({ value, factor }) => `${factor}*${value}`).join()}`;
    return { root, terms, bits, scale, constant: bytes.constant + peeled * scale, key };
  }

  #addSteps(bytes: Sum, gep: ir.Value): void {
    let type = ir.steppedType(gep);
    for (const [depth, index] of ir.operands(gep).slice(1).entries()) {
      if (depth > 0 && ir.typeKind(type) === "struct") {
        const field = Number(ir.intValue(index));
        bytes.constant += BigInt(this.module.offsetOf(type, field));
        type = present(ir.fieldTypes(type)[field]);
      } else {
        if (depth > 0) type = ir.elementType(type);
        accumulate(bytes, this.#sum(index, 64), BigInt(this.module.sizeOf(type)), 64);
      }
    }
  }

  /** The low `bits` of a value. A leaf that is narrower than that counts as sign-extended. */
  #sum(value: ir.Value, bits: 32 | 64, depth = 0): Sum {
    const constant = ir.intValue(value);
    if (constant !== undefined) return { factors: new Map(), constant: BigInt.asIntN(bits, constant) };
    const known = this.#sums[bits].get(value);
    if (known) return known;
    const isWide = (integer: ir.Value) => ir.bitsOf(ir.typeOf(integer)) >= bits;
    const resizes = ["trunc", "sext", "zext"].includes(ir.opcode(value)) && isWide(ir.operand(value, 0));
    const terms = resizes ? [{ value: ir.operand(value, 0), factor: 1n }] : linearTerms(value);
    let sum = leaf(value);
    if (terms && isWide(value) && depth < DEPTH_LIMIT) {
      const total = terms.reduce(
        (all, term) => accumulate(all, this.#sum(term.value, bits, depth + 1), term.factor, bits),
        emptySum(),
      );
      if (total.factors.size <= TERM_LIMIT) sum = total;
    }
    this.#sums[bits].set(value, sum);
    return sum;
  }
}
