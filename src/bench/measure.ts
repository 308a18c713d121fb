/** Times one launch file on each platform, each time in a fresh process with empty caches, and compares the results. */
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, parse } from "node:path";
import { fileURLToPath } from "node:url";
import { deserialize, serialize } from "node:v8";
import { present } from "../support/errors.js";
import { Scratch } from "../support/scratch.js";
import type { Trial, TrialResult } from "../tools/platform/trial.js";
import { trialOf } from "../tools/platform/trial-of.js";
import { compare } from "../tools/subject/compare.js";
import { type OpenLaunch, openLaunch } from "../tools/subject/open.js";
import { Scalars } from "../tools/subject/scalars.js";
import type { BufferBinding } from "../tools/subject/subject.js";
import type { InstalledPeer } from "./peers.js";

const TRIAL_TIMEOUT_MILLISECONDS = 180_000;

export interface Timing {
  seconds: number;
  firstSeconds: number;
  note: string;
}

export interface Row {
  name: string;
  /** The best of the rounds, for each platform that ran. */
  timings: Record<string, Timing | undefined>;
  /** `unchecked` where no peer ran. */
  verdict: "right" | "wrong" | "failed" | "unchecked";
}

/** Runs a script on a trial, in a fresh process. glasscl's kernel cache is empty unless `cache` names one. */
export function runTrial<Result = TrialResult>(
  trialPath: string,
  label: string,
  peer: InstalledPeer | undefined,
  { script = "time-trial.js", cache = "" } = {},
): Result | undefined {
  const folder = mkdtempSync(`${trialPath}-`);
  const [vendors, resultPath] = [join(folder, "vendors"), join(folder, "result")];
  mkdirSync(vendors);
  if (peer?.icd) copyFileSync(peer.icd, join(vendors, "peer.icd"));
  const caches = { POCL_CACHE_DIR: join(folder, "pocl"), GLASSCL_CACHE_DIR: cache || join(folder, "glasscl") };
  const { status, signal, stderr } = spawnSync(
    process.execPath,
    [fileURLToPath(new URL(script, import.meta.url)), trialPath, resultPath, ...(peer ? [peer.loader] : [])],
    {
      env: { ...process.env, ...peer?.environment, ...caches, OCL_ICD_VENDORS: vendors },
      timeout: TRIAL_TIMEOUT_MILLISECONDS,
      killSignal: "SIGKILL",
      encoding: "utf8",
      stdio: ["ignore", "ignore", "pipe"],
    },
  );
  if (status !== 0 || (!peer && stderr)) console.error(`${label}: ${signal ?? `status ${status}`}\n${stderr.trim()}`);
  const result = status === 0 ? deserialize(readFileSync(resultPath)) : undefined;
  rmSync(folder, { recursive: true });
  return result;
}

/** The outputs of one launch on a peer, by name. */
export function runOnPeer(launch: OpenLaunch, name: string, peer: InstalledPeer): Map<string, Scalars> | undefined {
  const trial = trialOf(launch, 0);
  const result = withTrialFile(trial, (path) => runTrial(path, name, peer));
  const toEntry = ({ name, contents }: BufferBinding, index: number) =>
    [name, new Scalars(contents.element, present(result?.outputs[index]))] as const;
  return result && new Map(outputsInOrder(launch, trial).map(toEntry));
}

export function withTrialFile<T>(trial: Trial, use: (path: string) => T): T {
  using scratch = new Scratch("bench");
  writeFileSync(join(scratch.folder, "trial"), serialize(trial));
  return use(join(scratch.folder, "trial"));
}

function outputsInOrder(launch: OpenLaunch, trial: Trial): BufferBinding[] {
  return trial.arguments.flatMap(({ name }) => launch.outputs.filter((output) => output.name === name));
}

function agrees(launch: OpenLaunch, trial: Trial, actual: TrialResult, expected: TrialResult): boolean {
  const outputs = outputsInOrder(launch, trial);
  return expected.outputs.every((bytes, index) => {
    const { element } = present(outputs[index % outputs.length]).contents;
    const got = new Scalars(element, present(actual.outputs[index]));
    return compare(got, new Scalars(element, bytes), launch.subject.tolerance).agrees;
  });
}

export async function measure(
  path: string,
  peers: Record<string, InstalledPeer>,
  { seconds, rounds }: { seconds: number; rounds: number },
): Promise<Row> {
  const { name } = parse(path);
  const launch = await openLaunch(path);
  const trial = trialOf(launch, seconds);
  const needsPipesOrQueues = trial.usesQueue || trial.arguments.some((argument) => "pipe" in argument && argument.pipe);
  const platforms = Object.entries<InstalledPeer | undefined>({ glasscl: undefined, ...peers });
  const results = new Map<string, TrialResult[]>(platforms.map(([platform]) => [platform, []]));
  withTrialFile(trial, (trialPath) => {
    for (let round = 0; round < rounds; round++) {
      for (const [platform, peer] of platforms) {
        if (peer?.lacksPipesAndQueues && needsPipesOrQueues) continue;
        const result = runTrial(trialPath, `${name} on ${platform}`, peer);
        if (result) results.get(platform)?.push(result);
      }
    }
  });

  const best = (all: TrialResult[]): Timing | undefined => {
    const [fastest] = all.toSorted((a, b) => a.seconds - b.seconds);
    const firstSeconds = Math.min(...all.map((result) => result.firstSeconds));
    return fastest && { seconds: fastest.seconds, firstSeconds, note: fastest.note };
  };
  const [ours = [], ...theirs] = results.values();
  const reference = theirs.flat().at(-1);
  const judge = (): Row["verdict"] => {
    if (ours.length < rounds) return "failed";
    if (!reference) return "unchecked";
    return ours.every((result) => agrees(launch, trial, result, reference)) ? "right" : "wrong";
  };
  return { name, timings: Object.fromEntries([...results].map(([key, all]) => [key, best(all)])), verdict: judge() };
}
