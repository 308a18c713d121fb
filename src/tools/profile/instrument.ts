/** The options under which a kernel is compiled with probes. */
import { fileURLToPath } from "node:url";
import type { KernelOptions, Program } from "../../runtime/program.js";

export interface ProbeSettings {
  /** Also record the clock at the start and the end of each basic block. */
  timestamps?: boolean;
  /** How many spans to keep. */
  spanLimit?: number;
}

export const DEFAULT_SPAN_LIMIT = 100_000;

export const spanLimitOf = ({ timestamps, spanLimit = DEFAULT_SPAN_LIMIT }: ProbeSettings) =>
  timestamps ? spanLimit : 0;

export function withProbes({ options, request }: Program, { timestamps }: ProbeSettings): KernelOptions {
  // A GPU cannot be sampled, so its time comes from the clock too.
  const own = ["counting-plugin.js", ...(timestamps || request.target ? ["timestamp-plugin.js"] : [])];
  const paths = own.map((name) => fileURLToPath(new URL(name, import.meta.url)));
  // Counters need the work-item's code inlined into the entry point, which -g prevents.
  return { plugin: [...(options.plugin ?? []), ...paths], debug: false };
}
