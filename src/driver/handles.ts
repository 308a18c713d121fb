/** The handles that the host knows objects by. Each is a `Handle` of native/channel.h, which the stub reads too. */
import { writeUint64 } from "../runtime/values.js";
import { entryOf } from "../support/maps.js";
import { HANDLE, HANDLE_BYTES, HANDLES_BYTES, SHARED, SPARES } from "./link/layout.js";
import type { Life } from "./objects.js";
import { session } from "./session.js";
import { demand, refuse } from "./status.js";

/** A handle is not reused until this many others have been freed, so that a stale one is most likely refused. */
const QUARANTINE = 4096;

/** Null stands for a spare handle. */
const table: (Life | null | undefined)[] = [];
/** Here a handle is its offset in the shared memory. */
let freed: number[] = [];
let reusable: number[] = [];
let lastSerial = 0;
const spares = { stocked: 0, used: 0 };

const offsetOf = (handle: number) => handle - session.host.address;
const indexOf = (offset: number) => (offset - SHARED.handles) / HANDLE_BYTES;

function reserve(): number | undefined {
  if (reusable.length === 0 && freed.length >= QUARANTINE) [reusable, freed] = [freed.reverse(), []];
  if (reusable.length === 0 && table.length === HANDLES_BYTES / HANDLE_BYTES) return undefined;
  const offset = reusable.pop() ?? SHARED.handles + HANDLE_BYTES * (table.push(undefined) - 1);
  const { host } = session;
  writeUint64(host.view, offset + HANDLE.dispatch, host.symbol("dispatch"));
  renewSerial(host.address + offset);
  return offset;
}

/** Leaves handles for the stub to give out when it posts a call that makes an object. */
export function stockSpareHandles(): void {
  while (spares.stocked < spares.used + SPARES) {
    const offset = reserve();
    if (offset === undefined) return;
    table[indexOf(offset)] = null;
    Atomics.store(session.host.counts, SHARED.spares / 4 + (spares.stocked++ % SPARES), offset);
  }
}

/** Gives the object a new handle, or the `spare` one that the stub has given out for it. */
export function bindHandle(life: Life, spare?: number): number {
  const { view, address } = session.host;
  const offset = spare ?? reserve() ?? refuse("OUT_OF_RESOURCES");
  demand(spare === undefined || table[indexOf(spare)] === null, "INVALID_VALUE");
  table[indexOf(offset)] = life;
  if (spare === undefined) {
    view.setUint32(offset + HANDLE.kin, life.object.kin, true);
    view.setUint32(offset + HANDLE.references, life.references, true);
  } else if (++spares.used % 64 === 0) stockSpareHandles();
  return address + offset;
}

export function freeHandle(handle: number): void {
  table[indexOf(offsetOf(handle))] = undefined;
  freed.push(offsetOf(handle));
}

export function findByHandle(handle: number): Life | null | undefined {
  const index = indexOf(offsetOf(handle));
  return Number.isInteger(index) && index >= 0 && index < table.length ? table[index] : undefined;
}

export function countReference(handle: number, change: 1 | -1): void {
  Atomics.add(session.host.counts, (offsetOf(handle) + HANDLE.references) / 4, change);
}

export function renewSerial(handle: number): void {
  writeUint64(session.host.view, offsetOf(handle) + HANDLE.serial, ++lastSerial);
}

const kins = new WeakMap<object, Map<string, number>>();
/** The stub has its own uses for 0 and 1. */
let lastKin = 1;

/** One number for all objects of an owner that have the same traits. */
export function kinOf(owner: object, traits: string): number {
  const known = kins.get(owner) ?? new Map<string, number>();
  kins.set(owner, known);
  return entryOf(known, traits, () => ++lastKin);
}
