/** Allocations of shared virtual memory, which the host knows by their addresses. */
import { Memory } from "./memory.js";

/** In the order of their addresses. */
const allocations: SharedVirtual[] = [];

let largest = 0;

/** No allocation that there is now is larger than this, which is 0 if there are none. */
export const sharedVirtualBound = () => largest;

/** How many allocations start at or before the address. */
function countUpTo(address: number): number {
  let [low, high] = [0, allocations.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((allocations[middle]?.address ?? 0) <= address) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class SharedVirtual extends Memory {
  publish(): number {
    allocations.splice(countUpTo(this.address), 0, this);
    largest = Math.max(largest, this.bytes);
    return this.use();
  }

  free(): void {
    allocations.splice(countUpTo(this.address) - 1, 1);
    if (allocations.length === 0) largest = 0;
    this.life.release();
  }
}

export function findSharedVirtual(address: number): SharedVirtual | undefined {
  const found = allocations[countUpTo(address) - 1];
  return found && address < found.address + found.bytes ? found : undefined;
}

export const sharedVirtual = () => allocations.map(({ address, bytes }) => ({ start: address, bytes }));
