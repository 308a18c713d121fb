/** A compiled program, and the ways to get one: from source or from a binary, waiting or not. */

import { resolve } from "node:path";
import { startProgramBuild } from "../compiler/service/build.js";
import {
  decodeProgramBinary,
  encodeProgramBinary,
  type ProgramBinary,
  withHeaders,
} from "../compiler/service/program-binary.js";
import { type Pending, ready } from "../compiler/service/scheduler.js";
import { startJit } from "../llvm/jit.js";
import type { KernelRequest, ProgramArtifact, ProgramRequest } from "../opencl/artifact.js";
import { hasBuildOption, translateBuildOptions } from "../opencl/build-options.js";
import { GPU_LIMITS, WARP_LANES } from "../opencl/ptx.js";
import type { KernelSignature } from "../opencl/signature.js";
import { InputError, present } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";
import { type DeviceName, GPUS, type Options, type ResolvedOptions, resolveOptions } from "../support/options.js";
import { CPU } from "./cpu/cpu-device.js";
import { startPool } from "./cpu/pool.js";
import { CudaDevice } from "./cuda/cuda-device.js";
import type { Device } from "./device.js";
import { DeviceKernel } from "./device-kernel.js";
import type { GroupRules } from "./geometry.js";
import { Kernel } from "./kernel.js";
import { initialiseVariables, ServedKernel, type Server } from "./served-kernel.js";
import { show } from "./values.js";

export interface CompileOptions extends Options {
  /** The name of the source in messages. Headers are looked for beside it. */
  file?: string;
  /** The folder against which `file`, `#include` and `-I` are resolved. The default is the current one. */
  directory?: string;
}

/** Options that may differ between the kernels of one program. */
export type KernelOptions = Omit<Options, "options">;

/** Serves the option `check`. The checker is a tool, so each way in that takes the option has it sign in here. */
export const checking: {
  kernelFor?: (program: Program, signature: KernelSignature, options: ResolvedOptions) => DeviceKernel;
} = {};

export class Program implements Server {
  readonly #devices = new Map<string, DeviceKernel>();
  /** The same source, for the other device. */
  #twin: Program | undefined;
  readonly device: Device;
  readonly groupRules: GroupRules;
  /** The memory of its program-scope variables. */
  readonly variables: ArrayBuffer | undefined;
  /** Takes what a launch printed, when the launch ends. Replace it to keep that from standard output. */
  print = (output: Buffer): void => void process.stdout.write(output);

  constructor(
    readonly request: ProgramRequest,
    readonly artifact: ProgramArtifact,
    readonly options: ResolvedOptions,
  ) {
    const flags = translateBuildOptions(request.options, request.directory);
    const version = flags.findLast((flag) => flag.startsWith("-cl-std=")) ?? "";
    const uniform = !/CL[23]/.test(version) || flags.includes("-cl-uniform-work-group-size");
    this.device = request.target ? new CudaDevice(this) : CPU;
    this.groupRules = request.target
      ? { uniform, mostItems: GPU_LIMITS.groupItems, mostDeep: GPU_LIMITS.groupDepth, lanes: WARP_LANES }
      : { uniform, mostItems: LIMITS.groupItems };
    this.variables = artifact.variables && initialiseVariables(artifact.variables);
  }

  get kernels(): KernelSignature[] {
    return this.artifact.kernels;
  }

  /** The compiler's warnings. */
  get log(): string {
    return this.artifact.log;
  }

  /** The name may be left out if there is only one kernel. */
  kernel(name?: string, options: KernelOptions = {}): Kernel {
    return new Kernel(this.deviceKernel(name, options), this.on(options.device).groupRules);
  }

  /** The program for a device: this one, or one that is built when it is first asked for, with variables of its own. */
  on(device: DeviceName | undefined): Program {
    if (device === undefined || device === this.options.device) return this;
    if (!this.#twin) {
      const request = withHeaders(this.request, this.artifact.headers);
      this.#twin = startProgram({ request }, resolveOptions({ ...this.options, device }, {})).wait();
      this.#twin.print = (output) => this.print(output);
    }
    return this.#twin;
  }

  /** The kernel without the checks of its arguments. Those of one name and options share their code and tuning. */
  deviceKernel(name: string | undefined, options: KernelOptions = {}): DeviceKernel {
    const owner = this.on(options.device);
    if (owner !== this) return owner.deviceKernel(name, options);
    const signature = this.#find(name);
    const given = Object.entries(options).filter(([, value]) => value !== undefined);
    const key = JSON.stringify([signature.name, given]);
    let device = this.#devices.get(key);
    if (!device) {
      const resolved = resolveOptions({ ...this.options, ...Object.fromEntries(given) }, {});
      if (this.artifact.shipped) resolved.tier = "quick";
      device = resolved.check
        ? present(checking.kernelFor, "the checker")(this, signature, resolved)
        : this.kernelOn(this.device, signature, resolved);
      this.#devices.set(key, device);
    }
    return device;
  }

  /** What the compiler is asked for to get code that assumes nothing that a usual launch could break. */
  aheadOfTime(kernel: KernelSignature): KernelRequest {
    const { tier = "quick", cpu, gpu = GPUS[0], verify, plugin: plugins } = this.options;
    const processor = this.request.target ? { gpu } : { cpu };
    // A GPU's code may be all that a machine has, so it must serve buffers of any size.
    const facts = { compact: !this.request.target };
    return { bitcode: this.artifact.bitcode, kernel, tier, facts, ...processor, verify, plugins };
  }

  /** A kernel with code of its own, which the caller disposes of. A tool may give a device that wraps the real one. */
  kernelOn(device: Device, signature: KernelSignature, options: ResolvedOptions): DeviceKernel {
    return signature.services
      ? new ServedKernel(this, signature, options, device)
      : new DeviceKernel(this.artifact.bitcode, signature, options, device);
  }

  /** Bytes for `loadProgram`, which need neither the source's files nor this version of glasscl. */
  binary(): Uint8Array {
    const { request, artifact, options } = this;
    if (!request.target) return encodeProgramBinary(this);
    const build = (kernel: KernelSignature) =>
      this.device.build(this.aheadOfTime(kernel), options, "foreground").wait();
    const shipped = Object.fromEntries(this.kernels.map((kernel) => [kernel.name, build(kernel)]));
    return encodeProgramBinary({ request, artifact: { ...artifact, shipped } });
  }

  /** Unloads the program's machine code now, without waiting for the garbage collector. */
  dispose(): void {
    for (const device of this.#devices.values()) device.dispose();
    this.#twin?.dispose();
  }

  #find(name: string | undefined): KernelSignature {
    const { kernels } = this;
    const found = kernels.find((kernel) => (name === undefined ? kernels.length === 1 : kernel.name === name));
    if (found) return found;
    const { file } = this.request;
    if (kernels.length === 0) throw new InputError(`${file} has no kernels`);
    const problem = name === undefined ? "more than one kernel, so name one" : `no kernel ${show(name)}`;
    throw new InputError(`${file} has ${problem}; its kernels are ${kernels.map((kernel) => kernel.name).join(", ")}`);
  }
}

export function startProgram(binary: ProgramBinary, given: ResolvedOptions): Pending<Program> {
  const device = given.device ?? (binary.request.target ? "cuda" : "cpu");
  const request: ProgramRequest = { ...binary.request, target: device === "cuda" ? "nvptx64" : undefined };
  const artifact = request.target === binary.request.target ? binary.artifact : undefined;
  // Only the caller's options name plug-ins, never a binary. No cache key could cover all that one depends on.
  const plugins = given.plugin?.map((path) => resolve(path));
  const options = plugins?.length ? { ...given, device, plugin: plugins, cacheSize: 0 } : { ...given, device };
  if (hasBuildOption(request.options, "-g")) options.debug = true;
  if (options.debug) options.tier ??= "scalar";
  const build = artifact && !plugins?.length ? ready(artifact) : startProgramBuild({ ...request, plugins }, options);
  if (device === "cpu") {
    // While the compiler works, this thread has time to spare.
    startJit();
    startPool();
  }
  return {
    poll: build.poll,
    wait: () => new Program(request, build.wait(), options),
    promise: async () => new Program(request, await build.promise(), options),
  };
}

function startCompiling(source: string, { file = "kernel.cl", directory = ".", ...given }: CompileOptions) {
  for (const [name, value] of Object.entries({ source, file, directory })) {
    if (typeof value !== "string") throw new InputError(`the ${name} must be a string, not ${show(value)}`);
  }
  const options = resolveOptions(given);
  const buildOptions = options.debug ? `${options.options} -g` : options.options;
  return startProgram({ request: { source, file, directory: resolve(directory), options: buildOptions } }, options);
}

function startLoading(binary: Uint8Array, given: KernelOptions) {
  if (!ArrayBuffer.isView(binary)) throw new InputError(`a program binary must be a Uint8Array, not ${show(binary)}`);
  return startProgram(decodeProgramBinary(binary), resolveOptions(given));
}

export async function compile(source: string, options: CompileOptions = {}): Promise<Program> {
  return startCompiling(source, options).promise();
}

export function compileSync(source: string, options: CompileOptions = {}): Program {
  return startCompiling(source, options).wait();
}

export async function loadProgram(binary: Uint8Array, options: KernelOptions = {}): Promise<Program> {
  return startLoading(binary, options).promise();
}

export function loadProgramSync(binary: Uint8Array, options: KernelOptions = {}): Program {
  return startLoading(binary, options).wait();
}
