/** Runs other people's OpenCL programs on one platform, each in a home where it finds no settings or kernels. */
import { spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { InputError } from "../support/errors.js";
import { userFolder } from "../support/folders.js";
import { Scratch } from "../support/scratch.js";
import type { InstalledPeer } from "./peers.js";

export class Home extends Scratch {
  constructor(readonly platform: Pick<InstalledPeer, "icd" | "environment">) {
    super("home");
    // What glasscl builds once for each installation is no kernel cache.
    mkdirSync(join(this.folder, "glasscl"), { mode: 0o700 });
    symlinkSync(userFolder("built"), join(this.folder, "glasscl/built"));
  }

  /** Gives all that the program printed, and how long it took. It must end with one of `statuses`. */
  run(command: string, words: string[], statuses = [0]): { output: string; seconds: number } {
    const { folder, platform } = this;
    const folders = { HOME: folder, XDG_CACHE_HOME: folder, XDG_CONFIG_HOME: folder, XDG_DATA_HOME: folder };
    const env = { ...process.env, ...platform.environment, ...folders, OCL_ICD_VENDORS: platform.icd };
    const start = performance.now();
    const { status, error, stdout, stderr } = spawnSync(command, words, { cwd: folder, env, maxBuffer: 2 ** 28 });
    const seconds = (performance.now() - start) / 1000;
    if (error) throw new InputError(`cannot run ${command}: ${error.message}`);
    const output = stripVTControlCharacters(`${stdout}${stderr}`);
    if (status === null || !statuses.includes(status)) throw new InputError(`${command} failed:\n${output}`);
    return { output, seconds };
  }
}
