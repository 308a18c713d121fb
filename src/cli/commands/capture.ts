/** `glasscl capture`: saves a host program's builds and launches, to replay under every tool. */
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Command } from "commander";
import { InputError } from "../../support/errors.js";
import { attempt } from "../../support/files.js";
import { formatTable } from "../../support/terminal.js";
import type { CaptureSettings } from "../../tools/capture/watcher.js";
import { addJsonFlag, addOptionFlags, printResult } from "../flags.js";
import { type ProgramFlags, watchProgram } from "../host-program.js";

interface Flags extends ProgramFlags {
  output: string;
  launch?: CaptureSettings["launches"];
}

function parseLaunches(written: string): CaptureSettings["launches"] {
  if (written === "all") return [[1, Number.POSITIVE_INFINITY]];
  return written.split(",").map((part) => {
    const [, first, last = first] = /^([1-9]\d*)(?:-([1-9]\d*))?$/.exec(part) ?? [];
    if (Number(first) <= Number(last)) return [Number(first), Number(last)];
    throw new InputError(`--launch takes all, or numbers from 1 such as 1,5-7, not "${written}"`);
  });
}

async function capture(words: string[], flags: Flags): Promise<void> {
  const { output } = flags;
  attempt(`create ${output}`, () => mkdirSync(output, { recursive: true }));
  const records = await watchProgram<typeof import("../../tools/capture/watcher.js")>(words, flags, {
    module: new URL("../../tools/capture/watcher.js", import.meta.url),
    settings: { folder: resolve(output), launches: flags.launch },
    showsFailures: true,
  });
  const builds = records
    .flatMap(({ result }) => result.builds)
    .map((build) => ({ ...build, source: join(output, build.source) }));
  const launches = records
    .flatMap(({ result }) => result.launches)
    .map((each) => ({ ...each, file: join(output, each.file) }));
  printResult(flags, { builds, launches }, () =>
    formatTable([
      ...builds.map(({ source, failed }) => [failed ? "failed build" : "build", source]),
      ...launches.map(({ number, file }) => [`launch ${number}`, file]),
    ]),
  );
  for (const { file, warnings } of launches)
    for (const warning of warnings) console.error(`warning: ${file}: ${warning}`);
  if (launches.length > 0) return;
  const seen = Math.max(...records.map(({ result }) => result.seen));
  throw new InputError(`no launch was saved: ${words[0]} made ${seen} ${seen === 1 ? "launch" : "launches"}`);
}

export function define(command: Command): void {
  addJsonFlag(addOptionFlags(command))
    .description("Run an OpenCL host program, and save its builds, and its launches as launch files.")
    .usage("-o DIR [options] -- PROGRAM [ARGS...]")
    .argument("<program...>", "the program and its arguments")
    .requiredOption("-o, --output <DIR>", "the folder to save in")
    .option("-k, --kernel <NAMES>", "only these kernels: a,b*")
    .option("--launch <NUMBERS>", "which of their launches: 1,5-7 or all (default: each kernel's first)", parseLaunches)
    .action(capture);
}
