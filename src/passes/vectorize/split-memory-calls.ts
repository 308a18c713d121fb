/**
 * Turns `memcpy` and `memset` into loads and stores, which the vectoriser can see through:
 *
 *   memcpy(%to, %from, 8)   ->   two loads of i32, then two stores
 */
import { rootOf } from "../../analysis/addresses.js";
import * as ir from "../../llvm/index.js";
import type { KernelState } from "../kernel-state.js";

/** More pieces than this are copied in a loop. */
const STRAIGHT_LIMIT = 32n;

export function splitMemoryCalls({ module, builder, bodies }: KernelState): void {
  for (const call of bodies
    .flatMap(({ func }) => ir.allInstructions(func))
    .filter((value) => ir.opcode(value) === "call")) {
    const name = ir.intrinsicName(call) ?? "";
    if (!["memcpy", "memmove", "memset"].includes(name)) continue;
    const [to, from, length] = [ir.operand(call, 0), ir.operand(call, 1), ir.operand(call, 2)];
    const bytes = ir.intValue(length);
    const size = pieceSize(module, name === "memset" ? [to] : [to, from], bytes);
    const type = builder.context.int(8 * size);
    const count = bytes === undefined ? undefined : bytes / BigInt(size);
    const place = (pointer: ir.Value, index: ir.Value) => builder.gep(type, pointer, [index]);
    const read = (index: ir.Value) =>
      name === "memset"
        ? builder.binary("mul", builder.cast("zext", from, type), 0x0101010101010101n)
        : builder.load(type, place(from, index), 1);
    if (count !== undefined && count <= STRAIGHT_LIMIT) {
      builder.before(call);
      const pieces = Array.from({ length: Number(count) }, (_, index) => read(builder.i32(index)));
      for (const [index, piece] of pieces.entries()) builder.store(piece, place(to, builder.i32(index)), 1);
    } else if (name !== "memmove") {
      const rest = ir.splitBefore(builder, call);
      const end = count === undefined ? length : builder.i32(count);
      ir.buildCount(builder, ir.zero(ir.typeOf(end)), end, 1, (index) =>
        builder.store(read(index), place(to, index), 1),
      );
      builder.jump(rest);
    } else continue;
    ir.erase(call);
  }
}

/** The size of a private array's own elements where there is one, so that it can still be interleaved. */
function pieceSize(module: ir.Module, pointers: readonly ir.Value[], bytes: bigint | undefined): number {
  const array = pointers.map(rootOf).find((root) => ir.opcode(root) === "alloca");
  let element = array ? ir.allocatedType(array) : module.context.i32;
  while (!ir.isScalar(element))
    element =
      ir.typeKind(element) === "struct" ? (ir.fieldTypes(element)[0] ?? module.context.i8) : ir.elementType(element);
  let size = Math.min(8, module.sizeOf(element));
  while ((bytes ?? 1n) % BigInt(size) !== 0n) size /= 2;
  return size;
}
