/** Ties native resources to the life of a buffer or of a worker thread, which JavaScript alone cannot do. */
import { isMainThread } from "node:worker_threads";
import koffi from "koffi";
import { buildNativeLibrary } from "./native-library.js";
import { surveyToolchain } from "./toolchain.js";

interface Addon {
  /** Keeps a buffer's memory in place, whatever becomes of the buffer, until the result is given to `letGo`. */
  hold(buffer: ArrayBuffer): number;
  letGo(held: number): void;
  /** A buffer on part of a mapping, which is unmapped when no buffer has that memory any more. */
  ownMapping(address: number, bytes: number, start: number, length: number): ArrayBuffer;
}

export const buildAddon = () => buildNativeLibrary("node");

let loaded: { exports?: Addon } | undefined;

/** There is none on a machine that has no compiler, and only runs PTX. */
export function nodeAddon(): Addon | undefined {
  if (!loaded) {
    const module = surveyToolchain().missing.length === 0 ? { exports: {} as Addon } : {};
    if (module.exports) process.dlopen(module, buildAddon());
    loaded = module;
  }
  return loaded.exports;
}

/** Names this thread's instance of Node to native code. It is 0 on the main thread, which ends only with the process. */
export const WORKER = isMainThread ? 0 : Number(koffi.address(koffi.node.env));

const node = koffi.load(null);
const [addHook, removeHook] = ["add", "remove"].map(
  (verb) => WORKER && node.func(`int napi_${verb}_env_cleanup_hook(uintptr_t, void *, uintptr_t)`),
);

/**
 * Has a C function called when this worker thread ends, even by `terminate`, after which no JavaScript runs. `library`
 * gives the path of its library. The result cancels the call.
 */
export function atWorkerExit(library: () => string | null, name: string, argument: number): () => void {
  if (!addHook || !removeHook) return () => {};
  const symbol = koffi.load(library()).symbol(name);
  addHook(WORKER, symbol, argument);
  return () => removeHook(WORKER, symbol, argument);
}
