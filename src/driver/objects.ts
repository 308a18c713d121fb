/** What all OpenCL objects have: a handle that the host knows them by, and a life that is counted. */
import { writeUint64 } from "../runtime/values.js";
import type { Callback } from "./link/host.js";
import { SHARED } from "./link/layout.js";
import { session } from "./session.js";
import { demand, type StatusName } from "./status.js";

const MOST_HANDLES = (SHARED.heap - SHARED.handles) / 8 - 1024;

/** A handle is not reused until this many others have been freed, so that a stale one is most likely refused. */
const QUARANTINE = 4096;

const table: (ClObject | undefined)[] = [];
let freed: number[] = [];
let reusable: number[] = [];

const firstHandle = () => session.host.address + SHARED.handles;

export abstract class ClObject {
  /** The host's own count. */
  references = 1;
  #holders = 0;
  #handle = 0;
  #held: ClObject[] | undefined;
  #destructors: Callback[] | undefined;
  destroyed = false;

  /** Made when it is first asked for: the host never sees most commands. */
  get handle(): number {
    if (this.#handle === 0) {
      if (reusable.length === 0 && freed.length >= QUARANTINE) [reusable, freed] = [freed.reverse(), []];
      const index = reusable.pop() ?? table.length;
      demand(index < MOST_HANDLES, "OUT_OF_RESOURCES");
      table[index] = this;
      writeUint64(session.host.view, SHARED.handles + 8 * index, session.host.symbol("dispatch"));
      this.#handle = firstHandle() + 8 * index;
    }
    return this.#handle;
  }

  retain(): void {
    this.references++;
  }

  release(): void {
    this.references--;
    this.#destroyIfUnused();
  }

  /** Keeps the object alive, whatever the host does, until `letGo`. */
  hold(): void {
    this.#holders++;
  }

  letGo(): void {
    this.#holders--;
    this.#destroyIfUnused();
  }

  /** The callback gets the handle and `data`. */
  addDestructor(callee: number, data: bigint): void {
    demand(callee, "INVALID_VALUE");
    this.#destructors = [[callee, this.handle, data], ...(this.#destructors ?? [])];
  }

  /** Keeps another object alive for as long as this one is. */
  protected dependOn(other: ClObject): void {
    other.hold();
    this.#held ??= [];
    this.#held.push(other);
  }

  protected destroy(): void {}

  #destroyIfUnused(): void {
    if (this.references > 0 || this.#holders > 0 || this.destroyed) return;
    this.destroyed = true;
    this.destroy();
    for (const callback of this.#destructors ?? []) session.host.notify(callback);
    if (this.#handle !== 0) {
      const index = (this.#handle - firstHandle()) / 8;
      table[index] = undefined;
      freed.push(index);
    }
    for (const other of this.#held ?? []) other.letGo();
  }
}

/** A class of objects, with the status that refuses anything else in the place of one. */
export type ObjectClass<T> = (abstract new (...parameters: never[]) => T) & { invalid: StatusName };

export function findObject<T>(handle: number, kind: ObjectClass<T>, otherwise = kind.invalid): T {
  const index = (handle - firstHandle()) / 8;
  const object = index >= 0 && index < table.length ? table[index] : undefined;
  demand(object instanceof kind, otherwise);
  return object;
}
