#!/usr/bin/env node
/** The `glasscl` command: picks a row of the command table, and turns errors into messages and exit statuses. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command, CommanderError } from "commander";
import { GlassclError, InternalError } from "../support/errors.js";
import { PACKAGE_ROOT } from "../support/folders.js";
import { paint } from "../support/terminal.js";
import { COMMANDS } from "./commands.js";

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
    .addHelpText("after", EXIT_STATUSES);

  const wanted = words[0] === "help" ? words[1] : words[0];
  for (const [name, { summary, load }] of Object.entries(COMMANDS)) {
    const command = program.command(name).summary(summary).description(summary);
    if (name === wanted) (await load()).define(command);
  }
  await program.parseAsync(words, { from: "user" });
}

/** Says what went wrong, and gives the exit status. */
function report(error: unknown): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const label = (text: string) => paint(["bold", "red"], text, process.stderr);
  if (error instanceof GlassclError && !(error instanceof InternalError)) {
    const isDiagnostic = /^.+:\d+: (fatal )?error: /m.test(error.message);
    console.error(isDiagnostic ? error.message.trimEnd() : `${label("error:")} ${error.message}`);
    return error.exitStatus;
  }
  console.error(label("internal error:"), "this is a bug in glasscl\n", error);
  return 70;
}

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : report(error)));
process.on("uncaughtException", (error) => process.exit(report(error)));

await main(process.argv.slice(2)).catch((error) => {
  process.exitCode = report(error);
});
