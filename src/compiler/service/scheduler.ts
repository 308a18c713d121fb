/**
 * Hands compilations to child processes. There are two lanes, each with its own queue and process, so that work in
 * the background never holds up a caller. A job advances when it is polled or awaited, and from the event loop.
 */

import { InternalError, present } from "../../support/errors.js";
import { explainCap } from "./caps.js";
import { CompilerProcess, type Outcome } from "./compiler-process.js";
import type { Question, TaskName, Tasks } from "./protocol.js";
import { saveReproducer } from "./reproducer.js";

export type Priority = "foreground" | "background";

/** A result that may still be on its way, for synchronous and asynchronous callers alike. */
export interface Pending<Result> {
  /** Whether the result is there, without blocking. */
  poll(): boolean;
  /** Blocks until the result is there. */
  wait(): Result;
  promise(): Promise<Result>;
}

interface Job {
  question: Question;
  listeners: ((outcome: Outcome) => void)[];
  awaited: boolean;
}

/** Processes without a job. The last has worked most lately, so its JavaScript is warmest. */
const idle: CompilerProcess[] = [];

class Lane {
  /** The first job is the one that `process` is working on. */
  readonly jobs: Job[] = [];
  process: CompilerProcess | undefined;

  advance(milliseconds: number): void {
    const outcome = this.process?.receive(milliseconds);
    if (this.process && outcome) {
      if (!this.process.ended) {
        this.process.keepParentAlive(false);
        idle.push(this.process);
      }
      this.process = undefined;
      for (const listener of this.jobs.shift()?.listeners ?? []) listener(outcome);
    }
    const [next] = this.jobs;
    if (next && !this.process) {
      this.process = takeProcess(next.question);
      this.process.ask(next.question);
      if (this === LANES.background) startCompiler();
    }
    this.process?.keepParentAlive(this.jobs.some((job) => job.awaited));
  }
}

const LANES: Record<Priority, Lane> = { foreground: new Lane(), background: new Lane() };

/** All that an idle process can have to say is that it has died. */
function dropDeadProcesses(): void {
  idle.splice(0, idle.length, ...idle.filter((process) => !process.receive(0)));
}

function takeProcess({ task, request }: Question): CompilerProcess {
  dropDeadProcesses();
  const loadsModules = task === "tool" || Boolean(request.plugins?.length);
  const found = idle.findLastIndex((process) => process.loadsModules || !loadsModules);
  if (found >= 0) return present(idle.splice(found, 1)[0]);
  idle.pop()?.end();
  return new CompilerProcess(advanceAll, loadsModules);
}

function advanceAll(): void {
  dropDeadProcesses();
  for (const lane of Object.values(LANES)) lane.advance(0);
}

/** Makes sure that a process is ready for the next foreground job. Calling it early hides the process's start-up. */
export function startCompiler({ loadsModules = false } = {}): void {
  if (idle.length === 0 && !LANES.foreground.process) idle.push(new CompilerProcess(advanceAll, loadsModules));
}

function explainFailure(error: InternalError, { request, caps }: Question): Error {
  const capped = explainCap(error.message, caps);
  return capped ?? ("module" in request ? error : new InternalError(`${error.message}\n${saveReproducer(request)}`));
}

/** `onResult` sees a successful result once, before any caller does. */
export function submit<Name extends TaskName>(
  question: Question<Name>,
  priority: Priority,
  onResult: (result: Tasks[Name]["result"]) => void,
): Pending<Tasks[Name]["result"]> {
  const lane = LANES[priority];
  let outcome: Outcome<Tasks[Name]["result"]> | undefined;
  const record = (arrived: Outcome) => {
    outcome = arrived;
    if ("result" in arrived) onResult(arrived.result);
    else if (arrived.error instanceof InternalError) arrived.error = explainFailure(arrived.error, question);
  };
  const job: Job = { question, listeners: [record], awaited: false };
  lane.jobs.push(job);
  lane.advance(0);

  const wait = () => {
    while (!outcome) lane.advance(-1);
    if ("error" in outcome) throw outcome.error;
    return outcome.result;
  };
  return {
    wait,
    poll() {
      if (!outcome) lane.advance(0);
      return outcome !== undefined;
    },
    async promise() {
      if (!outcome) {
        await new Promise((resolve) => {
          job.listeners.push(resolve);
          job.awaited = true;
          lane.advance(0);
        });
      }
      return wait();
    },
  };
}

export function ready<Result>(result: Result): Pending<Result> {
  return { poll: () => true, wait: () => result, promise: async () => result };
}
