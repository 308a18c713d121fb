/**
 * Drops two promises that real launches and kernels break. A typed array is aligned only to its scalars, whatever
 * vector the kernel reads from it; and kernels read one type's memory as another's.
 *
 * It also drops `volatile` from private and local memory, which no other thread can see. Kernels use it to steer the
 * compilers of GPUs.
 */
import { rootOf } from "../../analysis/addresses.js";
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import { present } from "../../support/errors.js";
import type { KernelState } from "../kernel-state.js";
import { isDebugged } from "./pin-variables.js";

function isThreadsOwn(access: ir.Instruction): boolean {
  const root = rootOf(present(ir.accessedPointer(access)));
  return ir.opcode(root) === "alloca" || ir.addressSpace(ir.typeOf(root)) === ADDRESS_SPACES.local;
}

export function relaxMemory({ module, request }: KernelState): void {
  for (const instruction of module.functions().flatMap(ir.allInstructions)) {
    const code = ir.opcode(instruction);
    if (code === "load" || code === "store") {
      if (ir.ordering(instruction) === "none") ir.setAlignment(instruction, 1);
      if (ir.isVolatile(instruction) && !isDebugged(request) && isThreadsOwn(instruction))
        ir.setVolatile(instruction, false);
    } else if (ir.intrinsicName(instruction)?.startsWith("mem")) {
      for (const index of [0, 1]) ir.removeAttribute(instruction, index, "align");
    } else continue;
    for (const kind of ["tbaa", "tbaa.struct"]) ir.setMetadata(instruction, kind, undefined);
  }
}
