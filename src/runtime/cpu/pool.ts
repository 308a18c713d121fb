/** Runs loaded code on the native thread pool (native/pool.c), on this thread or off it. */

import koffi from "koffi";
import { LAUNCH_FIELD_COUNT, LAUNCH_FIELDS, SCRATCH_ALIGNMENT } from "../../opencl/artifact.js";
import type { Size3 } from "../../opencl/signature.js";
import { present } from "../../support/errors.js";
import { excess, LIMITS } from "../../support/limits.js";
import { buildNativeLibrary } from "../../support/native-library.js";
import { WORKER } from "../../support/node-addon.js";
import { badLaunch } from "../arguments.js";
import type { Code } from "../code.js";
import type { JobSettings, JobTimes } from "../device.js";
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

function loadPool() {
  const library = koffi.load(buildPool());
  return {
    run: library.func("void glasscl_run(uintptr_t)"),
    runAddress: Number(koffi.address(library.symbol("glasscl_run"))),
    stop: library.func("bool glasscl_stop(uintptr_t, uint64_t)"),
  };
}

let loaded: ReturnType<typeof loadPool> | undefined;

export function startPool(): ReturnType<typeof loadPool> {
  loaded ??= loadPool();
  return loaded;
}

/** The memory that native code reads during one launch: the job, the launch block and the arguments. */
class Frame {
  readonly address: number;
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  #units = 0;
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

  fill({ artifact, address }: Code, { geometry, arguments: block }: Launch, settings: JobSettings): void {
    const view = this.#view;
    const { global, local, offset } = geometry;
    writeUint64(view, LAUNCH_AT + 8 * LAUNCH_FIELDS.dimensions, geometry.dimensions);
    this.#writeSizes(LAUNCH_FIELDS.global, global);
    this.#writeSizes(LAUNCH_FIELDS.local, local);
    this.#writeSizes(LAUNCH_FIELDS.offset, offset);
    this.#writeSizes(LAUNCH_FIELDS.groups, countTiles(global, local));

    this.#bytes.set(block.bytes, ARGUMENTS_AT);
    let scratch = roundUp(artifact.scratchBytes, SCRATCH_ALIGNMENT);
    for (const { parameter, extent } of block.slots) {
      if (parameter.kind !== "local") continue;
      writeUint64(view, ARGUMENTS_AT + parameter.offset, scratch);
      scratch += roundUp(extent.bytes, SCRATCH_ALIGNMENT);
    }
    writeUint64(view, LAUNCH_AT + 8 * LAUNCH_FIELDS.itemArea, scratch);

    const { unit, origin, frames, range = global } = artifact;
    const spanned: Size3 = [range[0] - origin[0], range[1] - origin[1], range[2] - origin[2]];
    this.#units = totalTiles(spanned, unit === "group" ? local : unit);
    let itemArea = 0;
    for (const { bytes, each } of frames) itemArea = Math.max(itemArea, bytes * totalTiles(local, each ?? local));
    if (itemArea > LIMITS.groupPrivateBytes) {
      const problem = excess("groupPrivateBytes", itemArea, "of private memory");
      throw badLaunch(block.signature, `a group of [${local.join(", ")}] needs ${problem}; give a smaller local size`);
    }
    writeUint64(view, JOB.entry, address);
    writeUint64(view, JOB.scratchBytes, scratch + itemArea);
    writeUint64(view, JOB.units, this.#units);
    this.threads = Math.min(settings.threads, this.#units);
    writeUint64(view, JOB.threads, this.threads);
    writeUint64(view, JOB.timeout, Math.min(Math.ceil((settings.timeout ?? 0) * 1e9), 2 ** 62));
    writeUint64(view, JOB.expectShort, Number(settings.expectedWork < SHORT_SECONDS));
    // Without a listener, Ctrl-C ends the process as it always does.
    writeUint64(view, JOB.interruptible, process.listenerCount("SIGINT"));
    writeUint64(view, JOB.countCpuTime, Number(settings.countCpuTime));
    writeUint64(view, JOB.bracketed, Number(artifact.bracketed ?? false));
    for (let field = JOB.status; field <= JOB.faultCaller; field += 8) writeUint64(view, field, 0);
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

  #writeSizes(field: number, sizes: Size3): void {
    writeUint64(this.#view, LAUNCH_AT + 8 * field, sizes[0]);
    writeUint64(this.#view, LAUNCH_AT + 8 * field + 8, sizes[1]);
    writeUint64(this.#view, LAUNCH_AT + 8 * field + 16, sizes[2]);
  }
}

function countTiles(global: Size3, tile: Size3): Size3 {
  return [Math.ceil(global[0] / tile[0]), Math.ceil(global[1] / tile[1]), Math.ceil(global[2] / tile[2])];
}

const spareFrames: Frame[] = [];

function takeFrame(code: Code, launch: Launch, settings: JobSettings): Frame {
  const needed = launch.arguments.bytes.length;
  const spare = spareFrames.pop();
  const frame = spare && spare.argumentBytes >= needed ? spare : new Frame(Math.max(needed, 1024));
  frame.fill(code, launch, settings);
  return frame;
}

export function runJobSync(code: Code, launch: Launch, settings: JobSettings): JobResult {
  const frame = takeFrame(code, launch, settings);
  if (launch.geometry.items > 0) {
    const { run, runAddress } = startPool();
    if (!standIn.carry?.(runAddress, frame.address, settings.expectedWork / frame.threads)) run(frame.address);
  }
  spareFrames.push(frame);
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
  const frame = takeFrame(code, launch, settings);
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
