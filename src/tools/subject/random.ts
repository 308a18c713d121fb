/** Seeded uniform values for `random: [low, high]`, the same on every machine. */
import { createCipheriv, createHash } from "node:crypto";
import { InputError } from "../../support/errors.js";
import { convert, SCALARS, type Scalar, type Scalars, type Slot } from "./scalars.js";

const BLOCK_BYTES = 1 << 16;

/** An endless stream of 32-bit words: a cipher's key stream, which is quicker than any generator in JavaScript. */
export function wordStream(seed: string): () => number {
  const cipher = createCipheriv("aes-256-ctr", createHash("sha256").update(seed).digest(), Buffer.alloc(16));
  const zeros = Buffer.alloc(BLOCK_BYTES);
  const words = new Uint32Array(BLOCK_BYTES / 4);
  let next = words.length;
  return () => {
    if (next === words.length) {
      cipher.update(zeros).copy(new Uint8Array(words.buffer));
      next = 0;
    }
    return words[next++] ?? 0;
  };
}

function integers(word: () => number, low: Scalar, high: Scalar, { scalar }: Slot): () => Scalar {
  if (![low, high].every((end) => typeof end === "bigint" || Number.isInteger(end))) {
    throw new InputError(`the bounds of a random ${scalar} must be whole numbers`);
  }
  const first = BigInt(low);
  const span = BigInt(high) - first;
  convert(first, scalar);
  convert(first + span - 1n, scalar);
  if (SCALARS[scalar].size === 8) return () => first + ((((BigInt(word()) << 32n) | BigInt(word())) * span) >> 64n);
  const [base, scale] = [Number(first), Number(span) / 2 ** 32];
  return () => base + Math.floor(word() * scale);
}

function floats(word: () => number, low: number, high: number, { scalar }: Slot): () => Scalar {
  convert(low, scalar);
  convert(high, scalar);
  const round = scalar === "float" ? Math.fround : (value: number) => Number(convert(value, scalar));
  const share = scalar === "double" ? () => (word() * 2 ** 21 + (word() >>> 11)) / 2 ** 53 : () => word() / 2 ** 32;
  return () => {
    const part = share();
    const value = round(low * (1 - part) + high * part);
    // Rounding may reach the excluded end.
    return value < high ? value : low;
  };
}

export function fillRandom(scalars: Scalars, [low, high]: [Scalar, Scalar], seed: string): void {
  if (!(low < high && Number.isFinite(Number(high) - Number(low)))) {
    throw new InputError(`random needs finite bounds with low < high, not [${low}, ${high}]`);
  }
  const word = wordStream(seed);
  scalars.fill((slot) =>
    SCALARS[slot.scalar].isFloat ? floats(word, Number(low), Number(high), slot) : integers(word, low, high, slot),
  );
}
