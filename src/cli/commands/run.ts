/** `glasscl run`: runs a subject, prints its outputs in brief and its time, and checks `expect`. */
import type { Command } from "commander";
import { InputError } from "../../support/errors.js";
import { integer } from "../../support/option-types.js";
import { describeHost, summariseHost } from "../../tools/host/summary.js";
import { describeOutput, describeTime, run } from "../../tools/run.js";
import { saveBuffer } from "../../tools/subject/buffers.js";
import type { OpenLaunch } from "../../tools/subject/open.js";
import { formatDump } from "../../tools/subject/sim-file.js";
import { printResult, typedFlag } from "../flags.js";
import {
  addSubject,
  collect,
  refuseFlags,
  type SubjectFlags,
  subjectAction,
  watchProgram,
  withSubject,
} from "../subject.js";

interface Flags extends SubjectFlags {
  hot?: boolean;
  show?: number;
  save?: string[];
}

function parseSave({ buffers }: OpenLaunch, written: string) {
  const [, name, path] = /^([^=]+)=(.+)$/s.exec(written) ?? [];
  const buffer = buffers.find((known) => known.name === name);
  if (buffer && path) return { buffer, path };
  const names = buffers.map((known) => known.name).join(", ");
  throw new InputError(`--save takes BUFFER=FILE, not "${written}"; the buffers are ${names}`);
}

function file(path: string, flags: Flags): Promise<void> {
  return withSubject(path, flags, async (launch, signal) => {
    const saves = (flags.save ?? []).map((written) => parseSave(launch, written));
    if (!flags.json) launch.print = (output) => process.stdout.write(output);
    const result = await run(launch, { hot: flags.hot, show: flags.show, signal });
    for (const { buffer, path } of saves) saveBuffer(buffer, path);

    const dumps = launch.buffers.filter(({ dump }) => dump);
    if (dumps.length > 0 && !flags.json) {
      // Scripts compare this with Oclgrind's output, so nothing else may join it.
      for (const buffer of dumps) process.stdout.write(formatDump(buffer));
      console.error(describeTime(result));
    } else {
      printResult(flags, result, () => [...result.outputs.map(describeOutput), describeTime(result)].join("\n"));
    }
    if (result.remarks.length > 0 && !flags.json) {
      for (const { reason } of result.remarks) console.error(`note: not vectorised: ${reason}`);
    }
    if (!result.passed) process.exitCode = 1;
  });
}

async function program(words: string[], flags: Flags): Promise<void> {
  refuseFlags(flags, ["hot", "show", "save"]);
  printResult(flags, summariseHost(await watchProgram(words, flags)), describeHost);
}

export function define(command: Command): void {
  addSubject(command)
    .description(
      "Run a kernel, print its outputs in brief and its time, and check any `expect`; or sum up a host program.",
    )
    .option("--hot", "launch until the kernel is tuned, and time that code")
    .addOption(typedFlag("show", integer(0, 2 ** 24), "how many values of each output to print (default: 8)"))
    .option("--save <BUFFER=FILE>", "write a buffer as .npy, or as raw bytes under any other name", collect)
    .action(subjectAction({ file, program }));
}
