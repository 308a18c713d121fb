/** `glasscl profile`: executions, time and lane use for each source line and basic block. */
import type { Command } from "commander";
import { present } from "../../support/errors.js";
import { writeOutput } from "../../support/files.js";
import { integer, positiveNumber } from "../../support/option-types.js";
import { describeHost, mergeKernels, summariseHost } from "../../tools/host/summary.js";
import { sumLines } from "../../tools/profile/attribute.js";
import { DEFAULT_SPAN_LIMIT } from "../../tools/profile/instrument.js";
import { type ProfileSettings, profile } from "../../tools/profile/profile.js";
import { describeProfile } from "../../tools/profile/report.js";
import { type Profile, summariseProfile } from "../../tools/profile/summarise.js";
import { toTrace } from "../../tools/profile/trace.js";
import { Sources } from "../../tools/sources.js";
import { printResult, typedFlag } from "../flags.js";
import { addSubject, refuseFlags, type SubjectFlags, subjectAction, watchProgram, withSubject } from "../subject.js";

interface Flags extends SubjectFlags, ProfileSettings {
  top: number;
  html?: string;
  trace?: string;
}

const probeSettings = ({ timestamps, trace, spanLimit }: Flags) => ({
  timestamps: timestamps || trace !== undefined,
  spanLimit,
});

/** The page is of the first kernel, which took the most time. */
async function writeFiles(profiles: Profile[], sources: Sources, { trace, html }: Flags): Promise<void> {
  if (trace) writeOutput(trace, toTrace(profiles));
  if (!html) return;
  const { profilePage } = await import("../../tools/profile/page.js");
  const first = present(profiles[0]);
  writeOutput(html, profilePage(first, sources));
  if (profiles.length > 1) console.error(`${html} shows ${first.kernel}; --kernel chooses another`);
}

function file(path: string, flags: Flags): Promise<void> {
  return withSubject(path, flags, async (launch, signal) => {
    const result = await profile(launch, { ...probeSettings(flags), seconds: flags.seconds, signal });
    const sources = new Sources(launch.program);
    printResult(flags, result, () => describeProfile(result, sources, flags.top));
    await writeFiles([result], sources, flags);
  });
}

async function program(words: string[], flags: Flags): Promise<void> {
  refuseFlags(flags, ["seconds"]);
  const watch = { module: new URL("../../tools/profile/watcher.js", import.meta.url), settings: probeSettings(flags) };
  const records = await watchProgram<typeof import("../../tools/profile/watcher.js")>(words, flags, watch);
  const kernels = mergeKernels(records).map(({ key, program }) => {
    const parts = records.flatMap(({ result }) => result.get(key) ?? []);
    const [codes, probed] = [parts.flatMap((part) => part.codes), parts.map((part) => part.probed)];
    return { profile: summariseProfile(present(parts[0]).survey, codes, probed), sources: new Sources(program) };
  });
  const [summary, profiles] = [summariseHost(records), kernels.map((kernel) => kernel.profile)];
  printResult(flags, { ...summary, lines: sumLines(profiles), profiles }, () =>
    [describeHost(summary), ...kernels.map((each) => describeProfile(each.profile, each.sources, flags.top))].join(
      "\n\n",
    ),
  );
  await writeFiles(profiles, present(kernels[0]).sources, flags);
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
    .action(subjectAction({ file, program }));
}
