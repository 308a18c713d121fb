/** Runs loaded code on the native thread pool (native/pool.c), on this thread or off it. */

import type { EventEmitter } from "node:events";
import koffi from "koffi";
import { type KernelArtifact, LAUNCH_FIELD_COUNT, LAUNCH_FIELDS, SCRATCH_ALIGNMENT } from "../../opencl/artifact.js";
import { assert, present } from "../../support/errors.js";
import { buildNativeLibrary } from "../../support/native-library.js";
import { WORKER } from "../../support/node-addon.js";
import { roundUp } from "../../support/sizes.js";
import type { Code } from "../code.js";
import type { JobSettings, JobTimes } from "../device.js";
import type { Geometry } from "../geometry.js";
import type { Launch, Member } from "../launch.js";
import { addressOf } from "../memory.js";
import { readUint64, writeUint64 } from "../values.js";
import { itemAreaOf, writeLaunchBlock } from "./launch-block.js";

const STATUSES = [
  "done",
  "bad address",
  "stack overflow",
  "trap",
  "timed out",
  "interrupted",
  "aborted",
  "no memory",
] as const;
export type Status = (typeof STATUSES)[number];

/** The byte offsets of the fields of `Job`. */
const JOB = {
  entry: 0,
  launch: 8,
  arguments: 16,
  scratchBytes: 24,
  units: 32,
  threads: 40,
  timeout: 48,
  expectShort: 56,
  interruptible: 64,
  countCpuTime: 72,
  bracketed: 80,
  worker: 88,
  status: 96,
  threadsUsed: 104,
  workTime: 112,
  elapsed: 120,
  faultAddress: 128,
  faultPc: 136,
  faultCaller: 144,
};
/** The same of `Series`, and of each of its members. */
const SERIES = { entry: 0, argumentWords: 8, count: 16, members: 24 };
const MEMBER = { begin: 0, end: 8, firstArgument: 16, launch: 24, size: 24 + 8 * LAUNCH_FIELD_COUNT };
const LAUNCH_AT = 256;
const ARGUMENTS_AT = LAUNCH_AT + roundUp(8 * LAUNCH_FIELD_COUNT, 128);

/** Waking another thread costs more than it saves on less work than this, so the caller starts alone. */
const SHORT_SECONDS = 5e-6;

/**
 * For a process that has other things to do during a launch that it waits for. `carry` may have another thread call
 * the native function `run` with `job`, and says whether it has done so and the job is over.
 */
export const standIn: { carry?: (run: number, job: number, expectedSeconds: number) => boolean } = {};

export interface JobResult extends JobTimes {
  status: Status;
  /** Where a launch that is not done stopped. An address that is not known is 0. */
  stop?: { address: number; pc: number; caller: number };
}

export const buildPool = () => buildNativeLibrary("pool");

/** Whether the program listens for Ctrl-C, or undefined if that may have changed. */
let listens: boolean | undefined;

function loadPool() {
  const doubt = (event: string | symbol) => {
    if (event === "SIGINT") listens = undefined;
  };
  (process as EventEmitter).on("newListener", doubt).on("removeListener", doubt);
  const library = koffi.load(buildPool());
  return {
    run: library.func("void glasscl_run(uintptr_t)"),
    runAddress: Number(koffi.address(library.symbol("glasscl_run"))),
    seriesEntry: Number(koffi.address(library.symbol("glasscl_run_series"))),
    catchInterrupts: library.func("void glasscl_catch_interrupts()"),
    stop: library.func("bool glasscl_stop(uintptr_t, uint64_t)"),
  };
}

let loaded: ReturnType<typeof loadPool> | undefined;

export function startPool(): ReturnType<typeof loadPool> {
  loaded ??= loadPool();
  return loaded;
}

/** Without a listener, Ctrl-C ends the process as it always does. */
function isInterruptible(): boolean {
  if (listens === undefined) {
    const pool = startPool();
    listens = process.listenerCount("SIGINT") > 0;
    if (listens) pool.catchInterrupts();
  }
  return listens;
}

/** The memory that native code reads during one launch: the job, the launch block and the arguments. */
class Frame {
  readonly address: number;
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  #artifact: KernelArtifact | undefined;
  #geometry: Geometry | undefined;
  #series: DataView | undefined;
  #units = 0;
  #itemArea = 0;
  threads = 1;

  constructor(readonly argumentBytes: number) {
    const buffer = new ArrayBuffer(ARGUMENTS_AT + argumentBytes + 128);
    const start = addressOf(buffer);
    this.address = roundUp(start, 128);
    this.#bytes = new Uint8Array(buffer, this.address - start);
    this.#view = new DataView(buffer, this.address - start);
    writeUint64(this.#view, JOB.arguments, this.address + ARGUMENTS_AT);
    writeUint64(this.#view, JOB.worker, WORKER);
  }

  fill(code: Code, launch: Launch, settings: JobSettings): void {
    const view = this.#view;
    const { artifact } = code;
    const { bytes, slots } = launch.arguments;
    this.#bytes.set(bytes, ARGUMENTS_AT);
    let scratch = roundUp(artifact.scratchBytes, SCRATCH_ALIGNMENT);
    for (const { parameter, extent } of slots) {
      if (parameter.kind !== "local") continue;
      writeUint64(view, ARGUMENTS_AT + parameter.offset, scratch);
      scratch += roundUp(extent.bytes, SCRATCH_ALIGNMENT);
    }
    const { series } = launch;
    if (series) this.#layOutSeries(code, series, bytes.length, scratch);
    else if (artifact !== this.#artifact || launch.geometry !== this.#geometry) this.#layOut(artifact, launch);
    writeUint64(view, LAUNCH_AT + 8 * LAUNCH_FIELDS.itemArea, scratch);
    writeUint64(view, JOB.units, this.#units);
    writeUint64(view, JOB.scratchBytes, scratch + this.#itemArea);
    writeUint64(view, JOB.entry, series ? startPool().seriesEntry : code.address);
    this.threads = Math.min(settings.threads, this.#units);
    view.setUint32(JOB.threads, this.threads, true);
    writeUint64(view, JOB.timeout, Math.min(Math.ceil((settings.timeout ?? 0) * 1e9), 2 ** 62));
    view.setUint8(JOB.expectShort, settings.expectedWork < SHORT_SECONDS ? 1 : 0);
    view.setUint8(JOB.interruptible, isInterruptible() ? 1 : 0);
    view.setUint8(JOB.countCpuTime, settings.countCpuTime ? 1 : 0);
    for (let field = JOB.status; field <= JOB.faultCaller; field += 8) view.setFloat64(field, 0);
  }

  result(): JobResult {
    const read = (field: number) => readUint64(this.#view, field);
    const status = present(STATUSES[read(JOB.status)]);
    return {
      status,
      seconds: read(JOB.elapsed) / 1e9,
      workSeconds: read(JOB.workTime) / 1e9,
      threads: read(JOB.threadsUsed) + 1,
      units: this.#units,
      stop:
        status === "done"
          ? undefined
          : { address: read(JOB.faultAddress), pc: read(JOB.faultPc), caller: read(JOB.faultCaller) },
    };
  }

  /** Writes what depends only on the code and the sizes. */
  #layOut(artifact: KernelArtifact, launch: Launch): void {
    this.#artifact = undefined;
    this.#itemArea = itemAreaOf(artifact, launch);
    this.#units = writeLaunchBlock(this.#view, LAUNCH_AT, artifact, launch.geometry);
    writeUint64(this.#view, JOB.launch, this.address + LAUNCH_AT);
    writeUint64(this.#view, JOB.bracketed, Number(artifact.bracketed ?? false));
    this.#artifact = artifact;
    this.#geometry = launch.geometry;
  }

  #layOutSeries({ artifact, address }: Code, members: Member[], argumentBytes: number, scratch: number): void {
    assert(!artifact.bracketed, "the code of a series has no brackets");
    const bytes = SERIES.members + members.length * MEMBER.size;
    if (!this.#series || this.#series.byteLength < bytes) this.#series = new DataView(new ArrayBuffer(bytes));
    const view = this.#series;
    this.#artifact = undefined;
    this.#units = this.#itemArea = 0;
    let at = SERIES.members;
    for (const member of members) {
      writeUint64(view, at + MEMBER.begin, this.#units);
      this.#units += writeLaunchBlock(view, at + MEMBER.launch, artifact, member.geometry);
      this.#itemArea = Math.max(this.#itemArea, itemAreaOf(artifact, member));
      writeUint64(view, at + MEMBER.end, this.#units);
      writeUint64(view, at + MEMBER.firstArgument, member.firstArgument);
      writeUint64(view, at + MEMBER.launch + 8 * LAUNCH_FIELDS.itemArea, scratch);
      at += MEMBER.size;
    }
    writeUint64(view, SERIES.entry, address);
    writeUint64(view, SERIES.argumentWords, Math.ceil(argumentBytes / 8));
    writeUint64(view, SERIES.count, members.length);
    writeUint64(this.#view, JOB.launch, addressOf(view.buffer));
    writeUint64(this.#view, JOB.bracketed, 0);
  }
}

/** For launches off this thread, which may overlap. */
const spareFrames: Frame[] = [];
/** For launches on this thread, by a hash of the code and the sizes, so that most find theirs laid out. */
const keptFrames: (Frame | undefined)[] = Array(64).fill(undefined);

function fillFrame(spare: Frame | undefined, code: Code, launch: Launch, settings: JobSettings): Frame {
  const needed = launch.arguments.bytes.length;
  const frame = spare && spare.argumentBytes >= needed ? spare : new Frame(Math.max(needed, 1024));
  frame.fill(code, launch, settings);
  return frame;
}

export function runJobSync(code: Code, launch: Launch, settings: JobSettings): JobResult {
  const place = Math.imul(code.address ^ launch.geometry.items, 0x9e3779b1) >>> 26;
  const frame = fillFrame(keptFrames[place], code, launch, settings);
  keptFrames[place] = frame;
  if (launch.geometry.items > 0) {
    const { run, runAddress } = startPool();
    if (!standIn.carry?.(runAddress, frame.address, settings.expectedWork / frame.threads)) run(frame.address);
  }
  return frame.result();
}

export async function runJob(
  code: Code,
  launch: Launch,
  settings: JobSettings,
  signal?: AbortSignal,
): Promise<JobResult> {
  if (launch.geometry.items === 0) return runJobSync(code, launch, settings);
  const pool = startPool();
  const frame = fillFrame(spareFrames.pop(), code, launch, settings);
  const abort = () => pool.stop(frame.address, STATUSES.indexOf("aborted"));
  signal?.addEventListener("abort", abort);
  // Node waits for its own threads when it exits, and one of them is running this launch.
  process.on("exit", abort);
  try {
    await new Promise<void>((resolve, reject) => {
      pool.run.async(frame.address, (error: unknown) => (error ? reject(error) : resolve()));
    });
    return frame.result();
  } finally {
    signal?.removeEventListener("abort", abort);
    process.off("exit", abort);
    spareFrames.push(frame);
  }
}
