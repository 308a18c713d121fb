/** Names one of the codes that glasscl can make for a launch. */
import type { KernelRequest, LaunchFacts, Tier } from "../../opencl/artifact.js";
import type { Options } from "../../support/options.js";

export interface Code extends Pick<Options, "candidate" | "cpu" | "block" | "threads" | "verify" | "plugin"> {
  tier: Tier;
  /** Facts that the tuned code is not told, as when a kernel's launches differ. */
  withhold?: (keyof LaunchFacts)[];
}

export function withholding(request: KernelRequest, names: Code["withhold"] = []): KernelRequest {
  const facts = { ...request.facts };
  for (const name of names) delete facts[name];
  return { ...request, facts };
}
