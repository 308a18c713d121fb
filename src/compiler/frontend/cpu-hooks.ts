import type { TargetHooks } from "../../passes/prelink/hooks.js";

export const CPU_HOOKS: TargetHooks = {
  // x86 emits a fence only for the unnamed scope, so that must serve wherever other threads are concerned.
  scopeNames: {
    work_item: "singlethread",
    sub_group: "subgroup",
    work_group: "workgroup",
    device: "",
    all_devices: "",
  },
};
