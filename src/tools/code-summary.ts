/** Says which code of a kernel a result is about. */
import type { Tier } from "../opencl/artifact.js";
import type { RunReport } from "../runtime/device-kernel.js";
import { count } from "../support/terminal.js";

export interface CodeSummary {
  kernel: string;
  tier: Tier;
  candidate: number;
  block: RunReport["block"];
  /** The architecture, if the code is PTX. */
  gpu?: string;
}

export function summariseCode({ request, tier, candidate, block }: RunReport): CodeSummary {
  return { kernel: request.kernel.name, tier, candidate, block, ...(request.gpu && { gpu: request.gpu }) };
}

/** `tuned code, 16 lanes × 4 vectors`. */
export function describeCode({
  tier,
  block: { lanes, vectors, rows },
  gpu,
}: Pick<CodeSummary, "tier" | "block" | "gpu">): string {
  if (gpu) return `${tier} PTX for ${gpu}`;
  const repeats = [vectors > 1 && count(vectors, "vector"), rows > 1 && count(rows, "row")];
  return `${tier} code, ${[count(lanes, "lane"), ...repeats.filter(Boolean)].join(" × ")}`;
}
