/** `glasscl icd`: makes glasscl an OpenCL platform. */
import { chmodSync, copyFileSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import { buildIcdFile, buildStub } from "../../driver/link/stub.js";
import { InputError } from "../../support/errors.js";
import { findHost } from "../../support/host.js";
import { addJsonFlag, type JsonFlag, printResult } from "../flags.js";

/** The library goes beside the file, since other users cannot read this user's own folder. */
function install(folder: string): string {
  const stub = buildStub();
  const [library, file] = [resolve(folder, "libglasscl.so"), resolve(folder, "glasscl.icd")];
  try {
    mkdirSync(folder, { recursive: true });
    // A rename leaves the old library whole for the programs that have it loaded.
    copyFileSync(stub, `${library}.new`);
    renameSync(`${library}.new`, library);
    writeFileSync(file, `${library}\n`);
    for (const path of [library, file]) chmodSync(path, 0o644);
  } catch (cause) {
    const advice = "Run this as root, or install into a folder of your own and name it in OCL_ICD_VENDORS.";
    throw new InputError(`cannot write to ${folder}. ${advice}`, { cause });
  }
  return file;
}

export function define(command: Command): void {
  const { vendorsFolder } = findHost();
  addJsonFlag(command)
    .description("Print the path of the .icd file that makes glasscl an OpenCL platform, building it if need be.")
    .option("--install [DIR]", `register the platform with the ICD loader (default: ${vendorsFolder})`)
    .action((flags: JsonFlag & { install?: string | true }) => {
      const folder = flags.install === true ? vendorsFolder : flags.install;
      printResult(flags, { icd: folder ? install(folder) : buildIcdFile() }, ({ icd }) => icd);
    });
}
