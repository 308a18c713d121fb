/**
 * Orders the commands that kernels enqueue, as builtins/enqueue.cl writes them. A command starts when its parent has
 * ended and its events are complete, and is itself complete when all its descendants are.
 */

import { KernelError, present } from "../support/errors.js";
import { entryOf } from "../support/maps.js";
import { NO_RECORDS } from "./device-log.js";
import { type Range, sameSizes } from "./geometry.js";
import { addressOf, tryToWrite } from "./memory.js";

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

/** A copy of a log's records, read one after another. */
class Records {
  /** Two to a word. */
  readonly #halves: Uint32Array;
  readonly #address: number;
  #at = 0;

  constructor(records: Buffer) {
    this.#halves = new Uint32Array(records.length / 4);
    new Uint8Array(this.#halves.buffer).set(records);
    this.#address = addressOf(this.#halves);
  }

  word(index: number): number {
    const at = this.#at + 2 * index;
    return (this.#halves[at] ?? 0) + 2 ** 32 * ((this.#halves[at + 1] ?? 0) | 0);
  }

  words(first: number, count: number): number[] {
    const values: number[] = [];
    for (let index = first; index < first + count; index++) values.push(this.word(index));
    return values;
  }

  range(): Range {
    // The upper half of this word is padding.
    const dimensions = this.#halves[this.#at + 2 * WORDS.dimensions] ?? 0;
    const local = this.word(WORDS.local) ? this.words(WORDS.local, dimensions) : undefined;
    return { global: this.words(WORDS.global, dimensions), local, offset: this.words(WORDS.offset, dimensions) };
  }

  addressOf(index: number): number {
    return this.#address + 4 * this.#at + 8 * index;
  }

  skip(): void {
    this.#at += this.word(WORDS.bytes) / 4;
  }
}

/** One parent's launches of one block. There are several only if no event tells them apart. */
export interface Children {
  /** The index among the program's blocks. */
  index: number;
  localBytes: number[];
  blockBytes: number;
  /** `block` is an address in `records`. */
  launches: { range: Range; block: number }[];
  records: Records;
}

const MOST_JOINED = 4096;

/** Launches, or a marker. */
export interface Command {
  parent?: Command;
  children?: Children;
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

  /** By block, among the records at hand. */
  readonly #joinable = new Map<number, Children>();

  /** `name` is the host's kernel's. `mayJoin` says whether launches of a block may run at the same time. */
  constructor(
    readonly name: string,
    readonly mayJoin: (index: number) => boolean,
  ) {}

  /** How many commands and events it keeps in memory. */
  get held(): number {
    return this.#open + this.#events.size;
  }

  /** The next launch that may start. If there is none and `root` is open, some user event was never set. */
  next(): (Command & { children: Children }) | undefined {
    for (const command of this.#ready) {
      this.#ready.delete(command);
      command.started = process.hrtime.bigint();
      if (command.children && command.status === 0) return command as Command & { children: Children };
      this.end(command, NO_RECORDS);
    }
    return undefined;
  }

  /** Takes in the records that a command's launch left. */
  end(command: Command, records: Buffer): void {
    command.ended = process.hrtime.bigint();
    if (records.length > 0) {
      // Children keep their blocks in it, and the log is used again.
      const copy = new Records(records);
      this.#joinable.clear();
      for (; copy.word(WORDS.kind); copy.skip()) this.#add(command, copy);
    }
    for (let done: Command | undefined = command; done && --done.open === 0; done = done.parent) {
      this.#open -= done.children?.launches.length ?? 1;
      done.event?.times.set([done.ended - done.started, process.hrtime.bigint() - done.started]);
      if (done.event) this.#complete(done.event, done.status);
    }
  }

  #add(parent: Command, record: Records): void {
    const kind = present(KINDS[record.word(WORDS.kind)], "a command's kind");
    const event = record.word(WORDS.event) ? this.#event(record.word(WORDS.event)) : undefined;
    const argument = record.word(WORDS.argument);
    if (kind === "set status") {
      if (event && argument <= 0) this.#complete(event, argument);
      return;
    }
    if (kind === "capture times") {
      event?.captures.push(argument);
      if (event?.status !== undefined) this.#writeTimes(event);
      return;
    }

    this.#open++;
    const waitCount = record.word(WORDS.waits);
    let children: Children | undefined;
    if (kind === "launch") {
      const localBytes = record.words(WORDS.rest + waitCount, record.word(WORDS.locals));
      const blockAt = WORDS.rest + waitCount + localBytes.length;
      const launch = { range: record.range(), block: record.addressOf(blockAt) };
      const isFree = !event && waitCount === 0 && this.mayJoin(argument);
      const known = isFree ? this.#joinable.get(argument) : undefined;
      if (known && known.launches.length < MOST_JOINED && sameSizes(known.localBytes, localBytes)) {
        known.launches.push(launch);
        return;
      }
      const blockBytes = record.word(WORDS.bytes) - 8 * blockAt;
      children = { index: argument, localBytes, blockBytes, launches: [launch], records: record };
      if (isFree) this.#joinable.set(argument, children);
    }
    const command = newCommand({ parent, event, children });
    parent.open++;
    for (const awaited of record.words(WORDS.rest, waitCount).map((number) => this.#event(number))) {
      if (awaited.status === undefined) {
        awaited.waiting.push(command);
        command.waits++;
      } else command.status ||= awaited.status;
    }
    if (command.waits === 0) this.#ready.add(command);
  }

  #event(number: number): Event {
    return entryOf(this.#events, number, () => ({ waiting: [], times: new BigUint64Array(2), captures: [] }));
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
