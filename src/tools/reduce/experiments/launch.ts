/** Failures of one of our codes for a launch: it does not compile, or it does not do what the scalar code does. */
import { present } from "../../../support/errors.js";
import { flagsOf } from "../../opt/job.js";
import { type Failure, hasSameCause } from "../../sandbox/failure.js";
import type { Code } from "../code.js";
import type { Experiment, Laboratory, Observation } from "../laboratory.js";
import type { LaunchInput } from "../launch-tasks.js";
import { bisect } from "../search.js";
import type { Specimen } from "../specimen.js";

export interface LaunchSetting {
  laboratory: Laboratory;
  code: Code;
  needsPlugins: boolean;
}

export const inputFor = ({ laboratory, ...rest }: LaunchSetting, path: string): LaunchInput => ({
  ...rest,
  path,
  seconds: laboratory.launchSeconds(),
});

const titleOf = ({ tier, candidate }: Code) => `the ${tier} code${candidate ? ` (candidate ${candidate})` : ""}`;

/** `glasscl run` shows most failures. It has no limits, tells the code all, and takes -0 for 0. */
function commandFor(setting: LaunchSetting, path: string, { failure, isSubtle }: Observation): string[] {
  const { verify, withhold, candidate, ...code } = setting.code;
  const limits = setting.laboratory.limitFlags(failure);
  const flags = flagsOf({ ...code, candidate: candidate || undefined, withhold: withhold?.join() });
  const words = isSubtle || withhold || limits.length > 0 ? ["reduce", path, "--once"] : ["run", path];
  return ["glasscl", ...words, ...flags, ...limits, ...(verify ? ["--verify"] : [])];
}

export function buildExperiment(setting: LaunchSetting, pass?: string): Experiment {
  return {
    title: `compiling ${titleOf(setting.code)}`,
    pass,
    async run(path) {
      const report = await setting.laboratory.launches.call("build", inputFor(setting, path));
      return { ...report, candidates: report.result?.candidates };
    },
    command: (path, _, observation) => commandFor(setting, path, observation),
    narrow: async (specimen, { step }) => ({ experiment: buildExperiment(setting, step), specimen }),
  };
}

export function compareExperiment(setting: LaunchSetting, guilty?: { height: number; name: string }): Experiment {
  const { laboratory, code } = setting;
  let wasSteady: boolean | undefined;
  const compare = async (path: string, heights: { height?: number; guilty?: number }): Promise<Observation> => {
    const report = await laboratory.launches.call("compareCodes", { ...inputFor(setting, path), ...heights });
    const { difference, expected, seconds } = report.result ?? {};
    const { failure = difference, longestSeconds } = report;
    const isSteady = difference?.isSteady;
    // A steady failure must not shrink into one that comes and goes.
    wasSteady ??= laboratory.hurry?.isSteady;
    if (wasSteady && isSteady === false) return {};
    return { failure, expected, longestSeconds, launchSeconds: seconds, isSteady, isSubtle: difference?.isSubtle };
  };

  const blame = async (path: string, failure: Failure): Promise<Experiment> => {
    const { rungs } = present((await laboratory.launches.call("build", inputFor(setting, path))).result);
    const differs = async (height: number) => {
      const seen = height > 0 ? await compare(path, { height }) : {};
      // A wrong index may show as a wrong result at one height and as a fault at another.
      return seen.expected !== undefined || hasSameCause(seen.failure, failure);
    };
    const height = await bisect(rungs.length, differs);
    return compareExperiment(setting, { height, name: present(rungs[height - 1]) });
  };

  const experiment: Experiment = {
    title: `running ${titleOf(code)}`,
    pass: guilty?.name,
    // Holding the blame takes two more compilations, and it seldom slips, so in a hurry it waits for the result.
    run: (path) => compare(path, { guilty: laboratory.hurry ? undefined : guilty?.height }),
    command: (path, _, observation) => commandFor(setting, path, observation),
    async narrow(specimen: Specimen, failure) {
      // If the reference itself faults, no pass is to blame.
      const { expected } = await laboratory.observe(experiment, specimen);
      if (!expected) return { experiment, specimen };
      return { experiment: await laboratory.withFiles(specimen, (path) => blame(path, failure)), specimen };
    },
  };
  return experiment;
}
