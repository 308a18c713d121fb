/** Reads and writes the user's files. A failure is the user's input at fault, and names the file. */

import {
  closeSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { getSystemErrorMap } from "node:util";
import { InputError } from "./errors.js";
import { LIMITS } from "./limits.js";

export function attempt<T>(what: string, action: () => T): T {
  try {
    return action();
  } catch (cause) {
    const { errno, message } = cause as NodeJS.ErrnoException;
    throw new InputError(`cannot ${what}: ${getSystemErrorMap().get(errno ?? 0)?.[1] ?? message}`, { cause });
  }
}

/** A pipe tells no size, and may never end. */
function readPipe(path: string, limit: number): Buffer {
  const [descriptor, room] = [openSync(path, "r"), Buffer.allocUnsafe(limit + 1)];
  try {
    for (let size = 0; ; ) {
      const read = readSync(descriptor, room, size, Math.min(room.length - size, 2 ** 30), null);
      if (read === 0) return room.subarray(0, size);
      size += read;
    }
  } finally {
    closeSync(descriptor);
  }
}

export function readBytes(path: string, limit: number = LIMITS.dataBytes): Buffer {
  return attempt(`read ${path}`, () => {
    const stats = statSync(path);
    if (stats.isDirectory()) throw new Error("it is a folder");
    if (stats.isCharacterDevice()) throw new Error("it is a device");
    const piped = stats.isFIFO() ? readPipe(path, limit) : undefined;
    if ((piped?.length ?? stats.size) > limit) throw new Error(`it is larger than ${Math.round(limit / 2 ** 20)} MiB`);
    return piped ?? readFileSync(path);
  });
}

export function decodeText(bytes: Uint8Array, path: string): string {
  if (bytes.includes(0)) throw new InputError(`${path} is not UTF-8 text; if it is UTF-16, save it as UTF-8`);
  return new TextDecoder().decode(bytes);
}

export function readText(path: string): string {
  return decodeText(readBytes(path, LIMITS.textBytes), path);
}

/** Makes the folder if need be. A failure leaves an existing file as it was. */
export function writeOutput(path: string, ...parts: (string | Uint8Array)[]): void {
  const write = (target: string) => {
    const descriptor = openSync(target, "w");
    try {
      for (const part of parts) writeFileSync(descriptor, part);
    } finally {
      closeSync(descriptor);
    }
  };
  attempt(`write ${path}`, () => {
    mkdirSync(dirname(path), { recursive: true });
    // A link, a pipe or /dev/stdout must be written to, not replaced.
    if (lstatSync(path, { throwIfNoEntry: false })?.isFile() === false) return write(path);
    const partial = join(dirname(path), `.${basename(path)}.${process.pid}`);
    try {
      write(partial);
      renameSync(partial, path);
    } finally {
      rmSync(partial, { force: true });
    }
  });
}
