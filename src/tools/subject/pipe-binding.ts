/**
 * A pipe in a launch, which is described as a buffer is. Its `length` is its capacity. A pipe that the kernel reads
 * starts with the buffer's elements as its packets, and one that it writes starts empty.
 */
import { Pipe } from "../../runtime/pipe.js";
import { Scalars } from "./scalars.js";

export class PipeBinding {
  readonly pipe: Pipe;

  constructor(
    readonly contents: Scalars,
    readonly access: "read" | "write",
  ) {
    this.pipe = new Pipe({ packetBytes: contents.element.size, capacity: contents.length });
  }

  reset(): void {
    this.pipe.read();
    if (this.access === "read") this.pipe.write(this.contents.bytes);
  }

  /** Moves written packets to the buffer, with zeros after them. They are sorted, since work-items have no order. */
  collect(): void {
    if (this.access === "read" || this.pipe.length === 0) return;
    const packets = new Scalars(this.contents.element, new Uint8Array(this.pipe.read()));
    const [width, size] = [packets.slots.length, this.pipe.packetBytes];
    const compare = (first: number, second: number) => {
      for (let slot = 0; slot < width; slot++) {
        const [a, b] = [packets.get(first * width + slot), packets.get(second * width + slot)];
        if (a < b || a > b) return a < b ? -1 : 1;
      }
      return 0;
    };
    this.contents.bytes.fill(0);
    for (const [place, index] of Array.from({ length: packets.length }, (_, own) => own)
      .sort(compare)
      .entries()) {
      this.contents.bytes.set(packets.bytes.subarray(index * size, (index + 1) * size), place * size);
    }
  }
}
