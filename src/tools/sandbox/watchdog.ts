/**
 * Holds a process and its descendants to limits of time and memory. Time spent waiting for a free core does not count,
 * so a busy machine makes nothing look like a hang.
 */
import type { ChildProcess } from "node:child_process";
import { readFileSync } from "node:fs";
import { sum } from "../../support/statistics.js";

export interface Limits {
  /** For each step, given its name. */
  seconds(step: string): number;
  bytes: number;
}

const POLL_MILLISECONDS = 25;
const TICKS_PER_SECOND = 100;
const PAGE_BYTES = 4096;

interface Usage {
  seconds: number;
  bytes: number;
  isRunning: boolean;
}

function usageOf(pid: number): Usage[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const [state, ...fields] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    // Its own time and that of the children that have ended, in user and system mode.
    const seconds = sum(fields.slice(10, 14).map(Number)) / TICKS_PER_SECOND;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "latin1").split(" ").filter(Boolean);
    const own = { seconds, bytes: Number(fields[20]) * PAGE_BYTES, isRunning: state === "R" || state === "D" };
    return [own, ...children.map(Number).flatMap(usageOf)];
  } catch {
    // It has just ended.
    return [];
  }
}

export const residentBytes = (pid: number): number => sum(usageOf(pid).map(({ bytes }) => bytes));

/** Ends a process that was started as `detached`, and all that it started. */
export function endGroup({ pid }: ChildProcess): void {
  try {
    if (pid) process.kill(-pid, "SIGKILL");
  } catch {
    // They have all ended.
  }
}

export class Watchdog implements Disposable {
  /** Why it ended the process, if it did. */
  verdict: { kind: "hang" | "memory"; step: string; detail: string } | undefined;
  /** Of the longest step that has ended, other than starting. */
  longestSeconds = 0;
  readonly #timer: NodeJS.Timeout;

  /** A change of `readStep`'s count restarts the clock. */
  constructor(child: ChildProcess, limits: Limits, readStep: () => { count: number; name: string }) {
    let last: { count: number; step: string; seconds: number; time: number } | undefined;
    let spent = 0;
    this.#timer = setInterval(() => {
      const { count, name: step } = readStep();
      const all = usageOf(child.pid ?? 0);
      const now = { count, step, seconds: sum(all.map(({ seconds }) => seconds)), time: performance.now() / 1000 };
      if (last?.count !== count) {
        if (last?.step !== "starting") this.longestSeconds = Math.max(this.longestSeconds, spent);
        spent = 0;
      } else if (now.seconds > last.seconds) spent += Math.min(now.seconds - last.seconds, now.time - last.time);
      else if (!all.some(({ isRunning }) => isRunning)) spent += now.time - last.time;
      last = now;

      const seconds = limits.seconds(step);
      if (spent > seconds) this.verdict ??= { kind: "hang", step, detail: `it did not finish in ${seconds} s` };
      if (sum(all.map(({ bytes }) => bytes)) > limits.bytes) {
        this.verdict ??= { kind: "memory", step, detail: `it took more than ${limits.bytes / 2 ** 20} MiB` };
      }
      if (this.verdict) endGroup(child);
    }, POLL_MILLISECONDS);
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
  }
}
