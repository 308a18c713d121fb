/** Saves one launch of a host program as a launch file, with its inputs, and then with what it gave. */
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { PIPE_LAYOUT } from "../../opencl/pipe-layout.js";
import type { DataType } from "../../opencl/signature.js";
import { describeImage, type ImageLayout } from "../../runtime/images.js";
import type { Slot } from "../../runtime/launch.js";
import { viewOf } from "../../runtime/memory.js";
import type { ObservedLaunch } from "../../runtime/observer.js";
import { readUint64 } from "../../runtime/values.js";
import { attempt, writeOutput } from "../../support/files.js";
import { roundUp } from "../../support/sizes.js";
import { npyHeader } from "../subject/npy.js";
import { Scalars, scalarType, sizeOf } from "../subject/scalars.js";
import { describeImageLayout, describeSampler, describeValue } from "./describe-arguments.js";
import type { SavedBuild } from "./save-build.js";

/** Makes a folder that no other capture has, by this process or any other, and gives its name. */
function claimName(folder: string, wanted: string): string {
  return attempt(`write in ${folder}`, () => {
    for (let count = 1; ; count++) {
      const name = count > 1 ? `${wanted}.${count}` : wanted;
      // This gives undefined if the folder is there already.
      if (mkdirSync(join(folder, name), { recursive: true })) return name;
    }
  });
}

/** The packets that are waiting, oldest first. */
function readPipe(memory: ArrayBuffer, packetBytes: number): { capacity: number; packets: Uint8Array } {
  const [capacity = 0, read = 0, written = 0] = (["capacity", "read", "written"] as const).map((field) =>
    readUint64(new DataView(memory), PIPE_LAYOUT[field]),
  );
  const ring = new Uint8Array(memory, PIPE_LAYOUT.packets, capacity * packetBytes);
  const turned = Buffer.concat([ring.subarray((read % capacity) * packetBytes), ring]);
  return { capacity, packets: turned.subarray(0, (written - read) * packetBytes) };
}

interface SavedBuffer {
  name: string;
  start: number;
  end: number;
  element: DataType;
  isWritten: boolean;
  spec: { image?: ImageLayout; file?: string; expect?: string };
}

const contentsOf = ({ start, end }: SavedBuffer) => new Uint8Array(viewOf(start, end - start));

export class SavedLaunch {
  /** Within the capture's folder. */
  readonly file: string;
  /** Ways in which a replay may differ. */
  readonly warnings: string[] = [];
  readonly #name: string;
  readonly #args = new Map<string, unknown>();
  readonly #buffers: SavedBuffer[] = [];

  /** The launch file is whole before the launch runs, so one that faults or never ends is saved too. */
  constructor(
    readonly folder: string,
    number: number,
    readonly launch: ObservedLaunch,
    readonly build: SavedBuild,
  ) {
    const { name, services } = launch.kernel.signature;
    this.#name = claimName(folder, `${String(number).padStart(4, "0")}-${name.slice(0, 100)}`);
    this.file = `${this.#name}.json`;
    for (const slot of launch.arguments.slots) this.#args.set(slot.parameter.name, this.#describe(slot));
    if (services?.variables !== undefined)
      this.warnings.push("its program-scope variables will start from their first values");
    if (launch.sharedVirtual().length > 0)
      this.warnings.push("what it reaches through pointers in its buffers is not saved");
    this.#write();
  }

  /** To be called once the launch has run. */
  saveOutputs(): void {
    for (const buffer of this.#buffers.filter(({ isWritten }) => isWritten)) {
      buffer.spec.expect = this.#saveData(`${buffer.name}.expected`, buffer.element, contentsOf(buffer));
    }
    this.#write();
  }

  #write(): void {
    const { kernel, geometry, localWasGiven } = this.launch;
    const sizes = (all: number[]) => all.slice(0, geometry.dimensions);
    const head = {
      version: 1,
      ...this.build,
      kernel: kernel.signature.name,
      global: sizes(geometry.global),
      local: localWasGiven || kernel.signature.observesGroups ? sizes(geometry.local) : undefined,
      offset: geometry.offset.some(Boolean) ? sizes(geometry.offset) : undefined,
    };
    const entry =
      (indent: string) =>
      ([key, value]: [string, unknown]) =>
        `\n${indent}"${key}": ${JSON.stringify(value)}`;
    const keys = Object.entries(head)
      .filter(([, value]) => value !== undefined)
      .map(entry("  "));
    writeOutput(
      join(this.folder, this.file),
      `{${keys.join()},\n  "args": {${[...this.#args].map(entry("    ")).join()}\n  }\n}\n`,
    );
  }

  /** Numbers go in a .npy file, and structs as raw bytes, which keeps their unions and their padding. */
  #saveData(name: string, element: DataType, bytes: Uint8Array): string {
    const isNumbers = "scalar" in element && element.scalar !== "bool";
    const file = join(this.#name, `${name}.${isNumbers ? "npy" : "bin"}`);
    const whole =
      bytes.length % sizeOf(element) ? Buffer.concat([bytes], roundUp(bytes.length, sizeOf(element))) : bytes;
    writeOutput(join(this.folder, file), isNumbers ? npyHeader(new Scalars(element, whole)) : "", whole);
    return file;
  }

  #describe({ parameter, extent }: Slot): unknown {
    const { view } = this.launch.arguments;
    const { name, offset } = parameter;
    if (parameter.kind === "value") return describeValue(view, offset, parameter.type);
    if (parameter.kind === "local") return { bytes: extent.bytes };
    if (parameter.kind === "sampler") return describeSampler(readUint64(view, offset));
    const [start, end] = [readUint64(view, offset), extent.start + extent.bytes];
    if (start === 0) return null;
    if (parameter.pipe) {
      const { capacity, packets } = readPipe(viewOf(start, end - start), parameter.element.size);
      return parameter.pipe === "write"
        ? { length: capacity }
        : { file: this.#saveData(name, parameter.element, packets) };
    }

    const image = parameter.image && describeImageLayout(view, offset, parameter.image.shape);
    const element = parameter.image
      ? scalarType(describeImage(parameter.image.shape, image).scalar)
      : parameter.element;
    return this.#describeBuffer({ name, start, end, element, isWritten: parameter.written, spec: { image } });
  }

  #describeBuffer(buffer: SavedBuffer): unknown {
    const { name, start, end, element, spec } = buffer;
    const overlapping = this.#buffers.filter((other) => other.start < end && start < other.end);
    const twin = overlapping.find(
      (other) => other.start === start && other.end === end && !other.spec.image && !spec.image,
    );
    if (twin) {
      twin.isWritten ||= buffer.isWritten;
      return { same: twin.name };
    }
    for (const other of overlapping.filter(({ isWritten }) => isWritten || buffer.isWritten)) {
      this.warnings.push(`${other.name} and ${name} overlap, and are saved as separate buffers`);
    }
    this.#buffers.push(buffer);
    spec.file = this.#saveData(name, element, contentsOf(buffer));
    return spec;
  }
}
