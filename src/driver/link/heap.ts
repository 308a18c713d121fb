/**
 * The buffers' part of the shared memory. Addresses are plentiful, so a slot keeps its size and its guard page for
 * good, and is reused by buffers of about that size. A buffer stands at the end of its slot, against the guard.
 */
import { HUGE_PAGE_BYTES, PAGE_BYTES, viewOf } from "../../runtime/memory.js";
import { libc, SYSTEM } from "../../support/libc.js";
import { entryOf } from "../../support/maps.js";
import { roundUp } from "../../support/sizes.js";

export const BUFFER_ALIGNMENT = 128;

/** Freed slots keep their pages up to this total, since programs often allocate the same again. */
const KEPT_BYTES = 2 ** 29;

/** Each guard splits a mapping, and Linux allows a process about 65,000. */
const MOST_GUARDS = 24_000;
const GUARD_BYTES = 2 ** 16;

interface Slot {
  start: number;
  bytes: number;
  /** Whether it has been used since its pages were last given back. */
  resident: boolean;
}

export interface Block {
  address: number;
  slot: Slot;
}

/** Sizes go up in steps of at most an eighth. */
function slotBytes(bytes: number): number {
  const step = bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : PAGE_BYTES;
  return roundUp(bytes, Math.max(step, 2 ** (Math.floor(Math.log2(bytes)) - 3)));
}

export class Heap {
  readonly #free = new Map<number, Slot[]>();
  /** Free slots that still have their pages, oldest first. */
  readonly #kept = new Set<Slot>();
  #keptBytes = 0;
  #usedBytes = 0;
  #guards = 0;
  #next: number;

  /** `mostBytes` limits what is allocated at once. */
  constructor(
    start: number,
    readonly end: number,
    readonly mostBytes: number,
  ) {
    this.#next = start;
  }

  allocate(bytes: number, alignment = BUFFER_ALIGNMENT): Block | undefined {
    const padded = roundUp(bytes, alignment);
    const size = slotBytes(padded);
    if (this.#usedBytes + padded > this.mostBytes) return undefined;
    const slot = this.#free.get(size)?.pop() ?? this.#createSlot(size);
    if (!slot) return undefined;
    if (this.#kept.delete(slot)) this.#keptBytes -= size;
    this.#usedBytes += padded;
    return { address: slot.start + size - padded, slot };
  }

  /** To be called before a block is used. Shared memory seldom gets huge pages unless it asks for them outright. */
  prepare({ slot }: Block): void {
    if (slot.resident) return;
    slot.resident = true;
    for (let page = slot.start; page + HUGE_PAGE_BYTES <= slot.start + slot.bytes; page += HUGE_PAGE_BYTES) {
      // Linux collapses only what has at least one page.
      libc.madvise(page, PAGE_BYTES, SYSTEM.MADV_POPULATE_WRITE);
      if (libc.madvise(page, HUGE_PAGE_BYTES, SYSTEM.MADV_COLLAPSE) !== 0) break;
    }
  }

  free({ address, slot }: Block): void {
    this.#usedBytes -= slot.start + slot.bytes - address;
    entryOf(this.#free, slot.bytes, () => []).push(slot);
    this.#kept.add(slot);
    this.#keptBytes += slot.bytes;
    for (const oldest of this.#kept) {
      if (this.#keptBytes <= KEPT_BYTES) break;
      libc.madvise(oldest.start, oldest.bytes, SYSTEM.MADV_REMOVE);
      oldest.resident = false;
      this.#kept.delete(oldest);
      this.#keptBytes -= oldest.bytes;
    }
  }

  #createSlot(bytes: number): Slot | undefined {
    const guarded = this.#guards++ < MOST_GUARDS;
    const start = roundUp(
      this.#next + (guarded ? GUARD_BYTES : 0),
      bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : PAGE_BYTES,
    );
    const first = guarded ? start : this.#next;
    if (start + bytes >= this.end || libc.mprotect(first, start + bytes - first, SYSTEM.PROT_READ_WRITE) !== 0) {
      return undefined;
    }
    this.#next = start + bytes;
    return { start, bytes, resident: false };
  }
}

/** Repeats a pattern over shared memory. */
export function fillMemory(address: number, bytes: number, pattern: Uint8Array): void {
  // A view has a limit, which is a multiple of any pattern's size.
  for (let done = 0; done < bytes; done += 2 ** 30) {
    Buffer.from(viewOf(address + done, Math.min(bytes - done, 2 ** 30))).fill(pattern);
  }
}
