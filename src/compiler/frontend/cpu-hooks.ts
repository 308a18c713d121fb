import { ADDRESS_SPACES, DEFAULT_SUB_GROUP_SIZE } from "../../opencl/features.js";
import { PIPE_LAYOUT } from "../../opencl/pipe-layout.js";
import type { TargetHooks } from "../../passes/prelink/hooks.js";
import { callFunction } from "../../passes/prelink/lower-calls.js";
import { LIMITS } from "../../support/limits.js";

export const CPU_HOOKS: TargetHooks = {
  // x86 emits a fence only for the unnamed scope, so that must serve wherever other threads are concerned.
  scopeNames: {
    work_item: "singlethread",
    sub_group: "subgroup",
    work_group: "workgroup",
    device: "",
    all_devices: "",
  },
  groupItems: LIMITS.groupItems,
  subGroupSize: DEFAULT_SUB_GROUP_SIZE,
  printfBuffer: (builder, bytes) =>
    callFunction(builder, "__glasscl_printf_buffer", builder.context.pointer(ADDRESS_SPACES.global), [bytes]),
  pipeLayout: PIPE_LAYOUT,
  enqueue: (
    builder,
    { queue, flags, range, waitCount, waitList, event, kernelIndex, block, localCount, localSizes },
  ) => {
    const values = [queue, flags, range, waitCount, waitList, event, kernelIndex, block, localCount, localSizes];
    return callFunction(builder, "__glasscl_enqueue", builder.context.i32, values);
  },
};
