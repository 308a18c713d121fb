/** `glasscl setup`: finds or installs the toolchain. */
import type { Command } from "commander";
import { installToolchain } from "../../support/install-toolchain.js";
import { formatTable } from "../../support/terminal.js";
import { findToolchain, surveyToolchain } from "../../support/toolchain.js";
import { addJsonFlag, type JsonFlag, printResult } from "../flags.js";

export function define(command: Command): void {
  addJsonFlag(command)
    .description("Find LLVM, clang and libclc, and install them with apt if they are missing.")
    .option("--check", "only say what is found and what is missing")
    .action((flags: JsonFlag & { check?: boolean }) => {
      if (!flags.check) installToolchain();
      printResult(flags, surveyToolchain(), ({ parts }) =>
        formatTable(Object.entries(parts).map(([name, path]) => [name, path ?? "missing"])),
      );
      findToolchain();
    });
}
