/** What differs between a CPU and a GPU. Checking launches, specialising them and serving printf are common. */
import type { Pending, Priority } from "../compiler/service/scheduler.js";
import type { KernelArtifact, KernelRequest } from "../opencl/artifact.js";
import type { ResolvedOptions } from "../support/options.js";
import type { Code } from "./code.js";
import type { Fact } from "./facts.js";
import type { Launch } from "./launch.js";

export interface JobSettings {
  threads: number;
  /** In seconds. */
  timeout: number | undefined;
  /** The `workSeconds` that earlier launches suggest. It is infinite for the first. */
  expectedWork: number;
  /** Count `workSeconds` in CPU time, which costs more to read and is not swayed by other load. */
  countCpuTime: boolean;
}

export interface JobTimes {
  seconds: number;
  /** Summed over the threads. */
  workSeconds: number;
  /** On a GPU, the time that its buffers took to go there and back, which `seconds` leaves out. */
  copySeconds?: number;
  threads: number;
  units: number;
}

export interface Device {
  /** On a GPU, the address of the profiler's memory there while it records. */
  recorder?: number;
  /** What tuned code may be told that only this device knows. */
  facts?: Fact[];
  /** The processor that code is to be made for. */
  processor(options: ResolvedOptions): Pick<KernelRequest, "cpu" | "gpu">;
  build(request: KernelRequest, options: ResolvedOptions, priority: Priority): Pending<KernelArtifact>;
  load(request: KernelRequest, artifact: KernelArtifact, options: ResolvedOptions): Code;
  /** A launch that does not finish throws a `KernelError`. */
  runSync(code: Code, launch: Launch, settings: JobSettings): JobTimes;
  run(code: Code, launch: Launch, settings: JobSettings, signal?: AbortSignal): Promise<JobTimes>;
}
