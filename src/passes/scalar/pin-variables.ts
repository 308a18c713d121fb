/**
 * For a debugger: makes each of the source's own loads and stores volatile, so that its variables stay in memory and
 * its statements stay in order, whatever the later passes do.
 *
 *   store i32 %0, ptr %i     ->     store volatile i32 %0, ptr %i
 */
import * as ir from "../../llvm/index.js";
import type { KernelRequest } from "../../opencl/artifact.js";
import type { KernelState } from "../kernel-state.js";
import { usesImages } from "./lower-images.js";

/** Whether a debugger is to see the variables, and not only the lines. */
export const isDebugged = ({ debug, tier, kernel }: KernelRequest): boolean =>
  debug === true && tier === "scalar" && !kernel.subGroupSize;

export function pinVariables(state: KernelState): void {
  // An image is a pointer that must be traced back to its parameter.
  const sparesPointers = usesImages(state);
  for (const access of state.module.functions().filter(ir.subprogramOf).flatMap(ir.allInstructions)) {
    const code = ir.opcode(access);
    if (code !== "load" && code !== "store") continue;
    const type = ir.typeOf(code === "load" ? access : ir.operand(access, 0));
    if (!(sparesPointers && ir.isPointer(type))) ir.setVolatile(access, true);
  }
}
