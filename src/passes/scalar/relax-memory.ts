/**
 * Drops two promises that real launches and kernels break. A typed array is aligned only to its scalars, whatever
 * vector the kernel reads from it; and kernels read one type's memory as another's.
 */
import * as ir from "../../llvm/index.js";
import type { PassState } from "../pass.js";

export function relaxMemory({ module }: PassState): void {
  for (const instruction of module.functions().flatMap(ir.allInstructions)) {
    const code = ir.opcode(instruction);
    if (code === "load" || code === "store") {
      if (ir.ordering(instruction) === "none") ir.setAlignment(instruction, 1);
    } else if (ir.intrinsicName(instruction)?.startsWith("mem")) {
      for (const index of [0, 1]) ir.removeAttribute(instruction, index, "align");
    } else continue;
    for (const kind of ["tbaa", "tbaa.struct"]) ir.setMetadata(instruction, kind, undefined);
  }
}
