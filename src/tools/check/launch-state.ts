/** The memory that a checked launch works with, laid out as builtins/check/state.h says. It lives for one launch. */
import { IMAGE_FIELDS, IMAGE_SHAPES, imageFieldOffset } from "../../opencl/image.js";
import type { DataType } from "../../opencl/signature.js";
import type { Extent, Launch } from "../../runtime/launch.js";
import { addressOf, HUGE_PAGE_BYTES, viewOf } from "../../runtime/memory.js";
import { readUint64, writeUint64 } from "../../runtime/values.js";
import { present } from "../../support/errors.js";
import { checked, libc, SYSTEM } from "../../support/libc.js";
import { product } from "../../support/sizes.js";
import { sum } from "../../support/statistics.js";
import { FINDING, LAUNCH, OBJECT, type ObjectField, PLANES, SCOPES, WORDS } from "./layout.js";
import {
  followsItems,
  type Instrumentation,
  type InstrumentedKernel,
  LOOSE_OBJECT,
  type MemoryObject,
} from "./tables.js";

/** What is known of a buffer beyond where it lies. */
export interface BufferNote {
  access?: "read_only" | "write_only" | undefined;
  /** A byte for each of its bytes, with the bits that hold no value. The launch keeps it up to date. */
  unset?: Uint8Array | undefined;
}

export interface KnownBuffer extends Extent, BufferNote {
  name: string;
}

export interface Surroundings {
  /** For each parameter that is a buffer. */
  notes: (BufferNote | undefined)[];
  /** What a pointer that is read from memory may point into, besides the arguments. */
  others(): KnownBuffer[];
  /** The address of the program's variables. */
  variables: number;
  /** Also record the reads of buffers that the launch does not write. */
  tracksAll: boolean;
  reportsSameValues: boolean;
}

/** An object as it is in one launch. One that has no `start` is at another address in each group or work-item. */
export interface LiveObject extends MemoryObject, BufferNote {
  start: number;
  bytes: number;
  imageSize?: number[];
}

/** A stretch of addresses that a launch read or wrote. */
export interface Touch extends Extent {
  writes: boolean;
}

/** The table is never more than half full, so a launch has at most 4,096 different findings. */
const FINDING_ROOM = 2 ** 13;

/** The bits of every object that is wholly set. It has room for the widest vector. */
const NONE_UNSET = new Uint8Array(128);

/** The names that people give to a field that only fills a gap. */
const PADDING = /^_*(pad|padding|dummy|unused|reserved|filler)[\d_]*$/i;

/** Padding need not have a value, nor need a vector's lanes or a union's bytes, since some may be unused. */
function markRequired(required: Uint8Array, type: DataType, at: number): void {
  if (type.kind === "scalar") required.fill(1, at, at + type.size);
  else if (type.kind === "struct") {
    for (const field of type.fields)
      if (!PADDING.test(field.name)) markRequired(required, field.type, at + field.offset);
  } else if (type.kind === "array") {
    for (let index = 0; index < type.length; index++)
      markRequired(required, type.element, at + index * type.element.size);
  }
}

function place(object: MemoryObject, { arguments: block }: Launch, surroundings: Surroundings): LiveObject {
  const { parameter: index, variableAt, bytes = 0 } = object;
  if (index === undefined)
    return { ...object, bytes, start: variableAt === undefined ? 0 : surroundings.variables + variableAt };
  const { parameter, extent } = present(block.slots[index]);
  const live = { ...object, ...extent, ...surroundings.notes[index] };
  if (parameter.kind !== "buffer" || !parameter.image) return live;
  const imageSize = IMAGE_SHAPES[parameter.image.shape].sizes.map((size) => {
    const field = IMAGE_FIELDS.indexOf(size === "width" || size === "height" ? size : "slices");
    return block.view.getInt32(parameter.offset + imageFieldOffset(field), true);
  });
  return { ...live, imageSize };
}

/** Sets of objects that overlap, as when one buffer is passed twice. */
function overlapping(objects: LiveObject[]): LiveObject[][] {
  const sets: LiveObject[][] = [];
  let end = 0;
  for (const object of objects.toSorted((a, b) => a.start - b.start)) {
    if (object.start === 0 || object.start >= end) sets.push([]);
    sets.at(-1)?.push(object);
    if (object.start > 0) end = Math.max(end, object.start + object.bytes);
  }
  return sets;
}

export class LaunchState implements Disposable {
  readonly objects: LiveObject[];
  readonly address: number;
  readonly #view: DataView;
  readonly #mappings: Extent[] = [];
  /** Arrays whose addresses the kernel has. */
  readonly #lent: Uint8Array[] = [];

  constructor(
    readonly code: InstrumentedKernel,
    readonly launch: Launch,
    wanted: Instrumentation,
    surroundings: Surroundings,
  ) {
    const loose = present(code.objects[LOOSE_OBJECT]);
    const others = loose.isAccessed ? surroundings.others() : [];
    this.objects = [
      ...code.objects.map((object) => place(object, launch, surroundings)),
      ...others.map((buffer) => ({ ...loose, ...buffer })),
    ];
    for (const object of loose.isAccessed ? this.objects.filter(({ start }) => start > 0) : []) {
      object.isAccessed = true;
      object.isWritten ||= loose.isWritten;
      object.grain = Math.min(object.grain, loose.grain);
    }
    const bytes = 8 * (WORDS.objects + OBJECT.words * this.objects.length);
    this.address = this.#map(bytes);
    this.#view = new DataView(viewOf(this.address, bytes));
    try {
      this.#describeLaunch(wanted, surroundings);
      for (const [id, object] of this.objects.entries()) this.#describeObject(id, object);
      if (wanted.uninitialized) this.#shadowLocalMemory();
      if (wanted.races) this.#addCells(surroundings.tracksAll);
    } catch (error) {
      this[Symbol.dispose]();
      throw error;
    }
  }

  /** The words of each finding. */
  findings(): BigUint64Array[] {
    const found = this.#get(LAUNCH.at.found);
    const table = new BigUint64Array(
      viewOf(this.#get(LAUNCH.at.findings), found ? 8 * FINDING.words * FINDING_ROOM : 0),
    );
    const records: BigUint64Array[] = [];
    for (let at = 0; at < table.length; at += FINDING.words)
      if (table[at]) records.push(table.slice(at, at + FINDING.words));
    return records;
  }

  /**
   * What was touched of a buffer or an image. It is all of one whose accesses were not recorded, and unless `isExact`,
   * all from the first byte that was touched to the last.
   */
  touches(id: number, isExact: boolean): Touch[] {
    const { start, bytes, isAccessed, isWritten, imageSize } = present(this.objects[id]);
    const field = (name: ObjectField) => this.#get(this.#wordOf(id, name));
    const [cells, plane, step] = [field("cells"), field("plane"), 2 ** field("grain")];
    if (!cells) return isAccessed || imageSize ? [{ start, bytes, writes: isWritten }] : [];
    const [first, end] = [Math.floor(field("low") / step), Math.ceil(field("high") / step)];
    if (first >= end) return [];
    if (!isExact) return [{ start: start + first * step, bytes: (end - first) * step, writes: isWritten }];
    const touches: Touch[] = [];
    for (const writes of [true, false]) {
      // The low half of a cell has its site, which is never 0.
      const halves = new Uint32Array(viewOf(cells + 8 * (first + (writes ? 0 : plane)), 8 * (end - first)));
      for (let cell = 0, from = 0; cell <= end - first; cell++) {
        if (halves[2 * cell]) continue;
        if (cell > from) touches.push({ start: start + (first + from) * step, bytes: (cell - from) * step, writes });
        from = cell + 1;
      }
    }
    return touches;
  }

  [Symbol.dispose](): void {
    for (const { start, bytes } of this.#mappings.splice(0)) libc.munmap(start, bytes);
  }

  /** Zeros, which cost memory only where they are written. */
  #map(bytes: number): number {
    if (bytes === 0) return 0;
    const flags = SYSTEM.MAP_PRIVATE_ANONYMOUS | SYSTEM.MAP_NORESERVE;
    const start = checked(
      libc.mmap(0, bytes, SYSTEM.PROT_READ_WRITE, flags, -1, 0),
      `reserve ${bytes} bytes for checking`,
    );
    if (bytes >= PLANES * HUGE_PAGE_BYTES) libc.madvise(start, bytes, SYSTEM.MADV_HUGEPAGE);
    this.#mappings.push({ start, bytes });
    return start;
  }

  #lend(bytes: Uint8Array): number {
    this.#lent.push(bytes);
    return addressOf(bytes);
  }

  #get(word: number): number {
    return readUint64(this.#view, 8 * word);
  }

  #set(word: number, values: number | readonly number[]): void {
    for (const [index, value] of [values].flat().entries()) writeUint64(this.#view, 8 * (word + index), value);
  }

  #wordOf(id: number, field: ObjectField): number {
    return WORDS.objects + id * OBJECT.words + OBJECT.at[field];
  }

  #setLaunch(fields: Partial<Record<keyof typeof LAUNCH.at, number | number[]>>): void {
    for (const [name, value] of Object.entries(fields)) this.#set(LAUNCH.at[name as keyof typeof LAUNCH.at], value);
  }

  #setObject(id: number, fields: Partial<Record<ObjectField, number | number[]>>): void {
    for (const [name, value] of Object.entries(fields)) this.#set(this.#wordOf(id, name as ObjectField), value);
  }

  #describeLaunch(wanted: Instrumentation, { reportsSameValues }: Surroundings): void {
    const { sites, kernel, releases } = this.code;
    const { global, local } = this.launch.geometry;
    const groups = global.map((size, axis) => Math.ceil(size / present(local[axis])));
    const [items, turns] = followsItems(wanted) ? [product(local) + 1, wanted.quick ? 2 : product(groups)] : [0, 0];
    // As `sub_group_span` in builtins/common.h has it.
    const lanes = Math.min(
      kernel.subGroupSize ?? 1,
      local[1] * local[2] > 1 ? local[0] & -local[0] : Number.POSITIVE_INFINITY,
    );
    this.#setLaunch({
      globalSize: global,
      localSize: local,
      groups,
      subGroupSize: lanes,
      reportsSameValues: Number(reportsSameValues),
      findings: this.#map(8 * FINDING.words * FINDING_ROOM),
      findingRoom: FINDING_ROOM,
      scopes: this.#lend(Uint8Array.from(sites, ({ scope = "plain" }) => SCOPES.indexOf(scope))),
      items: this.#map(8 * WORDS.item * items),
      turns: this.#map(8 * WORDS.turn * turns),
      releases: this.#map(releases ? 8 * 2 * WORDS.release * items * turns : 0),
      objectCount: this.objects.length,
    });
  }

  #describeObject(id: number, { start, bytes, space, access, unset, parameter, imageSize = [] }: LiveObject): void {
    const { slots, view } = this.launch.arguments;
    const given = slots[parameter ?? -1]?.parameter;
    const element = given?.kind === "buffer" && given.element.kind === "struct" ? given.element : undefined;
    const required = new Uint8Array(element?.size || 1);
    if (element) markRequired(required, element, 0);
    this.#setObject(id, {
      start,
      bytes,
      readable: access === "write_only" ? 0 : bytes,
      writable: access === "read_only" || space === "constant" ? 0 : bytes,
      lead: given?.kind === "buffer" ? readUint64(view, given.offset) - start : 0,
      unset: this.#lend(unset ?? NONE_UNSET),
      unsetMask: unset ? -1 : 0,
      required: space === "global" ? this.#lend(required) : 0,
      element: required.length,
      isLocal: Number(space === "local"),
      low: bytes,
      imageSize: [...imageSize, 1, 1, 1].slice(0, 3),
    });
  }

  #shadowLocalMemory(): void {
    const locals = [...this.objects.entries()].filter(([, { space, isAccessed }]) => space === "local" && isAccessed);
    const localBytes = sum(locals.map(([, { bytes }]) => bytes));
    let unset = this.#map(localBytes);
    this.#setLaunch({ localUnset: unset, localBytes });
    for (const [id, { bytes }] of locals) {
      this.#setObject(id, { unset, unsetMask: -1 });
      unset += bytes;
    }
  }

  /** Memory that no work-item may write cannot be raced on. */
  #addCells(tracksAll: boolean): void {
    const ids = new Map(this.objects.map((object, id) => [object, id]));
    const shared = this.objects.filter(
      ({ start, space, isAccessed }) => isAccessed && (start > 0 || space === "local"),
    );
    for (const set of overlapping(shared)) {
      if (!tracksAll && !set.some(({ isWritten }) => isWritten)) continue;
      const first = present(set[0]).start;
      const multiples = set.reduce((all, { start, grain }) => all | grain | (start % 16), 16);
      const step = multiples & -multiples;
      const plane = Math.ceil(Math.max(...set.map(({ start, bytes }) => start + bytes - first)) / step);
      const cells = this.#map(8 * PLANES * plane);
      for (const object of set) {
        const own = cells + (8 * (object.start - first)) / step;
        this.#setObject(present(ids.get(object)), { cells: own, plane, grain: Math.log2(step) });
      }
    }
  }
}
