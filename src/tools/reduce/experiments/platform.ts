/** Failures of another OpenCL platform: it does not build the source, it crashes, or it differs from our scalar code. */
import { existsSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { InputError, present } from "../../../support/errors.js";
import { readText, writeOutput } from "../../../support/files.js";
import { findHost } from "../../../support/host.js";
import { count } from "../../../support/terminal.js";
import { flagsOf } from "../../opt/job.js";
import { sortPackets } from "../../platform/pipe-mover.js";
import type { Trial } from "../../platform/trial.js";
import type { Failure } from "../../sandbox/failure.js";
import { compare } from "../../subject/compare.js";
import { isRecord } from "../../subject/launch-schema.js";
import { Scalars } from "../../subject/scalars.js";
import type { Experiment, Observation } from "../laboratory.js";
import type { Expected, Launch, Source } from "../specimen.js";
import { inputFor, type LaunchSetting } from "./launch.js";

/** The text of an .icd file for the platform, which is given as such a file, as its library, or by part of a name. */
function findPlatform(given: string): string {
  if (existsSync(given)) return given.endsWith(".icd") ? readText(given) : resolve(given);
  const { vendorsFolder } = findHost();
  const installed = existsSync(vendorsFolder) ? readdirSync(vendorsFolder).filter((name) => name.endsWith(".icd")) : [];
  const [found, another] = installed.filter((name) => name.includes(given.toLowerCase()));
  if (found && !another) return readText(join(vendorsFolder, found));
  const names = installed.map((name) => basename(name, ".icd")).join(", ") || "none";
  throw new InputError(
    `--platform ${given} is no .icd file or library, nor one platform of ${vendorsFolder} (${names})`,
  );
}

function findDisagreement(launch: Launch, trial: Trial, actual: Expected, expected: Expected): Failure | undefined {
  for (const argument of trial.arguments) {
    const { name } = argument;
    const [given, got, wanted] = [launch.args[name], actual[name], expected[name]];
    if (!given || "value" in given || argument.kind !== "buffer" || !got || !wanted) continue;
    const scalarsOf = (bytes: Uint8Array) => new Scalars(given.contents.element, bytes);
    const ours = scalarsOf(argument.pipe ? sortPackets(wanted, argument.pipe) : wanted);
    const { agrees, differing, compared, examples } = compare(scalarsOf(got), ours, launch.tolerance);
    if (agrees) continue;
    const first = present(examples[0]);
    const place = `at ${first.index} it has ${first.actual}, and glasscl gives ${first.expected}`;
    const detail = `${name} differs in ${differing} of ${count(compared, "scalar")}; ${place}`;
    return { kind: "wrong result", step: "the platform", gist: "", detail };
  }
  return undefined;
}

export function platformExperiment(setting: LaunchSetting, platform: string): Experiment {
  const { laboratory } = setting;
  const vendors = join(laboratory.folder, "vendors");
  writeOutput(join(vendors, "platform.icd"), findPlatform(platform));
  const sandbox = laboratory.sandbox<typeof import("../../platform/tasks.js")>(
    new URL("../../platform/tasks.js", import.meta.url),
    {
      NODE_OPTIONS: `--import=${new URL("../../../support/foreign-stack.js", import.meta.url)}`,
      OCL_ICD_VENDORS: vendors,
      OCL_ICD_FILENAMES: undefined,
      // Candidates do not belong in the user's caches.
      POCL_CACHE_DIR: join(laboratory.folder, "pocl"),
      CUDA_CACHE_DISABLE: "1",
      GLASSCL_CACHE_SIZE: "0",
    },
  );

  const launchThere = async (path: string, launch: Launch): Promise<Observation> => {
    if (Object.values(launch.args).some((given) => "value" in given && isRecord(given.value) && given.value.same)) {
      throw new InputError("--platform cannot bind one buffer to two arguments");
    }
    const ours = await laboratory.launches.call("prepareTrial", inputFor(setting, path));
    if (ours.failure) return ours;
    const { trial, expected, seconds } = ours.result;
    const { result, failure, longestSeconds } = await sandbox.call("run", trial);
    const common = { longestSeconds: Math.max(longestSeconds, ours.longestSeconds), launchSeconds: seconds };
    return { ...common, expected, failure: failure ?? findDisagreement(launch, trial, result, expected) };
  };

  return {
    title: `the platform ${platform}`,
    run(path, specimen) {
      const { source, options, launch } = specimen as Source;
      return launch ? launchThere(path, launch) : sandbox.call("build", { source, options });
    },
    command(path, specimen) {
      const { options, launch } = specimen as Source;
      return ["glasscl", "reduce", path, "--once", ...flagsOf({ platform, options: launch ? undefined : options })];
    },
  };
}
