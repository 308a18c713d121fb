/**
 * The main module of a process that times what one trial waits for, on a platform that has already run another kernel:
 * `TRIAL RESULT [LOADER]`. Without a loader it times glasscl.
 */
import { readFileSync, writeFileSync } from "node:fs";
import { deserialize, serialize } from "node:v8";
import { openDevice, openPlatform } from "../tools/platform/opencl-session.js";
import type { Trial } from "../tools/platform/trial.js";
import { openLibrary } from "./library-session.js";
import { now, repeat, timeWhenWarm } from "./repeat.js";

/** In seconds. */
export interface Waiting {
  /** The build and the first launch, without making the buffers. */
  first: number;
  /** A launch, while an integer argument changes at each. */
  changing?: number;
  /** A launch of 64 items that do nothing. */
  empty: number;
}

/** More values than any cache of specialised code would hold, and so near each other that the work is the same. */
const CHANGES = 16;
const LEAST_CHANGED = 256;
const TUNING_SECONDS = 1;

const [trialPath = "", resultPath = "", loader] = process.argv.slice(2);
const trial: Trial = deserialize(readFileSync(trialPath));
const device = loader ? openDevice(loader) : undefined;
const open = (opened: Trial) => (device ? openPlatform(device, opened) : openLibrary(opened));

const source = "kernel void empty() {}";
const idle = open({ ...trial, source, kernel: "empty", range: { global: [64] }, arguments: [], usesQueue: false });
const empty = timeWhenWarm(idle, trial.seconds / 2);

const session = open(trial);
const started = now();
session.launch();
const waiting: Waiting = { first: session.buildSeconds + now() - started, empty };

/** Sizes are the arguments that it hurts most not to know, and a smaller one keeps every access in bounds. */
function timeChanging(): number | undefined {
  const integers = trial.arguments.flatMap((argument, index) =>
    argument.kind === "value" && argument.isInt ? { index, value: Buffer.from(argument.bytes).readInt32LE() } : [],
  );
  const [largest] = integers.toSorted((a, b) => b.value - a.value);
  if (!largest || largest.value < LEAST_CHANGED) return undefined;
  const changed = Int32Array.of(largest.value);
  let launches = 0;
  const launch = () => {
    changed[0] = largest.value - (launches++ % CHANGES);
    session.write(largest.index, new Uint8Array(changed.buffer));
    session.launch();
  };
  return timeWhenWarm({ launch, isWarm: () => launches > CHANGES && session.isWarm() }, trial.seconds);
}

// This leaves in the cache what a program that had the kernel hot would.
repeat(session, (elapsed) => session.isWarm() || elapsed > TUNING_SECONDS);
waiting.changing = timeChanging();
writeFileSync(resultPath, serialize(waiting));
