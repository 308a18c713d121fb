/** Memory that glasscl allocates for buffers. It lies between guard pages, so a kernel that runs off its end faults. */

import { markAsUntransferable } from "node:worker_threads";
import koffi from "koffi";
import { InputError } from "../support/errors.js";
import { checked, libc, SYSTEM } from "../support/libc.js";
import { excess } from "../support/limits.js";
import { nodeAddon } from "../support/node-addon.js";
import { roundUp } from "../support/sizes.js";

export const PAGE_BYTES = 4096;
export const HUGE_PAGE_BYTES = 2 ** 21;

/** Wide enough to catch an index that is off by a row, as well as one that is off by one. */
const GUARD_BYTES = 2 ** 20;

/** Asking moves a small typed array out of the collector's heap, so the address holds for as long as the array lives. */
export function addressOf(memory: ArrayBufferView | ArrayBufferLike): number {
  return Number(koffi.address(memory));
}

/** The bytes at an address. They must not be touched once that memory has gone. */
export function viewOf(address: number, bytes: number): ArrayBuffer {
  return bytes === 0 ? new ArrayBuffer(0) : koffi.view(BigInt(address), bytes);
}

/** Copies to an address that a kernel made up. The system does it, so a bad one is no crash. */
export function tryToWrite(address: number, from: ArrayBufferView): boolean {
  const vector = (start: number) => BigInt64Array.of(BigInt(start), BigInt(from.byteLength));
  return libc.writeProcess(process.pid, vector(addressOf(from)), 1, vector(address), 1, 0) === from.byteLength;
}

interface Mapping {
  start: number;
  length: number;
}

/**
 * The collector frees buffers sooner the more bytes they view, and a process may have only so many mappings, however
 * small. So each buffer keeps a view of this much of its guard. (`napi_adjust_external_memory` is no way to say so: it
 * may collect at once, and V8 crashes if it finds itself on koffi's stack.)
 */
const BALLAST_BYTES = 2 ** 16;

function unmap({ start, length }: Mapping): void {
  libc.munmap(start, length);
}

const mappings = new WeakMap<ArrayBufferLike, Mapping & { ballast: ArrayBuffer }>();
/** For a machine that cannot build the addon. */
const collector = new FinalizationRegistry(unmap);

/** Zeroed memory that starts at a multiple of `alignment` and ends within `alignment` of a guard page. */
export function allocate(bytes: number, { alignment = 128 } = {}): ArrayBuffer {
  if (!Number.isSafeInteger(bytes) || bytes < 0) throw new InputError(`cannot allocate ${bytes} bytes`);
  if (!(Number.isInteger(alignment) && alignment > 0 && PAGE_BYTES % alignment === 0)) {
    throw new InputError(`an alignment must be a power of two up to ${PAGE_BYTES}, not ${alignment}`);
  }
  if (bytes === 0) return new ArrayBuffer(0);
  const problem = excess("bufferBytes", bytes, "in one buffer");
  if (problem) throw new InputError(`there would be ${problem}`);
  const addon = nodeAddon();
  const huge = bytes >= HUGE_PAGE_BYTES;
  const page = huge ? HUGE_PAGE_BYTES : PAGE_BYTES;
  const usable = roundUp(bytes, PAGE_BYTES);
  const length = usable + page + 2 * GUARD_BYTES;
  const action = `allocate ${bytes} bytes`;
  const start = checked(libc.mmap(0, length, SYSTEM.PROT_NONE, SYSTEM.MAP_PRIVATE_ANONYMOUS, -1, 0), action);
  const mapping = { start, length };
  try {
    const first = roundUp(start + GUARD_BYTES, page);
    const flags = SYSTEM.MAP_PRIVATE_ANONYMOUS | SYSTEM.MAP_FIXED;
    checked(libc.mmap(first, usable, SYSTEM.PROT_READ_WRITE, flags, -1, 0), action);
    if (huge) libc.madvise(first, usable, SYSTEM.MADV_HUGEPAGE);
    // Else starting a compiler would write-protect every page, and the next launch would fault on each.
    libc.madvise(first, usable, SYSTEM.MADV_DONTFORK);
    const address = first + usable - roundUp(bytes, alignment);
    const buffer = addon?.ownMapping(address, bytes, start, length) ?? viewOf(address, bytes);
    // In another thread it would outlive the mapping. Node marks an addon's buffers itself.
    if (!addon) markAsUntransferable(buffer);
    mappings.set(buffer, { ...mapping, ballast: viewOf(start, BALLAST_BYTES) });
    if (!addon) collector.register(buffer, mapping);
    return buffer;
  } catch (error) {
    unmap(mapping);
    throw error;
  }
}

/** Ours are so already, and Node 26 aborts at exit if a buffer that it must detach has been marked. */
export function forbidTransfer(buffer: ArrayBufferLike): void {
  if (!mappings.has(buffer)) markAsUntransferable(buffer);
}

/** Gives the memory of what `allocate` made back to the system now, without waiting for the collector. */
export function release(buffer: ArrayBufferLike): void {
  const mapping = mappings.get(buffer);
  // The addresses stay ours until the buffer is collected, so a stale view reads zeros and does no harm.
  if (mapping) libc.madvise(mapping.start, mapping.length, SYSTEM.MADV_DONTNEED);
}
