/**
 * Fences the integers that a masked store writes:
 *
 *   masked.store(trunc(x), p, mask)   ->   masked.store(fence(trunc(x)), p, mask)
 *
 * With AVX-512, LLVM 22 folds a truncation into such a store. If the mask then proves to have one lane, it writes that
 * lane's element untruncated, over its neighbours.
 */
import * as ir from "../../llvm/index.js";
import type { KernelState } from "../kernel-state.js";
import { buildFence, totalBits } from "./fence.js";

export function fenceStores({ module, builder }: KernelState): void {
  for (const store of module.functions().flatMap(ir.allInstructions)) {
    if (ir.intrinsicName(store) !== "masked.store") continue;
    const value = ir.operand(store, 0);
    const type = ir.typeOf(value);
    if (ir.isInstruction(value) && ir.isInteger(ir.elementType(type)) && totalBits(type) % 32 === 0)
      ir.setOperand(store, 0, buildFence(builder.before(store), value));
  }
}
