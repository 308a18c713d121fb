/** Says which code of a kernel a result is about. */
import type { Tier } from "../opencl/artifact.js";
import type { RunReport } from "../runtime/device-kernel.js";
import { count } from "../support/terminal.js";

export interface CodeSummary {
  kernel: string;
  tier: Tier;
  candidate: number;
  block: RunReport["block"];
}

export function summariseCode({ request, tier, candidate, block }: RunReport): CodeSummary {
  return { kernel: request.kernel.name, tier, candidate, block };
}

/** `tuned code, 16 lanes × 4 vectors`. */
export function describeCode({ tier, block: { lanes, vectors, rows } }: Pick<CodeSummary, "tier" | "block">): string {
  const repeats = [vectors > 1 && count(vectors, "vector"), rows > 1 && count(rows, "row")];
  return `${tier} code, ${[count(lanes, "lane"), ...repeats.filter(Boolean)].join(" × ")}`;
}
