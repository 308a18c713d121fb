/** What all OpenCL objects have: a handle that the host knows them by, and a life that is counted. */
import { bindHandle, countReference, findByHandle, freeHandle, kinOf, renewSerial } from "./handles.js";
import type { Callback } from "./link/host.js";
import { session } from "./session.js";
import { demand, refuse, type StatusName } from "./status.js";

/** It stands apart from its object because V8 is slow with the fields of a class that has many heirs. */
export class Life {
  /** The host's own count. */
  references = 1;
  /** 0 until it is first asked for. */
  handle = 0;
  over = false;
  /** Callbacks for the end, the latest first. */
  destructors: Callback[] | undefined;
  /** A class that the object has been found to be of. `instanceof` is slow where the class varies. */
  kind: unknown;
  #holders = 0;
  #parent: Life | undefined;

  constructor(readonly object: ClObject) {}

  /** The stub has already counted a call that it `posted`. */
  retain(posted = false): void {
    this.references++;
    if (this.handle && !posted) countReference(this.handle, 1);
  }

  release(posted = false): void {
    this.references--;
    if (this.handle && !posted) countReference(this.handle, -1);
    if (this.references === 0 && this.#holders === 0) this.#end();
  }

  /** Keeps the object alive, whatever the host does, until `letGo`. */
  hold(): void {
    this.#holders++;
  }

  letGo(): void {
    if (--this.#holders === 0 && this.references === 0) this.#end();
  }

  /** Keeps one other object alive for as long as this one is. */
  dependOn(parent: Life): void {
    parent.hold();
    this.#parent = parent;
  }

  #end(): void {
    if (this.over) return;
    this.over = true;
    this.object.destroy();
    if (this.destructors) for (const callback of this.destructors) session.host.notify(callback);
    if (this.handle) freeHandle(this.handle);
    this.#parent?.letGo();
  }
}

export abstract class ClObject {
  readonly life: Life = new Life(this);

  get handle(): number {
    this.life.handle ||= bindHandle(this.life);
    return this.life.handle;
  }

  get references(): number {
    return this.life.references;
  }

  /** Objects of one kin can stand in for one another in a list or as a kernel's argument. */
  get kin(): number {
    return kinOf(this.constructor, "");
  }

  /** The callback gets the handle and `data`. */
  addDestructor(callee: number, data: bigint): void {
    demand(callee, "INVALID_VALUE");
    this.life.destructors = [[callee, this.handle, data], ...(this.life.destructors ?? [])];
  }

  /** Called when its life ends. */
  destroy(): void {}

  /** To be called when a call on this object that has succeeded might now be refused. */
  protected withdrawPermits(): void {
    renewSerial(this.handle);
  }
}

/** A class of objects, with the status that refuses anything else in the place of one. */
export type ObjectClass<T> = (abstract new (...parameters: never[]) => T) & { invalid: StatusName };

export function findObject<T>(handle: number, kind: ObjectClass<T>, otherwise?: StatusName): T {
  const life = findByHandle(handle);
  if (!life || (life.kind !== kind && !(life.object instanceof kind))) refuse(otherwise ?? kind.invalid);
  life.kind = kind;
  return life.object as T;
}
