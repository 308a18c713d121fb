/** What the passes of the GPU's kernel pipeline share. */
import type { Size3 } from "../../opencl/signature.js";
import type { OneKernel } from "../kernel-state.js";

/** How a launch is laid over the GPU's threads. */
export interface Layout {
  /** The shape of a block, where it is not the work-group. */
  threads?: Size3;
  /** How many neighbouring work-items, or else work-items of neighbouring groups, each thread runs. */
  copies: Size3;
  /** The instructions that a loop which reads global memory may be unrolled to. */
  loopBudget: number;
}

export interface GpuState extends OneKernel {
  /**
   * Whether groups make no difference, so that blocks may have any shape. Until it has been chosen, the code is as for
   * groups of one work-item.
   */
  isFree?: boolean;
  layout?: Layout;
  candidates?: number;
}

/** Gives which of a thread's copies is running. */
export const COPY = "__glasscl_copy";

/** The intrinsic that reads a special register, such as `tid.x`. */
export const registerName = (name: "tid" | "ctaid", axis: number): string =>
  `llvm.nvvm.read.ptx.sreg.${name}.${"xyz"[axis]}`;
