/** `glasscl reduce`: shrinks an input that fails, and prints the command that reproduces the failure. */
import { constants } from "node:os";
import type { Command } from "commander";
import type { LaunchFacts } from "../../opencl/artifact.js";
import { InputError } from "../../support/errors.js";
import { integer, matching, path, text } from "../../support/option-types.js";
import { resolveOptions } from "../../support/options.js";
import { Progress } from "../../support/progress.js";
import { count, formatSeconds } from "../../support/terminal.js";
import { DEFAULT_SECONDS, reduce, replay } from "../../tools/reduce/reduce.js";
import { DEFAULT_SETTINGS, type Reducing, type Size, type Summary } from "../../tools/reduce/settings.js";
import { describeFailure } from "../../tools/sandbox/failure.js";
import type { LaunchFlags } from "../../tools/subject/subject.js";
import { addOptionFlags, optionsOf, printResult, typedFlag } from "../flags.js";
import {
  addPipelineFlags,
  jobOf,
  type PipelineFlags,
  pipelineAction,
  SPELLINGS as SHARED_SPELLINGS,
} from "../pipeline-flags.js";
import { addLaunchFlags, collect } from "../subject.js";

export const SPELLINGS = { ...SHARED_SPELLINGS, "-j": "--jobs" };

type Flags = PipelineFlags &
  LaunchFlags &
  Pick<Reducing, "test" | "testArg" | "platform" | "check" | "jobs" | "tries"> & { withhold?: string; once?: boolean };

const FACTS: (keyof LaunchFacts)[] = [
  ...(["compact", "dimensions", "global", "local", "offset", "evenGroups"] as const),
  ...(["integers", "members", "localBytes", "disjoint"] as const),
];
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const describeSize = ({ lines, bytes }: Size) => (lines === undefined ? count(bytes, "byte") : count(lines, "line"));

function describeProgress({ before, after, tests, seconds }: Summary): string {
  return `${describeSize(after)}, down from ${describeSize(before)}, after ${count(tests, "test")} in ${formatSeconds(seconds)}`;
}

function describeSummary(summary: Summary): string {
  const { files, failure, pass, command } = summary;
  return [
    `${files.join(", ")}: ${describeProgress(summary)}`,
    describeFailure(failure),
    ...(pass ? [`The guilty pass is ${pass}.`] : []),
    `To reproduce it:\n  ${command}`,
  ].join("\n");
}

function settingsOf(file: string, flags: Flags): Reducing {
  const { kernel, global, local, offset, arg, output, test, testArg, platform, check, jobs, tries } = flags;
  const { block, verify } = resolveOptions(optionsOf(flags));
  const { threads, timeLimit, memoryLimit } = flags;
  const withhold = flags.withhold?.split(",") as Reducing["withhold"];
  if (testArg && !test) throw new InputError("--test-arg needs --test");
  return {
    job: jobOf(file, flags),
    launch: { kernel, global, local, offset, arg },
    ...{
      output,
      test,
      testArg,
      platform,
      check,
      jobs,
      tries,
      timeLimit,
      memoryLimit,
      block,
      threads,
      verify,
      withhold,
    },
  };
}

async function reduceFile(file: string, flags: Flags): Promise<void> {
  const settings = settingsOf(file, flags);
  if (flags.once) {
    const failure = await replay(settings);
    printResult(flags, { failure }, () => (failure ? describeFailure(failure) : `${file} does not fail`));
    if (failure) process.exitCode = 1;
    return;
  }

  using progress = new Progress();
  const interruption = new AbortController();
  for (const name of SIGNALS) process.once(name, () => interruption.abort(128 + constants.signals[name]));
  const listener = {
    note(words: string) {
      progress.clear();
      console.error(words);
    },
    progress: (summary: Summary) => progress.show(describeProgress(summary)),
  };
  const summary = await reduce(settings, listener, interruption.signal);
  progress.clear();
  if (summary) printResult(flags, summary, describeSummary);
  if (!summary?.finished) process.exitCode = interruption.signal.reason ?? 1;
}

export function define(command: Command): void {
  const facts = matching("FACTS", new RegExp(`^((${FACTS.join("|")})(,|$))+$`), `some of ${FACTS.join(",")}`);
  addLaunchFlags(addPipelineFlags(command, `${DEFAULT_SECONDS.step}, and ${DEFAULT_SECONDS.script} for a script`))
    .description("Find how an input fails, name the pass behind it, and shrink the input while it fails in that way.")
    .argument("[file]", "LLVM IR (.ll, .bc), OpenCL C, a launch file (.json) or an Oclgrind .sim file")
    .option("-o, --output <FILE>", "where the best result so far is kept (default: NAME.reduced.EXTENSION)")
    .addOption(
      typedFlag("test", path("SCRIPT"), "a program that is given a candidate, and exits with 0 if it still fails"),
    )
    .option("--test-arg <WORD>", "an argument for that program, before the candidate", collect)
    .addOption(typedFlag("platform", text("ICD"), "another OpenCL platform: its .icd file, its library or its name"))
    .addOption(
      typedFlag("withhold", facts, "facts of the launch that the tuned code is not told, such as global,integers"),
    )
    .option("--no-check", "keep candidates that have undefined behaviour")
    .addOption(
      typedFlag("jobs", integer(1, 1024), "how many candidates to test at once", "j").default(
        DEFAULT_SETTINGS.jobs,
        "one for each core",
      ),
    )
    .addOption(
      typedFlag("tries", integer(1, 1e4), "keep a candidate that fails in any of this many tries").default(
        DEFAULT_SETTINGS.tries,
      ),
    )
    .option("--once", "only say how the input fails; the exit status is 1 if it does")
    .action(pipelineAction(reduceFile));
  addOptionFlags(command, ["block", "threads", "verify"]);
}
