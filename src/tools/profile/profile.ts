/**
 * Profiles a launch in two parts, so that neither spoils the other. Time is sampled on the very code that a hot kernel
 * has. Counts come from one more launch, of a copy that is instrumented before the optimiser moves anything.
 */
import { fileURLToPath } from "node:url";
import { buildKernel } from "../../compiler/service/build.js";
import { findSymbol } from "../../llvm/jit.js";
import type { RunReport } from "../../runtime/device-kernel.js";
import type { Kernel } from "../../runtime/kernel.js";
import { median, sum } from "../../support/statistics.js";
import { disassemble, type Syntax } from "../asm/disassemble.js";
import { type CodeSummary, summariseCode } from "../code-summary.js";
import { timeLaunches } from "../run.js";
import type { OpenLaunch } from "../subject/open.js";
import {
  type BlockProfile,
  chargeInstructions,
  chargeSource,
  type InstructionProfile,
  type LineProfile,
} from "./attribute.js";
import { recordProbes, recordSamples, type Span } from "./recorder.js";
import { surveyBlocks } from "./source-blocks.js";

export interface Profile extends CodeSummary {
  threads: number;
  /** The median time of a launch, measured with the profiler off. */
  seconds: number;
  samples: number;
  /** The share of the time that fell on instructions that have no line, and went to a neighbour's. */
  borrowedShare: number;
  lines: LineProfile[];
  blocks: BlockProfile[];
  instructions: InstructionProfile[];
  /** In the order of their starts. If it is not complete, it has the first spans and a few of each later block. */
  timestamps?: { isComplete: boolean; spans: Span[] };
}

export interface ProfileSettings {
  /** How long to sample. */
  seconds?: number;
  /** Also record the clock at the start and the end of each basic block. */
  timestamps?: boolean;
  /** How many spans to keep. */
  spanLimit?: number;
  syntax?: Syntax;
  signal?: AbortSignal;
}

export const DEFAULT_SPAN_LIMIT = 100_000;
const TIMED_MILLISECONDS = 30;

/** Unless a time is asked for, sampling ends at whichever of these comes first. */
const ENOUGH = { samples: 4000, seconds: 0.3 };

function sample(launch: OpenLaunch, code: number, codeBytes: number, seconds: number | undefined) {
  let deadline: number | undefined;
  return recordSamples(code, codeBytes, (samples) => {
    deadline ??= performance.now() + 1000 * (seconds ?? ENOUGH.seconds);
    if (seconds === undefined && samples >= ENOUGH.samples) return false;
    launch.runSync();
    return performance.now() < deadline;
  });
}

function instrument(
  { program, kernel }: OpenLaunch,
  { tier, candidate, block }: RunReport,
  timestamps: boolean,
): Kernel {
  const own = ["counting-plugin.js", ...(timestamps ? ["timestamp-plugin.js"] : [])];
  const plugin = [
    ...(program.options.plugin ?? []),
    ...own.map((name) => fileURLToPath(new URL(name, import.meta.url))),
  ];
  // Probes would sway the choice of a block, and the use of lanes depends on it.
  const same = { debug: false, tier, candidate, block: `${block.lanes}x${block.vectors}x${block.rows}` };
  return program.kernel(kernel.name, { ...same, plugin });
}

export async function profile(launch: OpenLaunch, settings: ProfileSettings = {}): Promise<Profile> {
  const { timestamps = false, spanLimit = DEFAULT_SPAN_LIMIT, syntax, signal } = settings;
  const { program, subject, args } = launch;
  const report = await launch.runUntilHot(signal);
  const seconds = median(await timeLaunches(launch, TIMED_MILLISECONDS, signal));

  const counted = instrument(launch, report, timestamps);
  // The compiler fills the cache while this thread samples. If it fails, so does the launch that needs its code.
  const request = counted.request(subject.range, args, report.tier);
  const compiling = program.options.cacheSize > 0 && buildKernel(request, program.options).catch(() => {});

  const code = disassemble(report.object, syntax).flatMap(({ instructions }) => instructions);
  const start = report.address - findSymbol(report.object, report.artifact.entry).offset;
  const hits = await sample(launch, start, sum(code.map(({ size }) => size)), settings.seconds);
  const instructions = chargeInstructions(code, hits);

  const survey = surveyBlocks(program.artifact.bitcode, launch.kernel.name);
  await compiling;
  const probed = await recordProbes(survey.length, timestamps ? spanLimit : 0, () => launch.run(signal, counted));
  return {
    ...summariseCode(report),
    threads: report.threads,
    seconds,
    samples: sum(hits),
    borrowedShare: sum(instructions.map(({ share, isBorrowed }) => (isBorrowed ? share : 0))),
    ...chargeSource(survey, probed.counts, instructions, seconds),
    instructions,
    timestamps: timestamps ? { isComplete: probed.spans.length < spanLimit, spans: probed.spans } : undefined,
  };
}
