/** Puts all that a launch can reach on the GPU, and brings back what it may have written. */
import type { ProgramVariables } from "../../opencl/artifact.js";
import { BUFFER_ALIGNMENT, LOCAL_ALIGNMENT } from "../../opencl/ptx.js";
import { present } from "../../support/errors.js";
import { LIMITS } from "../../support/limits.js";
import { entryOf } from "../../support/maps.js";
import { roundUp } from "../../support/sizes.js";
import { badLaunch } from "../arguments.js";
import { LOG_FIELDS } from "../device-log.js";
import type { ArgumentBlock, Extent, Launch, Slot } from "../launch.js";
import { addressOf, viewOf } from "../memory.js";
import { readUint64, writeUint64 } from "../values.js";
import { openGpu } from "./driver.js";
import { allocateOnGpu, findResident, Mirror, overlap, Staging } from "./mirror.js";

const collector = new FinalizationRegistry((address: number) => openGpu().free("cuMemFree_v2", address));

/** A program's variables keep one address on the GPU, since they may hold addresses of each other. */
export class Variables extends Mirror {
  constructor(
    readonly memory: ArrayBuffer,
    readonly layout: ProgramVariables,
  ) {
    const allocation = allocateOnGpu(memory.byteLength + LIMITS.alignmentBytes);
    super(addressOf(memory), memory.byteLength, roundUp(allocation, LIMITS.alignmentBytes));
    collector.register(this, allocation);
  }

  override upload(): void {
    const view = new DataView(this.memory);
    for (const { at, of } of this.layout.addresses) {
      if (readUint64(view, at) === this.start + of) writeUint64(view, at, this.address + of);
    }
    super.upload();
  }
}

/** A `DeviceLog`, of which only the header and the records in use are copied. */
class Log extends Mirror {
  /** The host's logs are never freed. */
  static readonly #known = new Map<number, Log>();
  #isClean = false;

  static at(start: number): Log {
    const bytes = LOG_FIELDS.records + readUint64(new DataView(viewOf(start, 8)), LOG_FIELDS.capacity);
    return entryOf(Log.#known, start, () => new Log(start, bytes, allocateOnGpu(bytes)));
  }

  override upload(): void {
    if (!this.#isClean) openGpu().call("cuMemsetD8_v2", this.address, 0, this.bytes);
    this.#isClean = false;
    super.upload({ start: this.start, bytes: LOG_FIELDS.records });
  }

  override download(): void {
    const { start, address } = this;
    super.download({ start, bytes: LOG_FIELDS.records });
    const used = readUint64(new DataView(viewOf(start, LOG_FIELDS.records)), LOG_FIELDS.used);
    const bytes = Math.min(LOG_FIELDS.records + used, this.bytes);
    super.download({ start, bytes });
    openGpu().call("cuMemsetD8_v2", address, 0, bytes);
    this.#isClean = true;
  }
}

/** Whether every buffer will be aligned on the GPU. Each copy there is, so what counts is a buffer's place in its copy. */
export function isAligned({ arguments: { slots, view } }: Launch): boolean {
  return slots.every(({ parameter, extent }) => {
    if (parameter.kind !== "buffer" || extent.bytes === 0) return true;
    const address = readUint64(view, parameter.offset);
    const isAlignedIn = ({ start }: Extent) => (address - start) % BUFFER_ALIGNMENT === 0;
    const resident = findResident(extent);
    if (resident) return isAlignedIn(resident.mirror);
    return slots.every(
      (other) => other.parameter.kind !== "buffer" || !overlap(other.extent, extent) || isAlignedIn(other.extent),
    );
  });
}

export class LaunchMemory implements Disposable {
  /** What the kernel is given in place of each pointer, by its offset in the argument block. */
  readonly words = new Map<number, number>();
  /** For the `local` arguments. */
  localBytes = 0;
  readonly #staging: Staging;
  readonly #services: Mirror[] = [];

  constructor(readonly block: ArgumentBlock) {
    const buffers = block.slots.filter(({ parameter, extent }) => parameter.kind === "buffer" && extent.bytes > 0);
    this.#staging = new Staging(buffers.map(({ extent }) => extent).filter((extent) => !findResident(extent)));
  }

  upload(variables: Variables | undefined): void {
    const { signature, slots, view } = this.block;
    for (const slot of slots) {
      const { parameter, extent } = slot;
      if (parameter.kind === "buffer" && extent.bytes > 0) this.words.set(parameter.offset, this.#place(slot));
      if (parameter.kind !== "local") continue;
      this.localBytes = roundUp(this.localBytes, LOCAL_ALIGNMENT);
      this.words.set(parameter.offset, this.localBytes);
      this.localBytes += extent.bytes;
    }
    this.#staging.upload();
    for (const [service, offset] of Object.entries(signature.services ?? {})) {
      const mirror = service === "variables" ? present(variables) : Log.at(readUint64(view, offset));
      mirror.upload();
      this.words.set(offset, mirror.address);
      this.#services.push(mirror);
    }
  }

  download(): void {
    for (const { parameter, extent } of this.block.slots) {
      if (parameter.kind === "buffer" && parameter.written) this.#staging.find(extent)?.download(extent);
    }
    for (const mirror of this.#services) mirror.download();
  }

  [Symbol.dispose](): void {
    this.#staging[Symbol.dispose]();
  }

  #place({ parameter, extent }: Slot): number {
    const refuse = (problem: string) => badLaunch(this.block.signature, `the argument "${parameter.name}" ${problem}`);
    const resident = findResident(extent);
    const mirror = resident?.mirror ?? present(this.#staging.find(extent));
    if (extent.start < mirror.start || extent.start + extent.bytes > mirror.start + mirror.bytes) {
      throw refuse("is only partly in memory that is kept on the device");
    }
    const address = mirror.translate(readUint64(this.block.view, parameter.offset));
    if (parameter.kind !== "buffer") return address;
    const { element } = parameter;
    // A misaligned access would spoil the GPU for the rest of the process.
    if ("scalar" in element && address % element.size !== 0) {
      throw refuse(
        `starts at byte ${address - mirror.address} of its memory on the GPU, which needs a multiple of ${element.size}`,
      );
    }
    if (resident && parameter.written) resident.isAhead = true;
    return address;
  }
}
