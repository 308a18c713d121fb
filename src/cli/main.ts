#!/usr/bin/env node
/** The `glasscl` command: runs a row of the command table. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { PACKAGE_ROOT } from "../support/folders.js";
import { runCommandLine } from "./command-line.js";
import { COMMANDS } from "./commands.js";
import { describeFurther, HELP } from "./help.js";

const EXIT_STATUSES = `
Exit status:
  0   fine
  1   the kernel is at fault: a finding, a fault, or a result other than the expected one
  2   bad input: usage, a compile error, a bad launch
  70  a bug in glasscl`;

async function main(words: string[]): Promise<void> {
  const { version, description } = JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8"));
  const program = new Command("glasscl")
    .description(description)
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureHelp(HELP)
    .showHelpAfterError("glasscl --help lists the commands.")
    .addHelpText("after", EXIT_STATUSES);

  const wanted = words[0] === "help" ? words[1] : words[0];
  // Asked for help on a command that there is not, commander would not say so.
  let respelt = wanted && /^\w/.test(wanted) && wanted !== "help" ? [wanted] : words;
  for (const [name, { summary, examples, page, load }] of Object.entries(COMMANDS)) {
    const command = program.command(name).summary(summary);
    if (name !== wanted) continue;
    const { define, SPELLINGS = {} } = await load();
    command.showHelpAfterError(`glasscl ${name} --help lists its flags.`);
    define(command.addHelpText("after", describeFurther(name, examples, page)));
    respelt = words.map((word) => word.replace(/^-[a-z]+(?==|$)/, (flag) => SPELLINGS[flag] ?? flag));
  }
  await program.parseAsync(respelt, { from: "user" });
}

await runCommandLine(() => main(process.argv.slice(2)));
