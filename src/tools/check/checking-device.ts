/** The CPU, as a device that instruments each kernel that it builds, and reads the findings after each launch. */
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { startTask } from "../../compiler/service/build.js";
import type { Priority } from "../../compiler/service/scheduler.js";
import type { KernelArtifact, KernelRequest } from "../../opencl/artifact.js";
import type { KernelSignature } from "../../opencl/signature.js";
import type { Code } from "../../runtime/code.js";
import { CPU } from "../../runtime/cpu/cpu-device.js";
import type { Device, JobSettings, JobTimes } from "../../runtime/device.js";
import type { DeviceKernel } from "../../runtime/device-kernel.js";
import { ArgumentBlock, type Launch, type Slot } from "../../runtime/launch.js";
import { addressOf } from "../../runtime/memory.js";
import type { Program } from "../../runtime/program.js";
import { writeUint64 } from "../../runtime/values.js";
import { InputError, present } from "../../support/errors.js";
import { PACKAGE_ROOT } from "../../support/folders.js";
import type { ResolvedOptions } from "../../support/options.js";
import { Sources } from "../sources.js";
import { decodeFindings } from "./decode.js";
import { type CheckName, DEFAULT_CHECKS, type Finding, KINDS } from "./finding.js";
import { type BufferNote, type KnownBuffer, LaunchState } from "./launch-state.js";
import { followsItems, type Instrumentation, type InstrumentedKernel } from "./tables.js";

export interface CheckSettings {
  /** Memory is checked in any case. */
  checks?: CheckName[] | undefined;
  /** Also report work-items that write the same value to one place. */
  uniformWrites?: boolean | undefined;
  /** Run only the first work-group and the last. */
  quick?: boolean | undefined;
}

/** Whoever runs the launches. */
export interface Client {
  noteOf?(slot: Slot, index: number): BufferNote | undefined;
  /** Buffers that a kernel may reach without being given them. */
  otherBuffers?(): KnownBuffer[];
  /** Present if it asks what launches touch. Whether it now needs the reads of buffers that are not written. */
  tracksAll?(): boolean;
  /** After each launch, even one that was stopped, and each of its children. */
  launched(findings: Finding[], state: LaunchState): void;
}

/** Register allocation takes time that grows with the square of the guards, and past this many, seconds. */
const MOST_OPTIMISED_SITES = 800;

const INSTRUMENT = pathToFileURL(join(PACKAGE_ROOT, "dist/tools/check/instrument/instrument.js"));

export class CheckingDevice implements Device {
  readonly processor = CPU.processor;
  readonly #wanted: Instrumentation;
  readonly #instrumented = new Map<string, InstrumentedKernel>();
  readonly #sources: Sources;
  /** The arguments of the last launch that was not a child's. */
  #inherited: KnownBuffer[] = [];

  /** `interior` says that pointer arguments may point into the middle of their buffers. */
  constructor(
    private readonly program: Program,
    private readonly settings: CheckSettings,
    private readonly client: Client,
    interior = false,
  ) {
    if (program.request.target)
      throw new InputError("kernels are checked on the CPU, so checking takes no other device");
    const { checks = DEFAULT_CHECKS, quick = false } = settings;
    const has = (name: CheckName) => checks.includes(name);
    // What a launch touched is read from the race detector's memory.
    const races = has("races") || (has("order") && client.tracksAll !== undefined);
    this.#wanted = { races, barriers: has("barriers"), uninitialized: has("uninitialized"), quick, interior };
    this.#sources = new Sources(program);
  }

  /** A checked kernel is never tuned. */
  kernel(signature: KernelSignature, options: ResolvedOptions): DeviceKernel {
    const tier = options.tier === "scalar" || (followsItems(this.#wanted) && !options.tier) ? "scalar" : "quick";
    return this.program.kernelOn(this, signature, { ...options, tier });
  }

  build(request: KernelRequest, options: ResolvedOptions, priority: Priority) {
    return CPU.build(this.#checked(request), options, priority);
  }

  load(request: KernelRequest, artifact: KernelArtifact, options: ResolvedOptions): Code {
    return CPU.load(this.#checked(request), artifact, options);
  }

  runSync(code: Code, launch: Launch, settings: JobSettings): JobTimes {
    using state = this.#prepare(code, launch);
    try {
      return CPU.runSync(code, withState(state), this.#limit(settings));
    } finally {
      this.#conclude(state);
    }
  }

  async run(code: Code, launch: Launch, settings: JobSettings, signal?: AbortSignal): Promise<JobTimes> {
    using state = this.#prepare(code, launch);
    try {
      return await CPU.run(code, withState(state), this.#limit(settings), signal);
    } finally {
      this.#conclude(state);
    }
  }

  #checked(request: KernelRequest): KernelRequest {
    const { name } = request.kernel;
    const variables = this.program.artifact.variables?.places ?? [];
    const input = {
      bitcode: request.bitcode,
      kernel: request.kernel,
      variables,
      wanted: this.#wanted,
      verify: !!request.verify,
    };
    const made =
      this.#instrumented.get(name) ??
      startTask<typeof import("./instrument/instrument.js")>(INSTRUMENT, input, {
        ...this.program.options,
        plugin: undefined,
      }).wait();
    this.#instrumented.set(name, made);
    return { ...request, bitcode: made.bitcode, kernel: made.kernel, hasty: made.sites.length > MOST_OPTIMISED_SITES };
  }

  #limit(settings: JobSettings): JobSettings {
    return followsItems(this.#wanted) ? { ...settings, threads: 1 } : settings;
  }

  #prepare({ request: { kernel } }: Code, launch: Launch): LaunchState {
    const { client, program } = this;
    const { slots } = launch.arguments;
    const isChild = program.artifact.blocks.some(({ name }) => name === kernel.name);
    const notes = slots.map((slot, index) =>
      isChild || slot.parameter.kind !== "buffer" ? undefined : client.noteOf?.(slot, index),
    );
    if (!isChild) {
      this.#inherited = slots.flatMap(({ parameter: { kind, name }, extent }, index) =>
        kind === "buffer" ? [{ name, ...extent, ...notes[index] }] : [],
      );
    }
    return new LaunchState(present(this.#instrumented.get(kernel.name)), launch, this.#wanted, {
      notes,
      others: () => [...(isChild ? this.#inherited : []), ...(client.otherBuffers?.() ?? [])],
      variables: program.variables ? addressOf(program.variables) : 0,
      tracksAll: client.tracksAll?.() ?? false,
      reportsSameValues: this.settings.uniformWrites ?? false,
    });
  }

  #conclude(state: LaunchState): void {
    const wanted = ["memory", ...(this.settings.checks ?? DEFAULT_CHECKS)];
    const findings = decodeFindings(state, this.#sources).filter(({ kind }) => wanted.includes(KINDS[kind]));
    this.client.launched(findings, state);
  }
}

function withState({ code: { kernel }, launch, address }: LaunchState): Launch {
  const block = new ArgumentBlock(kernel);
  block.bytes.set(launch.arguments.bytes);
  for (const [index, { extent }] of block.slots.entries()) Object.assign(extent, launch.arguments.slots[index]?.extent);
  writeUint64(block.view, present(kernel.services?.tool), address);
  return { geometry: launch.geometry, arguments: block };
}
