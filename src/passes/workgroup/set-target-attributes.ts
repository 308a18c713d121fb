/** Tells the code generator to use whole vector registers, and to touch each page of a large stack frame in turn. */
import * as ir from "../../llvm/index.js";
import type { KernelState } from "../kernel-state.js";

export function setTargetAttributes({ module, cpu }: KernelState): void {
  const bits = String(cpu.vectorBytes * 8);
  for (const func of module.functions().filter((func) => !ir.isDeclaration(func))) {
    ir.addAttribute(func, "function", "prefer-vector-width", bits);
    ir.addAttribute(func, "function", "min-legal-vector-width", bits);
    ir.addAttribute(func, "function", "frame-pointer", "none");
    // Otherwise an overflow could jump over the guard page.
    ir.addAttribute(func, "function", "probe-stack", "inline-asm");
  }
}
