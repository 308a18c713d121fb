/** Buffers and sub-buffers, and the commands on them. */
import { command, type Enqueued, transfer } from "../enqueue.js";
import { creator, type Entries, hinted, object, type ParameterType, uint, word } from "../entry.js";
import type { Channel, Placement, Region } from "../link/channel.js";
import { BUFFER_ALIGNMENT, fillMemory } from "../link/heap.js";
import { session } from "../session.js";
import { atMostOneBit, demand } from "../status.js";
import { type Context, context } from "./context.js";
import {
  checkFlags,
  checkHostPointer,
  copyThroughHost,
  deviceCopy,
  flat,
  hostTransfer,
  inheritFlags,
  MEMORY_FLAG,
  Memory,
  mapRegion,
  memoryProperties,
} from "./memory.js";
import { findSharedVirtual } from "./shared-virtual.js";

const BUFFER_TYPE = 0x10f0;
const CREATE_TYPE_REGION = 0x1220;

export class ClBuffer extends Memory {}

export const buffer = object(ClBuffer);

/** Three sizes: an origin or a region. */
export const triple: ParameterType<Region> = {
  ...hinted("sizes", 0, 24),
  decode(call, position) {
    demand(call.word(position), "INVALID_VALUE");
    return call.readWords(call.word(position), 3) as Region;
  },
};

function createBuffer(owner: Context, propertyList: number[], [flags, bytes, hostAddress]: [number, number, number]) {
  checkFlags(flags);
  demand(bytes > 0 && bytes <= session.device.mostAllocationBytes, "INVALID_BUFFER_SIZE");
  checkHostPointer(flags, hostAddress);
  const parent = flags & MEMORY_FLAG.useHost ? findSharedVirtual(hostAddress) : undefined;
  const within = parent && { parent, offset: hostAddress - parent.address };
  demand(!within || within.offset + bytes <= within.parent.bytes, "INVALID_BUFFER_SIZE");
  const settings = { context: owner, type: BUFFER_TYPE, flags: flags || MEMORY_FLAG.readWrite, bytes };
  const created = new ClBuffer({ ...settings, propertyList, hostAddress, within });
  if (!hostAddress) session.observer.history?.allocated({ start: created.address, bytes });
  else if (!within) copyThroughHost("write", flat(created.use()), flat(hostAddress), [bytes, 1, 1]);
  return created;
}

/** Where a range of a buffer is. */
export function span(target: ClBuffer, offset: number, bytes: number): Placement {
  demand(offset + bytes <= target.bytes, "INVALID_VALUE");
  return flat(target.address + offset);
}

/** Where a rectangle is, in memory that starts at `address` and has `room` bytes. */
function rectangle(
  address: number,
  room: number,
  origin: Region,
  region: Region,
  row: number,
  slice: number,
): Placement {
  const [bytes, rows, slices] = region;
  const rowPitch = row || bytes;
  const slicePitch = slice || rows * rowPitch;
  demand(region.every(Boolean) && rowPitch >= bytes, "INVALID_VALUE");
  demand(slicePitch >= rows * rowPitch && slicePitch % rowPitch === 0, "INVALID_VALUE");
  const offset = origin[0] + origin[1] * rowPitch + origin[2] * slicePitch;
  demand(offset + bytes + (rows - 1) * rowPitch + (slices - 1) * slicePitch <= room, "INVALID_VALUE");
  return { address: address + offset, rowPitch, slicePitch };
}

/** Walks the rows of both in the order of their addresses. */
export function demandNoOverlap(one: Placement, other: Placement, [bytes, rows, slices]: Region): void {
  const rowAt = ({ address, rowPitch, slicePitch }: Placement, index: number) =>
    address + (index % rows) * rowPitch + Math.floor(index / rows) * slicePitch;
  for (let mine = 0, theirs = 0; Math.max(mine, theirs) < rows * slices; ) {
    const distance = rowAt(one, mine) - rowAt(other, theirs);
    demand(Math.abs(distance) >= bytes, "MEM_COPY_OVERLAP");
    if (distance < 0) mine++;
    else theirs++;
  }
}

export function fill(
  call: Channel,
  uses: Memory[],
  address: number,
  bytes: number,
  [from, size]: [number, number],
): Enqueued {
  demand(from && size > 0 && size <= 128 && atMostOneBit(size), "INVALID_VALUE");
  demand(address % size === 0 && bytes % size === 0, "INVALID_VALUE");
  const pattern = call.read(from, size);
  const run = () => {
    for (const memory of uses) memory.use();
    fillMemory(address, bytes, pattern);
  };
  return { uses, run: () => transfer({ kind: "fill", bytes, to: { ...flat(address), region: [bytes, 1, 1] } }, run) };
}

function linearTransfer(type: number, kind: "read" | "write") {
  return command(type, [buffer, uint, word, word, word], ([target, blocking, offset, bytes, address]) =>
    hostTransfer(kind, target, blocking, [span(target, offset, bytes), flat(address)], [bytes, 1, 1]),
  );
}

function rectangleTransfer(type: number, kind: "read" | "write") {
  return command(type, [buffer, uint, triple, triple, triple, word, word, word, word, word], (values) => {
    const [target, blocking, origin, hostOrigin, region, row, slice, hostRow, hostSlice, address] = values;
    demand(address, "INVALID_VALUE");
    const inside = rectangle(target.address, target.bytes, origin, region, row, slice);
    const outside = rectangle(address, Number.MAX_SAFE_INTEGER, hostOrigin, region, hostRow, hostSlice);
    return hostTransfer(kind, target, blocking, [inside, outside], region);
  });
}

function copy(uses: Memory[], to: Placement, from: Placement, region: Region): Enqueued {
  demandNoOverlap(to, from, region);
  return deviceCopy(uses, to, from, region);
}

export const BUFFER_ENTRIES: Entries = {
  clCreateBuffer: creator([context, word, word, word], ([owner, ...rest]) => createBuffer(owner, [], rest)),
  clCreateBufferWithProperties: creator([context, memoryProperties, word, word, word], ([owner, { list }, ...rest]) =>
    createBuffer(owner, list, rest),
  ),
  clCreateSubBuffer: creator([buffer, word, uint, word], ([parent, given, type, regionAddress], call) => {
    demand(!parent.parent, "INVALID_MEM_OBJECT");
    const flags = inheritFlags(given, parent.flags);
    demand(type === CREATE_TYPE_REGION && regionAddress, "INVALID_VALUE");
    const [offset = 0, bytes = 0] = call.readWords(regionAddress, 2);
    demand(bytes > 0, "INVALID_BUFFER_SIZE");
    span(parent, offset, bytes);
    demand(offset % BUFFER_ALIGNMENT === 0, "MISALIGNED_SUB_BUFFER_OFFSET");
    const hostAddress = parent.hostAddress + offset;
    return new ClBuffer({
      ...parent.settings,
      flags,
      bytes,
      propertyList: [],
      hostAddress,
      within: { parent, offset },
    });
  }),

  clEnqueueReadBuffer: linearTransfer(0x11f3, "read"),
  clEnqueueWriteBuffer: linearTransfer(0x11f4, "write"),
  clEnqueueReadBufferRect: rectangleTransfer(0x1201, "read"),
  clEnqueueWriteBufferRect: rectangleTransfer(0x1202, "write"),
  clEnqueueCopyBuffer: command(
    0x11f5,
    [buffer, buffer, word, word, word],
    ([from, to, fromOffset, toOffset, bytes]) => {
      demand(bytes > 0, "INVALID_VALUE");
      return copy([from, to], span(to, toOffset, bytes), span(from, fromOffset, bytes), [bytes, 1, 1]);
    },
  ),
  clEnqueueCopyBufferRect: command(
    0x1203,
    [buffer, buffer, triple, triple, triple, word, word, word, word],
    (values) => {
      const [from, to, fromOrigin, toOrigin, region, fromRow, fromSlice, toRow, toSlice] = values;
      const source = rectangle(from.address, from.bytes, fromOrigin, region, fromRow, fromSlice);
      const target = rectangle(to.address, to.bytes, toOrigin, region, toRow, toSlice);
      demand(
        from !== to || source.rowPitch === target.rowPitch || source.slicePitch === target.slicePitch,
        "INVALID_VALUE",
      );
      return copy([from, to], target, source, region);
    },
  ),
  clEnqueueFillBuffer: command(
    0x1207,
    [buffer, hinted("value", 1, 1), word, word, word],
    ([target, from, size, offset, bytes], call) => ({
      ...fill(call, [target], span(target, offset, bytes).address, bytes, [from, size]),
      repeatable: true,
    }),
  ),
  clEnqueueMapBuffer: command(
    0x11fb,
    [buffer, uint, word, word, word],
    ([target, blocking, flags, offset, bytes]) => {
      demand(bytes > 0, "INVALID_VALUE");
      const inside = span(target, offset, bytes);
      const outside = target.hostAddress ? flat(target.hostAddress + offset) : inside;
      return mapRegion(target, blocking, flags, [inside, outside], [bytes, 1, 1]);
    },
    "object",
  ),
};
