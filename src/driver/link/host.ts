/** The host program, as its glasscl process sees it: calls come in, and its threads can be asked to do things. */
import koffi from "koffi";
import { PAGE_BYTES, viewOf } from "../../runtime/memory.js";
import { readUint64, writeUint64 } from "../../runtime/values.js";
import { InternalError } from "../../support/errors.js";
import { checked, libc, SYSTEM } from "../../support/libc.js";
import { buildNativeLibrary } from "../../support/native-library.js";
import { Channel, HostGone, type Word } from "./channel.js";
import { ACTION_BYTES, MEMORY_DESCRIPTOR, MOVER, NOTIFIER, SHARED, WILL_ACTIONS } from "./layout.js";

/** A function in the host, and its arguments. */
export type Callback = [callee: number, ...words: Word[]];

const [NOBODY, HOST_GONE] = [-1, -2];

export const buildListener = () => buildNativeLibrary("listener");

export class Host {
  /** All of the shared memory but the heap. */
  readonly view: DataView;
  readonly #native;
  readonly #channels: Channel[] = [];
  /** Channels whose threads are inside a call, and so free to copy memory. */
  readonly inCall = new Set<Channel>();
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
    const library = koffi.load(buildListener());
    this.#native = {
      next: library.func("int glasscl_next(uint64_t, bool)") as (patience: number, maySleep: boolean) => number,
      await: library.func("bool glasscl_await(int)") as (channel: number) => boolean,
      answer: library.func("void glasscl_answer(int)") as (channel: number) => void,
    };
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

  /** The next call. Without `maySleep`, it gives up after `patience` nanoseconds. */
  nextCall(patience: number, maySleep: boolean): Channel | undefined {
    for (;;) {
      const index = this.#native.next(patience, maySleep);
      if (index === HOST_GONE) throw new HostGone();
      if (index === NOBODY) return undefined;
      if (index !== NOTIFIER) {
        const channel = this.#channel(index);
        this.inCall.add(channel);
        return channel;
      }
      const afterwards = this.#afterNotice;
      this.#afterNotice = undefined;
      afterwards?.();
      this.#notifierIsWaiting = true;
      this.#deliver();
    }
  }

  /** A thread that can touch the host's memory now. One that is inside a call is quicker than the sleeping mover. */
  get hands(): Channel {
    for (const channel of this.inCall) return channel;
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
