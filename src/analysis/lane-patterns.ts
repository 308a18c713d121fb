/**
 * Finds the constant distances between the lanes of a value that has no one stride. If `id` starts at a multiple of 16:
 *
 *   id % 4 + id / 4 * 8     is a shared number plus     0 1 2 3 8 9 10 11 16 17 18 19 24 25 26 27
 *
 * While the shared number and the lanes' offsets have no bit in common, masks and shifts act on each separately.
 */
import * as ir from "../llvm/index.js";
import { type Address, linearTerms, SMALL_OFFSET, type Term } from "./addresses.js";
import { least, magnitude } from "./intervals.js";
import { powerOfTwoIn, type Shapes } from "./shapes.js";

/** Each lane, idle or not, has its offset plus a shared multiple of a power of two. */
interface Pattern {
  multiple: bigint;
  offsets: bigint[];
}

const DEPTH_LIMIT = 8;

/** For one vector of a row: how far each lane's sum of an address's terms is from the first lane's. */
export function laneSteps(shapes: Shapes, { terms, bits, scale }: Address, vector: number): bigint[] | undefined {
  const { lanes } = shapes.block;

  const sum = (parts: readonly Term[], find: (value: ir.Value) => Pattern | undefined): Pattern | undefined => {
    let total: Pattern = { multiple: powerOfTwoIn(0n), offsets: new Array(lanes).fill(0n) };
    for (const { value, factor } of parts) {
      const part = find(value);
      if (!part) return undefined;
      total = {
        multiple: powerOfTwoIn(total.multiple | (part.multiple * factor)),
        offsets: total.offsets.map((offset, lane) => offset + factor * (part.offsets[lane] ?? 0n)),
      };
    }
    return total;
  };

  /** The same pattern with every offset in the bits below the multiple, which are also below the sign. */
  const inLowBits = (value: ir.Value, depth: number): Pattern | undefined => {
    const pattern = find(value, depth + 1);
    if (!pattern) return undefined;
    const multiple = least(pattern.multiple, 1n << BigInt(ir.bitsOf(ir.typeOf(value)) - 1));
    const offsets = pattern.offsets.map((offset) => offset - ((pattern.offsets[0] ?? 0n) & -multiple));
    return offsets.every((offset) => offset >= 0n && offset < multiple) ? { multiple, offsets } : undefined;
  };

  const find = (value: ir.Value, depth: number): Pattern | undefined => {
    const constant = ir.intValue(value);
    if (constant !== undefined) return { multiple: powerOfTwoIn(0n), offsets: new Array(lanes).fill(constant) };
    const { lane: stride, row, multiple } = shapes.of(value);
    if (stride !== undefined) {
      const offsets = Array.from({ length: lanes }, (_, lane) => stride * BigInt(vector * lanes + lane));
      return { multiple: powerOfTwoIn(multiple | (row ?? 1n)), offsets };
    }
    if (depth > DEPTH_LIMIT) return undefined;
    const linear = linearTerms(value);
    if (linear) return sum(linear, (term) => find(term, depth + 1));
    const code = ir.opcode(value);
    if (code === "trunc") return find(ir.operand(value, 0), depth + 1);
    if (code === "zext" || code === "sext") return inLowBits(ir.operand(value, 0), depth);
    const amount = ["and", "or", "xor", "lshr", "ashr"].includes(code) ? ir.intValue(ir.operand(value, 1)) : undefined;
    const input = amount === undefined ? undefined : inLowBits(ir.operand(value, 0), depth);
    if (!input || amount === undefined) return undefined;
    const low = amount & (input.multiple - 1n);
    const each = (apply: (offset: bigint) => bigint) => ({ ...input, offsets: input.offsets.map(apply) });
    if (code === "and") return each((offset) => offset & low);
    if (code === "or") return each((offset) => offset | low);
    if (code === "xor") return each((offset) => offset ^ low);
    if (amount < 0n || amount >= ir.bitsOf(ir.typeOf(value))) return undefined;
    return { ...each((offset) => offset >> amount), multiple: input.multiple >> amount || 1n };
  };

  const isExtended = (value: ir.Value) => ir.bitsOf(ir.typeOf(value)) < bits && shapes.of(value).lane !== 0n;
  const offsets = sum(terms, (value) => (isExtended(value) ? inLowBits(value, 0) : find(value, 0)))?.offsets;
  const steps = offsets?.map((offset) => offset - (offsets[0] ?? 0n));
  return steps?.every((step) => magnitude(step * scale) < SMALL_OFFSET) ? steps : undefined;
}
