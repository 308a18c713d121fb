/** Finds how an input fails, and makes sure that it does so every time. */
import { InputError } from "../../support/errors.js";
import { TIERS } from "../../support/options.js";
import { describeFailure, errorOf, type Failure, isSameFailure } from "../sandbox/failure.js";
import type { Code } from "./code.js";
import { buildExperiment, compareExperiment } from "./experiments/launch.js";
import { PipelineExperiment } from "./experiments/pipeline.js";
import { platformExperiment } from "./experiments/platform.js";
import { scriptExperiment } from "./experiments/script.js";
import type { Experiment, Laboratory, Observation } from "./laboratory.js";
import type { Opened } from "./open-specimen.js";
import type { Reducing } from "./settings.js";

/** How often the input is tried at the start. */
const FIRST_TRIES = 3;

export function codeOf({ job, ...settings }: Reducing, tier: Code["tier"], candidate?: number): Code {
  const { block, threads, verify, withhold } = settings;
  return { tier, candidate, cpu: job.cpu, plugin: job.plugin, block, threads, verify, withhold };
}

/** The cheapest come first. Each is told what the one before it saw. */
function* experimentsFor(
  laboratory: Laboratory,
  { specimen, needsPlugins }: Opened,
  settings: Reducing,
): Generator<Experiment, void, Observation> {
  const { job, test, testArg = [], platform } = settings;
  const tiers = job.tier ? [job.tier] : TIERS;
  const hasLaunch = "launch" in specimen && specimen.launch;
  if (test) return void (yield scriptExperiment(laboratory, test, testArg));
  if (platform) {
    yield platformExperiment({ laboratory, needsPlugins, code: codeOf(settings, "scalar") }, platform);
    if (!hasLaunch) return;
  }
  const kernel = job.kernel ?? (hasLaunch ? hasLaunch.kernel : undefined);
  if (job.passes.length > 0) return void (yield new PipelineExperiment(laboratory, { ...job, kernel }));
  if ("ir" in specimen) return void (yield new PipelineExperiment(laboratory, { ...job, emit: job.emit ?? "asm" }));
  if (!hasLaunch || job.target) {
    const passes = job.target ? (job.target.startsWith("nvptx64") ? ["gpu"] : []) : ["cpu"];
    for (const tier of tiers)
      yield new PipelineExperiment(laboratory, { ...job, kernel, passes, tier, emit: job.emit ?? "asm" });
    return;
  }
  for (const tier of tiers) {
    for (let [candidate, end] = [job.candidate ?? 0, 1]; candidate < end || candidate === job.candidate; candidate++) {
      const setting = { laboratory, needsPlugins, code: codeOf(settings, tier, candidate) };
      const { candidates = 1 } = yield buildExperiment(setting);
      if (tier === "tuned" && job.candidate === undefined) end = candidates;
      yield compareExperiment(setting);
    }
  }
}

export type Diagnosis = Observation & { experiment: Experiment; failure: Failure };

/** Gives the titles of what it tried if nothing failed. */
export async function findFailure(
  laboratory: Laboratory,
  opened: Opened,
  settings: Reducing,
): Promise<Diagnosis | string[]> {
  const experiments = experimentsFor(laboratory, opened, settings);
  const titles: string[] = [];
  for (let next = experiments.next(); !next.done; ) {
    const experiment = next.value;
    const observation = await laboratory.observe(experiment, opened.specimen);
    const { failure } = observation;
    if (failure?.kind === "refusal")
      throw errorOf({ ...failure, detail: laboratory.withoutScratch(failure.detail, settings.job.file) });
    if (failure) return { ...observation, experiment, failure };
    titles.push(experiment.title);
    next = experiments.next(observation);
  }
  return titles;
}

export async function diagnose(laboratory: Laboratory, opened: Opened, settings: Reducing): Promise<Diagnosis> {
  const { job, tries } = settings;
  let found = await findFailure(laboratory, opened, settings);
  let passed = 0;
  while (Array.isArray(found) && ++passed < Math.max(FIRST_TRIES, tries))
    found = await findFailure(laboratory, opened, settings);
  if (Array.isArray(found)) {
    throw new InputError(`${job.file} does not fail, in ${passed} tries of:\n  ${found.join("\n  ")}`);
  }

  const { experiment, failure } = found;
  // A hang has had the whole time limit, and need not have it again.
  if (failure.kind === "hang") laboratory.hurry = found;
  const again = await Promise.all(
    Array.from({ length: FIRST_TRIES - 1 }, () => laboratory.observe(experiment, opened.specimen)),
  );
  const failed = 1 + again.filter((each) => isSameFailure(each.failure, failure)).length;
  if (tries === 1 && (passed > 0 || failed < FIRST_TRIES)) {
    const share = `${failed} of ${passed + FIRST_TRIES} tries`;
    const remedy = "With --tries N, a candidate that fails in any of N tries is kept.";
    throw new InputError(`${job.file} fails only sometimes (${share}): ${describeFailure(failure)}\n${remedy}`);
  }
  return found;
}
