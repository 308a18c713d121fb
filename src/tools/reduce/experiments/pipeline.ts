/** A failure under `glasscl opt`. Each candidate goes through the very function that `opt` calls. */
import { present } from "../../../support/errors.js";
import { formOf, generatesCode, type Job, wordsOf } from "../../opt/job.js";
import { keepLeaves, leavesOf } from "../../opt/pipeline-text.js";
import { errorOf, type Failure, hasSameCause, isSameFailure } from "../../sandbox/failure.js";
import type { Experiment, Laboratory, Observation } from "../laboratory.js";
import { bisect, search } from "../search.js";
import type { Specimen } from "../specimen.js";

const WHOLE_PIPELINE = /^(frontend|cpu|gpu)(<.*>)?$/;

export class PipelineExperiment implements Experiment {
  readonly title: string;
  readonly passes: string[];

  constructor(
    private readonly laboratory: Laboratory,
    private readonly job: Job,
    readonly pass?: string,
  ) {
    this.passes = job.passes;
    this.title = ["opt", ...wordsOf({ ...job, plugin: undefined, options: undefined }).slice(1)].join(" ");
  }

  #jobFor(path: string, specimen: Specimen): Job {
    if ("ir" in specimen) return { ...this.job, file: path };
    const { options, launch } = specimen;
    return { ...this.job, file: launch ? path.replace(/json$/, "cl") : path, options };
  }

  run(path: string, specimen: Specimen) {
    return this.laboratory.opt.call("optimise", this.#jobFor(path, specimen));
  }

  command(path: string, specimen: Specimen, { failure }: Observation): string[] {
    return [
      "glasscl",
      "opt",
      ...wordsOf(this.#jobFor(path, specimen)),
      ...this.laboratory.limitFlags(failure),
      "-o",
      "/dev/null",
    ];
  }

  #with(changes: Partial<Job>, pass?: string): PipelineExperiment {
    return new PipelineExperiment(this.laboratory, { ...this.job, ...changes }, pass);
  }

  async #expand(passes: string[], llvm: boolean) {
    const { result, failure } = await this.laboratory.opt.call("expand", { ...this.job, passes, llvm });
    if (failure) throw errorOf(failure);
    return result;
  }

  /** Our own rows lean on all those before them, so a failure in one, or in the code that they make, only ends the list. */
  async #endAt(step: string): Promise<Experiment> {
    for (const [index, item] of this.passes.entries()) {
      if (!(await this.#expand(this.passes.slice(0, index + 1), false)).some(({ name }) => name === step)) continue;
      const last = item.replace(WHOLE_PIPELINE, `$1<${step}>`);
      return this.#with({ passes: [...this.passes.slice(0, index), last], emit: undefined }, step);
    }
    return this.#with({}, step);
  }

  async narrow(specimen: Specimen, failure: Failure) {
    const { laboratory } = this;
    const { step } = failure;
    const named = await this.#expand(this.passes, false);
    const isInCode = step === "generate-code";
    if (named.some(({ name, isOurs }) => isOurs && (isInCode || name === step))) {
      return { experiment: await this.#endAt(step), specimen };
    }

    const emit = isInCode && generatesCode(this.job.emit) ? this.job.emit : undefined;
    const observe = async (passes: string[], input = specimen) =>
      (await laboratory.observe(this.#with({ passes, emit }), input)).failure;
    const isInList = !isInCode && named.some(({ name }) => `,${step},`.includes(`,${name},`));
    // A step of LLVM's is named after all its passes, so it changes with the list. It must stay the last.
    const fails = async (passes: string[], input = specimen) => {
      const seen = await observe(passes, input);
      if (!isInList) return isSameFailure(seen, failure);
      return hasSameCause(seen, failure) && `,${seen?.step}`.endsWith(`,${passes.at(-1)}`);
    };

    const spelt = (await this.#expand(this.passes, true)).map(({ name }) => name);
    const items = hasSameCause(await observe(spelt), failure) ? spelt : named.map(({ name }) => name);
    const leaves = leavesOf(items);
    const prefix = (length: number) => keepLeaves(items, (index) => index < length);
    const end = !isInList
      ? leaves.length
      : leaves.filter((leaf) => leaf === step).length === 1
        ? leaves.indexOf(step) + 1
        : await bisect(leaves.length, async (length) => hasSameCause(await observe(prefix(length)), failure));

    let passes = prefix(end);
    const apply = (...gone: (readonly number[])[]) =>
      keepLeaves(items, (index) => index < end && !gone.flat().includes(index));
    const accept = (kept: string[]) => {
      passes = kept;
    };
    await search({ count: isInList ? end - 1 : end, apply }, { jobs: laboratory.jobs, test: fails, accept });
    const pass = isInList ? present(leaves[end - 1]) : step;

    // What the passes before the guilty one make of the input is an input too, for the guilty one alone.
    const last = leavesOf(passes).length - Number(isInList);
    if ("ir" in specimen && last > 0) {
      const [before, rest] = [
        keepLeaves(passes, (index) => index < last),
        keepLeaves(passes, (index) => index >= last),
      ];
      const maker = this.#with({ passes: before, emit: formOf(laboratory.name) });
      const { result } = await laboratory.withFiles(specimen, (path) => maker.run(path, specimen));
      const made = result?.output === undefined ? undefined : { ir: Buffer.from(result.output) };
      if (made && (await fails(rest, made)))
        return { experiment: this.#with({ passes: rest, emit }, pass), specimen: made };
    }
    return { experiment: this.#with({ passes, emit }, pass), specimen };
  }
}
