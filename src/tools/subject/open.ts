/** The one way from what a user names to a launch that is ready to run. Every tool goes through it. */

import { extname } from "node:path";
import { isAnyArrayBuffer } from "node:util/types";
import { decodeProgramBinary, isProgramBinary } from "../../compiler/service/program-binary.js";
import type { Parameter } from "../../opencl/signature.js";
import { checkLiterals } from "../../opencl/source-text.js";
import type { Argument, Arguments } from "../../runtime/arguments.js";
import type { RunReport } from "../../runtime/device-kernel.js";
import type { Range } from "../../runtime/geometry.js";
import type { Kernel } from "../../runtime/kernel.js";
import { compile, type Program, startProgram } from "../../runtime/program.js";
import { InputError, within } from "../../support/errors.js";
import { decodeText, readBytes } from "../../support/files.js";
import { LIMITS } from "../../support/limits.js";
import { type Options, resolveOptions } from "../../support/options.js";
import { Progress } from "../../support/progress.js";
import { DEFAULT_TOLERANCE } from "./compare.js";
import { readLaunchFile, readSourceFile } from "./launch-file.js";
import { PipeBinding } from "./pipe-binding.js";
import { Scalars } from "./scalars.js";
import { readSimFile } from "./sim-file.js";
import type { Binding, BufferBinding, LaunchFlags, Subject } from "./subject.js";

const READERS: Record<string, (path: string, flags: LaunchFlags) => Subject> = {
  ".json": readLaunchFile,
  ".sim": readSimFile,
};

/** A file of any other kind is a source or a program binary. */
export function readSubject(path: string, flags: LaunchFlags = {}): Subject {
  return (READERS[extname(path).toLowerCase()] ?? readSourceFile)(path, flags);
}

/** Compiles a source, or loads a program binary. The caller's build options come after `ownOptions`, so they win. */
export async function openProgram(path: string, options: Options, ownOptions = ""): Promise<Program> {
  if (resolveOptions(options).check) await import("../check/option.js");
  const bytes = readBytes(path, LIMITS.textBytes);
  const buildOptions = `${ownOptions} ${resolveOptions(options).options}`.trim();
  if (!isProgramBinary(bytes))
    return compile(decodeText(checkLiterals(bytes, path), path), { ...options, file: path, options: buildOptions });
  if (buildOptions) throw new InputError(`${path} is a program binary, whose build options cannot be changed`);
  const binary = within(path, () => decodeProgramBinary(bytes));
  return startProgram(binary, resolveOptions(options)).promise();
}

/** Tuning a short kernel waits for it to have run long enough, which is not worth more patience than this. */
const MOST_WARM_UP_MILLISECONDS = 20_000;

export class OpenLaunch {
  readonly kernel: Kernel;
  readonly bindings: Binding[];
  readonly buffers: BufferBinding[];
  readonly args: Arguments;
  /** The buffers that the kernel may write. */
  readonly written: BufferBinding[];
  /** Takes what the kernel prints. Each launch prints the same, so only the first one's is passed on. */
  print = (output: Buffer): void => void process.stderr.write(output);
  /** The memory that no argument is read from. */
  readonly #unread: Set<ArrayBufferLike>;
  readonly #pipes = new Map<Binding, PipeBinding>();
  /** What they held before the first launch. */
  #inputs: [buffer: Uint8Array, input: Uint8Array][] | undefined;

  constructor(
    readonly subject: Subject,
    readonly program: Program,
  ) {
    this.kernel = program.kernel(subject.kernel);
    const { signature } = this.kernel;
    this.bindings = subject.bind(signature);
    this.buffers = this.bindings.filter((binding) => binding.kind === "buffer");
    this.written = this.buffers.filter(({ name }) =>
      signature.parameters.some(
        (known) => known.name === name && known.kind === "buffer" && known.written && known.pipe !== "read",
      ),
    );
    this.#unread = new Set(this.buffers.map(({ contents }) => contents.bytes.buffer));
    for (const binding of this.buffers) {
      const parameter = signature.parameters.find(({ name }) => name === binding.name);
      if (parameter?.kind !== "buffer" || !parameter.unread) this.#unread.delete(binding.contents.bytes.buffer);
      if (parameter?.kind === "buffer" && parameter.pipe)
        this.#pipes.set(binding, new PipeBinding(binding.contents, parameter.pipe));
    }
    const valueFor = (binding: Binding) => {
      if (binding.kind !== "buffer") return binding.value;
      const data = binding.given ?? binding.contents.bytes.buffer;
      return this.#pipes.get(binding)?.pipe ?? (binding.image ? { ...binding.image, data } : data);
    };
    this.args = Object.fromEntries(this.bindings.map((binding) => [binding.name, valueFor(binding)])) as Arguments;
  }

  /** The buffers that are marked as results, or if none is, those that the kernel may write. */
  get outputs(): BufferBinding[] {
    for (const pipe of this.#pipes.values()) pipe.collect();
    const marked = this.buffers.filter(({ isOutput, expected }) => isOutput || expected);
    return marked.length > 0 ? marked : this.written;
  }

  run(signal?: AbortSignal, kernel = this.kernel): Promise<RunReport> {
    this.reset();
    return kernel.run(this.subject.range, this.args, { signal });
  }

  /**
   * Launches again for the sake of timing, as a program's own loop would. What the kernel never reads is not put back,
   * since that would empty the processor's caches and send the pool to sleep.
   */
  repeat(): RunReport {
    this.reset(this.#unread);
    return this.kernel.runSync(this.subject.range, this.args);
  }

  /** Each launch starts from the same inputs, and so gives the same results. */
  reset(spared?: ReadonlySet<ArrayBufferLike>): void {
    for (const [bytes, input] of this.#inputs ?? []) if (!spared?.has(bytes.buffer)) bytes.set(input);
    for (const pipe of this.#pipes.values()) pipe.reset();
    this.program.print = this.#inputs ? () => {} : this.print;
    const memory = [
      ...this.written.map(({ contents }) => contents.bytes),
      new Uint8Array(this.program.variables ?? new ArrayBuffer(0)),
    ];
    this.#inputs ??= memory.map((bytes) => [bytes, bytes.slice()]);
  }

  /** Launches until the kernel has the code that it would keep in a long-running program. */
  async runUntilHot(signal?: AbortSignal): Promise<RunReport> {
    const deadline = performance.now() + MOST_WARM_UP_MILLISECONDS;
    using progress = new Progress();
    for (;;) {
      const report = await this.run(signal);
      progress.show(`tuning ${this.kernel.name}; --tier tuned skips the search`);
      if (report.settled || (report.tier === "tuned" && performance.now() > deadline)) return report;
      await this.kernel.waitForCompiler();
    }
  }
}

export async function openLaunch(path: string, flags: LaunchFlags = {}, options: Options = {}): Promise<OpenLaunch> {
  const subject = readSubject(path, flags);
  return new OpenLaunch(subject, await openProgram(subject.source, options, subject.options));
}

function bindValue(parameter: Parameter | undefined, name: string, value: Argument): Binding {
  const isMemory = ArrayBuffer.isView(value) || isAnyArrayBuffer(value);
  if (parameter?.kind !== "buffer" || parameter.pipe || !isMemory) return { kind: "other", name, value };
  const bytes = ArrayBuffer.isView(value)
    ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
    : new Uint8Array(value);
  return { kind: "buffer", name, contents: new Scalars(parameter.element, bytes), isOutput: false, given: value };
}

/**
 * A launch as the library's `run` takes it, for a tool. However often the tool launches it, its arrays end as after
 * one launch. Images and pipes are not put back between launches.
 */
export function launchOf(program: Program, kernel: string | undefined, range: Range, args: Arguments): OpenLaunch {
  const bind: Subject["bind"] = ({ parameters }) =>
    Object.entries(args).map(([name, value]) =>
      bindValue(
        parameters.find((known) => known.name === name),
        name,
        value,
      ),
    );
  const { file: source, options } = program.request;
  return new OpenLaunch({ source, kernel, options, range, tolerance: DEFAULT_TOLERANCE, bind }, program);
}
