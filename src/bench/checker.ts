/** `npm run bench -- --check`: the time and memory of `glasscl check` beside Oclgrind's. docs/check.md has the method. */
import { spawnSync } from "node:child_process";
import { parse } from "node:path";
import { fileURLToPath } from "node:url";
import { type JsonFlag, printResult } from "../cli/flags.js";
import { InputError } from "../support/errors.js";
import { geometricMean, sum } from "../support/statistics.js";
import { check } from "../tools/check/check.js";
import type { Trial } from "../tools/platform/trial.js";
import { trialOf } from "../tools/platform/trial-of.js";
import { openLaunch } from "../tools/subject/open.js";
import type { CheckCost } from "./check-trial.js";
import { withTrialFile } from "./measure.js";
import { smallFlags } from "./small-launches.js";

const IDLE: Trial = {
  source: "kernel void idle() {}",
  file: "idle.cl",
  options: "",
  kernel: "idle",
  range: { global: [1] },
  arguments: [],
  usesQueue: false,
  seconds: 0,
};

const MEBIBYTE = 2 ** 20;
const TIMED_LAUNCHES = 5;

function runTrial(trial: Trial, [program = "", ...words]: string[], loader: string[], variables = {}) {
  const main = fileURLToPath(new URL("check-trial.js", import.meta.url));
  const { status, stdout, stderr, error } = withTrialFile(trial, (path) =>
    spawnSync(program, [...words, main, path, ...loader], {
      env: { ...process.env, ...variables },
      encoding: "utf8",
      maxBuffer: 2 ** 28,
    }),
  );
  if (status !== 0) throw new InputError(`${program} failed on ${trial.file}: ${error?.message ?? stderr}`);
  return { ...(JSON.parse(stdout) as CheckCost), report: stderr };
}

/** The command `oclgrind` sets the path on which this library is found. */
export const runOnOclgrind = (trial: Trial, ...flags: string[]) =>
  runTrial(trial, ["oclgrind", "--data-races", ...flags, process.execPath], ["liboclgrind-rt.so"]);

const runChecked = (trial: Trial) =>
  runTrial(trial, [process.execPath], [], { GLASSCL_CHECK: "1", GLASSCL_CACHE_SIZE: "0" });

/** At the workload's own size, the time with bounds checks alone over that of the quick tier. */
async function measureBounds(path: string): Promise<number> {
  const launch = await openLaunch(path, {}, { tier: "quick" });
  const times = { quick: [] as number[], bounds: [] as number[] };
  for (let turn = 0; turn < TIMED_LAUNCHES; turn++) {
    times.bounds.push((await check(launch, { checks: ["memory"] })).seconds);
    times.quick.push((await launch.run()).seconds);
  }
  return Math.min(...times.bounds) / Math.min(...times.quick);
}

export async function benchChecker(paths: string[], flags: JsonFlag & { rounds: number }): Promise<void> {
  const print = (cells: string[]) =>
    (flags.json ? console.error : console.log)(
      cells.map((cell, column) => (column ? cell.padStart(13) : cell.padEnd(14))).join(""),
    );
  const best = (run: (trial: Trial) => CheckCost, trial: Trial, idleBytes = 0): CheckCost => {
    const costs = Array.from({ length: flags.rounds }, () => run(trial));
    const least = (key: keyof CheckCost) => Math.min(...costs.map((cost) => cost[key]));
    // A launch that needs next to nothing can come out below the idle level.
    return { seconds: least("seconds"), bytes: Math.max(least("bytes") - idleBytes, MEBIBYTE) };
  };
  // The very first run may have to build the built-in library.
  runChecked(IDLE);
  const idle = { ours: best(runChecked, IDLE).bytes, theirs: best(runOnOclgrind, IDLE).bytes };
  print(["", "check ms", "Oclgrind ms", "speed-up", "check MiB", "Oclgrind MiB", "bounds÷quick"]);
  const rows = [];
  for (const path of paths) {
    const trial = trialOf(await openLaunch(path, smallFlags(path)), 0);
    const [ours, theirs] = [best(runChecked, trial, idle.ours), best(runOnOclgrind, trial, idle.theirs)];
    const row = { name: parse(path).name, ours, theirs, bounds: await measureBounds(path) };
    const figures = [
      1e3 * ours.seconds,
      1e3 * theirs.seconds,
      theirs.seconds / ours.seconds,
      ours.bytes / MEBIBYTE,
      theirs.bytes / MEBIBYTE,
    ];
    print([row.name, ...figures.map((figure) => figure.toFixed(1)), row.bounds.toFixed(2)]);
    rows.push(row);
  }
  const result = {
    rows,
    idle,
    speedUp: geometricMean(rows.map(({ ours, theirs }) => theirs.seconds / ours.seconds)),
    memory: geometricMean(rows.map(({ ours, theirs }) => ours.bytes / theirs.bytes)),
    totalMemory: sum(rows.map(({ ours }) => ours.bytes)) / sum(rows.map(({ theirs }) => theirs.bytes)),
    bounds: geometricMean(rows.map(({ bounds }) => bounds)),
  };
  printResult(flags, result, ({ speedUp, memory, totalMemory, bounds }) =>
    [
      "\ngeometric means:",
      `${speedUp.toFixed(0)}x as fast as Oclgrind`,
      `${memory.toFixed(2)} of its memory above the idle level (${totalMemory.toFixed(2)} of the total)`,
      `bounds checks alone take ${bounds.toFixed(2)}x the time of the quick tier`,
    ].join("\n"),
  );
}
