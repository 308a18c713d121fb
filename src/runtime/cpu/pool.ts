/** Runs loaded code on the native thread pool (native/pool.c), on this thread or off it. */

import type { EventEmitter } from "node:events";
import koffi from "koffi";
import { type KernelArtifact, LAUNCH_FIELD_COUNT, LAUNCH_FIELDS, SCRATCH_ALIGNMENT } from "../../opencl/artifact.js";
import type { Size3 } from "../../opencl/signature.js";
import { present } from "../../support/errors.js";
import { excess, LIMITS } from "../../support/limits.js";
import { buildNativeLibrary } from "../../support/native-library.js";
import { WORKER } from "../../support/node-addon.js";
import { badLaunch } from "../arguments.js";
import type { Code } from "../code.js";
import type { JobSettings, JobTimes } from "../device.js";
import type { Geometry } from "../geometry.js";
import type { Launch } from "../launch.js";
import { addressOf, roundUp } from "../memory.js";
import { readUint64, writeUint64 } from "../values.js";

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
  #units = 0;
  #itemArea = 0;
  threads = 1;

  constructor(readonly argumentBytes: number) {
    const buffer = new ArrayBuffer(ARGUMENTS_AT + argumentBytes + 128);
    const start = addressOf(buffer);
    this.address = roundUp(start, 128);
    this.#bytes = new Uint8Array(buffer, this.address - start);
    this.#view = new DataView(buffer, this.address - start);
    writeUint64(this.#view, JOB.launch, this.address + LAUNCH_AT);
    writeUint64(this.#view, JOB.arguments, this.address + ARGUMENTS_AT);
    writeUint64(this.#view, JOB.worker, WORKER);
  }

  fill(code: Code, launch: Launch, settings: JobSettings): void {
    const view = this.#view;
    const { artifact } = code;
    if (artifact !== this.#artifact || launch.geometry !== this.#geometry) this.#layOut(artifact, launch);
    const { bytes, slots } = launch.arguments;
    this.#bytes.set(bytes, ARGUMENTS_AT);
    let scratch = roundUp(artifact.scratchBytes, SCRATCH_ALIGNMENT);
    for (const { parameter, extent } of slots) {
      if (parameter.kind !== "local") continue;
      writeUint64(view, ARGUMENTS_AT + parameter.offset, scratch);
      scratch += roundUp(extent.bytes, SCRATCH_ALIGNMENT);
    }
    writeUint64(view, LAUNCH_AT + 8 * LAUNCH_FIELDS.itemArea, scratch);
    writeUint64(view, JOB.scratchBytes, scratch + this.#itemArea);
    writeUint64(view, JOB.entry, code.address);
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
  #layOut(artifact: KernelArtifact, { geometry, arguments: { signature } }: Launch): void {
    const view = this.#view;
    this.#artifact = undefined;
    const { global, local, offset } = geometry;
    writeUint64(view, LAUNCH_AT + 8 * LAUNCH_FIELDS.dimensions, geometry.dimensions);
    this.#writeSizes(LAUNCH_FIELDS.global, global);
    this.#writeSizes(LAUNCH_FIELDS.local, local);
    this.#writeSizes(LAUNCH_FIELDS.offset, offset);
    this.#writeSizes(LAUNCH_FIELDS.groups, countTiles(global, local));

    const { unit, origin, frames, range = global } = artifact;
    const spanned: Size3 = [range[0] - origin[0], range[1] - origin[1], range[2] - origin[2]];
    this.#units = totalTiles(spanned, unit === "group" ? local : unit);
    let itemArea = 0;
    for (const { bytes, each } of frames) itemArea = Math.max(itemArea, bytes * totalTiles(local, each ?? local));
    if (itemArea > LIMITS.groupPrivateBytes) {
      const problem = excess("groupPrivateBytes", itemArea, "of private memory");
      throw badLaunch(signature, `a group of [${local.join(", ")}] needs ${problem}; give a smaller local size`);
    }
    writeUint64(view, JOB.units, this.#units);
    writeUint64(view, JOB.bracketed, Number(artifact.bracketed ?? false));
    this.#itemArea = itemArea;
    this.#artifact = artifact;
    this.#geometry = geometry;
  }

  #writeSizes(field: number, sizes: Size3): void {
    writeUint64(this.#view, LAUNCH_AT + 8 * field, sizes[0]);
    writeUint64(this.#view, LAUNCH_AT + 8 * field + 8, sizes[1]);
    writeUint64(this.#view, LAUNCH_AT + 8 * field + 16, sizes[2]);
  }
}

function countTiles(global: Size3, tile: Size3): Size3 {
  return [Math.ceil(global[0] / tile[0]), Math.ceil(global[1] / tile[1]), Math.ceil(global[2] / tile[2])];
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

function totalTiles(size: Size3, tile: Size3): number {
  const counts = countTiles(size, tile);
  return counts[0] * counts[1] * counts[2];
}
