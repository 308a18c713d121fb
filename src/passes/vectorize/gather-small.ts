/**
 * Gathers one to three bytes for each lane, for which x86 has no instruction, as a word that holds them. Such a word
 * lies in the same pages as they do, so reading it cannot fault.
 */
import * as ir from "../../llvm/index.js";
import type { IndexedSite } from "./sites.js";
import type { Widener } from "./widener.js";

/** Gives words whose low `size` bytes are those wanted. */
export function gatherSmall(
  widener: Widener,
  { base, index, unit }: IndexedSite,
  size: number,
  running: ir.Value,
): ir.Value | undefined {
  const { builder, cpu, block } = widener;
  if (size >= 4 || cpu.vectorBytes < 64 || ir.isVector(ir.typeOf(base))) return undefined;
  const [offsets, words] = [ir.typeOf(index), widener.wideType(builder.context.i32)];
  const start = builder.splat(builder.cast("ptrtoint", base, ir.elementType(offsets)), block.lanes);
  const offset = builder.binary("mul", index, unit);
  const misalignment = builder.binary("and", builder.binary("add", start, offset), 3n);
  // It is the aligned word, unless they straddle two.
  const back = builder.intrinsic("umin", [misalignment, ir.constantInt(offsets, 4 - size)]);
  const pointers = builder.offset(base, builder.binary("sub", offset, back));
  const word = builder.intrinsic("masked.gather", [pointers, running, ir.poison(words)], [words, ir.typeOf(pointers)]);
  return builder.binary("lshr", word, builder.binary("shl", builder.cast("trunc", back, words), 3n));
}

/** The element of a narrow type at an offset in each word. */
export function pieceOf({ builder, block }: Widener, words: ir.Value, offset: number, type: ir.Type): ir.Value {
  const bits = builder.binary("lshr", words, BigInt(8 * offset));
  const piece = builder.cast("trunc", bits, ir.vectorType(builder.context.int(ir.bitsOf(type)), block.lanes));
  return builder.cast("bitcast", piece, ir.vectorType(type, block.lanes));
}
