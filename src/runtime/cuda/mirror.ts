/**
 * Copies of the host's memory on the GPU. A kernel's arguments always name the host's memory, and a launch finds the
 * copy by that address: one that is resident, or else one that it makes for itself.
 */
import { isAnyArrayBuffer } from "node:util/types";
import { InputError, within } from "../../support/errors.js";
import { roundUp } from "../../support/sizes.js";
import type { Extent } from "../launch.js";
import { addressOf, forbidTransfer } from "../memory.js";
import { show } from "../values.js";
import { openGpu } from "./driver.js";

/** That of the driver's own allocations. */
const ALIGNMENT = 256;

export const allocateOnGpu = (bytes: number): number =>
  within(`cannot allocate ${bytes} bytes on the GPU`, () => openGpu().get("cuMemAlloc_v2", Math.max(bytes, 1)));

export class Mirror implements Extent {
  constructor(
    readonly start: number,
    public bytes: number,
    /** On the GPU. */
    public address: number,
  ) {}

  translate(hostAddress: number): number {
    return this.address + (hostAddress - this.start);
  }

  upload({ start, bytes }: Extent = this): void {
    if (bytes > 0) openGpu().call("cuMemcpyHtoD_v2", this.translate(start), BigInt(start), bytes);
  }

  download({ start, bytes }: Extent = this): void {
    if (bytes > 0) openGpu().call("cuMemcpyDtoH_v2", BigInt(start), this.translate(start), bytes);
  }
}

export const overlap = (a: Extent, b: Extent) => a.start < b.start + b.bytes && b.start < a.start + a.bytes;

/** By the start of the host's memory. They never overlap. */
const residents = new Map<number, Resident>();

/** Memory that stays on the GPU between launches. They leave the host's copy alone. */
export class Resident implements Disposable {
  readonly mirror: Mirror;
  /** Whether a launch may have written it since it was last copied either way. */
  isAhead = false;

  /** `owner` is kept alive, so that no other memory takes the address. */
  constructor(
    { start, bytes }: Extent,
    readonly owner?: object,
  ) {
    dropSpareMemory();
    this.mirror = new Mirror(start, bytes, allocateOnGpu(bytes));
    residents.set(start, this);
  }

  /** Copies the host's memory to the GPU. */
  write(): void {
    if (!this.#isLive) throw new InputError("this memory is no longer on the device");
    this.mirror.upload();
    this.isAhead = false;
  }

  /** Brings what launches have written to the host's memory. */
  read(): void {
    if (this.isAhead) this.mirror.download();
    this.isAhead = false;
  }

  /** Frees the GPU's copy, and drops any results that have not been read. */
  discard(): void {
    if (!this.#isLive) return;
    residents.delete(this.mirror.start);
    this.isAhead = false;
    openGpu().free("cuMemFree_v2", this.mirror.address);
  }

  /** Reads it, and frees the GPU's copy. */
  release(): void {
    try {
      this.read();
    } finally {
      this.discard();
    }
  }

  [Symbol.dispose](): void {
    this.release();
  }

  get #isLive(): boolean {
    return residents.get(this.mirror.start) === this;
  }
}

/** The resident memory that has any part of an extent. */
export function findResident(extent: Extent): Resident | undefined {
  const exact = residents.get(extent.start);
  if (exact) return exact;
  for (const resident of residents.values()) if (overlap(resident.mirror, extent)) return resident;
  return undefined;
}

/** Copies an array to the GPU. Launches that are given the array, or a part of it, use that copy until it is released. */
export function keepOnDevice(array: ArrayBufferView | ArrayBufferLike): Resident {
  if (!(ArrayBuffer.isView(array) || isAnyArrayBuffer(array)) || array.byteLength === 0) {
    throw new InputError(
      `only a typed array or an ArrayBuffer that is not empty can be kept on the device, not ${show(array)}`,
    );
  }
  forbidTransfer(ArrayBuffer.isView(array) ? array.buffer : array);
  const extent = { start: addressOf(array), bytes: array.byteLength };
  if (findResident(extent)) throw new InputError("some of this memory is on the device already");
  const resident = new Resident(extent, array);
  resident.write();
  return resident;
}

/** The last launch's memory, since allocating and freeing cost more than most launches. */
let spare: { address: number; bytes: number } | undefined;

/** One launch's copies of the buffers that are not resident. Those that overlap share a copy, as they share memory. */
export class Staging implements Disposable {
  readonly #mirrors: Mirror[] = [];
  readonly #memory: typeof spare;

  constructor(extents: Extent[]) {
    for (const extent of extents.toSorted((a, b) => a.start - b.start)) {
      const last = this.#mirrors.at(-1);
      if (last && overlap(last, extent)) last.bytes = Math.max(last.bytes, extent.start + extent.bytes - last.start);
      else this.#mirrors.push(new Mirror(extent.start, extent.bytes, 0));
    }
    const bytes = this.#mirrors.reduce((total, mirror) => total + roundUp(mirror.bytes, ALIGNMENT), 0);
    if (bytes === 0) return;
    if (spare && spare.bytes < bytes) dropSpareMemory();
    this.#memory = spare ?? { address: allocateOnGpu(bytes), bytes };
    spare = undefined;
    let { address } = this.#memory;
    for (const mirror of this.#mirrors) {
      mirror.address = address;
      address += roundUp(mirror.bytes, ALIGNMENT);
    }
  }

  upload(): void {
    for (const mirror of this.#mirrors) mirror.upload();
  }

  find(extent: Extent): Mirror | undefined {
    return this.#mirrors.find((mirror) => overlap(mirror, extent));
  }

  [Symbol.dispose](): void {
    if (!this.#memory) return;
    dropSpareMemory();
    spare = this.#memory;
  }
}

function dropSpareMemory(): void {
  if (spare) openGpu().free("cuMemFree_v2", spare.address);
  spare = undefined;
}
