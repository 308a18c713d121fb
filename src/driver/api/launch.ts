/** Enqueues kernels. */
import type { Geometry, Range } from "../../runtime/geometry.js";
import type { Launch } from "../../runtime/launch.js";
import { InputError } from "../../support/errors.js";
import { command, type Enqueued } from "../enqueue.js";
import { type Entries, hinted, uint } from "../entry.js";
import { session } from "../session.js";
import { demand, refuse } from "../status.js";
import { type ClKernel, kernel, type Placed } from "./kernel.js";
import type { Memory } from "./memory.js";
import type { Queue } from "./queue.js";
import { sharedVirtual, sharedVirtualBound } from "./shared-virtual.js";

const REFUSALS = {
  global: "INVALID_GLOBAL_WORK_SIZE",
  local: "INVALID_WORK_GROUP_SIZE",
  offset: "INVALID_GLOBAL_OFFSET",
} as const;

function failure({ signature }: ClKernel, index: number): Enqueued {
  const argument = `"${signature.parameters[index]?.name}"`;
  return {
    run() {
      throw new InputError(
        `kernel ${signature.name} was enqueued after the memory of its argument ${argument} was released`,
      );
    },
  };
}

/** A class, since closures for each launch would cost more than a short one takes. */
class EnqueuedLaunch implements Enqueued {
  readonly uses: (ClKernel | Memory)[];
  busySeconds: number | undefined;
  readonly #launch: Launch;
  /** One for each parameter. */
  readonly #memories: ClKernel["bound"];

  constructor(
    readonly target: ClKernel,
    readonly placed: Placed,
    geometry: Geometry,
    readonly localWasGiven: boolean,
  ) {
    this.#launch = { geometry, arguments: target.snapshot(), reachableBytes: sharedVirtualBound() };
    this.#memories = target.bound;
    this.uses = target.uses;
  }

  get repeatable(): boolean {
    return this.target.mostLocalBytesOn(this.placed) <= this.placed.description.localBytes;
  }

  run(): void {
    const launch = this.#launch;
    if (launch.geometry.items === 0) return;
    const { program, kernel, description } = this.placed;
    const { observer } = session;
    // An observer looks at the host's memory, so under one a GPU's launch copies its buffers both ways.
    if (description.kind === "cuda" && !observer.launch) for (const memory of this.#memories) memory?.useOnGpu();
    else for (const memory of this.#memories) memory?.use();
    if (observer.launch) {
      const { localWasGiven } = this;
      const access = this.#memories.map((memory) => memory?.access);
      observer.launch({ ...launch, program, kernel, localWasGiven, access, sharedVirtual }, () => {
        const report = kernel.runSync(launch);
        this.busySeconds = report.seconds;
        return report;
      });
    } else this.busySeconds = kernel.runSync(launch).seconds;
    this.target.returnSnapshot(launch.arguments);
  }
}

function prepareLaunch(target: ClKernel, range: Range, { device, context }: Queue): Enqueued {
  demand(target.context === context, "INVALID_CONTEXT");
  const placed = target.on(device);
  const { geometries, description } = placed;
  let released = -1;
  for (let index = 0; index < target.bound.length; index++) {
    const memory = target.bound[index];
    demand(memory !== undefined, "INVALID_KERNEL_ARGS");
    if (memory?.life.over) released = index;
  }
  const geometry = geometries.resolve(range);
  if ("problem" in geometry) {
    const isTooLong = range.local?.some((size) => size > description.mostGroupItems);
    refuse(isTooLong ? "INVALID_WORK_ITEM_SIZE" : REFUSALS[geometry.part]);
  }
  demand(target.localBytesOn(placed) <= description.localBytes, "OUT_OF_RESOURCES");
  // The specification has no status for this, and the stub may have returned already.
  if (released >= 0) return failure(target, released);
  return new EnqueuedLaunch(target, placed, geometry, range.local !== undefined);
}

export const LAUNCH_ENTRIES: Entries = {
  clEnqueueNDRangeKernel: command(
    0x11f0,
    [kernel, uint, hinted("sizes", -1, 8), hinted("sizes", -2, 8), hinted("sizes", -3, 8)],
    ([target, dimensions, offset, global, local], call, queue) => {
      demand(dimensions >= 1 && dimensions <= 3, "INVALID_WORK_DIMENSION");
      const range = {
        global: global ? call.readWords(global, dimensions) : Array(dimensions).fill(0),
        local: local ? call.readWords(local, dimensions) : undefined,
        offset: offset ? call.readWords(offset, dimensions) : undefined,
      };
      return prepareLaunch(target, range, queue);
    },
  ),
  clEnqueueTask: command(0x11f1, [kernel], ([target], _, queue) =>
    prepareLaunch(target, { global: [1], local: [1] }, queue),
  ),
};
