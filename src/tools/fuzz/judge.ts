/** Runs a launch file as scalar code and as every other code that glasscl has for it, and compares the bits. */
import { type LaunchFacts, TIERS } from "../../opencl/artifact.js";
import type { Arguments } from "../../runtime/arguments.js";
import { CPU } from "../../runtime/cpu/cpu-device.js";
import type { Device } from "../../runtime/device.js";
import type { DeviceKernel, RunReport } from "../../runtime/device-kernel.js";
import { Kernel } from "../../runtime/kernel.js";
import { allocate, PAGE_BYTES, release } from "../../runtime/memory.js";
import { GlassclError, KernelError, present } from "../../support/errors.js";
import type { Options } from "../../support/options.js";
import { type Code, withholding } from "../reduce/code.js";
import { findDifference, type Results } from "../reduce/results.js";
import { type OpenLaunch, openLaunch } from "../subject/open.js";
import { Scalars } from "../subject/scalars.js";

export interface Judging {
  options: Options;
  /** Judge one tuned code of each kernel in place of all, and leave the IR unverified, which covers more kernels in the same time. */
  sample?: boolean;
  /** Another implementation of OpenCL, to set against the scalar code. */
  peer?: (launch: OpenLaunch) => Results;
}

export interface Failure {
  /** The code that failed. */
  variant: string;
  /** Failures of one variant and kind count as the same while a kernel is shrunk. */
  kind: string;
  detail: string;
}

export interface Verdict {
  failure?: Failure;
  /** What the scalar code gave. */
  expected?: Results;
  /** For each variant that ran. */
  reports: Map<string, RunReport>;
}

const TIMEOUT_SECONDS = 10;
/** A candidate that a kernel lacks is its first. */
const SAMPLED_CANDIDATES = [0, 0, 1, 2, 3, 4];

/** A kernel whose launches differ gets tuned code that knows less than forcing the tier would tell it. */
const WITHHELD: Record<string, (keyof LaunchFacts)[]> = {
  "tuned-any-size": ["global", "offset", "integers", "members"],
  "tuned-any-range": ["compact", "global", "offset", "dimensions", "evenGroups"],
  "tuned-any-group": ["local", "localBytes", "disjoint"],
};

/** What a variant's name stands for. The front end and the peer are set against the scalar code. */
export function codeOfVariant(variant: string): Pick<Code, "tier" | "candidate" | "withhold"> {
  const [name, candidate] = variant.split("-");
  const tier = TIERS.find((known) => known === name) ?? "scalar";
  return { tier, candidate: Number(candidate) || 0, withhold: WITHHELD[variant] };
}

function deviceFor({ program, kernel }: OpenLaunch, variant: string): DeviceKernel {
  const { tier, candidate, withhold } = codeOfVariant(variant);
  const build: Device["build"] = (request, ...rest) => CPU.build(withholding(request, withhold), ...rest);
  return program.kernelOn({ ...CPU, build }, kernel.signature, { ...program.options, tier, candidate });
}

/** Runs on fresh copies of the buffers, each of which ends at a guard page, or else begins at one. */
function runGuarded(launch: OpenLaunch, kernel: Kernel, edge: "end" | "start") {
  const copies = new Map<Scalars, Scalars>();
  for (const { contents } of launch.buffers) {
    const bytes = new Uint8Array(allocate(contents.bytes.length, { alignment: edge === "end" ? 1 : PAGE_BYTES }));
    bytes.set(contents.bytes);
    copies.set(contents, new Scalars(contents.element, bytes));
  }
  const copied = launch.buffers.map(({ name, contents, image }) => {
    const data = present(copies.get(contents)).bytes.buffer;
    return [name, image ? { ...image, data } : data];
  });
  const args: Arguments = { ...launch.args, ...Object.fromEntries(copied) };
  const report = kernel.runSync(launch.subject.range, args, { timeout: TIMEOUT_SECONDS });
  const results: Results = new Map();
  for (const { name, contents } of launch.buffers) {
    results.set(name, new Scalars(contents.element, present(copies.get(contents)).bytes.slice()));
  }
  for (const { bytes } of copies.values()) release(bytes.buffer);
  return { report, results };
}

/** An error's first line, without what changes as a kernel shrinks. */
function kindOf(error: GlassclError): string {
  const lines = error.message.split("\n");
  const line = (lines.find((text) => /error: /.test(text)) ?? present(lines[0])).replace(/^\S+:\d+: /, "");
  const gist = error instanceof KernelError ? line.replace(/:.*/, "") : line;
  return `${error.name}: ${gist.replace(/[%@][\w.]+|\d+/g, "_").slice(0, 120)}`;
}

/** Stops at the first failure. With `only`, no other variant is set against the scalar code. */
export async function judge(path: string, { options, peer, sample }: Judging, only?: string): Promise<Verdict> {
  const verdict: Verdict = { reports: new Map() };
  let variant = "front end";

  const check = (launch: OpenLaunch): string | undefined => {
    if (variant === "peer") return findDifference(present(peer)(launch), present(verdict.expected));
    const device = deviceFor(launch, variant);
    try {
      for (const edge of ["end", "start"] as const) {
        const { report, results } = runGuarded(launch, new Kernel(device, launch.program.groupRules), edge);
        verdict.reports.set(variant, report);
        verdict.expected ??= results;
        const difference = findDifference(results, verdict.expected);
        if (difference) return difference;
      }
      return undefined;
    } finally {
      device.dispose();
    }
  };

  try {
    const launch = await openLaunch(path, {}, { ...options, verify: !sample, cacheSize: 0 });
    const withheld = Object.keys(WITHHELD).filter(
      (name) => name !== "tuned-any-group" || launch.kernel.signature.observesGroups,
    );
    // The source draws the sample, so a saved case gets the same one.
    const drawn = [...SAMPLED_CANDIDATES.map((candidate) => `tuned-${candidate}`), ...withheld];
    const tuned = sample
      ? [present(drawn[launch.program.request.source.length % drawn.length])]
      : ["tuned-0", ...withheld];
    const waiting = ["scalar", ...(only ? [only] : [...(peer ? ["peer"] : []), "quick", ...tuned])];
    for (variant of waiting) {
      const detail = check(launch);
      if (detail) return { ...verdict, failure: { variant, kind: "wrong result", detail } };
      const candidates =
        variant === "tuned-0" && !only && !sample ? present(verdict.reports.get(variant)).candidates : 0;
      for (let candidate = 1; candidate < candidates; candidate++) waiting.push(`tuned-${candidate}`);
    }
    return verdict;
  } catch (error) {
    if (!(error instanceof GlassclError)) throw error;
    return { ...verdict, failure: { variant, kind: kindOf(error), detail: error.message } };
  }
}
