/** Events, and the commands that wait on them. A command whose wait is over joins one line, and runs in its turn. */
import { GlassclError } from "../support/errors.js";
import type { Context } from "./api/context.js";
import type { Queue } from "./api/queue.js";
import { kinOf } from "./handles.js";
import { HostGone } from "./link/channel.js";
import { ClObject } from "./objects.js";
import { session } from "./session.js";
import { STATUS } from "./status.js";

/** An event's status falls through these. One that is negative is complete, and has failed. */
export const [QUEUED, SUBMITTED, RUNNING, COMPLETE] = [3, 2, 1, 0];

const CLOCK_ORIGIN = Number(process.hrtime.bigint()) - performance.now() * 1e6;

/** The host's monotonic clock, in nanoseconds. */
export const readClock = () => Math.floor(CLOCK_ORIGIN + performance.now() * 1e6);

export class ClEvent extends ClObject {
  static readonly invalid = "INVALID_EVENT";
  #watchers: { status: number; notice: () => void }[] = [];

  constructor(
    readonly context: Context,
    /** A `CL_COMMAND_` code. */
    readonly type: number,
    public status: number,
  ) {
    super();
    this.dependOn(context);
  }

  override get kin(): number {
    return kinOf(this.context, "event");
  }

  /** Calls `notice` once the status has fallen to `status`, which may be now. */
  watch(status: number, notice: () => void): void {
    if (this.status <= status) notice();
    else this.#watchers.push({ status, notice });
  }

  advance(status: number): void {
    this.status = status;
    const watchers = this.#watchers;
    if (watchers.length === 0) return;
    if (status > COMPLETE && watchers.every((watcher) => watcher.status < status)) return;
    this.#watchers = watchers.filter((watcher) => watcher.status < status);
    for (const watcher of watchers) if (watcher.status >= status) watcher.notice();
  }
}

export function whenAllComplete(events: ClEvent[], notice: () => void): void {
  let left = events.length + 1;
  const count = () => {
    if (--left === 0) notice();
  };
  for (const event of events) event.watch(COMPLETE, count);
  count();
}

export interface Work {
  /** The objects that must outlive the command. They must be of the queue's context. */
  uses?: (ClObject & { context: Context })[];
  run?(): void;
  /** Whether it touches the host's own memory, which is quickest while the enqueuing thread is still in its call. */
  usesHost?: boolean;
}

const ready: Command[] = [];

export class Command extends ClEvent {
  /** In nanoseconds, if the queue profiles. */
  readonly times: { queued: number; submitted: number; started: number; ended: number } | undefined;
  #work: Work | undefined;
  #doomed = false;

  /** It fails if one of `waitList` does. The queue's `earlier` commands only have to be over. */
  constructor(
    readonly queue: Queue,
    type: number,
    work: Work,
    waitList: ClEvent[],
    earlier: ClEvent[],
  ) {
    super(queue.context, type, QUEUED);
    this.dependOn(queue);
    this.hold();
    this.#work = work;
    for (const used of work.uses ?? []) used.hold();
    if (queue.profiles) this.times = { queued: readClock(), submitted: 0, started: 0, ended: 0 };
    whenAllComplete(waitList.length === 0 ? earlier : [...waitList, ...earlier], () => {
      this.#doomed = waitList.some((event) => event.status < 0);
      if (this.times) this.times.submitted = readClock();
      this.advance(SUBMITTED);
      ready.push(this);
    });
  }

  execute(): void {
    const work = this.#work;
    if (!work) return;
    this.#work = undefined;
    const { history } = session.observer;
    history?.running(this);
    const status = this.#doomed ? STATUS.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : this.#run(work);
    history?.running(undefined);
    for (const used of work.uses ?? []) used.letGo();
    this.advance(status);
    this.letGo();
  }

  #run(work: Work): number {
    this.advance(RUNNING);
    if (this.times) this.times.started = readClock();
    try {
      work.run?.();
    } catch (error) {
      if (session.host.gone) throw new HostGone();
      this.context.report(describeFailure(error));
      this.queue.failed = true;
      return STATUS.OUT_OF_RESOURCES;
    }
    if (this.times) this.times.ended = readClock();
    return COMPLETE;
  }
}

export function describeFailure(error: unknown): string {
  return error instanceof GlassclError ? error.message : String(error instanceof Error ? error.stack : error);
}

export const hasReadyCommands = () => ready.length > 0;

let wanted = false;

/** The host has shown that it wants what it has enqueued, so its further calls must not put that off. */
export function wantCommands(): void {
  wanted = true;
}

export const commandsAreDue = () => wanted && ready.length > 0;

export function runNextCommand(): void {
  wanted = false;
  ready.shift()?.execute();
}
