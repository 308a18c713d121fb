import type * as ir from "../../llvm/index.js";
import type { ProgramRequest, ProgramTables } from "../../opencl/artifact.js";
import type { KernelSignature } from "../../opencl/signature.js";
import type { PassState } from "../pass.js";
import type { TargetHooks } from "./hooks.js";

/** What the passes that turn clang's output into portable IR are given. */
export interface ProgramState extends PassState {
  request: ProgramRequest;
  hooks: TargetHooks;
  /** Each kernel in the order of the source, then each enqueued block. Passes add what they learn to its signature. */
  kernels: Map<ir.Func, KernelSignature>;
  /** What passes leave for the runtime. */
  tables: ProgramTables;
}
