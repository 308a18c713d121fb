/** Where a GPU's answers to `clGetDeviceInfo` are not the CPU's. It has no images, pipes, device queues or shared memory. */
import { FEATURES, SUB_GROUP_SIZES } from "../../opencl/features.js";
import { GPU_LIMITS, WARP_LANES } from "../../opencl/ptx.js";
import type { DeviceDescription } from "../device-description.js";
import { type Info, type InfoTable, words } from "../query.js";
import { ALL_EXTENSIONS, namesWithVersions, packVersion } from "./platform.js";

const isSupported = (name: string) => !/image|pipes|device_enqueue/.test(name);
const listOf = (names: string[], major: number) =>
  namesWithVersions(names.filter(isSupported).map((name) => [name, packVersion(major, 0)]));

const ANSWERS: Record<string, () => Info> = {
  OPENCL_C_FEATURES: () => listOf(FEATURES, 3),
  EXTENSIONS: () => ALL_EXTENSIONS.filter(isSupported).join(" "),
  EXTENSIONS_WITH_VERSION: () => listOf(ALL_EXTENSIONS, 1),
  MAX_WORK_ITEM_SIZES: () => words(GPU_LIMITS.groupItems, GPU_LIMITS.groupItems, GPU_LIMITS.groupDepth),
  SUB_GROUP_SIZES_INTEL: () => words(...SUB_GROUP_SIZES.filter((size) => size <= WARP_LANES)),
  MAX_PARAMETER_SIZE: () => words(GPU_LIMITS.argumentBytes),
};

/** These are zeros of the size that the CPU's answer has. */
const ABSENT = /IMAGE|SAMPLERS|PIPE|ON_DEVICE|DEVICE_ENQUEUE|SVM|HOST_UNIFIED/;

export function withGpuAnswers(table: InfoTable<DeviceDescription>): InfoTable<DeviceDescription> {
  const rows = Object.entries(table).map(([name, [code, usual]]) => {
    const answer = (device: DeviceDescription): Info => {
      const info = typeof usual === "function" ? usual(device) : usual;
      if (device.kind === "cpu") return info;
      if (ABSENT.test(name)) return typeof info === "object" ? new Uint8Array(info.length) : 0;
      return ANSWERS[name]?.() ?? info;
    };
    return [name, [code, answer]];
  });
  return Object.fromEntries(rows);
}
