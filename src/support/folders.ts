/** The folders that glasscl keeps for each user, and the one way to build a file in them. */
import { createHash, randomUUID } from "node:crypto";
import { accessSync, constants, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, parse } from "node:path";
import { fileURLToPath } from "node:url";
import { InputError } from "./errors.js";

/** The root of this package, which holds `builtins/` and `native/`. */
export const PACKAGE_ROOT = fileURLToPath(new URL("../../", import.meta.url));

export function cacheHome(): string {
  return process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
}

/** `kernels` is the default kernel cache, `built` holds what is built once (the pool, the built-in library). */
export function userFolder(name: "kernels" | "built" | "reproducers"): string {
  return join(cacheHome(), "glasscl", name);
}

/** A hexadecimal digest of the parts. Their boundaries count: ["ab", "c"] and ["a", "bc"] differ. */
export function contentKey(parts: Iterable<string | Uint8Array>): string {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(`${Buffer.byteLength(part)}:`).update(part);
  return hash.digest("hex").slice(0, 32);
}

/** An empty file whose name holds a built file's digest, and so vouches for it. */
const voucherOf = (path: string, contents: Uint8Array) => `${path}.${contentKey([contents])}`;

/** Whether a file is as `buildOnce` made it. A crash of the machine or a full disk may have cut it short. */
export const isIntact = (path: string): boolean => existsSync(path) && existsSync(voucherOf(path, readFileSync(path)));

/**
 * Gives the path of a file that is a pure function of `inputs`, and has `build` write it if it is not there yet.
 * Other processes see the whole file or none, so several may build it at once.
 */
export function buildOnce(
  fileName: string,
  inputs: Iterable<string | Uint8Array>,
  build: (outputPath: string) => void,
): string {
  const folder = userFolder("built");
  const { name, ext } = parse(fileName);
  const path = join(folder, `${name}-${contentKey(inputs)}${ext}`);
  if (isIntact(path)) return path;

  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    accessSync(folder, constants.W_OK);
  } catch (cause) {
    throw new InputError(`cannot write to ${folder}; set XDG_CACHE_HOME to a folder that you can write`, { cause });
  }
  const partial = join(folder, `partial-${randomUUID()}${ext}`);
  try {
    build(partial);
    writeFileSync(voucherOf(path, readFileSync(partial)), "");
    renameSync(partial, path);
  } finally {
    rmSync(partial, { force: true });
  }
  return path;
}
