/**
 * Holds a process and its descendants to limits of time and memory. Time spent waiting for a free core does not count,
 * so a busy machine makes nothing look like a hang.
 */
import type { ChildProcess } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { sum } from "../../support/statistics.js";
import { STARTING } from "./step.js";

export interface Limits {
  /** For each step, given its name. */
  seconds(step: string): number;
  bytes: number;
}

/** Loading modules is no part of the work, so a tight limit does not hold for it. */
const STARTING_SECONDS = 10;
const POLL_MILLISECONDS = 50;
const TICKS_PER_SECOND = 100;
const PAGE_BYTES = 4096;

interface Usage {
  seconds: number;
  bytes: number;
}

/** A process may end at any moment, and then has nothing to tell. */
function unlessEnded<Item>(read: () => Item[]): Item[] {
  try {
    return read();
  } catch {
    return [];
  }
}

const threadsOf = (pid: number) => unlessEnded(() => readdirSync(`/proc/${pid}/task`));

function treeOf(pid: number, isThorough = false): number[] {
  const threads = isThorough ? threadsOf(pid) : [pid];
  const childrenOf = (thread: string | number) =>
    readFileSync(`/proc/${pid}/task/${thread}/children`, "latin1").split(" ");
  const children = threads.flatMap((thread) => unlessEnded(() => childrenOf(thread))).filter(Boolean);
  return [pid, ...children.flatMap((child) => treeOf(Number(child), isThorough))];
}

/** The fields of a `stat` file from the state on. */
function readStat(folder: string): string[] {
  const stat = readFileSync(`${folder}/stat`, "latin1");
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

function usageOf(root: number): Usage[] {
  return treeOf(root).flatMap((pid) =>
    unlessEnded(() => {
      const fields = readStat(`/proc/${pid}`).map(Number);
      // Its own time and that of the children that have ended, in user and system mode.
      return [{ seconds: sum(fields.slice(11, 15)) / TICKS_PER_SECOND, bytes: Number(fields[21]) * PAGE_BYTES }];
    }),
  );
}

/** Whether no thread wants a core or the disk. One that sleeps may be waiting for another that does. */
const isAsleep = (root: number): boolean =>
  treeOf(root, true).every((pid) =>
    threadsOf(pid).every((thread) => !/^[RD]/.test(unlessEnded(() => readStat(`/proc/${pid}/task/${thread}`)).join())),
  );

export const residentBytes = (pid: number): number => sum(usageOf(pid).map(({ bytes }) => bytes));

/** Ends a process and all that it started. (A session of its own would do that too, but would escape `nice`.) */
export function endTree({ pid, exitCode, signalCode }: ChildProcess): void {
  if (pid === undefined || (exitCode ?? signalCode) !== null) return;
  for (const each of treeOf(pid, true)) unlessEnded(() => [process.kill(each, "SIGKILL")]);
}

export class Watchdog implements Disposable {
  /** Why it ended the process, if it did. */
  verdict: { kind: "hang" | "memory"; step: string; detail: string } | undefined;
  readonly #times = new Map<number, number>();
  readonly #timer: NodeJS.Timeout;

  /** A change of `readStep`'s count restarts the clock. */
  constructor(child: ChildProcess, limits: Limits, readStep: () => { count: number; name: string }) {
    let last: { count: number; seconds: number; time: number } | undefined;
    let spent = 0;
    this.#timer = setInterval(() => {
      const { count, name: step } = readStep();
      const all = usageOf(child.pid ?? 0);
      const now = { count, seconds: sum(all.map(({ seconds }) => seconds)), time: performance.now() / 1000 };
      if (last?.count !== count) {
        spent = 0;
      } else if (now.seconds > last.seconds) spent += Math.min(now.seconds - last.seconds, now.time - last.time);
      else if (isAsleep(child.pid ?? 0)) spent += now.time - last.time;
      last = now;

      if (step !== STARTING) this.#times.set(count, spent);
      const seconds = Math.max(limits.seconds(step), step === STARTING ? STARTING_SECONDS : 0);
      if (spent > seconds) this.verdict ??= { kind: "hang", step, detail: `it did not finish in ${seconds} s` };
      if (sum(all.map(({ bytes }) => bytes)) > limits.bytes) {
        this.verdict ??= { kind: "memory", step, detail: `it took more than ${limits.bytes / 2 ** 20} MiB` };
      }
      if (!this.verdict) return;
      this.#times.delete(count);
      endTree(child);
    }, POLL_MILLISECONDS);
  }

  /** Of the longest step, other than starting and the one that it ended. */
  get longestSeconds(): number {
    return Math.max(0, ...this.#times.values());
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
  }
}
