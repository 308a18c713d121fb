// Runs other people's OpenCL programs, each in a home of its own.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { buildIcdFile } from "../../dist/driver/link/stub.js";
import { userFolder } from "../../dist/support/folders.js";
import { temporaryFolder } from "../support/library.js";

export const GLASSCL = { icd: buildIcdFile(), environment: {} };

/** A home in which a program finds no settings or kernels of its own, and glasscl only what it builds once. */
export function createHome() {
  const home = temporaryFolder("glasscl-");
  mkdirSync(join(home, "glasscl"));
  symlinkSync(userFolder("built"), join(home, "glasscl/built"));
  return home;
}

/** Gives its output. It must end with one of `statuses`, and glasscl must have nothing to say. */
export function run(home, [command, ...words], { icd, environment } = GLASSCL, statuses = [0]) {
  const folders = { HOME: home, XDG_CACHE_HOME: home, XDG_CONFIG_HOME: home, XDG_DATA_HOME: home };
  const env = { ...process.env, ...environment, ...folders, OCL_ICD_VENDORS: icd };
  const { status, error, stdout, stderr } = spawnSync(command, words, { cwd: home, env, maxBuffer: 2 ** 28 });
  assert.ifError(error);
  const output = stripVTControlCharacters(`${stdout}${stderr}`);
  assert.ok(statuses.includes(status), output);
  assert.doesNotMatch(output, /^glasscl: |could not tune/m);
  return output;
}
