/** `glasscl profile`: executions, time and lane use for each source line and basic block. */
import type { Command } from "commander";
import { writeOutput } from "../../support/files.js";
import { integer, positiveNumber } from "../../support/option-types.js";
import { DEFAULT_SPAN_LIMIT, type ProfileSettings, profile } from "../../tools/profile/profile.js";
import { describeProfile } from "../../tools/profile/report.js";
import { toTrace } from "../../tools/profile/trace.js";
import { Sources } from "../../tools/sources.js";
import { printResult, typedFlag } from "../flags.js";
import { addSubject, type SubjectFlags, withSubject } from "../subject.js";

interface Flags extends SubjectFlags, ProfileSettings {
  top: number;
  html?: string;
  trace?: string;
}

export function define(command: Command): void {
  addSubject(command)
    .description("Count the executions of each line and basic block, and sample their time on the hot kernel's code.")
    .addOption(typedFlag("top", integer(1, 2 ** 31), "how many lines and blocks to show").default(15))
    .addOption(typedFlag("seconds", positiveNumber("SECONDS"), "how long to sample (default: up to 0.3)"))
    .option("--html <FILE>", "write a heat map of the source, the control-flow graph and the assembly")
    .option("--timestamps", "record the clock at the start and the end of each basic block")
    .option("--trace <FILE>", "write the timestamps for Perfetto")
    .addOption(typedFlag("spanLimit", integer(1, 2 ** 21), "how many timestamps to keep").default(DEFAULT_SPAN_LIMIT))
    .action((path: string, flags: Flags) =>
      withSubject(path, flags, async (launch, signal) => {
        const timestamps = flags.timestamps || flags.trace !== undefined;
        const result = await profile(launch, {
          timestamps,
          seconds: flags.seconds,
          spanLimit: flags.spanLimit,
          signal,
        });
        const sources = new Sources(launch.program);
        printResult(flags, result, () => describeProfile(result, sources, flags.top));
        if (flags.trace) writeOutput(flags.trace, toTrace(result));
        if (flags.html) {
          const { profilePage } = await import("../../tools/profile/page.js");
          writeOutput(flags.html, profilePage(result, sources));
        }
      }),
    );
}
