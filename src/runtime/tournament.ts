/**
 * Finds the fastest of a tuned kernel's candidates. They give the same results, so real launches can time them: the
 * best so far and one challenger take turns, while the next challenger is compiled in the background.
 */
import { kernelKey } from "../compiler/service/build.js";
import { readCache, writeCache } from "../compiler/service/disk-cache.js";
import type { Pending } from "../compiler/service/scheduler.js";
import type { KernelArtifact, KernelRequest } from "../opencl/artifact.js";
import type { ResolvedOptions } from "../support/options.js";
import type { Code } from "./code.js";
import type { Device, JobTimes } from "./device.js";

/** One timing adds up launches until it has this much work. */
const SAMPLE_SECONDS = 300e-6;

/** After each round, the ratio of times that ends a duel. A wide gap shows at once, and a narrow one needs proof. */
const DECISIVE_RATIOS = [2, 1.25, 1.12, 1.08, 1.05, 1.04, 1.02];

/** A launch with less work than this is mostly overhead, which no candidate changes. */
const LEAST_WORK_SECONDS = 1e-6;

/** The same goes for one whose work is less than this share of its copies' time. */
const LEAST_WORK_TO_COPYING = 0.1;

/**
 * How long a kernel must run before it is worth compiling again, given how long that takes. The compiler takes a core
 * from the kernel, and the gain is a guess: so a tenth of a second is spent at once, and a second only after three.
 */
export const patienceFor = (seconds: number): number => Math.min(3 * seconds, 16 * seconds ** 3);

/** Launches wait while code is loaded, and for a GPU that is when the driver compiles it. */
const RUNNING_TO_LOADING = 3;

/** A process may end at any time, so the standing is saved after this much running time, and then less and less often. */
const FIRST_SAVE_SECONDS = 0.05;
const SAVE_GROWTH = 1.5;

interface Contender {
  code: Code;
  /** The least cost of one work-item, over the samples of this duel. */
  best: number;
}

interface Build {
  request: KernelRequest;
  pending: Pending<KernelArtifact>;
}

/** How far a tournament has come. It is cached, so that the next process goes on from there. */
interface Standing {
  best: number;
  /** The first candidate that has not been timed. */
  untried: number;
  /** The running time that counts towards its compilation, so that many short runs get there as one long one does. */
  credit: number;
}

export const earlierStanding = (request: KernelRequest, options: ResolvedOptions): Standing | undefined =>
  readCache<Standing>(options, kernelKey("choice", request));

export class Tournament {
  #champion: Contender | undefined;
  #challenger: Contender | undefined;
  #build: Build | undefined;
  #nextCandidate: number;
  #candidates = 1;
  #samples = 0;
  #sample = { work: 0, cost: 0, items: 0 };
  #untried: number;
  /** In this process. */
  #runningSeconds = 0;
  #nextSaveAt = FIRST_SAVE_SECONDS;
  /** The running time that has not yet paid for a challenger, and how much the next one needs. */
  #credit: number;
  #price = 0;
  /** Whether the latest challenger was asked for as the process began. */
  #hadWholeRun = false;

  /** `request` names no candidate. */
  constructor(
    readonly request: KernelRequest,
    readonly options: ResolvedOptions,
    readonly device: Device,
  ) {
    const { best = 0, untried = 1, credit = 0 } = earlierStanding(request, options) ?? {};
    this.#nextCandidate = this.#untried = untried;
    this.#credit = credit;
    this.#startBuild(best);
  }

  get compiling(): Pending<unknown> | undefined {
    return this.#build?.pending;
  }

  get settled(): boolean {
    return !this.#build && !this.#challenger && this.#nextCandidate >= this.#candidates;
  }

  get timing(): boolean {
    return this.#challenger !== undefined;
  }

  /** The code for the next launch, if there is any yet. */
  get code(): Code | undefined {
    return this.#onTurn?.code;
  }

  /** Takes in a candidate that has been compiled, and asks for the next. */
  advance(): void {
    if (this.#build && !this.#challenger && this.#build.pending.poll()) this.#admit(this.#build);
    if (this.#build || this.#nextCandidate >= this.#candidates || this.#credit < this.#price) return;
    this.#hadWholeRun = this.#runningSeconds < FIRST_SAVE_SECONDS;
    this.#startBuild(this.#nextCandidate++);
    this.#remember();
  }

  record(code: Code, { seconds, workSeconds, copySeconds = 0, units }: JobTimes, items: number, threads: number): void {
    if (this.settled) return;
    this.#runningSeconds += seconds;
    this.#credit += seconds;
    if (this.#runningSeconds > this.#nextSaveAt) {
      this.#nextSaveAt = this.#runningSeconds * SAVE_GROWTH;
      this.#remember();
    }
    if (workSeconds < Math.max(LEAST_WORK_SECONDS, LEAST_WORK_TO_COPYING * copySeconds) && !this.#build)
      this.#candidates = 0;
    const contender = this.#onTurn;
    if (!this.#champion || !this.#challenger || contender?.code !== code) return;

    const sample = this.#sample;
    sample.work += workSeconds;
    // The busiest thread's share: a candidate with fewer units than threads must pay for the idle ones.
    sample.cost += (workSeconds * Math.ceil(units / threads)) / units;
    sample.items += items;
    if (sample.work < SAMPLE_SECONDS) return;
    contender.best = Math.min(contender.best, sample.cost / sample.items);
    this.#sample = { work: 0, cost: 0, items: 0 };
    if (++this.#samples % 2 === 0) this.#judge(this.#champion, this.#challenger);
  }

  dispose(): void {
    this.#champion?.code.release();
    this.#challenger?.code.release();
  }

  /** The order is A B B A, so that launches that alternate in cost weigh on both alike. */
  get #onTurn(): Contender | undefined {
    return this.#challenger && (this.#samples + 1) & 2 ? this.#challenger : this.#champion;
  }

  #startBuild(candidate: number): void {
    const request = { ...this.request, candidate };
    this.#build = { request, pending: this.device.build(request, this.options, "background") };
  }

  #admit({ request, pending }: Build): void {
    this.#build = undefined;
    this.#credit -= this.#price;
    const compiled = performance.now();
    let code: Code;
    try {
      code = this.device.load(request, pending.wait(), this.options);
    } catch (error) {
      // The code that is running is right, so a launch need not fail for want of better.
      const reason = error instanceof Error ? error.message : String(error);
      process.emitWarning(`glasscl could not tune the kernel ${request.kernel.name}: ${reason}`);
      this.#passOver(request);
      return;
    }
    const loading = (performance.now() - compiled) / 1000;
    this.#price = Math.max(patienceFor(code.artifact.compileSeconds ?? 0), RUNNING_TO_LOADING * loading);
    if (this.#champion) {
      this.#champion.best = Number.POSITIVE_INFINITY;
      this.#challenger = { code, best: Number.POSITIVE_INFINITY };
      this.#samples = 0;
    } else {
      this.#champion = { code, best: Number.POSITIVE_INFINITY };
      this.#candidates = code.artifact.candidates;
      this.#untried = Math.max(this.#untried, (request.candidate ?? 0) + 1);
      if (this.#untried === 1) this.#remember();
    }
  }

  /** A challenger that failed is not tried again. If the first code failed, one other candidate gets its place. */
  #passOver({ candidate = 0 }: KernelRequest): void {
    if (this.#champion) {
      this.#untried = candidate + 1;
      this.#remember();
    } else if (this.#candidates === 1) this.#candidates = this.#nextCandidate + 1;
  }

  #judge(champion: Contender, challenger: Contender): void {
    const round = this.#samples / 2;
    const decisive = DECISIVE_RATIOS[round - 1] ?? 1;
    const wins = champion.best > challenger.best * decisive;
    if (!wins && challenger.best <= champion.best * decisive && round < DECISIVE_RATIOS.length) return;
    (wins ? champion : challenger).code.release();
    this.#champion = wins ? challenger : champion;
    this.#challenger = undefined;
    this.#untried = (challenger.code.request.candidate ?? 0) + 1;
    this.#remember();
  }

  /** Runs that are too short for the compiler to finish lose their earlier credit by trying, and so try seldom. */
  #remember(): void {
    if (!this.#champion) return;
    const isOvertaken = (earlierStanding(this.request, this.options)?.untried ?? 0) > this.#untried;
    if (isOvertaken) return;
    const credit = this.#build && this.#hadWholeRun ? Math.min(this.#credit, this.#runningSeconds) : this.#credit;
    const standing: Standing = { best: this.#champion.code.request.candidate ?? 0, untried: this.#untried, credit };
    writeCache(this.options, kernelKey("choice", this.request), standing);
  }
}
