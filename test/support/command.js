/** Runs the `glasscl` command as a user would, and makes scratch folders for it. */
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
export const MAIN = join(ROOT, "dist/cli/main.js");

/** Gives `{ status, stdout, stderr }`. */
export function glasscl(words, { cwd = ROOT, env = {}, timeout = 120_000 } = {}) {
  const options = { cwd, env: { ...process.env, ...env }, encoding: "utf8", maxBuffer: 2 ** 28, timeout };
  return spawnSync(process.execPath, [MAIN, ...words], options);
}

/** A folder that holds `files` (contents by relative path), and goes when the process ends. */
export function scratchFolder(files = {}) {
  const folder = mkdtempSync(join(scratchRoot(), "case-"));
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), contents);
  }
  return folder;
}

let root;

function scratchRoot() {
  if (!root) {
    root = mkdtempSync(join(tmpdir(), "glasscl-test-"));
    process.on("exit", () => rmSync(root, { recursive: true, force: true }));
  }
  return root;
}

export const findOnPath = (program) =>
  process.env.PATH.split(":")
    .map((folder) => join(folder, program))
    .find(existsSync);

/** A test's `skip`, for a program that glasscl itself does not need. `npm test` installs it where apt can. */
export const unlessInstalled = (program) => !findOnPath(program) && `${program} is not installed`;
