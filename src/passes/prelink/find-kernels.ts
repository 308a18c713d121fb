/**
 * Finds the kernels and reads their signatures. Clang emits each as a stub with the kernel's name and calling
 * convention, and a plain function that does the work. The plain function takes the name, and all else becomes internal.
 *
 *   define ptx_kernel @k() { call @__clang_ocl_kern_imp_k() }   =>   define @k() { ... }
 */
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { readSignature } from "./read-signature.js";
import type { ProgramState } from "./state.js";

export const BODY_PREFIX = "__clang_ocl_kern_imp_";

export function findKernels({ module, kernels }: ProgramState): void {
  for (const body of module.functions().filter((func) => ir.nameOf(func).startsWith(BODY_PREFIX))) {
    const name = ir.nameOf(body).slice(BODY_PREFIX.length);
    const stub = module.findFunction(name);
    if (!ir.isDeclaration(body)) kernels.set(body, readSignature(module, body, present(stub, "a kernel's stub")));
    if (stub) ir.eraseFunction(stub);
    ir.setName(body, name);
    ir.renameSubprogram(module.context, body, name);
  }
}

/** Leaves the kernels as the only external definitions. */
export function internalise({ module, kernels }: ProgramState): void {
  for (const global of [...module.functions(), ...module.globals()]) {
    if (ir.isDeclaration(global) || ir.nameOf(global).startsWith("llvm.")) continue;
    if (!ir.hasLinkage(global, "private")) ir.setLinkage(global, "internal");
  }
  for (const kernel of kernels.keys()) ir.setLinkage(kernel, "external");
}

/** Drops what a program or libclc says about inlining and the CPU, since neither knows the real target. */
export function dropTargetAttributes(module: ir.Module): void {
  for (const func of module.functions()) {
    for (const name of ["optnone", "noinline"]) ir.removeAttribute(func, "function", name);
    for (const name of ["target-cpu", "target-features"]) ir.removeTextAttribute(func, name);
  }
}
