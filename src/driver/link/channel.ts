/**
 * One host thread that waits for an answer. Through it, glasscl reads the call's arguments and the host's memory.
 * Posted calls are read through a channel that has no thread, and so have only the memory that was sent along.
 */
import { readUint64, writeUint64 } from "../../runtime/values.js";
import { libc } from "../../support/libc.js";
import { demand } from "../status.js";
import type { Host } from "./host.js";
import { ACTION_BYTES, CHANNEL, CHANNEL_BYTES, DATA_BYTES, REQUEST, REQUEST_BYTES, SHARED } from "./layout.js";

/** A value that is only handed back to the host, and may use all 64 bits, is a bigint. */
export type Word = number | bigint;

/** Thrown to unwind whatever was being done for a host that has ended. */
export class HostGone extends Error {}

/** Rows and slices of bytes in memory. */
export interface Placement {
  address: number;
  rowPitch: number;
  slicePitch: number;
}

export type Region = [bytes: number, rows: number, slices: number];

/** A count or a size past these is a mistake, and is refused before it is followed through the host's memory. */
const [MOST_LISTED, MOST_READ_BYTES] = [2 ** 20, 2 ** 28];

/** In the place of a channel's index. */
export const POSTED = -1;

export class Channel {
  /** Where the call stands in the shared memory. */
  request: number;
  /** The count of posted bytes when this call was heard. Those calls come before it. */
  follows = 0;
  /** Whether its thread is inside a call, and so free to copy memory. */
  inCall = false;
  readonly #shared: DataView;
  readonly #view: DataView;
  readonly #bytes: Buffer;
  /** The address of the channel's own room for data. */
  readonly #data: number;
  #actions = 0;
  #dataUsed = 0;

  constructor(
    readonly host: Host,
    readonly index: number,
    readonly native: { answer(channel: number): void; await(channel: number): boolean },
  ) {
    const offset = SHARED.channels + Math.max(index, 0) * CHANNEL_BYTES;
    this.request = offset + CHANNEL.request;
    this.#shared = host.view;
    this.#view = new DataView(host.view.buffer, offset, CHANNEL_BYTES);
    this.#bytes = Buffer.from(host.view.buffer, offset, CHANNEL_BYTES);
    this.#data = host.address + offset + CHANNEL.data;
  }

  /** The index of the function in the dispatch table. */
  get entry(): number {
    return this.#shared.getUint8(this.request + REQUEST.entry);
  }

  get posted(): boolean {
    return this.index === POSTED;
  }

  /** Whether the call waits only because there was no room to post it. */
  get overflowed(): boolean {
    return this.#view.getUint8(CHANNEL.overflowed) !== 0;
  }

  /** Where the handle stands that a posted call has given out, or 0. */
  get made(): number {
    return this.#shared.getUint32(this.request + REQUEST.made, true);
  }

  /** When that was, in nanoseconds. */
  get madeAt(): number {
    return readUint64(this.#shared, this.request + REQUEST.time);
  }

  /**
   * Promises that this call and all like it succeed, so that the stub need not wait for them. The parameters' roles
   * say which are like it. `kin` is that of the object that they make, if they make one.
   */
  permit(kin = 1): void {
    if (!this.posted) this.#view.setUint32(CHANNEL.permit, kin, true);
  }

  /** Exact below 2^53, which any valid size or address is. */
  word(index: number): number {
    return readUint64(this.#shared, this.request + REQUEST.words + 8 * index);
  }

  exactWord(index: number): bigint {
    return this.#shared.getBigUint64(this.request + REQUEST.words + 8 * index, true);
  }

  /** The upper half of a 32-bit argument's word is not defined. */
  halfWord(index: number): number {
    return this.#shared.getUint32(this.request + REQUEST.words + 8 * index, true);
  }

  /** Adds a function for the thread to call at the next `flush` or `finish`. */
  ask(callee: number, ...words: Word[]): void {
    demand(!this.posted, "INVALID_VALUE");
    let offset = CHANNEL.actions + ACTION_BYTES * this.#actions++;
    writeUint64(this.#view, offset, callee);
    for (const word of words) {
      offset += 8;
      if (typeof word === "bigint") this.#view.setBigUint64(offset, word, true);
      else writeUint64(this.#view, offset, word);
    }
  }

  /** Has the thread do what was asked, and waits for it. */
  flush(): void {
    this.#answer(false);
    if (!this.native.await(this.index)) throw new HostGone();
  }

  /** Has the thread do what was asked, and then return `result` from its call. */
  finish(result: number): void {
    if (this.posted) return;
    writeUint64(this.#view, CHANNEL.result, result);
    this.inCall = false;
    this.#answer(true);
  }

  /** Copies at once. Either side may be in the host's own memory or in the shared memory. */
  copy(to: Placement, from: Placement, region: Region): void {
    const pitches = [to.rowPitch, to.slicePitch, from.rowPitch, from.slicePitch];
    this.ask(this.host.symbol("copy"), to.address, from.address, ...region, ...pitches);
    this.flush();
  }

  /** A copy of some of the host's memory. */
  read(address: number, bytes: number): Buffer {
    demand(bytes <= MOST_READ_BYTES, "OUT_OF_HOST_MEMORY");
    const result = Buffer.allocUnsafe(bytes);
    this.readInto(result, 0, address, bytes);
    return result;
  }

  readInto(target: Uint8Array, offset: number, address: number, bytes: number): void {
    const hinted = this.#findHint(address, bytes);
    if (hinted !== undefined) {
      for (let index = 0; index < bytes; index++) target[offset + index] = this.#shared.getUint8(hinted + index);
      return;
    }
    for (let done = 0; done < bytes; done += DATA_BYTES) {
      const size = Math.min(bytes - done, DATA_BYTES);
      this.#askToCopy(this.#data, address + done, size);
      this.flush();
      this.#bytes.copy(target, offset + done, CHANNEL.data, CHANNEL.data + size);
    }
  }

  /** An array of sizes or pointers. */
  readWords(address: number, count: number): number[] {
    demand(count <= MOST_LISTED, "OUT_OF_HOST_MEMORY");
    const hinted = this.#findHint(address, 8 * count);
    const view = hinted === undefined ? this.#readView(address, 8 * count) : this.#shared;
    const words = new Array<number>(count);
    for (let index = 0; index < count; index++) words[index] = readUint64(view, (hinted ?? 0) + 8 * index);
    return words;
  }

  readWord(address: number): number {
    const hinted = this.#findHint(address, 8);
    return hinted === undefined ? readUint64(this.#readView(address, 8), 0) : readUint64(this.#shared, hinted);
  }

  /** The bytes of a string, without its terminator. */
  readString(address: number): Buffer {
    return this.read(address, this.#call(this.host.symbol("stringLength"), address));
  }

  currentFolder(): string {
    const found = this.#call(this.host.symbol("currentFolder"), this.#data, DATA_BYTES) !== 0;
    return found ? this.#bytes.toString("utf8", CHANNEL.data, this.#bytes.indexOf(0, CHANNEL.data)) : "/";
  }

  /** Writes to the host's memory by the time the call returns. A null address is ignored, as OpenCL's results allow. */
  write(address: number, data: Uint8Array): void {
    if (address === 0) return;
    this.#send(data, (from, done, size) => this.#askToCopy(address + done, from, size));
  }

  /** The same for up to `DATA_BYTES` of the shared memory, as they are now. */
  writeFrom(address: number, from: number, bytes: number): void {
    const lent = this.#data + this.#reserve(bytes);
    libc.memmove(lent, from, bytes);
    this.#askToCopy(address, lent, bytes);
  }

  writeInteger(address: number, value: number, bytes: 4 | 8): void {
    if (address === 0) return;
    const offset = this.#reserve(8);
    writeUint64(this.#view, CHANNEL.data + offset, value);
    this.#askToCopy(address, this.#data + offset, bytes);
  }

  /** Puts bytes where the thread can see them until its call returns, and gives their address. */
  lend(data: Uint8Array): number {
    const offset = this.#reserve(data.length);
    this.#bytes.set(data, CHANNEL.data + offset);
    return this.#data + offset;
  }

  /** Writes to the host's standard output, in order with what the host has printed itself. */
  print(text: Uint8Array): void {
    this.#send(text, (from, _, size) => this.ask(this.host.symbol("print"), from, size));
    this.flush();
  }

  #readView(address: number, bytes: number): DataView {
    const copy = this.read(address, bytes);
    return new DataView(copy.buffer, copy.byteOffset);
  }

  #send(data: Uint8Array, use: (from: number, done: number, size: number) => void): void {
    for (let done = 0; done < data.length; done += DATA_BYTES) {
      const part = data.subarray(done, done + DATA_BYTES);
      use(this.lend(part), done, part.length);
    }
  }

  /** Room for data and for the action that uses it. */
  #reserve(bytes: number): number {
    demand(!this.posted, "INVALID_VALUE");
    if (this.#dataUsed + bytes > DATA_BYTES || this.#actions >= 8) this.flush();
    this.#dataUsed += bytes;
    return this.#dataUsed - bytes;
  }

  #call(callee: number, ...words: Word[]): number {
    const result = CHANNEL.actions + ACTION_BYTES * this.#actions + 8;
    this.ask(callee, ...words);
    this.flush();
    return readUint64(this.#view, result);
  }

  #askToCopy(to: number, from: number, bytes: number): void {
    this.ask(this.host.symbol("copy"), to, from, bytes, 1, 1);
  }

  #findHint(address: number, bytes: number): number | undefined {
    const view = this.#shared;
    const end = this.request + Math.min(view.getUint16(this.request + REQUEST.bytes, true), REQUEST_BYTES);
    let hint = this.request + REQUEST.words + 8 * view.getUint8(this.request + REQUEST.argumentCount);
    while (hint < end) {
      const size = view.getUint16(hint + 8, true);
      if (readUint64(view, hint) === address && size >= bytes) return hint + 16;
      hint += 16 + ((size + 7) & ~7);
    }
    return undefined;
  }

  #answer(finished: boolean): void {
    this.#view.setUint8(CHANNEL.actionCount, this.#actions);
    this.#view.setUint8(CHANNEL.finished, Number(finished));
    this.#actions = 0;
    this.#dataUsed = 0;
    this.native.answer(this.index);
  }
}
