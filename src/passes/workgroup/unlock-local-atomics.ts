/**
 * A work-group runs on one thread, so an atomic on local memory needs no lock:
 *
 *   atomicrmw add ptr addrspace(3) %p, 1   ->   %old = load %p; store (add %old, 1), %p
 *
 * It must follow the vectoriser, which performs atomics one lane at a time.
 */
import { rootOf } from "../../analysis/addresses.js";
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import { hasPlainForm, updated } from "../atomic-operations.js";
import type { KernelState } from "../kernel-state.js";

export function unlockLocalAtomics({ builder, module }: KernelState): void {
  for (const atomic of module.functions().flatMap(ir.allInstructions)) {
    const code = ir.opcode(atomic);
    if (code !== "atomicrmw" && code !== "cmpxchg") continue;
    const [pointer, value] = [ir.operand(atomic, 0), ir.operand(atomic, 1)];
    const operation = code === "atomicrmw" ? ir.atomicOperation(atomic) : undefined;
    const isLocal = [pointer, rootOf(pointer)].some(
      (each) => ir.addressSpace(ir.typeOf(each)) === ADDRESS_SPACES.local,
    );
    if (!isLocal || (operation && !hasPlainForm(operation))) continue;
    const old = builder.before(atomic).load(ir.typeOf(value), pointer);
    if (operation) {
      builder.store(updated(builder, operation, old, value), pointer);
      ir.replace(atomic, old);
    } else {
      const equal = builder.icmp("eq", old, value);
      builder.store(builder.select(equal, ir.operand(atomic, 2), old), pointer);
      ir.replace(atomic, builder.insertValue(builder.insertValue(ir.poison(ir.typeOf(atomic)), old, 0), equal, 1));
    }
  }
}
