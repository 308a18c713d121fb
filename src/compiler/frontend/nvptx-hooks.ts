import { GPU_LIMITS, WARP_LANES } from "../../opencl/ptx.js";
import type { TargetHooks } from "../../passes/prelink/hooks.js";
import { CPU_HOOKS } from "./cpu-hooks.js";

/** Without `pipeLayout` and `enqueue`, programs that use those are refused. */
export const NVPTX_HOOKS: TargetHooks = {
  // PTX has no scope narrower than a block of threads.
  scopeNames: { work_item: "block", sub_group: "block", work_group: "block", device: "device", all_devices: "" },
  groupItems: GPU_LIMITS.groupItems,
  subGroupSize: WARP_LANES,
  printfBuffer: CPU_HOOKS.printfBuffer,
};
