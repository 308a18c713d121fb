/** One kernel on a device: picks the code for each launch, runs it, and learns from the time that it took. */
import type { Pending } from "../compiler/service/scheduler.js";
import type { KernelArtifact, KernelRequest, LaunchFacts, Remark, Tier } from "../opencl/artifact.js";
import type { KernelSignature, Size3 } from "../opencl/signature.js";
import type { ResolvedOptions } from "../support/options.js";
import type { Code } from "./code.js";
import { CPU } from "./cpu/cpu-device.js";
import type { Device, JobSettings, JobTimes } from "./device.js";
import { basicFactOf, type Fact, type FactValue, factsOf } from "./facts.js";
import type { Launch } from "./launch.js";
import { type Choice, Tiering } from "./tiering.js";
import { earlierStanding, Tournament } from "./tournament.js";

export interface RunOptions {
  /** Stop the launch after this many seconds. */
  timeout?: number;
  signal?: AbortSignal;
}

/** What ran. */
export interface RunReport {
  tier: Tier;
  /** Which of the tuned tier's `candidates`. */
  candidate: number;
  candidates: number;
  block: KernelArtifact["block"];
  remarks: Remark[];
  /** How many threads took part. */
  threads: number;
  /** The local size, whether it was given or chosen. */
  local: Size3;
  /** The kernel's own time, without compiling. */
  seconds: number;
  /** Whether more launches like this one would go on using the same code. */
  settled: boolean;
  request: KernelRequest;
  artifact: KernelArtifact;
  /** The bytes that the JIT's linker or the GPU's driver was given, and where their entry point stands. */
  object: Uint8Array;
  address: number;
  /** A report for each code that ran as its descendants, with the time of all that code's launches. */
  children?: RunReport[];
}

const MOST_DIRECT_CODES = 16;

/** Code that a launch waits for: the first launch's, or that of a forced tier. */
interface Direct {
  request: KernelRequest;
  pending: Pending<KernelArtifact>;
  code?: Code;
}

export class DeviceKernel {
  readonly #basicFact: Fact;
  readonly #facts: Fact[];
  readonly #tiering: Tiering | undefined;
  readonly #direct = new Map<FactValue, Direct>();
  #secondsPerItem = Number.POSITIVE_INFINITY;

  constructor(
    readonly bitcode: Uint8Array,
    readonly signature: KernelSignature,
    readonly options: ResolvedOptions,
    readonly device: Device = CPU,
    adapt = (fact: Fact) => fact,
  ) {
    this.#basicFact = adapt(basicFactOf(signature));
    this.#facts = [...factsOf(signature), ...(device.facts ?? [])].map(adapt);
    const tune = (launch: Launch, facts: Fact[]) =>
      new Tournament(this.#request(launch, "tuned", facts), options, device);
    const wasTuned = (launch: Launch, facts: Fact[]) =>
      earlierStanding(this.#request(launch, "tuned", facts), options) !== undefined;
    this.#tiering = options.tier ? undefined : new Tiering(this.#basicFact, this.#facts, tune, wasTuned);
  }

  /** What the compiler is asked for when `tier` is forced. */
  request(launch: Launch, tier: Tier): KernelRequest {
    if (tier !== "tuned" || launch.geometry.items === 0) return this.#request(launch, tier, []);
    return { ...this.#request(launch, tier, this.#facts), candidate: this.options.candidate ?? 0 };
  }

  runSync(launch: Launch, timeout = this.options.timeout): RunReport {
    const choice = this.#choose(launch);
    const code = choice?.tournament?.code ?? this.#load(this.#findDirect(launch));
    return this.#conclude(
      code,
      launch,
      choice,
      this.device.runSync(code, launch, this.#settings(launch, choice, timeout)),
    );
  }

  /** `until` lets the caller give up on a wait for the compiler. */
  async run(
    launch: Launch,
    { timeout = this.options.timeout, signal }: RunOptions,
    until: (waited: Promise<unknown>) => Promise<unknown>,
  ): Promise<RunReport> {
    const choice = this.#choose(launch);
    let code = choice?.tournament?.code;
    while (!code) {
      const direct = this.#findDirect(launch);
      // A failure is thrown by `#load`, and what was found may have been dropped in the meantime.
      if (direct.pending.poll()) code = this.#load(direct);
      else await until(Promise.allSettled([direct.pending.promise()]));
    }
    code.hold();
    try {
      const result = await this.device.run(code, launch, this.#settings(launch, choice, timeout), signal);
      return this.#conclude(code, launch, choice, result);
    } finally {
      code.release();
    }
  }

  async waitForCompiler(): Promise<void> {
    await this.#tiering?.waitForCompiler();
  }

  /** Unloads the code. A later launch would load it again. */
  dispose(): void {
    this.#tiering?.dispose();
    for (const { code } of this.#direct.values()) code?.release();
    this.#direct.clear();
  }

  #choose(launch: Launch): Choice | undefined {
    return launch.geometry.items > 0 ? this.#tiering?.choose(launch) : undefined;
  }

  #request(launch: Launch, tier: Tier, stated: Fact[]): KernelRequest {
    const facts: LaunchFacts = { compact: false };
    for (const fact of [this.#basicFact, ...stated]) fact.state(facts, launch);
    const { verify, debug, block, plugin: plugins } = this.options;
    const { cpu, gpu } = this.device.processor(this.options);
    return { bitcode: this.bitcode, kernel: this.signature, tier, facts, cpu, gpu, verify, debug, block, plugins };
  }

  #findDirect(launch: Launch): Direct {
    const tier = this.options.tier ?? "quick";
    const basic = this.#basicFact.read(launch);
    const key = tier === "tuned" ? `${basic} ${this.#facts.map((fact) => fact.read(launch)).join(" ")}` : basic;
    const known = this.#direct.get(key);
    if (known) return known;
    for (const [oldest, { code }] of this.#direct) {
      if (this.#direct.size < MOST_DIRECT_CODES) break;
      this.#direct.delete(oldest);
      code?.release();
    }
    const request = this.request(launch, tier);
    const direct = { request, pending: this.device.build(request, this.options, "foreground") };
    this.#direct.set(key, direct);
    return direct;
  }

  #load(direct: Direct): Code {
    try {
      direct.code ??= this.device.load(direct.request, direct.pending.wait(), this.options);
      return direct.code;
    } catch (error) {
      // The compiler may have been killed from outside, so the next launch asks again.
      for (const [key, known] of this.#direct) if (known === direct) this.#direct.delete(key);
      throw error;
    }
  }

  #settings({ geometry }: Launch, choice: Choice | undefined, timeout: number | undefined): JobSettings {
    return {
      threads: this.options.threads,
      timeout,
      expectedWork: this.#secondsPerItem * geometry.items,
      countCpuTime: choice?.tournament?.timing ?? false,
    };
  }

  #conclude(code: Code, launch: Launch, choice: Choice | undefined, result: JobTimes): RunReport {
    const { items, local } = launch.geometry;
    if (items > 0) this.#secondsPerItem = result.workSeconds / items;
    if (choice) {
      choice.tournament?.record(code, result, items, this.options.threads);
      this.#tiering?.record(choice, result.seconds);
    }
    const { request, artifact, object, address } = code;
    return {
      tier: request.tier,
      candidate: request.candidate ?? 0,
      candidates: artifact.candidates,
      block: artifact.block,
      remarks: artifact.remarks,
      threads: result.threads,
      local: [local[0], local[1], local[2]],
      seconds: result.seconds,
      settled: choice?.settled ?? true,
      request,
      artifact,
      object,
      address,
    };
  }
}
