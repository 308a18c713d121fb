/** The main module of a process that runs one trial under a checker: `TRIAL [LOADER]`. It prints a `CheckCost`. */
import { readFileSync, writeFileSync } from "node:fs";
import { deserialize } from "node:v8";
import { sum } from "../support/statistics.js";
import type { Trial } from "../tools/platform/trial.js";

export interface CheckCost {
  /** One launch and the wait for it, without compiling. */
  seconds: number;
  /** How far the peak of resident memory rose, from before the platform was loaded. It counts child processes. */
  bytes: number;
}

/** A process that has ended has none. */
const readMemory = (process: string, field: string) =>
  1024 * Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${process}/status`, "utf8"))?.[1] ?? 0);

const [trialPath = "", loader] = process.argv.slice(2);
const trial: Trial = deserialize(readFileSync(trialPath));
const RESET_PEAK = "5";
writeFileSync("/proc/self/clear_refs", RESET_PEAK);
const before = readMemory("self", "VmRSS");

const session = loader
  ? await import("../tools/platform/opencl-session.js").then((peer) =>
      peer.openPlatform(peer.openDevice(loader), trial),
    )
  : (await import("./library-session.js")).openLibrary(trial);
// Oclgrind has compiled by now. glasscl does so in its first launch.
if (!loader) session.launch();
const started = performance.now();
session.launch();
const seconds = (performance.now() - started) / 1000;

const children = readFileSync("/proc/thread-self/children", "utf8").split(" ").filter(Boolean);
const bytes = sum(["self", ...children].map((each) => readMemory(each, "VmHWM"))) - before;
console.log(JSON.stringify({ seconds, bytes } satisfies CheckCost));
