/** Which bytes of a host's buffers have never been written. A buffer is followed until it has none. */
import type { Extent } from "../../../runtime/launch.js";
import type { Area } from "../../../runtime/observer.js";

interface Allocation extends Extent {
  /** Made when a part of it is first used. */
  unset?: Buffer;
}

/** The rows of an area, in order. */
export function rowsOf({ address, rowPitch, slicePitch, region: [bytes, rows, slices] }: Area): Extent[] {
  return Array.from({ length: rows * slices }, (_, row) => ({
    start: address + (row % rows) * rowPitch + Math.floor(row / rows) * slicePitch,
    bytes,
  }));
}

export class UnsetBuffers {
  readonly #allocations = new Map<number, Allocation>();

  allocated(buffer: Extent): void {
    this.#allocations.set(buffer.start, { ...buffer });
  }

  freed(start: number): void {
    this.#allocations.delete(start);
  }

  /** A byte for each of these bytes, with the bits that hold no value. There are none if all are set. */
  bitsOf(extent: Extent): Buffer | undefined {
    const allocation = this.#find(extent.start);
    return allocation && this.#slice(allocation, extent);
  }

  /** `from` has a row for each row of `to`. */
  written(to: Extent[], from: Extent[] = []): void {
    const [target, source] = [to, from].map(([first]) => first && this.#find(first.start));
    if (!target) return;
    if (!source && to[0]?.bytes === target.bytes) this.freed(target.start);
    else {
      for (const [index, row] of to.entries()) {
        const [bits, copied] = [this.#slice(target, row), from[index]];
        if (source && copied) this.#slice(source, copied).copy(bits);
        else bits.fill(0);
      }
    }
  }

  /** After a kernel has had the bits of an extent. */
  review({ start }: Extent): void {
    const allocation = this.#find(start);
    if (allocation?.unset && !allocation.unset.includes(0xff)) this.freed(allocation.start);
  }

  #find(address: number): Allocation | undefined {
    const exact = this.#allocations.get(address);
    if (exact) return exact;
    for (const each of this.#allocations.values())
      if (each.start < address && address < each.start + each.bytes) return each;
    return undefined;
  }

  #slice(allocation: Allocation, { start, bytes }: Extent): Buffer {
    allocation.unset ??= Buffer.alloc(allocation.bytes, 0xff);
    return allocation.unset.subarray(start - allocation.start, start - allocation.start + bytes);
  }
}
