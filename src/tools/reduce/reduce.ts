/** `glasscl reduce`: finds how an input fails and which pass is to blame, then shrinks it while that stays so. */
import { basename } from "node:path";
import pLimit from "p-limit";
import { join as joinWords } from "shlex";
import { InputError, present } from "../../support/errors.js";
import { contentKey } from "../../support/folders.js";
import { entryOf } from "../../support/maps.js";
import { isIr } from "../opt/job.js";
import { describeFailure, type Failure, hasSameCause, isSameFailure } from "../sandbox/failure.js";
import { type Diagnosis, diagnose, findFailure } from "./diagnose.js";
import { type Guard, openGuard } from "./guard.js";
import { Keeper, outputFor, sizeOf } from "./keeper.js";
import { type Experiment, Laboratory, type Observation } from "./laboratory.js";
import { hasLaunch, type Opened, openSpecimen } from "./open-specimen.js";
import type { Judge } from "./search.js";
import type { Listener, Reducing, Summary } from "./settings.js";
import { shrinkIr } from "./shrink-ir.js";
import { shrinkSource } from "./shrink-source.js";
import { filesOf, type Specimen } from "./specimen.js";

export const DEFAULT_SECONDS = { step: 10, script: 300 };

function openLaboratory(settings: Reducing): { laboratory: Laboratory; output: string } {
  const { job, test, platform, timeLimit = DEFAULT_SECONDS[test ? "script" : "step"] } = settings;
  if ([test, platform, job.passes[0]].filter(Boolean).length > 1) {
    throw new InputError("--passes, --test and --platform each say how the input fails; give only one");
  }
  if (platform && isIr(job.file)) throw new InputError("--platform takes OpenCL C or a launch, not IR");
  const output = outputFor(job.file, settings.output, hasLaunch(job.file, settings.launch));
  return { laboratory: new Laboratory(basename(output), settings.jobs, timeLimit, settings.memoryLimit), output };
}

class Reducer {
  summary: Summary | undefined;
  readonly #started = performance.now();
  #tests = 0;

  constructor(
    private readonly laboratory: Laboratory,
    private readonly output: string,
    private readonly settings: Reducing,
    private readonly listener: Listener,
  ) {}

  async run(): Promise<void> {
    const { laboratory, settings, listener } = this;
    const opened = await openSpecimen(laboratory, settings.job, settings.launch);
    const keeper = new Keeper(this.output, opened.specimen, opened.inputs);
    const diagnosis = await diagnose(laboratory, opened, settings);
    listener.note(laboratory.withoutScratch(describeFailure(diagnosis.failure), present(opened.inputs.at(-1))));
    const guard = await openGuard(laboratory, opened, diagnosis.expected, settings, listener);
    laboratory.hurry = diagnosis;
    if (await this.#shrink(opened, diagnosis, guard, keeper)) return;

    listener.note("the result passed only the quick test, so the reduction starts again with the full one");
    if (await this.#shrink(opened, diagnosis, guard, keeper)) return;
    listener.note("the result did not fail in a fresh process, so the failure comes only sometimes");
  }

  /** The observation that shows the failure, if any of the tries does. */
  async #try(experiment: Experiment, candidate: Specimen, matches: (failure?: Failure) => boolean) {
    for (let tried = 0; tried < this.settings.tries; tried++) {
      const observation = await this.laboratory.observe(experiment, candidate);
      if (matches(observation.failure)) return observation;
    }
    return undefined;
  }

  /** Gives whether the result holds up. */
  async #shrink(opened: Opened, diagnosis: Diagnosis, guard: Guard, keeper: Keeper): Promise<boolean> {
    const { laboratory, listener, settings } = this;
    const plain = { experiment: diagnosis.experiment, specimen: opened.specimen };
    const narrowed = await diagnosis.experiment.narrow?.(opened.specimen, diagnosis.failure);
    const seen =
      narrowed &&
      (await this.#try(narrowed.experiment, narrowed.specimen, (each) => hasSameCause(each, diagnosis.failure)));
    const { experiment, specimen } = seen ? narrowed : plain;
    const first: Observation = seen ?? diagnosis;
    const failure = present(first.failure);
    laboratory.hurry &&= { ...diagnosis, failure };
    if (experiment.pass) listener.note(`the guilty pass is ${experiment.pass}`);

    let best = specimen;
    const keep = (kept: Specimen, observation: Observation, finished = false) => {
      best = kept;
      keeper.save(kept, observation.expected);
      const shown = present(observation.failure);
      const source = keeper.files.find((path) => path.endsWith(".cl")) ?? this.output;
      this.summary = {
        files: keeper.files,
        failure: { ...shown, detail: laboratory.withoutScratch(shown.detail, source) },
        pass: experiment.pass,
        passes: experiment.passes,
        before: sizeOf(opened.specimen),
        after: sizeOf(kept),
        ...this.#effort(),
        command: joinWords(experiment.command(this.output, kept, observation)),
        finished,
      };
    };
    keep(specimen, first);

    const limit = pLimit(settings.jobs);
    const verdicts = new Map<string, Promise<Observation | undefined>>();
    const matches = (each?: Failure) => isSameFailure(each, failure);
    const examine = async (candidate: Specimen) => {
      const observation = await this.#try(experiment, candidate, matches);
      this.#tests++;
      listener.progress(Object.assign(present(this.summary), this.#effort()));
      return observation && (await guard(candidate, observation.expected)) ? observation : undefined;
    };
    const verdictOn = (candidate: Specimen) => {
      const parts = [...Object.values(filesOf(candidate, laboratory.name)), "ir" in candidate ? "" : candidate.options];
      return entryOf(verdicts, contentKey(parts), () => limit(examine, candidate));
    };
    const judge: Judge<Specimen> = {
      jobs: settings.jobs,
      test: async (candidate) => (await verdictOn(candidate)) !== undefined,
      accept: async (candidate) => keep(candidate, present(await verdictOn(candidate))),
    };

    if ("ir" in specimen) {
      const trouble = await shrinkIr(laboratory, specimen, judge, settings.job.request !== undefined);
      if (trouble) listener.note(trouble);
    } else {
      const start = { ...specimen, keepsOptions: Boolean(settings.test) && !specimen.launch };
      await shrinkSource(start, opened.plainer(start), judge);
    }

    laboratory.hurry = undefined;
    laboratory.refresh();
    const last = await this.#try(experiment, best, matches);
    if (last) keep(best, last, true);
    return last !== undefined;
  }

  #effort(): Pick<Summary, "tests" | "seconds"> {
    return { tests: this.#tests, seconds: (performance.now() - this.#started) / 1000 };
  }
}

/** If `signal` aborts, it gives the best result so far, or undefined if the failure had not yet been found. */
export async function reduce(
  settings: Reducing,
  listener: Listener,
  signal: AbortSignal,
): Promise<Summary | undefined> {
  const { laboratory, output } = openLaboratory(settings);
  using _laboratory = laboratory;
  const reducer = new Reducer(laboratory, output, settings, listener);
  const aborted = new Promise((resolve) => signal.addEventListener("abort", resolve));
  await Promise.race([reducer.run(), aborted]);
  return reducer.summary;
}

/** Tries the input once, and changes nothing. */
export async function replay(settings: Reducing): Promise<Failure | undefined> {
  using laboratory = openLaboratory(settings).laboratory;
  const opened = await openSpecimen(laboratory, settings.job, settings.launch);
  const found = await findFailure(laboratory, opened, settings);
  if (Array.isArray(found)) return undefined;
  return { ...found.failure, detail: laboratory.withoutScratch(found.failure.detail, present(opened.inputs.at(-1))) };
}
