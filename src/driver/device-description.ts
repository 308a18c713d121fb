/** What the device says that it is. Programs choose their kernels by it, so the user may override it. */
import { readFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { join } from "node:path";
import { hostCpu } from "../llvm/machine.js";
import { GPU_LIMITS } from "../opencl/ptx.js";
import type { Gpu } from "../runtime/cuda/driver.js";
import { PACKAGE_ROOT } from "../support/folders.js";
import { libc, SYSTEM } from "../support/libc.js";
import type { DeviceName, ResolvedOptions } from "../support/options.js";

export const DEVICE_TYPES = { default: 1, cpu: 2, gpu: 4, accelerator: 8, custom: 16 };

/** Programs tell vendors apart by their PCI ids as often as by their names. */
const VENDOR_IDS: [RegExp, number][] = [
  [/nvidia/i, 0x10de],
  [/intel/i, 0x8086],
  [/\bamd\b|advanced micro/i, 0x1002],
  [/\barm\b/i, 0x13b5],
];

export type DeviceDescription = ReturnType<typeof describeDevice>;

export function describeDevice(options: ResolvedOptions) {
  const [processor] = cpus();
  const { cpu, features } = hostCpu();
  const has = (feature: string) => features.split(",").includes(`+${feature}`);
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  const globalBytes = options.deviceMemory ?? Math.floor((memory * 3) / 4 / 2 ** 20) * 2 ** 20;
  const { version }: { version: string } = JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8"));
  return {
    kind: "cpu" as DeviceName,
    version,
    type: DEVICE_TYPES[options.deviceType],
    name: options.deviceName ?? `${processor?.model.trim() ?? "CPU"} (${options.cpu ?? cpu})`,
    vendor: options.deviceVendor,
    vendorId: VENDOR_IDS.find(([pattern]) => pattern.test(options.deviceVendor))?.[1] ?? 0,
    computeUnits: options.threads,
    megahertz: processor?.speed ?? 0,
    hasFma: has("fma"),
    vectorBytes: has("avx512f") ? 64 : has("avx2") ? 32 : 16,
    cacheBytes: Math.max(libc.sysconf(SYSTEM.SC_LEVEL2_CACHE_SIZE), 0),
    globalBytes,
    mostAllocationBytes: Math.min(options.deviceAllocation ?? Math.max(globalBytes / 4, 2 ** 30), globalBytes),
    localBytes: options.deviceLocalMemory,
    mostGroupItems: options.deviceGroupSize,
  };
}

/** The options that describe a device are for the CPU, which may stand in for any other. */
export function describeGpu(gpu: Gpu, cpu: DeviceDescription): DeviceDescription {
  // Each buffer has room in the host's memory too.
  const globalBytes = Math.min(gpu.memoryBytes, cpu.globalBytes);
  return {
    ...cpu,
    kind: "cuda",
    type: DEVICE_TYPES.gpu,
    name: gpu.name,
    computeUnits: gpu.attribute("MULTIPROCESSOR_COUNT"),
    megahertz: Math.round(gpu.attribute("CLOCK_RATE") / 1000),
    hasFma: true,
    vectorBytes: 4,
    cacheBytes: gpu.attribute("L2_CACHE_SIZE"),
    globalBytes,
    mostAllocationBytes: Math.min(cpu.mostAllocationBytes, globalBytes),
    localBytes: GPU_LIMITS.declaredLocalBytes,
    mostGroupItems: GPU_LIMITS.groupItems,
  };
}
