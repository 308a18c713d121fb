/**
 * Fences what masked accesses read and write:
 *
 *   masked.store(trunc(x), p, mask)   ->   masked.store(fence(trunc(x)), p, mask)
 *   fma(masked.load(p, mask), ...)    ->   fma(fence(masked.load(p, mask)), ...)
 *
 * With AVX-512, LLVM 22 folds their neighbours into them, and can then lose the bounds. A truncating store whose mask
 * proves to have one lane writes that element untruncated. A load that became an operand is made a load again, unmasked.
 */
import * as ir from "../../llvm/index.js";
import type { KernelState } from "../kernel-state.js";
import { buildFence } from "./fence.js";

const fits = (type: ir.Type) => !ir.isPointer(ir.elementType(type)) && ir.totalBits(type) % 32 === 0;

export function fenceMasked({ module, builder }: KernelState): void {
  for (const access of module.functions().flatMap(ir.allInstructions)) {
    const name = ir.intrinsicName(access);
    if (name === "masked.store") {
      const value = ir.operand(access, 0);
      if (ir.isInstruction(value) && ir.isInteger(ir.elementType(ir.typeOf(value))) && fits(ir.typeOf(value)))
        ir.setOperand(access, 0, buildFence(builder.before(access), value));
    } else if (name === "masked.load" && fits(ir.typeOf(access)))
      ir.replace(access, buildFence(builder, builder.before(access).copy(access)));
  }
}
