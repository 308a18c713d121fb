/** Says why a launch did not finish, and at which line of the source. */

import { findSymbol } from "../../llvm/jit.js";
import { locateOffsets } from "../../llvm/object-tools.js";
import { KernelError, present } from "../../support/errors.js";
import { memoize } from "../../support/maps.js";
import type { Code } from "../code.js";
import type { Launch } from "../launch.js";
import type { JobResult, Status } from "./pool.js";

/** An address this close to a buffer was most likely meant to be in it. */
const NEAR_BYTES = 2 ** 20;

/** Instructions that belong to no line, as merged ones do, take that of the nearest one before them. */
const LOOK_BACK_BYTES = 64;

function symbolize({ artifact }: Code, distance: number): string | undefined {
  const offset = findSymbol(artifact.object, artifact.entry).offset + distance;
  if (offset < 0 || offset >= artifact.object.length) return undefined;
  const offsets = Array.from({ length: Math.min(offset + 1, LOOK_BACK_BYTES) }, (_, back) => offset - back);
  const place = locateOffsets(artifact.object, offsets).find(Boolean);
  return place && `${place.file}:${place.line}`;
}

const finders = new WeakMap<Code, (distance: number) => string | undefined>();

function findPlace(code: Code, pc: number): string | undefined {
  const find = finders.get(code) ?? memoize((distance: number) => symbolize(code, distance));
  finders.set(code, find);
  return find(pc - code.address);
}

function describeAddress(address: number, { arguments: block }: Launch): string {
  const [nearest] = block.slots
    .filter(({ parameter, extent }) => parameter.kind === "buffer" && extent.bytes > 0)
    .map(({ parameter, extent: { start, bytes } }) => ({
      distance: Math.max(start - address, address - start - bytes),
      text: `byte ${address - start} of "${parameter.name}", which has ${bytes} bytes`,
    }))
    .sort((a, b) => a.distance - b.distance);
  if (nearest && nearest.distance < NEAR_BYTES) return nearest.text;
  // The processor names no address when it is not even a possible one.
  return address === 0 ? "a null or wild pointer" : `address 0x${address.toString(16)}`;
}

export function faultError(code: Code, launch: Launch, result: JobResult, cause?: unknown): KernelError {
  const { address, pc, caller } = present(result.stop);
  const seconds = `${result.seconds.toPrecision(3)} s`;
  const events: Record<Status, () => string> = {
    done: () => "finished",
    "bad address": () => `touched invalid memory: ${describeAddress(address, launch)}`,
    "stack overflow": () => "overflowed its stack",
    trap: () => "reached an instruction that cannot run, as undefined behaviour or code for another CPU can cause",
    "timed out": () => `timed out after ${seconds}`,
    interrupted: () => `was interrupted after ${seconds}`,
    aborted: () => `was aborted after ${seconds}`,
    "no memory": () => "could not get memory for its stack and its local and private variables",
  };
  const { name, location } = code.request.kernel;
  // A return address is that of the instruction after the call.
  const place = findPlace(code, pc) ?? findPlace(code, caller - 1) ?? `${location.file}:${location.line}`;
  return new KernelError(`${place}: kernel ${name} ${events[result.status]()}`, cause === undefined ? {} : { cause });
}
