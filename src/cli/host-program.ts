/** The subject `-- PROGRAM ARGS`: runs a host program with glasscl as its only platform, and gathers what it did. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { deserialize, serialize } from "node:v8";
import { buildIcdFile, buildStub } from "../driver/link/stub.js";
import { anchorBuildOptions } from "../opencl/build-options.js";
import { InputError, InternalError, KernelError } from "../support/errors.js";
import { OPTIONS, type OptionName, type OptionRow, type Options, variableOf } from "../support/options.js";
import { Scratch } from "../support/scratch.js";
import { count } from "../support/terminal.js";
import { isNamePattern, matchNames } from "../support/wildcards.js";
import { FOLDER_VARIABLE, type Job, type ProcessRecord, type WatcherModule } from "../tools/host/record.js";
import { type JsonFlag, optionsOf } from "./flags.js";

export type ProgramFlags = Options & JsonFlag & { kernel?: string };

export interface Watch<Module extends WatcherModule> {
  module: URL;
  settings: Parameters<Module["watch"]>[0];
  /** Whether the tool has something to show for a program whose builds or launches failed. */
  showsFailures?: boolean;
}

/** The program may change its folder, so paths are made absolute. */
function toVariables(options: Options): Record<string, string> {
  const entries = Object.entries(options).map(([name, value]) => {
    const { type }: OptionRow = OPTIONS[name as OptionName];
    const spell = (part: unknown) => (type.isPath ? resolve(String(part)) : String(part));
    const text =
      name === "options" ? anchorBuildOptions(String(value), ".") : [value].flat().map(spell).join(delimiter);
    return [variableOf(name), text];
  });
  return Object.fromEntries(entries);
}

/** `a,b*` matches `a`, and the names that begin with `b`. */
function kernelPattern(names = "*"): RegExp {
  const patterns = names.split(",");
  if (!patterns.every(isNamePattern)) {
    throw new InputError(`--kernel takes names, with commas between and * for any text, not "${names}"`);
  }
  return matchNames(...patterns);
}

/** Gives the status as a shell would. Ctrl-C is the program's to answer, and what it did until then is still shown. */
async function runToEnd([program = "", ...words]: string[], env: NodeJS.ProcessEnv, flags: JsonFlag): Promise<number> {
  const child = spawn(program, words, { env, stdio: ["inherit", flags.json ? 2 : "inherit", "inherit"] });
  const [ignore, passOn] = [() => {}, () => child.kill("SIGTERM")];
  process.on("SIGINT", ignore).on("SIGTERM", passOn);
  try {
    const [status, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    return status ?? 128 + constants.signals[signal];
  } catch (cause) {
    const reason = (cause as NodeJS.ErrnoException).code === "ENOENT" ? "there is no such program" : String(cause);
    throw new InputError(`cannot run ${program}: ${reason}`, { cause });
  } finally {
    process.off("SIGINT", ignore).off("SIGTERM", passOn);
  }
}

function isRunning(id: string): boolean {
  try {
    // Where nothing reaps orphans, a process that has ended stays as a zombie.
    return !/\) [ZX] [^)]*$/.test(readFileSync(`/proc/${id}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** A host that crashes does not wait for its glasscl process to finish writing. */
async function gather(folder: string): Promise<ProcessRecord[]> {
  const records: ProcessRecord[] = [];
  for (const id of readdirSync(folder).flatMap((name) => /^(\d+)\.started$/.exec(name)?.[1] ?? [])) {
    const path = join(folder, `${id}.record`);
    while (!existsSync(path) && isRunning(id)) await setTimeout(10);
    if (!existsSync(path)) throw new InternalError("the process that ran the kernels ended without its report");
    records.push(deserialize(readFileSync(path)));
  }
  return records;
}

function describeSilence(program: string, records: ProcessRecord[], names: string | undefined): string {
  const skipped = [...new Set(records.flatMap((record) => [...record.skipped]))];
  if (skipped.length > 0) return `no kernel that ran matches "${names}"; those that ran are ${skipped.join(", ")}`;
  if (records.length === 0) return `no kernel ran: ${program} did not use OpenCL through the ICD loader`;
  const builds = records.flatMap((record) => record.builds);
  const failed = builds.filter((build) => build.failed).length;
  const advice = builds.length === 0 ? "; if it wants a GPU, pass --device-type gpu" : "";
  return `no kernel ran: ${program} made ${count(builds.length, "build")}${failed ? `, and ${failed} failed` : ""}${advice}`;
}

/**
 * Gives one record for each process that used OpenCL, and sets the exit status if the program or a launch failed.
 * Silence must not pass for success, so it throws if no kernel was watched.
 */
export async function watchProgram<Module extends WatcherModule>(
  words: string[],
  flags: ProgramFlags,
  watch?: Watch<Module>,
) {
  if (flags.observer) throw new InputError("a tool is itself the program's observer, so it takes no --observer");
  const job: Job = {
    kernels: kernelPattern(flags.kernel),
    tool: watch && { module: watch.module.href, settings: watch.settings },
  };
  using scratch = new Scratch("tool");
  const { folder } = scratch;
  writeFileSync(join(folder, "job"), serialize(job));
  const observer = fileURLToPath(new URL("../tools/host/observer.js", import.meta.url));
  const env = {
    ...process.env,
    ...toVariables({ ...optionsOf(flags), observer }),
    [FOLDER_VARIABLE]: folder,
    // The first is read by ocl-icd, and the second by the Khronos loader, for which the first then names no folder.
    OCL_ICD_VENDORS: buildIcdFile(),
    OCL_ICD_FILENAMES: buildStub(),
  };
  const status = await runToEnd(words, env, flags);
  const records = (await gather(folder)) as ProcessRecord<ReturnType<ReturnType<Module["watch"]>["end"]>>[];

  const failures = records.flatMap((record) => [...record.failures.values()]);
  process.exitCode = status || Math.max(0, ...failures.map(({ exitStatus }) => exitStatus));
  if (status !== 0) console.error(`glasscl: ${words[0]} ended with status ${status}`);
  const hasFailed = failures.length > 0 || records.some(({ builds }) => builds.some(({ failed }) => failed));
  if (records.some(({ kernels }) => kernels.length > 0) || (hasFailed && watch?.showsFailures)) return records;
  if (failures.length > 0) throw new KernelError("every launch failed");
  throw new InputError(describeSilence(String(words[0]), records, flags.kernel));
}
