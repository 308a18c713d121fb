/** What the whole driver shares. A glasscl process serves one host, so there is one of each. */
import { viewOf } from "../runtime/memory.js";
import type { Observer } from "../runtime/observer.js";
import type { ResolvedOptions } from "../support/options.js";
import type { DeviceDescription } from "./device-description.js";
import type { Heap } from "./link/heap.js";
import type { Callback, Host } from "./link/host.js";

export interface Session {
  host: Host;
  heap: Heap;
  options: ResolvedOptions;
  device: DeviceDescription;
  observer: Observer;
}

/** Set before the first call is served. The tables of entry points can be read without it. */
export let session: Session;

/** Runs a callback that takes the address of some data. */
export function notifyWith(data: Uint8Array, callbackFor: (address: number) => Callback): void {
  const { heap, host } = session;
  const block = heap.allocate(data.length + 1);
  if (!block) return;
  new Uint8Array(viewOf(block.address, data.length)).set(data);
  host.notify(callbackFor(block.address), () => heap.free(block));
}

export function openSession(opened: Session): void {
  session = opened;
}
