/** Memory to which a launch appends records, laid out as `Log` in builtins/log.h. */
import { addressOf, allocate, release } from "./memory.js";
import { readUint64, writeUint64 } from "./values.js";

export const LOG_FIELDS = { capacity: 0, used: 8, refused: 16, counter: 24, records: 32 };

export const NO_RECORDS = Buffer.alloc(0);

/** A log that has held more than this gives its pages back. */
const KEPT_BYTES = 2 ** 24;

/** Logs that no launch is using. Their pages cost nothing until they are written. */
const spare: DeviceLog[] = [];

export class DeviceLog implements Disposable {
  readonly address: number;
  readonly #header: DataView;

  private constructor(readonly capacity: number) {
    const memory = allocate(LOG_FIELDS.records + capacity);
    this.address = addressOf(memory);
    this.#header = new DataView(memory);
    writeUint64(this.#header, LOG_FIELDS.capacity, capacity);
  }

  /** An empty log, which is the caller's until it is disposed of. */
  static take(capacity: number): DeviceLog {
    const index = spare.findIndex((log) => log.capacity === capacity);
    return (index >= 0 && spare.splice(index, 1)[0]) || new DeviceLog(capacity);
  }

  /** How many records found no room. */
  get refused(): number {
    return readUint64(this.#header, LOG_FIELDS.refused);
  }

  /** Room that was taken but never filled, by a refused record or a stopped launch, holds zeros. */
  get records(): Buffer {
    const used = Math.min(readUint64(this.#header, LOG_FIELDS.used), this.capacity);
    return used === 0 ? NO_RECORDS : Buffer.from(this.#header.buffer, LOG_FIELDS.records, used - (used % 8));
  }

  /** Empties it, but for its counter. */
  clear(): void {
    const { records } = this;
    if (records.length > KEPT_BYTES) {
      const counter = readUint64(this.#header, LOG_FIELDS.counter);
      release(this.#header.buffer);
      writeUint64(this.#header, LOG_FIELDS.capacity, this.capacity);
      writeUint64(this.#header, LOG_FIELDS.counter, counter);
    } else records.fill(0);
    writeUint64(this.#header, LOG_FIELDS.used, 0);
    writeUint64(this.#header, LOG_FIELDS.refused, 0);
  }

  [Symbol.dispose](): void {
    this.clear();
    writeUint64(this.#header, LOG_FIELDS.counter, 0);
    spare.push(this);
  }
}
