/** A launch as a device takes it, whichever way it came in: checked sizes, and arguments in their binary form. */
import { IMAGE_FIELDS, type ImageDescriptor, imageFieldOffset } from "../opencl/image.js";
import type { KernelSignature, Parameter } from "../opencl/signature.js";
import type { Geometry } from "./geometry.js";
import { writeUint64 } from "./values.js";

export interface Launch {
  geometry: Geometry;
  arguments: ArgumentBlock;
  /** If memory may hold pointers that the kernel follows: the size of the largest allocation they could lead to. */
  reachableBytes?: number;
  /** Launches that may run in any order, and together are this one. `geometry` is the first's, with all their items. */
  series?: Member[];
}

/** It shares the series' `arguments`, but for the first, which is a pointer. */
export interface Member extends Launch {
  firstArgument: number;
}

/** The memory that a pointer argument may reach. A `local` pointer has only a size. */
export interface Extent {
  start: number;
  bytes: number;
}

export class ArgumentBlock {
  /** Laid out as the signature says. The device fills in the `local` pointers. */
  readonly bytes: Uint8Array;
  readonly view: DataView;
  /** One for each parameter. `array` is there only in a block that `keepsArrays`. */
  readonly slots: { parameter: Parameter; extent: Extent; array?: ArrayBufferView }[];

  constructor(
    readonly signature: KernelSignature,
    readonly keepsArrays = false,
  ) {
    // Node's pool is several times quicker than an ArrayBuffer for each launch.
    this.bytes = Buffer.allocUnsafe(signature.argumentBytes).fill(0);
    this.view = new DataView(this.bytes.buffer, this.bytes.byteOffset, this.bytes.length);
    this.slots = signature.parameters.map((parameter) => ({ parameter, extent: { start: 0, bytes: 0 } }));
  }

  /** `address` is what the kernel sees. It differs from `start` only for a pointer into the middle of an allocation. */
  setBuffer({ parameter, extent }: Slot, start: number, bytes: number, address = start): void {
    writeUint64(this.view, parameter.offset, address);
    extent.start = start;
    extent.bytes = bytes;
  }

  /** An image also needs `setBuffer`, for its pixels. */
  setImage({ parameter }: Slot, descriptor: ImageDescriptor): void {
    for (const [field, name] of IMAGE_FIELDS.entries()) {
      this.view.setInt32(parameter.offset + imageFieldOffset(field), descriptor[name], true);
    }
  }

  setSampler({ parameter }: Slot, bits: number): void {
    writeUint64(this.view, parameter.offset, bits);
  }

  /** Bytes of local memory that a work-group needs. */
  get localBytes(): number {
    let total = this.signature.localBytes;
    for (const { parameter, extent } of this.slots) if (parameter.kind === "local") total += extent.bytes;
    return total;
  }

  clone(): ArgumentBlock {
    const copy = new ArgumentBlock(this.signature);
    copy.bytes.set(this.bytes);
    for (const [index, { extent }] of copy.slots.entries()) Object.assign(extent, this.slots[index]?.extent);
    return copy;
  }
}

export type Slot = ArgumentBlock["slots"][number];
