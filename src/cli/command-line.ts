/** Turns the errors of a command-line program into messages and exit statuses. */
import { CommanderError } from "commander";
import { GlassclError, InternalError } from "../support/errors.js";
import { paint } from "../support/terminal.js";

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

export async function runCommandLine(main: () => Promise<unknown>): Promise<void> {
  // A reader that has seen enough, such as `head`, is no failure.
  process.stdout.on("error", (error: NodeJS.ErrnoException) =>
    process.exit(error.code === "EPIPE" ? 0 : report(error)),
  );
  process.on("uncaughtException", (error) => process.exit(report(error)));
  try {
    await main();
  } catch (error) {
    // A wrapped program's own failure comes first.
    const status = report(error);
    process.exitCode ||= status;
  }
}
