/** Enqueues kernels. */
import type { Range } from "../../runtime/geometry.js";
import { InputError } from "../../support/errors.js";
import { command, type Enqueued } from "../enqueue.js";
import { type Entries, hinted, uint } from "../entry.js";
import { session } from "../session.js";
import { demand, refuse } from "../status.js";
import { type ClKernel, kernel } from "./kernel.js";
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

function prepareLaunch(target: ClKernel, range: Range, { device }: Queue): Enqueued {
  demand(target.context.devices.includes(device), "INVALID_CONTEXT");
  const placed = target.on(device);
  const { program, kernel, geometries, description } = placed;
  const memories: Memory[] = [];
  for (const memory of target.bound) {
    demand(memory !== undefined, "INVALID_KERNEL_ARGS");
    if (memory) memories.push(memory);
  }
  const geometry = geometries.resolve(range);
  if ("problem" in geometry) {
    const isTooLong = range.local?.some((size) => size > description.mostGroupItems);
    refuse(isTooLong ? "INVALID_WORK_ITEM_SIZE" : REFUSALS[geometry.part]);
  }
  demand(target.localBytesOn(placed) <= description.localBytes, "OUT_OF_RESOURCES");

  // The specification has no status for this, and the stub may have returned already.
  const released = target.bound.findIndex((memory) => memory?.destroyed);
  if (released >= 0) return failure(target, released);

  const launch = { geometry, arguments: target.snapshot(), reachableBytes: sharedVirtualBound() };
  const access = session.observer.launch ? target.bound.map((memory) => memory?.access) : [];
  const runKernel = () => kernel.runSync(launch);
  return {
    uses: [target, ...memories],
    repeatable: target.mostLocalBytesOn(placed) <= description.localBytes,
    run() {
      if (geometry.items === 0) return;
      const { observer } = session;
      // An observer looks at the host's memory, so under one a GPU's launch copies its buffers both ways.
      if (description.kind === "cuda" && !observer.launch) for (const memory of memories) memory.useOnGpu();
      else for (const memory of memories) memory.use();
      if (observer.launch) {
        observer.launch({ ...launch, program, kernel, localWasGiven: !!range.local, access, sharedVirtual }, runKernel);
      } else runKernel();
      target.returnSnapshot(launch.arguments);
    },
  };
}

export const LAUNCH_ENTRIES: Entries = {
  clEnqueueNDRangeKernel: command(
    0x11f0,
    [kernel, uint, hinted("sizes", -1, 8), hinted("sizes", -2, 8), hinted("sizes", -3, 8)],
    ([target, dimensions, offset, global, local], call, queue) => {
      demand(dimensions >= 1 && dimensions <= 3, "INVALID_WORK_DIMENSION");
      const read = (address: number) => (address ? call.readWords(address, dimensions) : undefined);
      return prepareLaunch(
        target,
        {
          global: read(global) ?? Array(dimensions).fill(0),
          local: read(local),
          offset: read(offset),
        },
        queue,
      );
    },
  ),
  clEnqueueTask: command(0x11f1, [kernel], ([target], _, queue) =>
    prepareLaunch(target, { global: [1], local: [1] }, queue),
  ),
};
