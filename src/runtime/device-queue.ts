/**
 * Orders the commands that kernels enqueue, as builtins/enqueue.cl writes them. A command starts when its parent has
 * ended and its events are complete, and is itself complete when all its descendants are.
 */
import { KernelError, present } from "../support/errors.js";
import { NO_RECORDS } from "./device-log.js";
import type { Range } from "./geometry.js";
import { tryToWrite } from "./memory.js";

const KINDS = [undefined, "launch", "marker", "set status", "capture times"] as const;
/** The index of each 64-bit word of `Command`. */
const WORDS = {
  kind: 0,
  bytes: 1,
  event: 2,
  argument: 3,
  waits: 4,
  locals: 5,
  dimensions: 6,
  offset: 7,
  global: 10,
  local: 13,
  rest: 16,
};

export interface Child {
  /** Its index among the program's blocks. */
  index: number;
  range: Range;
  localBytes: number[];
  block: Uint8Array;
}

/** A launch or a marker. */
export interface Command {
  parent?: Command;
  child?: Child;
  event?: Event;
  /** How many events it still waits for. */
  waits: number;
  /** How many of itself and its children are not complete. */
  open: number;
  /** Negative once one of its events has failed, in which case it does not run. */
  status: number;
  started: bigint;
  ended: bigint;
}

interface Event {
  /** 0 or an error, once it is complete. */
  status?: number;
  waiting: Command[];
  /** Nanoseconds until the command ended, and until it was complete. */
  times: BigUint64Array;
  /** Where those go. */
  captures: number[];
}

const newCommand = (more: Partial<Command>): Command => ({
  waits: 0,
  open: 1,
  status: 0,
  started: 0n,
  ended: 0n,
  ...more,
});

export class DeviceQueue {
  /** The launch that the host made. */
  readonly root = newCommand({});
  readonly #events = new Map<number, Event>();
  /** Commands that may start. A set keeps the order in which they came. */
  readonly #ready = new Set<Command>();

  #open = 0;

  /** `name` is the host's kernel's. */
  constructor(readonly name: string) {}

  /** How many commands and events it keeps in memory. */
  get held(): number {
    return this.#open + this.#events.size;
  }

  /** The next launch that may start. If there is none and `root` is open, some user event was never set. */
  next(): (Command & { child: Child }) | undefined {
    for (const command of this.#ready) {
      this.#ready.delete(command);
      command.started = process.hrtime.bigint();
      if (command.child && command.status === 0) return command as Command & { child: Child };
      this.end(command, NO_RECORDS);
    }
    return undefined;
  }

  /** Takes in the records that a command's launch left. */
  end(command: Command, records: Buffer): void {
    command.ended = process.hrtime.bigint();
    // Children keep their blocks in it, and the log is used again.
    const copy = records.length > 0 ? Buffer.from(records) : records;
    for (let start = 0; start < records.length && records.readUInt32LE(start); ) {
      const bytes = records.readUInt32LE(start + 8 * WORDS.bytes);
      this.#add(command, copy.subarray(start, start + bytes));
      start += bytes;
    }
    for (let done: Command | undefined = command; done && --done.open === 0; done = done.parent) {
      this.#open--;
      done.event?.times.set([done.ended - done.started, process.hrtime.bigint() - done.started]);
      if (done.event) this.#complete(done.event, done.status);
    }
  }

  #add(parent: Command, record: Buffer): void {
    const word = (index: number) => record.readUInt32LE(8 * index) + 2 ** 32 * record.readInt32LE(8 * index + 4);
    const words = (first: number, count: number) => {
      const values: number[] = [];
      for (let index = first; index < first + count; index++) values.push(word(index));
      return values;
    };
    const kind = present(KINDS[word(WORDS.kind)], "a command's kind");
    const event = word(WORDS.event) ? this.#event(word(WORDS.event)) : undefined;
    const argument = word(WORDS.argument);
    if (kind === "set status") {
      if (event && argument <= 0) this.#complete(event, argument);
      return;
    }
    if (kind === "capture times") {
      event?.captures.push(argument);
      if (event?.status !== undefined) this.#writeTimes(event);
      return;
    }

    const command = newCommand({ parent, event });
    parent.open++;
    this.#open++;
    const [waitCount, localCount] = [word(WORDS.waits), word(WORDS.locals)];
    if (kind === "launch") {
      const sizes = (first: number) => words(first, record.readUInt32LE(8 * WORDS.dimensions));
      const local = word(WORDS.local) ? sizes(WORDS.local) : undefined;
      command.child = {
        index: argument,
        range: { global: sizes(WORDS.global), local, offset: sizes(WORDS.offset) },
        localBytes: words(WORDS.rest + waitCount, localCount),
        block: record.subarray(8 * (WORDS.rest + waitCount + localCount)),
      };
    }
    for (const awaited of words(WORDS.rest, waitCount).map((number) => this.#event(number))) {
      if (awaited.status === undefined) {
        awaited.waiting.push(command);
        command.waits++;
      } else command.status ||= awaited.status;
    }
    if (command.waits === 0) this.#ready.add(command);
  }

  #event(number: number): Event {
    const event = this.#events.get(number) ?? { waiting: [], times: new BigUint64Array(2), captures: [] };
    this.#events.set(number, event);
    return event;
  }

  #complete(event: Event, status: number): void {
    event.status ??= status;
    this.#writeTimes(event);
    for (const command of event.waiting.splice(0)) {
      command.status ||= status;
      if (--command.waits === 0) this.#ready.add(command);
    }
  }

  #writeTimes({ captures, times }: Event): void {
    if (captures.splice(0).every((address) => tryToWrite(address, times))) return;
    throw new KernelError(`kernel ${this.name} gave capture_event_profiling_info invalid memory`);
  }
}
