/** Refuses, by name, a kernel that an NVIDIA GPU cannot run. It needs the kernels surveyed. */
import { GPU_LIMITS, WARP_LANES } from "../../opencl/ptx.js";
import { type KernelSignature, QUEUE_TYPE } from "../../opencl/signature.js";
import { refuse } from "../prelink/refuse.js";
import type { ProgramState } from "../prelink/state.js";

function unsupportedFeature({ parameters, services }: KernelSignature): string | undefined {
  for (const parameter of parameters) {
    if (parameter.kind === "sampler" || (parameter.kind === "buffer" && parameter.image)) return "images";
    if (parameter.kind === "buffer" && parameter.pipe) return "pipes";
    if (parameter.typeName === QUEUE_TYPE.name) return "device enqueue";
  }
  return services?.queue === undefined ? undefined : "device enqueue";
}

export function checkGpuKernels({ kernels }: ProgramState): void {
  for (const kernel of kernels.values()) {
    const { name, location, requiredLocalSize: [x, y, z] = [1, 1, 1] } = kernel;
    const feature = unsupportedFeature(kernel);
    if (feature) refuse(location, `this target does not support ${feature}, which the kernel ${name} uses`);
    const needs: [amount: number, limit: number, what: string][] = [
      [kernel.localBytes, GPU_LIMITS.declaredLocalBytes, "bytes of local variables (local arguments may have more)"],
      [kernel.argumentBytes, GPU_LIMITS.argumentBytes, "bytes of arguments"],
      [kernel.subGroupSize ?? 1, WARP_LANES, "work-items in a sub-group"],
      [x * y * z, GPU_LIMITS.groupItems, "work-items in a group"],
      [z, GPU_LIMITS.groupDepth, "work-items along the third dimension of a group"],
    ];
    for (const [amount, limit, what] of needs) {
      if (amount > limit) refuse(location, `the kernel ${name} needs ${amount} ${what}, and a GPU has ${limit}`);
    }
  }
}
