/** A kernel as the library shows it: launches are given as plain values, and checked before anything runs. */

import type { KernelRequest, Tier } from "../opencl/artifact.js";
import type { KernelSignature } from "../opencl/signature.js";
import { KernelError } from "../support/errors.js";
import { OPTIONS } from "../support/options.js";
import { type Arguments, badLaunch, bindArguments } from "./arguments.js";
import type { DeviceKernel, RunOptions, RunReport } from "./device-kernel.js";
import { GeometryResolver, type GroupRules, type Range } from "./geometry.js";
import { HeldMemory } from "./held-memory.js";
import { ArgumentBlock, type Launch } from "./launch.js";
import { show } from "./values.js";

/** Settles when the last asynchronous launch has. Launches run in the order of their calls. */
let lastLaunch: Promise<unknown> = Promise.resolve();

export class Kernel {
  readonly signature: KernelSignature;
  readonly #device: DeviceKernel;
  readonly #geometries: GeometryResolver;
  readonly #block: ArgumentBlock;

  constructor(device: DeviceKernel, rules: GroupRules) {
    this.signature = device.signature;
    this.#device = device;
    this.#geometries = new GeometryResolver(this.signature, rules);
    this.#block = new ArgumentBlock(this.signature);
  }

  get name(): string {
    return this.signature.name;
  }

  /** Runs on this thread and the pool's, and returns when the kernel has finished. */
  runSync(range: Range, args: Arguments = {}, options?: RunOptions): RunReport {
    const launch = this.#check(range, args, this.#block, options);
    if (options?.signal?.aborted) throw this.#abortedEarly(options.signal);
    return this.#device.runSync(launch, options?.timeout);
  }

  /** Runs off this thread, after the launches that were started before. Leave its arrays alone until it settles. */
  async run(range: Range, args: Arguments = {}, options: RunOptions = {}): Promise<RunReport> {
    const launch = this.#check(range, args, new ArgumentBlock(this.signature, true), options);
    using memory = new HeldMemory(launch.arguments);
    const checkMemory = () => {
      const { lost } = memory;
      if (lost)
        throw badLaunch(this.signature, `the argument "${lost}" was detached or shrunk before the launch ended`);
    };

    const until = (waited: Promise<unknown>) => this.#unlessAborted(waited, options.signal);
    const earlier = lastLaunch;
    const report = until(earlier)
      .then(() => {
        checkMemory();
        return this.#device.run(launch, options, until);
      })
      .finally(checkMemory);
    lastLaunch = Promise.allSettled([earlier, report]).then(() => {});
    return await report;
  }

  /** What the compiler would be asked for if this launch ran with `tier` forced. Nothing is compiled or run. */
  request(range: Range, args: Arguments, tier: Tier): KernelRequest {
    return this.#device.request(this.#check(range, args, this.#block), tier);
  }

  /** Resolves when the tuned code that is being compiled for this kernel, if any, is ready for the next launch. */
  waitForCompiler(): Promise<void> {
    return this.#device.waitForCompiler();
  }

  #check(range: Range, args: Arguments, block: ArgumentBlock, options?: RunOptions): Launch {
    const refuse = (problem: string) => badLaunch(this.signature, problem);
    if (typeof range !== "object" || range === null || Array.isArray(range)) {
      throw refuse(`the sizes must be an object such as { global: [1024] }, not ${show(range)}`);
    }
    for (const key in range) {
      if (key !== "global" && key !== "local" && key !== "offset") {
        throw refuse(`the sizes are global, local and offset; there is no "${key}"`);
      }
    }
    for (const key in options) {
      if (key !== "timeout" && key !== "signal") throw refuse(`a run takes timeout and signal; there is no "${key}"`);
    }
    const timeout: unknown = options?.timeout;
    if (timeout !== undefined && !OPTIONS.timeout.type.accepts(timeout)) {
      throw refuse(`timeout must be ${OPTIONS.timeout.type.expected}, not ${show(timeout)}`);
    }
    const geometry = this.#geometries.resolve(range);
    if ("problem" in geometry) throw refuse(geometry.problem);
    bindArguments(block, args);
    return { geometry, arguments: block };
  }

  #abortedEarly(signal: AbortSignal): KernelError {
    return new KernelError(`kernel ${this.name} was aborted before it started`, { cause: signal.reason });
  }

  async #unlessAborted(waited: Promise<unknown>, signal: AbortSignal | undefined): Promise<void> {
    let giveUp = () => {};
    await new Promise<unknown>((resolve) => {
      giveUp = () => resolve(undefined);
      signal?.addEventListener("abort", giveUp);
      if (signal?.aborted) giveUp();
      else waited.then(resolve);
    });
    signal?.removeEventListener("abort", giveUp);
    if (signal?.aborted) throw this.#abortedEarly(signal);
  }
}
