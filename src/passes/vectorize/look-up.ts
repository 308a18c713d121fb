/**
 * Reads a small table from registers, in place of a gather. With AVX-512, one instruction picks each lane's word from
 * 32, so a table of 256 words takes eight, and seven blends.
 */
import type { Block } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { SMALL_TABLE_BYTES } from "../../opencl/artifact.js";
import type { Cpu } from "../kernel-state.js";
import { pieceOf } from "./gather-small.js";
import type { IndexedSite } from "./sites.js";
import type { Widener } from "./widener.js";
import { loadVector } from "./windows.js";

export const REGISTER_BYTES = 64;

export const suitsRegisters = (cpu: Cpu, { lanes }: Block, elementBytes: number): boolean =>
  cpu.vectorBytes === REGISTER_BYTES && lanes * 4 === REGISTER_BYTES && elementBytes <= 4;

/** For each lane, the word of two registers that holds the byte at an offset. */
export const pickWords = (builder: ir.Builder, low: ir.Value, high: ir.Value, offset: ir.Value): ir.Value =>
  builder.intrinsic("x86.avx512.vpermi2var.d.512", [low, builder.binary("lshr", offset, 2n), high], []);

/** The element at an offset, given the word that holds it. */
export function pickSmall(widener: Widener, word: ir.Value, offset: ir.Value, element: ir.Type): ir.Value {
  const { builder } = widener;
  const shift = () => builder.binary("shl", builder.binary("and", offset, 3n), 3n);
  return pieceOf(widener, ir.bitsOf(element) === 32 ? word : builder.binary("lshr", word, shift()), 0, element);
}

export interface Table {
  start: ir.Value;
  bytes: number;
}

/** Each element must lie at a multiple of its size from the table's start. */
export function lookUp(
  widener: Widener,
  { start, bytes }: Table,
  { base, index, unit }: IndexedSite,
  type: ir.Type,
): ir.Value | undefined {
  const { builder, block, cpu } = widener;
  const { i1, i8, i32 } = builder.context;
  const size = builder.module.sizeOf(ir.elementType(type));
  if (!suitsRegisters(cpu, block, size) || bytes > SMALL_TABLE_BYTES) return undefined;
  const words = widener.wideType(i32);
  const register = (number: number) => {
    const exists = Array.from({ length: REGISTER_BYTES }, (_, byte) => Number(number * REGISTER_BYTES + byte < bytes));
    if (!exists.includes(1)) return ir.zero(words);
    const pointer = builder.offset(start, BigInt(number * REGISTER_BYTES));
    const loaded = loadVector(
      builder,
      ir.vectorType(i8, REGISTER_BYTES),
      pointer,
      widener.constants(i1, exists),
      ir.zero,
    );
    return builder.cast("bitcast", loaded, words);
  };
  const distance = builder.binary("sub", builder.cast("ptrtoint", base, i32), builder.cast("ptrtoint", start, i32));
  const offset = builder.binary(
    "add",
    builder.binary("mul", builder.cast("trunc", builder.freeze(index), words), unit),
    builder.splat(distance, block.lanes),
  );
  const pick = (first: number, count: number): ir.Value => {
    if (count === 2) return pickWords(builder, register(first), register(first + 1), offset);
    const half = count / 2;
    if ((first + half) * REGISTER_BYTES >= bytes) return pick(first, half);
    const isLow = builder.icmp("eq", builder.binary("and", offset, BigInt(half * REGISTER_BYTES)), 0n);
    return builder.select(isLow, pick(first, half), pick(first + half, half));
  };
  return pickSmall(widener, pick(0, SMALL_TABLE_BYTES / REGISTER_BYTES), offset, ir.elementType(type));
}
