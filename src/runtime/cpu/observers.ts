/** Tells those who ask of the code that enters the JIT: the library's hook, `--dump-objects`, and perf. */
import { appendFileSync, closeSync, constants, mkdirSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findSymbol } from "../../llvm/jit.js";
import { attempt } from "../../support/files.js";
import type { ResolvedOptions } from "../../support/options.js";
import type { Code } from "../code.js";

export type ObserverOptions = Pick<ResolvedOptions, "dumpObjects" | "perfMap">;

export interface JitObject {
  /** The kernel, the tier and any candidate: `saxpy.quick`, `saxpy.tuned-2`. */
  name: string;
  /** A relocatable ELF object: the very bytes that the linker was given. */
  object: Uint8Array;
  /** The symbol of the entry point, and where it stands in memory. */
  entry: string;
  address: number;
}

const listeners = new Set<(loaded: JitObject) => void>();

/** Calls `listener` for each object that this thread's JIT loads, from the cache or not. Gives the way to stop. */
export function onObject(listener: (loaded: JitObject) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Leaves room in a file's name for a count and an extension. */
const LONGEST_NAME = 60;

/** Writes NAME.o, or NAME.2.o and so on if that is taken, by this process or any other. */
export function dumpObject(folder: string, name: string, object: Uint8Array): void {
  attempt(`write an object in ${folder}`, () => {
    mkdirSync(folder, { recursive: true });
    for (let count = 1; ; count++) {
      try {
        const file = `${name.slice(-LONGEST_NAME)}${count > 1 ? `.${count}` : ""}.o`;
        return writeFileSync(join(folder, file), object, { flag: "wx" });
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      }
    }
  });
}

/** perf looks only in /tmp, where another user could have left a link. */
function addToPerfMap({ name, object, entry, address }: JitObject): void {
  const path = `/tmp/perf-${process.pid}.map`;
  const line = `${address.toString(16)} ${findSymbol(object, entry).size.toString(16)} ${name}\n`;
  const flags = constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | constants.O_NOFOLLOW;
  attempt(`write ${path}`, () => {
    const file = openSync(path, flags, 0o600);
    appendFileSync(file, line);
    closeSync(file);
  });
}

export function announceCode({ request, artifact, object, address }: Code, options: ObserverOptions): void {
  const name = `${request.kernel.name}.${request.tier}${request.candidate ? `-${request.candidate}` : ""}`;
  const loaded = { name, object, entry: artifact.entry, address };
  if (options.dumpObjects) dumpObject(options.dumpObjects, name, object);
  if (options.perfMap) addToPerfMap(loaded);
  for (const listener of listeners) listener(loaded);
}
