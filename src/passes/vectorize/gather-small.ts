/**
 * Gathers bytes or shorts, for which x86 has no instruction, as the aligned words that hold them. Such a word lies in
 * the same page as its element, so reading it cannot fault.
 */
import { rootOf } from "../../analysis/addresses.js";
import * as ir from "../../llvm/index.js";
import type { IndexedSite } from "./sites.js";
import type { Widener } from "./widener.js";

export function gatherSmall(
  widener: Widener,
  { base, index, unit }: IndexedSite,
  type: ir.Type,
  running: ir.Value,
): ir.Value | undefined {
  const { builder, cpu, block } = widener;
  const size = builder.module.sizeOf(ir.elementType(type));
  // LLVM knows the size of a variable, and may drop an access that goes past it.
  const isVariable = ir.isVector(ir.typeOf(base)) || ir.opcode(rootOf(base)) === "alloca";
  if (size >= 4 || cpu.vectorBytes < 64 || isVariable) return undefined;
  const [offsets, words] = [ir.typeOf(index), widener.wideType(builder.context.i32)];
  const start = builder.splat(builder.cast("ptrtoint", base, ir.elementType(offsets)), block.lanes);
  const offset = builder.binary("mul", index, unit);
  const misalignment = builder.binary("and", builder.binary("add", start, offset), 3n);
  // A short that straddles two words is read from one byte further on.
  const back = size === 1 ? misalignment : builder.intrinsic("umin", [misalignment, ir.constantInt(offsets, 2)]);
  const pointers = builder.offset(base, builder.binary("sub", offset, back));
  const word = builder.intrinsic("masked.gather", [pointers, running, ir.poison(words)], [words, ir.typeOf(pointers)]);
  const bits = builder.binary("lshr", word, builder.binary("shl", builder.cast("trunc", back, words), 3n));
  return builder.cast("bitcast", builder.cast("trunc", bits, widener.wideType(builder.context.int(8 * size))), type);
}
