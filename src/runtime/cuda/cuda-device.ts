/** An NVIDIA GPU as one program's device: code is PTX, which the driver compiles and runs. */
import { setImmediate, setTimeout } from "node:timers/promises";
import { startKernelBuild } from "../../compiler/service/build.js";
import { type Priority, ready } from "../../compiler/service/scheduler.js";
import type { KernelArtifact, KernelRequest, ProgramArtifact } from "../../opencl/artifact.js";
import { placesLocalArguments } from "../../opencl/ptx.js";
import { InputError, KernelError, present } from "../../support/errors.js";
import type { ResolvedOptions } from "../../support/options.js";
import { badLaunch } from "../arguments.js";
import { Code } from "../code.js";
import type { Device, JobSettings, JobTimes } from "../device.js";
import { launchFact } from "../facts.js";
import type { Launch } from "../launch.js";
import { addressOf } from "../memory.js";
import { CONSTANTS, openGpu, textOf } from "./driver.js";
import { isAligned, LaunchMemory, Variables } from "./launch-memory.js";
import { ParameterBlock } from "./parameters.js";

/** A wait spins for this long, and after that looks once a millisecond. */
const SPIN_SECONDS = 0.02;
const NAP = new Int32Array(new SharedArrayBuffer(4));

const LOG_BYTES = 2 ** 14;

function loadModule(ptx: Uint8Array, kernel: string): number {
  const log = Buffer.alloc(LOG_BYTES);
  const { CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_GENERATE_LINE_INFO } = CONSTANTS;
  const options = Int32Array.of(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_GENERATE_LINE_INFO);
  const values = BigUint64Array.from([addressOf(log), log.length - 1, 1], BigInt);
  try {
    return openGpu().get("cuModuleLoadDataEx", Buffer.concat([ptx, Buffer.alloc(1)]), options.length, options, values);
  } catch (cause) {
    if (!(cause instanceof InputError)) throw cause;
    throw new InputError(`cannot load kernel ${kernel} on the GPU: ${cause.message}\n${textOf(log)}`.trimEnd(), {
      cause,
    });
  }
}

interface Loaded {
  parameters: ParameterBlock;
  /** The most for `local` arguments that the driver has been told of. Absent where the code has its own room for them. */
  localBytes: number | undefined;
}
const loaded = new WeakMap<Code, Loaded>();

export class CudaDevice implements Device {
  recorder = 0;
  readonly facts = [launchFact("aligned", isAligned, isAligned)];
  #variables: Variables | undefined;

  constructor(readonly program: { artifact: ProgramArtifact; variables: ArrayBuffer | undefined }) {}

  processor({ gpu }: ResolvedOptions) {
    return { gpu: gpu ?? openGpu().architecture };
  }

  build(request: KernelRequest, options: ResolvedOptions, priority: Priority) {
    const shipped = this.program.artifact.shipped?.[request.kernel.name];
    return shipped ? ready(shipped) : startKernelBuild(request, options, priority);
  }

  load(request: KernelRequest, artifact: KernelArtifact): Code {
    const gpu = openGpu();
    const module = loadModule(artifact.object, request.kernel.name);
    const func = gpu.get("cuModuleGetFunction", module, Buffer.from(`${artifact.entry}\0`));
    const code = new Code(request, artifact, artifact.object, func, () => gpu.free("cuModuleUnload", module));
    const parameters = new ParameterBlock(request.kernel, artifact);
    loaded.set(code, { parameters, localBytes: placesLocalArguments(request) ? undefined : 0 });
    return code;
  }

  runSync(code: Code, launch: Launch, { timeout }: JobSettings): JobTimes {
    const steps = this.#run(code, launch, timeout);
    for (let step = steps.next(); ; step = steps.next()) {
      if (step.done) return step.value;
      if (step.value === "nap") Atomics.wait(NAP, 0, 0, 1);
    }
  }

  async run(code: Code, launch: Launch, { timeout }: JobSettings, signal?: AbortSignal): Promise<JobTimes> {
    const steps = this.#run(code, launch, timeout, signal);
    for (let step = steps.next(); ; step = steps.next()) {
      if (step.done) return step.value;
      await (step.value === "nap" ? setTimeout(1) : setImmediate());
    }
  }

  /** Yields while the kernel runs. A blocking wait in the driver could be neither timed out nor aborted. */
  *#run(code: Code, launch: Launch, timeout?: number, signal?: AbortSignal): Generator<"spin" | "nap", JobTimes> {
    const { items } = launch.geometry;
    if (items === 0) return { seconds: 0, workSeconds: 0, threads: 0, units: 0 };
    const gpu = openGpu();
    const { name, location, services } = code.request.kernel;
    const { artifact, variables } = this.program;
    if (services?.variables !== undefined)
      this.#variables ??= new Variables(present(variables), present(artifact.variables));

    const before = performance.now();
    using memory = new LaunchMemory(launch.arguments);
    memory.upload(this.#variables);
    const state = present(loaded.get(code));
    const localBytes = this.#allowLocalMemory(code, state, memory.localBytes);
    // They are no part of the kernel's time.
    gpu.finishCopies();
    const start = performance.now();
    state.parameters.launch(code.address, launch, memory.words, localBytes, this.recorder);
    const elapsed = () => (performance.now() - start) / 1000;
    while (!gpu.hasFinished(name)) {
      const seconds = elapsed();
      if (signal?.aborted || seconds > (timeout ?? seconds)) {
        gpu.abandon(name);
        const event = `${signal?.aborted ? "was aborted" : "timed out"} after ${seconds.toPrecision(3)} s`;
        throw new KernelError(`${location.file}:${location.line}: kernel ${name} ${event}`, { cause: signal?.reason });
      }
      yield seconds < SPIN_SECONDS ? "spin" : "nap";
    }
    const seconds = elapsed();
    memory.download();
    const copySeconds = (performance.now() - before) / 1000 - seconds;
    return { seconds, workSeconds: seconds, copySeconds, threads: items, units: items };
  }

  /** Gives how much dynamic shared memory the launch needs. */
  #allowLocalMemory(code: Code, state: Loaded, bytes: number): number {
    if (state.localBytes === undefined) return 0;
    if (bytes <= state.localBytes) return bytes;
    const [gpu, { kernel }] = [openGpu(), code.request];
    const [needed, limit] = [kernel.localBytes + bytes, gpu.attribute("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN")];
    if (needed > limit) throw badLaunch(kernel, `it needs ${needed} bytes of local memory, and the GPU has ${limit}`);
    gpu.call("cuFuncSetAttribute", code.address, CONSTANTS.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes);
    state.localBytes = bytes;
    return bytes;
  }
}
