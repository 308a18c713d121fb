/** A pipe: a queue of packets that one launch writes and a later one reads. The host may do either, between launches. */
import { PIPE_LAYOUT } from "../opencl/pipe-layout.js";
import { InputError } from "../support/errors.js";
import { allocate } from "./memory.js";
import { readUint64, show, writeUint64 } from "./values.js";

/** A reservation holds a slot's index in 32 bits. */
const MOST_PACKETS = 2 ** 31;

export class Pipe {
  /** What a kernel's `pipe` parameter points to. */
  readonly memory: ArrayBuffer;
  readonly packetBytes: number;
  /** How many packets it can hold. */
  readonly capacity: number;
  readonly #header: DataView;
  readonly #ring: Uint8Array;

  constructor({ packetBytes, capacity }: { packetBytes: number; capacity: number }) {
    for (const [name, value] of Object.entries({ packetBytes, capacity })) {
      if (Number.isInteger(value) && value > 0 && value <= MOST_PACKETS) continue;
      throw new InputError(`a pipe's ${name} must be a whole number from 1 to ${MOST_PACKETS}, not ${show(value)}`);
    }
    this.packetBytes = packetBytes;
    this.capacity = capacity;
    this.memory = allocate(PIPE_LAYOUT.packets + capacity * packetBytes);
    this.#header = new DataView(this.memory);
    this.#ring = new Uint8Array(this.memory, PIPE_LAYOUT.packets);
    writeUint64(this.#header, PIPE_LAYOUT.capacity, capacity);
  }

  /** How many packets it holds. A stopped launch may leave a counter a little too far on. */
  get length(): number {
    return Math.max(0, Math.min(this.#count("written") - this.#count("read"), this.capacity));
  }

  /** Adds whole packets, which must all fit. */
  write(packets: ArrayBufferView): void {
    const bytes = new Uint8Array(packets.buffer, packets.byteOffset, packets.byteLength);
    const count = bytes.length / this.packetBytes;
    if (!Number.isInteger(count) || count > this.capacity - this.length) {
      const room = `${this.capacity - this.length} packets of ${this.packetBytes} bytes`;
      throw new InputError(`cannot write ${bytes.length} bytes to a pipe that has room for ${room}`);
    }
    const [first, second] = this.#advance("written", count);
    first.set(bytes.subarray(0, first.length));
    second.set(bytes.subarray(first.length));
  }

  /** Takes out the oldest packets, up to `most` of them. */
  read(most = Number.POSITIVE_INFINITY): ArrayBuffer {
    const [first, second] = this.#advance("read", Math.max(0, Math.min(Math.floor(most), this.length)) || 0);
    const bytes = new Uint8Array(first.length + second.length);
    bytes.set(first);
    bytes.set(second, first.length);
    return bytes.buffer;
  }

  #count(counter: "read" | "written"): number {
    return readUint64(this.#header, PIPE_LAYOUT[counter]);
  }

  /** Moves a counter on, and gives the slots that it passed: before the ring's end, and after it. */
  #advance(counter: "read" | "written", packets: number): [Uint8Array, Uint8Array] {
    const start = (this.#count(counter) % this.capacity) * this.packetBytes;
    const first = this.#ring.subarray(start, start + packets * this.packetBytes);
    writeUint64(this.#header, PIPE_LAYOUT[counter], this.#count(counter) + packets);
    return [first, this.#ring.subarray(0, packets * this.packetBytes - first.length)];
  }
}
