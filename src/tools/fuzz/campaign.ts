/** Generates and judges kernels one after another, and shrinks and saves those that fail. */
import { join } from "node:path";
import { InputError } from "../../support/errors.js";
import { writeOutput } from "../../support/files.js";
import { Scratch } from "../../support/scratch.js";
import { reduce } from "../reduce/reduce.js";
import type { Results } from "../reduce/results.js";
import { DEFAULT_SETTINGS, type Reducing, type Summary } from "../reduce/settings.js";
import { isRecord } from "../subject/launch-schema.js";
import { type Generated, generate } from "./generator/generate.js";
import { codeOfVariant, type Failure, type Judging, judge, type Verdict } from "./judge.js";
import { shrink } from "./shrink.js";

export interface Campaign extends Judging {
  /** Kernel `seed + i` is the same in every campaign that has it. */
  seed: number;
  count: number;
  /** Where failing cases are saved. */
  out: string;
  /** How long to shrink each failing kernel. */
  shrinkSeconds: number;
  /** The peer's .icd file. */
  platform?: string;
  /** Stop after saving this many cases. */
  failures: number;
}

export interface Finding extends Failure {
  /** The launch file that shows it. */
  path: string;
  /** What `glasscl reduce` made of that. */
  reduced?: Summary;
}

export class Tally {
  kernels = 0;
  failed = 0;
  /** For each variant, how many kernels ran with each block of lanes × vectors × rows. */
  readonly blocks: Record<string, Record<string, number>> = {};
  /** How many kernels had each reason to stay scalar. */
  readonly refusals: Record<string, number> = {};
  readonly findings: Finding[] = [];

  add({ failure, reports }: Verdict): void {
    const increment = (counts: Record<string, number>, key: string) => {
      counts[key] = (counts[key] ?? 0) + 1;
    };
    this.kernels++;
    if (failure) this.failed++;
    const reasons = new Set<string>();
    for (const [variant, { block, remarks }] of reports) {
      if (variant === "scalar") continue;
      this.blocks[variant] ??= {};
      increment(this.blocks[variant], `${block.lanes}×${block.vectors}×${block.rows}`);
      for (const { kind, reason } of remarks) if (kind === "scalar") reasons.add(reason);
    }
    for (const reason of reasons) increment(this.refusals, reason);
  }
}

/** Writes NAME.cl and NAME.json, and gives the path of the second. The scalar code's results become its `expect`. */
export function saveCase(folder: string, name: string, generated: Generated, expected?: Results): string {
  const launch = generated.launch();
  const args = Object.entries(launch.args).map(([key, given]) => {
    const result = expected?.get(key);
    if (!result || !isRecord(given) || !given.output) return [key, given];
    const expect = `${name}.${key}.bin`;
    writeOutput(join(folder, expect), result.bytes);
    return [key, { ...given, expect }];
  });
  const path = join(folder, `${name}.json`);
  const lines = (entries: unknown[][], indent: string) =>
    entries.flatMap(([key, value]) => (value === undefined ? [] : `${indent}"${key}": ${JSON.stringify(value)}`));
  const head = lines(
    Object.entries({ source: `${name}.cl`, ...launch, tolerance: { relative: 0 }, args: undefined }),
    "  ",
  );
  writeOutput(path, `{\n${head.join(",\n")},\n  "args": {\n${lines(args, "    ").join(",\n")}\n  }\n}\n`);
  writeOutput(join(folder, `${name}.cl`), generated.source());
  return path;
}

/** The reducer also shrinks the launch and its data, and names the pass. It cannot see a fault that needs a guard page. */
async function reduceCase(path: string, variant: string, campaign: Campaign): Promise<Summary | undefined> {
  const { options, platform, shrinkSeconds } = campaign;
  if (shrinkSeconds === 0 || (variant === "peer" && !platform)) return undefined;
  const { tier, candidate, withhold } = codeOfVariant(variant);
  const settings: Reducing = {
    ...DEFAULT_SETTINGS,
    job: { file: path, passes: [], tier, candidate, cpu: options.cpu, plugin: options.plugin },
    output: path.replace(/json$/, "reduced.json"),
    platform: variant === "peer" ? platform : undefined,
    ...{ withhold, threads: options.threads, verify: true },
  };
  try {
    return await reduce(settings, { note() {}, progress() {} }, AbortSignal.timeout(shrinkSeconds * 1000));
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** `onKernel` hears of each kernel, with its finding if it gave a new one. */
export async function runCampaign(campaign: Campaign, onKernel: (tally: Tally, finding?: Finding) => void) {
  const tally = new Tally();
  using scratch = new Scratch("fuzz");

  const investigate = async (seed: number, generated: Generated, first: Failure, expected?: Results) => {
    let last = { failure: first, expected };
    const stillFails = async () => {
      const { failure, expected } = await judge(saveCase(scratch.folder, "fuzzed", generated), campaign, first.variant);
      if (failure?.variant !== first.variant || failure.kind !== first.kind) return false;
      last = { failure, expected };
      return true;
    };
    await shrink(generated, stillFails, performance.now() + campaign.shrinkSeconds * 1000);
    const name = `${campaign.peer ? "portable" : "seed"}-${seed}`;
    const path = saveCase(campaign.out, name, generated, last.expected);
    return { ...last.failure, path, reduced: await reduceCase(path, first.variant, campaign) };
  };

  for (let seed = campaign.seed; tally.kernels < campaign.count && tally.findings.length < campaign.failures; seed++) {
    const generated = generate(seed, campaign.peer !== undefined);
    const verdict = await judge(saveCase(scratch.folder, "fuzzed", generated), campaign);
    const { failure, expected } = verdict;
    tally.add(verdict);
    // The message of a crash says which bug it is. A fault or a wrong result may come from any.
    const isKnown =
      failure?.kind.startsWith("InternalError") && tally.findings.some(({ kind }) => kind === failure.kind);
    const finding = failure && !isKnown ? await investigate(seed, generated, failure, expected) : undefined;
    if (finding) tally.findings.push(finding);
    onKernel(tally, finding);
  }
  return tally;
}
