/** `glasscl setup`: finds or installs the toolchain. */

import type { Command } from "commander";
import { openBuiltinLibrary } from "../../compiler/frontend/builtin-library.js";
import { buildPool } from "../../runtime/cpu/pool.js";
import { installToolchain } from "../../support/install-toolchain.js";
import { buildAddon } from "../../support/node-addon.js";
import { formatTable } from "../../support/terminal.js";
import { findToolchain, surveyToolchain } from "../../support/toolchain.js";
import { addJsonFlag, type JsonFlag, printResult } from "../flags.js";

export function define(command: Command): void {
  addJsonFlag(command)
    .description("Find LLVM, clang and libclc, install them with apt if need be, and build what is built once.")
    .option("--check", "only say what is found and what is missing")
    .option("--quiet", "do not list what is found")
    .action((flags: JsonFlag & { check?: boolean; quiet?: boolean }) => {
      const isWanted = !flags.check && !process.env.GLASSCL_TOOLCHAIN;
      if (isWanted && surveyToolchain().missing.length > 0) installToolchain();
      if (!flags.quiet)
        printResult(flags, surveyToolchain(), ({ parts }) =>
          formatTable(Object.entries(parts).map(([name, path]) => [name, path ?? "missing"])),
        );
      findToolchain();
      if (flags.check) return;
      buildPool();
      buildAddon();
      openBuiltinLibrary();
    });
}
