/** The host program, as its glasscl process sees it: calls come in, and its threads can be asked to do things. */
import koffi from "koffi";
import { PAGE_BYTES, viewOf } from "../../runtime/memory.js";
import { readUint64, writeUint64 } from "../../runtime/values.js";
import { InternalError, present } from "../../support/errors.js";
import { checked, libc, SYSTEM } from "../../support/libc.js";
import { buildNativeLibrary } from "../../support/native-library.js";
import { Channel, HostGone, POSTED, type Word } from "./channel.js";
import {
  ACTION_BYTES,
  MEMORY_DESCRIPTOR,
  MOVER,
  NOTIFIER,
  POST_BYTES,
  REQUEST,
  REQUEST_BYTES,
  SHARED,
  WILL_ACTIONS,
} from "./layout.js";

/** A function in the host, and its arguments. */
export type Callback = [callee: number, ...words: Word[]];

const [NOBODY, HOST_GONE, POSTS, CARRIED] = [-1, -2, -3, -4];

export const buildListener = () => buildNativeLibrary("listener");

export class Host {
  /** All of the shared memory but the heap. */
  readonly view: DataView;
  /** The same, for atomic access. */
  readonly counts: Int32Array;
  /** Whether another thread is running a launch for this one. */
  carrying = false;
  readonly #native;
  readonly #channels: Channel[] = [];
  /** Calls that have been heard and not yet taken, in order. */
  readonly #heard: Channel[] = [];
  readonly #posts: Channel;
  /** Counts of bytes, which wrap: the posts that have been seen, and those that have been taken. */
  #posted = 0;
  #taken = 0;
  readonly #notices: { callback: Callback; afterwards?: () => void }[] = [];
  #afterNotice: (() => void) | undefined;
  #notifierIsWaiting = false;
  readonly #freeWills = Array.from({ length: WILL_ACTIONS }, (_, index) => index);

  constructor(
    readonly address: number,
    readonly bytes: number,
  ) {
    const flags = SYSTEM.MAP_SHARED | SYSTEM.MAP_NORESERVE | SYSTEM.MAP_FIXED_NOREPLACE;
    const action = "map the host's memory";
    checked(libc.mmap(address, bytes, SYSTEM.PROT_NONE, flags, MEMORY_DESCRIPTOR, 0), action);
    checked(libc.mprotect(address, SHARED.heap - PAGE_BYTES, SYSTEM.PROT_READ_WRITE), action);
    libc.madvise(address, bytes, SYSTEM.MADV_DONTDUMP);
    this.view = new DataView(viewOf(address, SHARED.heap));
    this.counts = new Int32Array(this.view.buffer);
    const library = koffi.load(buildListener());
    this.#native = {
      next: library.func("int glasscl_next(int32_t, uint64_t, bool)") as (
        taken: number,
        patience: number,
        maySleep: boolean,
      ) => number,
      await: library.func("bool glasscl_await(int)") as (channel: number) => boolean,
      answer: library.func("void glasscl_answer(int)") as (channel: number) => void,
      carry: library.func("void glasscl_carry(uintptr_t, uintptr_t)") as (run: number, job: number) => void,
    };
    this.#posts = new Channel(this, POSTED, this.#native);
    // Once the host has gone, this signal stops the running kernel, and must not end the process.
    process.on("SIGINT", () => {});
    if (library.func("int glasscl_listen(uintptr_t)")(address) !== 0) throw new InternalError("cannot start a thread");
  }

  get gone(): boolean {
    return this.view.getUint32(SHARED.hostGone, true) !== 0;
  }

  /** The address in the host of one of the stub's functions or tables. */
  symbol(name: "dispatch" | "copy" | "stringLength" | "currentFolder" | "print"): number {
    return readUint64(this.view, SHARED[name]);
  }

  /** Whether `takeCall` has one. */
  get hasCalls(): boolean {
    return this.#taken !== this.#posted || this.#heard.length > 0;
  }

  /** Whether a thread is held up by a call that has not been taken, other than for want of room to post it. */
  get isAsking(): boolean {
    return this.#heard.some((call) => !call.overflowed);
  }

  /** A thread that is inside a call. */
  get caller(): Channel | undefined {
    return this.#channels.find((channel) => channel?.inCall);
  }

  /**
   * Waits for calls, or for the end of a carried launch, and says whether either came. Without `maySleep`, it gives up
   * after `patience` nanoseconds. The stub may then write over the posted calls that have been taken.
   */
  listen(patience: number, maySleep: boolean): boolean {
    const index = this.#native.next(this.#taken, patience, maySleep);
    if (index === HOST_GONE) throw new HostGone();
    if (index === NOBODY) return false;
    this.#posted = Atomics.load(this.counts, SHARED.posted / 4);
    if (index === CARRIED) this.carrying = false;
    else if (index === NOTIFIER) this.#concludeNotice();
    else if (index !== POSTS) {
      const channel = this.#channel(index);
      channel.inCall = true;
      channel.follows = this.#posted;
      this.#heard.push(channel);
    }
    return true;
  }

  /** The earliest call that `listen` has found. There must be one. */
  takeCall(): Channel {
    if (this.#heard[0]?.follows === this.#taken) return present(this.#heard.shift());
    const left = POST_BYTES - (this.#taken & (POST_BYTES - 1));
    const start = this.#taken + (left < REQUEST_BYTES ? left : 0);
    const call = this.#posts;
    call.request = SHARED.posts + (start & (POST_BYTES - 1));
    const bytes = this.view.getUint16(call.request + REQUEST.bytes, true);
    this.#taken = (start + bytes) | 0;
    const unread = ((this.#heard[0]?.follows ?? this.#posted) - this.#taken) | 0;
    if (bytes < REQUEST.words || bytes > REQUEST_BYTES || unread < 0) {
      console.error("glasscl: the host program has written over the calls that it had posted");
      this.view.setUint32(SHARED.hostGone, 1, true);
      throw new HostGone();
    }
    return call;
  }

  /** Has another thread call the native function `run` with `job`. */
  carry(run: number, job: number): void {
    this.carrying = true;
    this.#native.carry(run, job);
  }

  /** A thread that can touch the host's memory now. One that is inside a call is quicker than the sleeping mover. */
  get hands(): Channel {
    const { caller } = this;
    if (caller) return caller;
    if (!this.#native.await(MOVER)) throw new HostGone();
    return this.#channel(MOVER);
  }

  /** Runs a callback soon, on a thread that is free to call OpenCL. Callbacks keep their order. */
  notify(callback: Callback, afterwards?: () => void): void {
    this.#notices.push({ callback, afterwards });
    this.#deliver();
  }

  /** Has the host run a callback if this process dies. Gives the way to take that back. */
  bequeath([callee, ...words]: Callback): () => void {
    const slot = this.#freeWills.pop();
    if (slot === undefined) return () => {};
    const offset = SHARED.will + slot * ACTION_BYTES;
    for (const [index, word] of words.entries()) this.view.setBigInt64(offset + 8 + 8 * index, BigInt(word), true);
    writeUint64(this.view, offset, callee);
    return () => {
      writeUint64(this.view, offset, 0);
      this.#freeWills.push(slot);
    };
  }

  /** Makes the host wait, when it exits, for this process to end. */
  holdAtExit(): void {
    this.view.setUint32(SHARED.watched, 1, true);
  }

  #concludeNotice(): void {
    const afterwards = this.#afterNotice;
    this.#afterNotice = undefined;
    afterwards?.();
    this.#notifierIsWaiting = true;
    this.#deliver();
  }

  #deliver(): void {
    const notice = this.#notifierIsWaiting ? this.#notices.shift() : undefined;
    if (!notice) return;
    this.#afterNotice = notice.afterwards;
    this.#notifierIsWaiting = false;
    const notifier = this.#channel(NOTIFIER);
    notifier.ask(...notice.callback);
    notifier.finish(0);
  }

  #channel(index: number): Channel {
    this.#channels[index] ??= new Channel(this, index, this.#native);
    return this.#channels[index];
  }
}
