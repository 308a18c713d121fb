/** What a sandbox does with a launch file. It compiles in its own process, so that a crash is seen in its pass. */
import { compileProgram } from "../../compiler/compile-program.js";
import { loadPlugins } from "../../compiler/plugins.js";
import { ready } from "../../compiler/service/scheduler.js";
import type { KernelRequest } from "../../opencl/artifact.js";
import type { Pass } from "../../passes/pass.js";
import { CPU } from "../../runtime/cpu/cpu-device.js";
import { Kernel } from "../../runtime/kernel.js";
import { Program } from "../../runtime/program.js";
import { CompileError, KernelError, present } from "../../support/errors.js";
import { entryOf } from "../../support/maps.js";
import { resolveOptions } from "../../support/options.js";
import { trialOf } from "../platform/trial-of.js";
import { type Failure, failureOf } from "../sandbox/failure.js";
import { enterStep } from "../sandbox/step.js";
import { compare } from "../subject/compare.js";
import { OpenLaunch, readSubject } from "../subject/open.js";
import { readProgram } from "../subject/read-program.js";
import { Scalars } from "../subject/scalars.js";
import type { Subject } from "../subject/subject.js";
import { type Code, withholding } from "./code.js";
import { exposeUndefined } from "./expose-undefined.js";
import { Ladder } from "./ladder.js";
import { findDifference, type Results } from "./results.js";
import type { Expected } from "./specimen.js";

export interface LaunchInput {
  path: string;
  code: Code;
  needsPlugins: boolean;
  /** The processor's time that a launch may take. */
  seconds: number;
}

/** Wrong code may read what an earlier launch left in local memory, and so be right by luck. */
const REPEATS = 3;

const REFERENCE = "the scalar code";

/** A launch's own limit is by the clock, so on a busy machine it is raised until the launch has had its time. */
async function patiently<Result>(seconds: number, run: (timeout: number) => Promise<Result> | Result): Promise<Result> {
  for (let timeout = seconds; ; timeout *= 2) {
    const before = process.cpuUsage();
    try {
      return await run(timeout);
    } catch (error) {
      const isStarved = process.cpuUsage(before).user < seconds * 5e5;
      if (!(error instanceof KernelError && error.message.includes("timed out") && isStarved)) throw error;
    }
  }
}

class Bench {
  readonly #programs = new Map<number, Program>();
  readonly #subject: Subject;

  private constructor(
    private readonly input: LaunchInput,
    readonly ladder: Ladder,
  ) {
    this.#subject = readSubject(input.path);
  }

  static async open(input: LaunchInput, first?: Pass[]): Promise<Bench> {
    return new Bench(input, new Ladder(await loadPlugins(input.code.plugin), input.needsPlugins, first));
  }

  get #title(): string {
    const { tier, plugin } = this.input.code;
    return `the ${tier} code${plugin?.length ? " with plug-ins" : ""}`;
  }

  /** With fresh buffers. */
  launchAt(height: number): OpenLaunch {
    const { plugins, key } = this.ladder.frontEnd(height);
    const program = entryOf(this.#programs, key, () => {
      const { tier: _tier, plugin: _plugin, withhold: _withhold, ...options } = this.input.code;
      const request = readProgram(this.#subject.source, this.#subject.options);
      const artifact = compileProgram(request, { plugins, verify: options.verify, beforePass: enterStep });
      return new Program(request, artifact, resolveOptions({ ...options, cacheSize: 0 }, {}));
    });
    return Object.assign(new OpenLaunch(this.#subject, program), { print: () => {} });
  }

  compile(request: KernelRequest, height: number) {
    const { tier, withhold } = this.input.code;
    return this.ladder.compile(withholding(request, withhold), tier, height, enterStep);
  }

  /** Of the buffers that are marked as results, or if none is, of all. */
  async runAt(height: number, repeats = 0): Promise<{ results: Results; seconds: number; again: Results[] }> {
    const { program, kernel } = this.launchAt(height);
    const tier = this.ladder.knowsLaunch(height) ? this.input.code.tier : "scalar";
    const step = height === 0 ? REFERENCE : this.#title;
    const build = (request: KernelRequest) => {
      enterStep(step);
      const artifact = this.compile(request, height);
      enterStep(step);
      return ready(artifact);
    };
    const code = program.kernelOn({ ...CPU, build }, kernel.signature, { ...program.options, tier });
    const run = () =>
      patiently(this.input.seconds, (timeout) => {
        const launch = this.launchAt(height);
        launch.reset();
        const { seconds } = new Kernel(code, program.groupRules).runSync(launch.subject.range, launch.args, {
          timeout,
        });
        const marked = launch.outputs.filter(({ isOutput }) => isOutput);
        const results = (marked.length > 0 ? marked : launch.buffers).map(
          ({ name, contents }) => [name, contents] as const,
        );
        return { results: new Map(results), seconds };
      });
    try {
      const [first, again] = [await run(), [] as Results[]];
      while (again.length < repeats) again.push((await run()).results);
      return { ...first, again };
    } finally {
      code.dispose();
    }
  }

  /** How the code at a height goes wrong where the reference does not. `isSubtle` says that `glasscl run` would not notice. */
  async differenceAt(
    height: number,
    expected: Results,
  ): Promise<(Failure & { isSubtle?: boolean; isSteady?: boolean }) | undefined> {
    const step = this.#title;
    try {
      const { results, again } = await this.runAt(height, REPEATS);
      const isSteady = again.every((each) => findDifference(each, expected));
      const detail = findDifference(results, expected);
      const exactly = { relative: 0, outliers: 0 };
      const isSubtle = [...results].every(([name, got]) => compare(got, expected.get(name) ?? got, exactly).agrees);
      return detail === undefined ? undefined : { kind: "wrong result", step, gist: "", detail, isSubtle, isSteady };
    } catch (error) {
      if (error instanceof KernelError) return failureOf(error, step);
      throw error;
    }
  }
}

const bytesOf = (results: Results): Expected =>
  Object.fromEntries([...results].map(([name, { bytes }]) => [name, bytes.slice()]));

/** The kernel's signature, and whether the source compiles only with the plug-ins. */
export async function survey({
  source,
  options,
  kernel,
  plugin,
}: Pick<Subject, "source" | "options" | "kernel"> & Pick<Code, "plugin">) {
  const request = readProgram(source, options);
  const signatureWith = async (paths?: string[]) => {
    const artifact = compileProgram(request, { plugins: await loadPlugins(paths), beforePass: enterStep });
    return new Program(request, artifact, resolveOptions({}, {})).kernel(kernel).signature;
  };
  try {
    return { signature: await signatureWith(), needsPlugins: false };
  } catch (error) {
    if (!(error instanceof CompileError && plugin?.length)) throw error;
    return { signature: await signatureWith(plugin), needsPlugins: true };
  }
}

/** Compiles the code and does not run it. */
export async function build(input: LaunchInput): Promise<{ candidates: number; rungs: string[] }> {
  const bench = await Bench.open(input);
  const { kernel, subject, args } = bench.launchAt(bench.ladder.top);
  const { candidates } = bench.compile(kernel.request(subject.range, args, input.code.tier), bench.ladder.top);
  return { candidates, rungs: bench.ladder.names };
}

/** Sets the code, or the one at `height`, against the reference. With `guilty`, the difference must arise at that height. */
export async function compareCodes({ height, guilty, ...input }: LaunchInput & { height?: number; guilty?: number }) {
  const bench = await Bench.open(input);
  const { results, seconds } = await bench.runAt(0);
  const difference = await bench.differenceAt(height ?? bench.ladder.top, results);
  const arisesAt = async (rung: number) =>
    (rung === 1 || !(await bench.differenceAt(rung - 1, results))) &&
    (rung === bench.ladder.top || (await bench.differenceAt(rung, results)));
  if (!difference || (guilty !== undefined && !(await arisesAt(guilty)))) return { seconds };
  return { seconds, difference, expected: bytesOf(results) };
}

/** The launch for another platform, and what the reference makes of it. */
export async function prepareTrial(input: LaunchInput) {
  const bench = await Bench.open(input);
  const { results, seconds } = await bench.runAt(0);
  return { trial: trialOf(bench.launchAt(0), 0), expected: bytesOf(results), seconds };
}

/** Clang's warnings that mean undefined behaviour which no run need show. */
const WARNINGS =
  /\[-W(return-type|return-mismatch|unsequenced|uninitialized|int-conversion|incompatible-pointer-types|division-by-zero|integer-overflow)\]/g;

const warningsIn = (log: string) => Array.from(log.matchAll(WARNINGS), ([, name = ""]) => name);

/** For a source without a launch. */
export function findWarnings({ path, options }: { path: string; options: string }) {
  return { kinds: warningsIn(compileProgram(readProgram(path, options), { beforePass: enterStep }).log), seconds: 0 };
}

/** The kinds of undefined behaviour that the launch has. `expected` is what the reference gave, if results are at stake. */
export async function findUndefined({
  expected,
  isForPlatform,
  ...input
}: LaunchInput & { expected?: Expected; isForPlatform: boolean }) {
  // Each crash costs a new process, and most never need the checker.
  const { check } = await import("../check/check.js");
  const bench = await Bench.open(input, exposeUndefined(isForPlatform));
  const kinds = warningsIn(bench.launchAt(0).program.log);
  enterStep("the checker");
  try {
    const { findings, seconds } = await patiently(input.seconds, async (timeout) => {
      const launch = bench.launchAt(0);
      launch.program.options.timeout = timeout;
      const result = await check(launch);
      if (result.failure) throw new KernelError(result.failure);
      return result;
    });
    kinds.push(...findings.map(({ kind }) => kind));
    if (expected && findings.length === 0) {
      const { results } = await bench.runAt(0);
      const plain = [...results].map(
        ([name, { element }]) => [name, new Scalars(element, present(expected[name]))] as const,
      );
      if (findDifference(results, new Map(plain))) kinds.push("results that are undefined");
    }
    return { kinds, seconds };
  } catch (error) {
    if (!(error instanceof KernelError)) throw error;
    return { kinds: [...kinds, "a launch that does not finish"], seconds: 0 };
  }
}
