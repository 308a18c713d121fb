/** Commands, and what they wait for. A command whose wait is over joins one line, and runs in its turn. */
import { GlassclError } from "../support/errors.js";
import type { Context } from "./api/context.js";
import type { Queue } from "./api/queue.js";
import { type Channel, HostGone } from "./link/channel.js";
import type { ClObject, Life } from "./objects.js";
import { session } from "./session.js";
import { STATUS } from "./status.js";

/** A status falls through these. One that is negative is complete, and has failed. */
export const [QUEUED, SUBMITTED, RUNNING, COMPLETE] = [3, 2, 1, 0];

/** In nanoseconds, on the very clock that the stub reads. */
export const readClock = () => Number(process.hrtime.bigint());

/** How far a command, or a user event, has got. */
export class Progress {
  #watchers: { status: number; notice: () => void }[] | undefined;

  constructor(public status: number) {}

  /** Calls `notice` once the status has fallen to `status`, which may be now. */
  watch(status: number, notice: () => void): void {
    if (this.status <= status) notice();
    else if (this.#watchers) this.#watchers.push({ status, notice });
    else this.#watchers = [{ status, notice }];
  }

  advance(status: number): void {
    this.status = status;
    const watchers = this.#watchers;
    if (!watchers || (status > COMPLETE && watchers.every((watcher) => watcher.status < status))) return;
    this.#watchers = status > COMPLETE ? watchers.filter((watcher) => watcher.status < status) : undefined;
    for (const watcher of watchers) if (watcher.status >= status) watcher.notice();
  }
}

export function whenAllComplete(awaited: Progress[], notice: () => void): void {
  let left = awaited.length + 1;
  const count = () => {
    if (--left === 0) notice();
  };
  for (const one of awaited) one.watch(COMPLETE, count);
  count();
}

export interface Work {
  /** The objects that must outlive the command. They must be of the queue's context. */
  uses?: (ClObject & { context: Context })[];
  /** `call` is the one that enqueues the command, if it runs before that returns. */
  run?(call?: Channel): void;
  /** Whether it touches the host's own memory, which is quickest while the enqueuing thread is still in its call. */
  usesHost?: boolean;
  /** Once it has run: how much of that was the work itself, if the rest was preparation, such as compiling. */
  busySeconds?: number;
}

/** The ends of the line. */
const ready: { first: Command | undefined; last: Command | undefined } = { first: undefined, last: undefined };

export class Command extends Progress {
  /** In nanoseconds, if the queue profiles. */
  readonly times: { queued: number; submitted: number; started: number; ended: number } | undefined;
  /** The one behind it in the line. */
  next: Command | undefined;
  #work: Work | undefined;
  /** That of its event, or else of its queue. */
  #kept: Life | undefined;
  /** How many things it waits for, counting the call of `start`. */
  #awaited = 1;
  #doomed = false;

  constructor(
    readonly queue: Queue,
    work: Work,
  ) {
    super(QUEUED);
    this.#work = work;
    if (work.uses) for (const used of work.uses) used.life.hold();
    if (queue.profiles) this.times = { queued: readClock(), submitted: 0, started: 0, ended: 0 };
  }

  /** It fails if what it `needs` does. A queue's earlier commands only have to be over. */
  follow(earlier: Progress, needs = false): void {
    if (earlier.status === COMPLETE) return;
    this.#awaited++;
    earlier.watch(COMPLETE, () => {
      this.#doomed ||= needs && earlier.status < 0;
      this.#countDown();
    });
  }

  /** To be called after every `follow`. `kept` lasts until the command is over. */
  start(kept: Life): void {
    kept.hold();
    this.#kept = kept;
    this.#countDown();
  }

  execute(call?: Channel): void {
    const work = this.#work;
    if (!work) return;
    this.#work = undefined;
    const { history } = session.observer;
    history?.running(this);
    const status = this.#doomed ? STATUS.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : this.#run(work, call);
    history?.running(undefined);
    if (work.uses) for (const used of work.uses) used.life.letGo();
    this.advance(status);
    this.#kept?.letGo();
  }

  #countDown(): void {
    if (--this.#awaited > 0) return;
    if (this.times) this.times.submitted = readClock();
    this.advance(SUBMITTED);
    if (ready.last) ready.last.next = this;
    else ready.first = this;
    ready.last = this;
  }

  #run(work: Work, call: Channel | undefined): number {
    this.advance(RUNNING);
    if (this.times) this.times.started = readClock();
    try {
      work.run?.(call);
    } catch (error) {
      if (session.host.gone) throw new HostGone();
      this.queue.context.report(describeFailure(error));
      this.queue.failed = true;
      return STATUS.OUT_OF_RESOURCES;
    }
    if (!this.times) return COMPLETE;
    this.times.ended = readClock();
    if (work.busySeconds !== undefined)
      this.times.started = Math.max(this.times.started, this.times.ended - Math.ceil(work.busySeconds * 1e9));
    return COMPLETE;
  }
}

export function describeFailure(error: unknown): string {
  return error instanceof GlassclError ? error.message : String(error instanceof Error ? error.stack : error);
}

export const hasReadyCommands = () => ready.first !== undefined;

let wanted = false;

/** The host has shown that it wants what it has enqueued, so its further calls must not put that off. */
export function wantCommands(): void {
  wanted = true;
}

export const commandsAreDue = () => wanted && hasReadyCommands();

export function runNextCommand(): void {
  const command = ready.first;
  if (!command) return;
  wanted = false;
  ready.first = command.next;
  if (!command.next) ready.last = undefined;
  command.next = undefined;
  command.execute();
}
