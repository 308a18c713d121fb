/** The CPU as a device: code goes through the JIT, and runs on the thread pool. */
import { checkHostRuns } from "../../compiler/cpu-target.js";
import { startKernelBuild } from "../../compiler/service/build.js";
import { loadObject } from "../../llvm/jit.js";
import { Code } from "../code.js";
import type { Device } from "../device.js";
import { faultError } from "./fault.js";
import { announceCode } from "./observers.js";
import { runJob, runJobSync } from "./pool.js";

export const CPU: Device = {
  processor: ({ cpu }) => ({ cpu }),
  build: startKernelBuild,

  load(request, artifact, options) {
    checkHostRuns(request.cpu);
    const { address, linked, unload } = loadObject(artifact.object, artifact.entry, { debug: request.debug });
    // perf's map cannot say that an address has passed to other code.
    const code = new Code(request, artifact, linked, address, options.perfMap ? () => {} : unload);
    announceCode(code, options);
    return code;
  },

  runSync(code, launch, settings) {
    const result = runJobSync(code, launch, settings);
    if (result.status !== "done") throw faultError(code, launch, result);
    return result;
  },

  async run(code, launch, settings, signal) {
    const result = await runJob(code, launch, settings, signal);
    const cause = result.status === "aborted" ? signal?.reason : undefined;
    if (result.status !== "done") throw faultError(code, launch, result, cause);
    return result;
  },
};
