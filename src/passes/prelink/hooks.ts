/** What a target supplies to the pre-link passes, which are otherwise the same for every target. */
import type * as ir from "../../llvm/index.js";
import type { PipeLayout } from "../../opencl/pipe-layout.js";

/** In the order of `memory_scope`'s values. */
export const MEMORY_SCOPES = ["work_item", "work_group", "device", "all_devices", "sub_group"] as const;
export type MemoryScope = (typeof MEMORY_SCOPES)[number];

/** The operands of `enqueue_kernel`, in whichever form it was called. What a form lacks is zero or null. */
export interface EnqueueOperands {
  queue: ir.Value;
  flags: ir.Value;
  /** A pointer to an `ndrange_t`. */
  range: ir.Value;
  waitCount: ir.Value;
  waitList: ir.Value;
  /** Where the new event goes. */
  event: ir.Value;
  /** The child's index in the artifact's `blocks`. */
  kernelIndex: ir.Value;
  /** A pointer to the block's captured values, which start with their size as an `int`. */
  block: ir.Value;
  localCount: ir.Value;
  /** A pointer to the 64-bit sizes of the `local` arguments. */
  localSizes: ir.Value;
}

/** A target without one of the optional hooks refuses programs that use the feature. */
export interface TargetHooks {
  /** The `syncscope` of each memory scope. The empty name is the whole system. */
  scopeNames: Record<MemoryScope, string>;
  /** The most work-items in a group, for each of which a collective needs local memory. */
  groupItems: number;
  /** Unless a kernel asks for another. */
  subGroupSize: number;
  /** Builds a `global` pointer to room for one record of printf, or null if there is none. `bytes` is an `i64`. */
  printfBuffer?: (builder: ir.Builder, bytes: ir.Value) => ir.Value;
  pipeLayout?: PipeLayout;
  /** Builds the code that enqueues a child kernel, and gives its status as an `i32`. */
  enqueue?: (builder: ir.Builder, operands: EnqueueOperands) => ir.Value;
}
