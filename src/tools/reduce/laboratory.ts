/** Where candidates are tested: a scratch folder, the sandboxes, and the limits that they work under. */
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Scratch } from "../../support/scratch.js";
import { flagsOf, OPT_TASKS } from "../opt/job.js";
import type { Failure } from "../sandbox/failure.js";
import { Sandbox } from "../sandbox/sandbox.js";
import type { Limits } from "../sandbox/watchdog.js";
import { type Expected, filesOf, type Specimen } from "./specimen.js";

export interface Observation {
  failure?: Failure;
  /** The reference's results, which the saved launch file then expects. */
  expected?: Expected;
  /** Of the longest step that finished, and of the reference's launch. */
  longestSeconds?: number;
  launchSeconds?: number;
  /** How many candidates the tuned tier has. */
  candidates?: number;
  /** Whether only `reduce --once` can show it. */
  isSubtle?: boolean;
  /** Whether a wrong result came in each of several launches in a row. */
  isSteady?: boolean;
}

/** One way to make an input fail. */
export interface Experiment {
  /** What is tried, for the message that it does not fail. */
  title: string;
  run(path: string, specimen: Specimen): Promise<Observation>;
  /** The words of the command that shows the failure. */
  command(path: string, specimen: Specimen, observation: Observation): string[];
  /** Finds the guilty pass, and gives an experiment that fails only if that pass is still to blame. */
  narrow?(specimen: Specimen, failure: Failure): Promise<{ experiment: Experiment; specimen: Specimen }>;
  pass?: string;
  passes?: string[];
}

const LAUNCH_TASKS = new URL("launch-tasks.js", import.meta.url);

/** In a hurry, a step or a launch may take this many times what it took at first, and at least these many seconds. */
const PATIENCE = 5;
const LEAST_SECONDS = { step: 2, hangingStep: 0.2, launch: 0.2, checker: 30 };

export class Laboratory implements Disposable {
  readonly #scratch = new Scratch("reduce");
  readonly folder = this.#scratch.folder;
  readonly limits: Limits;
  readonly opt: Sandbox<typeof import("../opt/tasks.js")>;
  readonly launches: Sandbox<typeof import("./launch-tasks.js")>;
  /** Apart from the others, so that their crashes leave it warm. */
  readonly checker: Sandbox<typeof import("./launch-tasks.js")>;
  /** What the input did, while candidates get a quicker test, under limits that follow from that. */
  hurry: Observation | undefined;
  readonly #sandboxes: { refresh(): void }[] = [];
  readonly #owned = new Set<Disposable>();
  #made = 0;
  #isDisposed = false;

  /** Each candidate's main file is called `name`. */
  constructor(
    readonly name: string,
    readonly jobs: number,
    private readonly timeLimit: number,
    private readonly mebibytes: number,
  ) {
    this.limits = { seconds: (step) => this.#stepSeconds(step), bytes: mebibytes * 2 ** 20 };
    this.opt = this.sandbox(OPT_TASKS);
    this.launches = this.sandbox(LAUNCH_TASKS);
    // What the input's failure took says nothing of the checker's time.
    const seconds = () => Math.max(timeLimit, LEAST_SECONDS.checker);
    this.checker = this.sandbox(LAUNCH_TASKS, {}, { ...this.limits, seconds });
  }

  sandbox<Module extends Record<string, (input: never) => unknown>>(
    module: URL,
    environment?: NodeJS.ProcessEnv,
    limits = this.limits,
  ) {
    const sandbox = new Sandbox<Module>(module, limits, environment);
    this.#sandboxes.push(sandbox);
    this.#owned.add(sandbox);
    return sandbox;
  }

  /** For a process that must end with the laboratory, if it has not ended before. */
  own(end: () => void): Disposable {
    const owned = { [Symbol.dispose]: () => this.#owned.delete(owned) && end() };
    this.#owned.add(owned);
    return owned;
  }

  #stepSeconds(step: string): number {
    if (!this.hurry) return this.timeLimit;
    const { failure, longestSeconds = 0 } = this.hurry;
    const hangs = failure?.kind === "hang" && failure.step === step;
    const seconds = hangs
      ? Math.max(LEAST_SECONDS.hangingStep, 2 * longestSeconds)
      : Math.max(LEAST_SECONDS.step, PATIENCE * longestSeconds);
    return Math.min(this.timeLimit, Number(seconds.toPrecision(2)));
  }

  /** For a failure that is only seen as a limit is passed, the flags that set the limit. */
  limitFlags(failure: Failure | undefined): string[] {
    if (failure?.kind === "memory") return flagsOf({ memoryLimit: this.mebibytes });
    return failure?.kind === "hang" || failure?.gist.includes("timed out")
      ? flagsOf({ timeLimit: this.timeLimit })
      : [];
  }

  /** A launch is stopped before its step is, which spares the process. */
  launchSeconds(atFirst = this.hurry?.launchSeconds ?? 0): number {
    const most = this.#stepSeconds("") / 2;
    return this.hurry ? Math.min(most, Math.max(LEAST_SECONDS.launch, PATIENCE * atFirst)) : most;
  }

  /** Once it is disposed, nothing that was under way goes on: a process that it ended must not pass for a crash. */
  async withFiles<Result>(specimen: Specimen, use: (path: string) => Promise<Result>): Promise<Result> {
    const never = new Promise<never>(() => {});
    if (this.#isDisposed) return never;
    const folder = join(this.folder, `${this.#made++}`);
    mkdirSync(folder);
    for (const [name, contents] of Object.entries(filesOf(specimen, this.name)))
      writeFileSync(join(folder, name), contents);
    try {
      return await use(join(folder, this.name));
    } finally {
      rmSync(folder, { recursive: true, force: true });
      if (this.#isDisposed) await never;
    }
  }

  observe(experiment: Experiment, specimen: Specimen): Promise<Observation> {
    return this.withFiles(specimen, (path) => experiment.run(path, specimen));
  }

  /** A message about a candidate, with the name of the user's own file in it. */
  withoutScratch(text: string, file: string): string {
    return text
      .replaceAll(this.folder, "\0")
      .replace(/\0\/\d+\/.*?\.(cl|ll|bc|json)\b/g, () => file)
      .replaceAll("\0", this.folder);
  }

  refresh(): void {
    for (const sandbox of this.#sandboxes) sandbox.refresh();
  }

  [Symbol.dispose](): void {
    this.#isDisposed = true;
    for (const owned of this.#owned) owned[Symbol.dispose]();
    this.#scratch[Symbol.dispose]();
  }
}
