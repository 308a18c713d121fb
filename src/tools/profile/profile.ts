/**
 * Profiles a launch in two parts, so that neither spoils the other. Time is sampled on the very code that a hot kernel
 * has. Counts come from one more launch, of a copy that is instrumented before the optimiser moves anything.
 */
import { buildKernel } from "../../compiler/service/build.js";
import type { RunReport } from "../../runtime/device-kernel.js";
import { median, sum } from "../../support/statistics.js";
import { timeLaunches } from "../run.js";
import type { OpenLaunch } from "../subject/open.js";
import { type ProbeSettings, spanLimitOf, withProbes } from "./instrument.js";
import { Probes, Sampler } from "./recorder.js";
import { surveyBlocks } from "./source-blocks.js";
import { codesOf, type Profile, type SampledCode, summariseProfile } from "./summarise.js";

export interface ProfileSettings extends ProbeSettings {
  /** How long to sample. */
  seconds?: number;
  signal?: AbortSignal;
}

const TIMED_MILLISECONDS = 25;

/** A prime, so that samples do not keep step with a loop. */
const SAMPLE_MICROSECONDS = 47;

/** Unless a time is asked for, sampling ends at whichever of these comes first. */
const ENOUGH = { samples: 4000, seconds: 0.3 };

function sample(launch: OpenLaunch, codes: SampledCode[], seconds: number | undefined): void {
  const sampler = new Sampler();
  const deadline = performance.now() + 1000 * (seconds ?? ENOUGH.seconds);
  const hitsOf = ({ artifact }: RunReport) =>
    codes.find(({ report }) => report.artifact === artifact)?.hits ?? new Map();
  const hasEnough = () => seconds === undefined && sum(codes.map(({ hits }) => sum(hits.values()))) >= ENOUGH.samples;
  do {
    sampler.sample(SAMPLE_MICROSECONDS, () => launch.repeat(), hitsOf);
  } while (performance.now() < deadline && !hasEnough());
}

/** Its `seconds` is the median time of a launch, measured with the profiler off. */
export async function profile(launch: OpenLaunch, settings: ProfileSettings = {}): Promise<Profile> {
  const { program, kernel, subject, args } = launch;
  const report = await launch.runUntilHot(settings.signal);
  const time = () => median(timeLaunches(launch, TIMED_MILLISECONDS));
  const timeBefore = time();

  // Probes would sway the choice of a block, and the use of lanes depends on it.
  const { tier, candidate, block } = report;
  const same = { tier, candidate, block: `${block.lanes}x${block.vectors}x${block.rows}` };
  const counted = program.kernel(kernel.name, { ...same, ...withProbes(program, settings) });
  // The compiler fills the cache while this thread samples. If it fails, so does the launch that needs its code.
  const request = counted.request(subject.range, args, tier);
  const compiling = program.options.cacheSize > 0 && buildKernel(request, program.options).catch(() => {});
  const codes = codesOf(report).map((code): SampledCode => ({ ...code, hits: new Map() }));
  if (!request.gpu) sample(launch, codes, settings.seconds);
  const survey = surveyBlocks(program.artifact.bitcode, kernel.name);
  await compiling;
  // Other work on the machine can only add time, and seldom lasts through both turns.
  const seconds = Math.min(timeBefore, time());
  for (const code of codes) code.seconds *= seconds / (report.seconds || 1);

  const probes = new Probes(survey.length, spanLimitOf(settings), program);
  launch.reset();
  probes.record(() => counted.runSync(subject.range, args));
  return summariseProfile(survey, codes, [probes.results()]);
}
