/**
 * The arrays of a launch that runs while JavaScript does. A program may drop, detach or shrink one at any time. Its
 * memory must then not pass to other uses under the kernel, and the launch must not seem to have filled it.
 */
import { isArrayBuffer } from "node:util/types";
import { markAsUntransferable } from "node:worker_threads";
import { nodeAddon } from "../support/node-addon.js";
import type { ArgumentBlock } from "./launch.js";

export class HeldMemory implements Disposable {
  readonly #arrays: { name: string; array: ArrayBufferView; bytes: number; held?: number }[] = [];

  constructor({ slots }: ArgumentBlock) {
    const addon = nodeAddon();
    for (const { parameter, array } of slots) {
      if (!array?.byteLength) continue;
      const { buffer } = array;
      if (!addon) markAsUntransferable(buffer);
      // Shared memory can be neither detached nor shrunk.
      const held = isArrayBuffer(buffer) ? addon?.hold(buffer) : undefined;
      this.#arrays.push({ name: parameter.name, array, bytes: array.byteLength, held });
    }
  }

  /** The parameter whose array is no longer all there, if any is. */
  get lost(): string | undefined {
    return this.#arrays.find(({ array, bytes }) => array.byteLength < bytes)?.name;
  }

  [Symbol.dispose](): void {
    for (const { held } of this.#arrays) if (held) nodeAddon()?.letGo(held);
  }
}
