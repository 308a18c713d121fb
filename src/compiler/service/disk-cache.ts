/**
 * The kernel cache: one sealed file for each key. A file appears whole, by a rename, so processes need no lock. A cache
 * that is damaged, full or read-only only ever causes a miss.
 */
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import type { ResolvedOptions } from "../../support/options.js";
import { seal, unseal } from "../../support/sealed.js";
import { roundUp } from "../../support/sizes.js";

export type CacheOptions = Pick<ResolvedOptions, "cacheDir" | "cacheSize">;

/** The folder may be one that the user keeps other things in, so only files with such names are ever removed. */
const ENTRY_NAME = /^[0-9a-f]{32}\.glasscl(\.[0-9a-f-]{36})?$/;

/** The cache is trimmed about once for each such share of its size that is written, which is also the room made. */
const TRIM_SHARE = 1 / 16;

const BLOCK_BYTES = 4096;
const REFRESH_MILLISECONDS = 60_000;

const labelOf = (key: string) => `glasscl cache ${key}`;
const pathOf = (cacheDir: string, key: string) => join(cacheDir, `${key}.glasscl`);
const bytesOnDisk = (size: number) => roundUp(size, BLOCK_BYTES);

/** Runs file operations whose failure means only that the cache is of no help. */
function ifPossible<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof Error && "syscall" in error) return undefined;
    throw error;
  }
}

export function readCache<Entry>({ cacheDir, cacheSize }: CacheOptions, key: string): Entry | undefined {
  if (cacheSize === 0) return undefined;
  const descriptor = ifPossible(() => fs.openSync(pathOf(cacheDir, key), fs.constants.O_NONBLOCK));
  if (descriptor === undefined) return undefined;
  const payload = ifPossible(() => {
    const { uid, mode, mtimeMs } = fs.fstatSync(descriptor);
    // An entry is code that will run, so nobody else may have been able to write it.
    if (uid !== process.geteuid?.() || mode & 0o022) return undefined;
    const now = new Date();
    if (now.getTime() - mtimeMs > REFRESH_MILLISECONDS) ifPossible(() => fs.futimesSync(descriptor, now, now));
    return unseal(labelOf(key), fs.readFileSync(descriptor));
  });
  fs.closeSync(descriptor);
  return payload && deserialize(payload);
}

export function writeCache({ cacheDir, cacheSize }: CacheOptions, key: string, entry: unknown): void {
  if (cacheSize === 0) return;
  const bytes = seal(labelOf(key), serialize(entry));
  const path = pathOf(cacheDir, key);
  const partial = `${path}.${randomUUID()}`;
  ifPossible(() => {
    fs.mkdirSync(cacheDir, { recursive: true, mode: 0o700 });
    try {
      fs.writeFileSync(partial, bytes, { mode: 0o600, flag: "wx" });
      fs.renameSync(partial, path);
    } finally {
      fs.rmSync(partial, { force: true });
    }
  });
  // The key serves as a random number, so processes share no count of what has been written.
  const draw = Number.parseInt(key.slice(0, 8), 16) / 2 ** 32;
  if (draw * cacheSize * TRIM_SHARE < 4 * bytesOnDisk(bytes.length)) {
    ifPossible(() => trim(cacheDir, cacheSize * (1 - TRIM_SHARE)));
  }
}

/** Keeps the entries that were used most lately. */
function trim(cacheDir: string, room: number): void {
  const entries = fs.readdirSync(cacheDir).flatMap((name) => {
    const path = join(cacheDir, name);
    const status = ENTRY_NAME.test(name) ? fs.statSync(path, { throwIfNoEntry: false }) : undefined;
    return status ? [{ path, size: bytesOnDisk(status.size), used: status.mtimeMs }] : [];
  });
  let total = 0;
  for (const { path, size } of entries.sort((a, b) => b.used - a.used)) {
    total += size;
    if (total > room) fs.rmSync(path, { force: true });
  }
}
