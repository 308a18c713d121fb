/** What all OpenCL objects have: a handle that the host knows them by, and a life that is counted. */
import { bindHandle, countReference, findByHandle, freeHandle, kinOf, renewSerial } from "./handles.js";
import type { Callback } from "./link/host.js";
import { session } from "./session.js";
import { demand, type StatusName } from "./status.js";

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
    this.#handle ||= bindHandle(this);
    return this.#handle;
  }

  /** Objects of one kin can stand in for one another in a list or as a kernel's argument. */
  get kin(): number {
    return kinOf(this.constructor, "");
  }

  /** Takes the handle that the stub gave out when it posted the call that makes this object. */
  adopt(made: number): void {
    this.#handle = bindHandle(this, made);
  }

  /** The stub has already counted a call that it `posted`. */
  retain(posted = false): void {
    this.references++;
    if (this.#handle && !posted) countReference(this.#handle, 1);
  }

  release(posted = false): void {
    this.references--;
    if (this.#handle && !posted) countReference(this.#handle, -1);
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

  /** To be called when a call on this object that has succeeded might now be refused. */
  protected withdrawPermits(): void {
    if (this.#handle) renewSerial(this.#handle);
  }

  protected destroy(): void {}

  #destroyIfUnused(): void {
    if (this.references > 0 || this.#holders > 0 || this.destroyed) return;
    this.destroyed = true;
    this.destroy();
    if (this.#destructors) for (const callback of this.#destructors) session.host.notify(callback);
    if (this.#handle) freeHandle(this.#handle);
    if (this.#held) for (const other of this.#held) other.letGo();
  }
}

/** A class of objects, with the status that refuses anything else in the place of one. */
export type ObjectClass<T> = (abstract new (...parameters: never[]) => T) & { invalid: StatusName };

export function findObject<T>(handle: number, kind: ObjectClass<T>, otherwise = kind.invalid): T {
  const object = findByHandle(handle);
  demand(object instanceof kind, otherwise);
  return object;
}
