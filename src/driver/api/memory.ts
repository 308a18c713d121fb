/**
 * What buffers, images and pipes share: flags, storage in the shared memory, and mapping. With `CL_MEM_USE_HOST_PTR`
 * the storage is a copy of the host's memory, which mapping and unmapping keep in step. A buffer that a GPU has
 * used has a copy there too, and whichever side is behind is brought up to date when it is next needed.
 */
import { Resident } from "../../runtime/cuda/mirror.js";
import { libc } from "../../support/libc.js";
import { entryOf } from "../../support/maps.js";
import { command, type Enqueued, transfer } from "../enqueue.js";
import { counted, destructorSetter, type Entries, object, objects, properties, uint, word } from "../entry.js";
import { kinOf } from "../handles.js";
import type { Channel, Placement, Region } from "../link/channel.js";
import type { Block } from "../link/heap.js";
import { ClObject } from "../objects.js";
import { first, handles, query, words } from "../query.js";
import { session } from "../session.js";
import { atMostOneBit, demand, hasOnly } from "../status.js";
import type { Context } from "./context.js";

export const MEMORY_FLAG = {
  readWrite: 1,
  writeOnly: 2,
  readOnly: 4,
  useHost: 8,
  allocateHost: 16,
  copyHost: 32,
  hostWriteOnly: 128,
  hostReadOnly: 256,
  hostNoAccess: 512,
};
const { readWrite, writeOnly, readOnly, useHost, allocateHost, copyHost } = MEMORY_FLAG;
const { hostWriteOnly, hostReadOnly, hostNoAccess } = MEMORY_FLAG;
export const KERNEL_ACCESS = readWrite | writeOnly | readOnly;
const HOST_ACCESS = hostWriteOnly | hostReadOnly | hostNoAccess;
const HOST_POINTER = useHost | allocateHost | copyHost;

const MAP_FLAG = { read: 1, write: 2, invalidate: 4 };

export function checkFlags(flags: number): void {
  const consistent = atMostOneBit(flags & KERNEL_ACCESS) && atMostOneBit(flags & HOST_ACCESS);
  const pointerIsClear = !(flags & useHost && flags & (allocateHost | copyHost));
  demand(hasOnly(flags, KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER) && consistent && pointerIsClear, "INVALID_VALUE");
}

export function checkHostPointer(flags: number, address: number): void {
  demand((address !== 0) === ((flags & (useHost | copyHost)) !== 0), "INVALID_HOST_PTR");
}

/** The flags of an object that shares another's storage. It may narrow the access, and inherits the rest. */
export function inheritFlags(flags: number, parent: number): number {
  checkFlags(flags);
  const kernel = flags & KERNEL_ACCESS || parent & KERNEL_ACCESS;
  const host = flags & HOST_ACCESS || parent & HOST_ACCESS;
  demand(!(flags & HOST_POINTER), "INVALID_VALUE");
  demand(!(parent & (writeOnly | readOnly)) || kernel === (parent & KERNEL_ACCESS), "INVALID_VALUE");
  demand(!(parent & HOST_ACCESS) || host === (parent & HOST_ACCESS) || host === hostNoAccess, "INVALID_VALUE");
  return kernel | host | (parent & HOST_POINTER);
}

export interface MemorySettings {
  context: Context;
  /** A `CL_MEM_OBJECT_` code. Shared virtual memory has none. */
  type?: number;
  flags: number;
  bytes: number;
  alignment?: number;
  propertyList: number[];
  /** What the host gave, if anything. */
  hostAddress: number;
  /** Storage that is another's: its parent's at an offset, or shared virtual memory. */
  within?: { parent: Memory; offset: number };
}

export class Memory extends ClObject {
  static readonly invalid = "INVALID_MEM_OBJECT";
  readonly context: Context;
  readonly flags: number;
  readonly bytes: number;
  readonly address: number;
  /** The host's memory that this stands for, under `CL_MEM_USE_HOST_PTR`, or else 0. */
  readonly hostAddress: number;
  /** For each mapped address, what must be done when each of its mappings ends. */
  readonly mappings = new Map<number, (() => void)[]>();
  readonly #block: Block;
  /** The object that owns the storage. */
  readonly #root: Memory;
  #onGpu: { resident: Resident; isBehind: boolean } | undefined;

  constructor(readonly settings: MemorySettings) {
    super();
    const { context, flags, bytes, hostAddress, within } = settings;
    const block = within ? within.parent.#block : session.heap.allocate(bytes, settings.alignment);
    demand(block, "MEM_OBJECT_ALLOCATION_FAILURE");
    this.#block = block;
    this.#root = within ? within.parent.#root : this;
    this.context = context;
    this.flags = flags;
    this.bytes = bytes;
    this.address = within ? within.parent.address + within.offset : block.address;
    this.hostAddress = flags & useHost ? hostAddress : 0;
    this.life.dependOn((within?.parent ?? context).life);
  }

  /** The object that the host made this one from. Shared virtual memory is not one. */
  get parent(): Memory | undefined {
    const parent = this.settings.within?.parent;
    return parent?.settings.type === undefined ? undefined : parent;
  }

  override get kin(): number {
    return kinOf(this.context, `memory ${this.settings.type} ${this.access}`);
  }

  /** What kernels are limited to. */
  get access(): "read_only" | "write_only" | undefined {
    return this.flags & readOnly ? "read_only" : this.flags & writeOnly ? "write_only" : undefined;
  }

  /** To be called before the storage is touched. Gives its address. */
  use(access: "read" | "write" = "write"): number {
    session.heap.prepare(this.#block);
    const copy = this.#root.#onGpu;
    if (copy) {
      copy.resident.read();
      copy.isBehind ||= access === "write";
    }
    return this.address;
  }

  /** To be called before a launch on the GPU. */
  useOnGpu(): void {
    const root = this.#root;
    root.#onGpu ??= { resident: new Resident({ start: root.address, bytes: root.bytes }), isBehind: true };
    if (root.#onGpu.isBehind) root.#onGpu.resident.write();
    root.#onGpu.isBehind = false;
  }

  demandHostMay(access: "read" | "write"): void {
    demand(!(this.flags & (hostNoAccess | (access === "read" ? hostWriteOnly : hostReadOnly))), "INVALID_OPERATION");
  }

  override destroy(): void {
    this.#onGpu?.resident.discard();
    if (this.settings.within) return;
    session.observer.history?.freed({ start: this.address, bytes: this.bytes });
    session.heap.free(this.#block);
  }
}

export const flat = (address: number): Placement => ({ address, rowPitch: 0, slicePitch: 0 });

const areaOf = ({ address, rowPitch, slicePitch }: Placement, region: Region) => ({
  address,
  rowPitch,
  slicePitch,
  region,
});

const SHORT_READ_BYTES = 4096;

const volume = ([bytes, rows, slices]: Region) => bytes * rows * slices;

/** Copies between the host's own memory and the shared memory, either way. */
export function copyThroughHost(
  kind: "read" | "write" | "copy",
  to: Placement,
  from: Placement,
  region: Region,
  call?: Channel,
): void {
  const bytes = volume(region);
  const move = () => {
    // Nobody knows of the command until its call returns, so a short read can go with the answer.
    if (call && kind === "read" && bytes === region[0] && bytes <= SHORT_READ_BYTES)
      call.writeFrom(to.address, from.address, bytes);
    else session.host.hands.copy(to, from, region);
  };
  transfer(
    {
      kind,
      bytes,
      from: kind === "write" ? undefined : areaOf(from, region),
      to: kind === "read" ? undefined : areaOf(to, region),
    },
    move,
  );
}

/** A read or a write by the host of part of an object, which stands at `inside`. */
export function hostTransfer(
  kind: "read" | "write",
  memory: Memory,
  blocking: number,
  [inside, outside]: [Placement, Placement],
  region: Region,
): Enqueued {
  demand(outside.address, "INVALID_VALUE");
  memory.demandHostMay(kind);
  const [to, from] = kind === "read" ? [outside, inside] : [inside, outside];
  const run = (call?: Channel) => {
    memory.use(kind);
    copyThroughHost(kind, to, from, region, call);
  };
  return { uses: [memory], blocking, usesHost: true, run };
}

/** A copy within the shared memory. */
export function deviceCopy(uses: Memory[], to: Placement, from: Placement, region: Region): Enqueued {
  const [bytes, rows, slices] = region;
  const copy = () => {
    for (const memory of uses) memory.use();
    const at = ({ address, rowPitch, slicePitch }: Placement, y: number, z: number) =>
      address + y * rowPitch + z * slicePitch;
    for (let z = 0; z < slices; z++) for (let y = 0; y < rows; y++) libc.memmove(at(to, y, z), at(from, y, z), bytes);
  };
  const areas = { from: areaOf(from, region), to: areaOf(to, region) };
  return { uses, repeatable: true, run: () => transfer({ kind: "copy", bytes: volume(region), ...areas }, copy) };
}

export function checkMapFlags(flags: number): void {
  demand(hasOnly(flags, MAP_FLAG.read | MAP_FLAG.write) || flags === MAP_FLAG.invalidate, "INVALID_VALUE");
}

/** Maps the part of an object that stands at `inside`. The host sees it at `outside`, which may be the same place. */
export function mapRegion(
  memory: Memory,
  blocking: number,
  flags: number,
  [inside, outside]: [Placement, Placement],
  region: Region,
): Enqueued {
  checkMapFlags(flags);
  if (flags & MAP_FLAG.read) memory.demandHostMay("read");
  if (flags & ~MAP_FLAG.read) memory.demandHostMay("write");
  const isCopy = inside.address !== outside.address;
  const move = (kind: "map" | "unmap", needed: boolean, to: Placement, from: Placement) => {
    const area = areaOf(inside, region);
    const touched = flags !== MAP_FLAG.read ? { to: area } : kind === "map" ? { from: area } : {};
    const bytes = isCopy && needed ? volume(region) : 0;
    transfer({ kind, bytes, ...touched }, () => bytes > 0 && session.host.hands.copy(to, from, region));
  };
  return {
    uses: [memory],
    blocking,
    usesHost: true,
    address: outside.address,
    accepted() {
      const finish = () => move("unmap", flags !== MAP_FLAG.read, inside, outside);
      entryOf(memory.mappings, outside.address, () => []).push(finish);
    },
    run() {
      memory.use(flags === MAP_FLAG.read ? "read" : "write");
      move("map", flags !== MAP_FLAG.invalidate, outside, inside);
    },
  };
}

export function checkMigration(count: number, flags: number): void {
  demand(count > 0 && hasOnly(flags, 3), "INVALID_VALUE");
}

const memory = object(Memory);

/** OpenCL 3.0 defines none. */
export const memoryProperties = properties([], "INVALID_PROPERTY");

export const MEMORY_ENTRIES: Entries = {
  ...counted("MemObject", Memory),
  clSetMemObjectDestructorCallback: destructorSetter(Memory),
  clGetMemObjectInfo: query([memory], first, {
    TYPE: [0x1100, ({ settings }) => settings.type ?? 0],
    FLAGS: [0x1101, ({ flags }) => words(flags)],
    SIZE: [0x1102, ({ bytes }) => words(bytes)],
    HOST_PTR: [0x1103, ({ hostAddress }) => words(hostAddress)],
    MAP_COUNT: [0x1104, ({ mappings }) => [...mappings.values()].flat().length],
    REFERENCE_COUNT: [0x1105, ({ references }) => references],
    CONTEXT: [0x1106, (target) => handles(target.context)],
    ASSOCIATED_MEMOBJECT: [0x1107, ({ parent }) => handles(parent)],
    OFFSET: [0x1108, ({ parent, address }) => words(parent ? address - parent.address : 0)],
    USES_SVM_POINTER: [0x1109, ({ address, hostAddress }) => address === hostAddress],
    PROPERTIES: [0x110a, ({ settings }) => words(...settings.propertyList)],
  }),
  clEnqueueUnmapMemObject: command(0x11fd, [memory, word], ([target, address]) => {
    const open = target.mappings.get(address);
    demand(open, "INVALID_VALUE");
    const accepted = () => {
      open.pop();
      if (open.length === 0) target.mappings.delete(address);
    };
    return { uses: [target], usesHost: true, accepted, run: open.at(-1) };
  }),
  // Memory moves when a command needs it.
  clEnqueueMigrateMemObjects: command(
    0x1206,
    [uint, objects(Memory, "INVALID_VALUE"), word],
    ([count, uses, flags]) => {
      checkMigration(count, flags);
      return { uses };
    },
  ),
};
