/** Readies a program for compiling one of its kernels: all else becomes internal, and is marked for inlining. */
import * as ir from "../../llvm/index.js";
import type { OneKernel } from "../kernel-state.js";

export function isolateKernel({ module, kernel }: OneKernel): void {
  for (const func of module.functions()) {
    if (func === kernel || ir.isDeclaration(func)) continue;
    ir.setLinkage(func, "internal");
    // A built-in asks to stay a call where it is a large and rare path.
    if (!ir.subprogramOf(func) && ir.hasAttribute(func, "function", "noinline")) continue;
    markInline(func);
  }
}

export function markInline(func: ir.Func): void {
  for (const attribute of ["optnone", "noinline"]) ir.removeAttribute(func, "function", attribute);
  for (const call of ir.callsTo(func)) ir.removeAttribute(call, "function", "noinline");
  ir.addAttribute(func, "function", "alwaysinline");
  // `restrict` would promise that no other work-item writes there during a barrier.
  for (const index of ir.parameters(func).keys()) ir.removeAttribute(func, index, "noalias");
}
