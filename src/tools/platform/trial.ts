/** What is handed to the process that runs one launch on one platform, and what it gets back. */
import type { ImageShape, Sampler } from "../../opencl/image.js";
import type { KernelSignature } from "../../opencl/signature.js";
import type { Range } from "../../runtime/geometry.js";
import type { ImageLayout } from "../../runtime/images.js";

/** In the place of a peer's loader: the kernel is built by nvcc, and launched by glasscl. */
export const NVCC = "nvcc";

export type TrialArgument = { name: string } & (
  | { kind: "value"; bytes: Uint8Array; isInt: boolean }
  | { kind: "local"; size: number }
  | { kind: "null" }
  | { kind: "sampler"; sampler: Sampler }
  /** `inputs` has the contents for the first launch, and others for the last. */
  | {
      kind: "buffer";
      inputs: [first: Uint8Array, hot: Uint8Array];
      isOutput: boolean;
      image?: TrialImage;
      pipe?: TrialPipe;
    }
);

export interface TrialImage {
  shape: ImageShape;
  layout: ImageLayout;
}

export interface TrialPipe {
  /** What the timed kernel does with it. */
  access: "read" | "write";
  packetBytes: number;
  capacity: number;
}

export interface Trial {
  source: string;
  file: string;
  options: string;
  kernel: KernelSignature["name"];
  range: Range;
  /** In the order of the parameters. */
  arguments: TrialArgument[];
  /** Whether the kernel enqueues others. */
  usesQueue: boolean;
  /** How long to warm up, and then how long to time. */
  seconds: number;
}

export interface TrialResult {
  /** From before the platform is loaded until the first launch has finished, with empty kernel caches. */
  firstSeconds: number;
  /** The median of a launch and the wait for it. */
  seconds: number;
  /** The output buffers after the first launch, then again after the last. */
  outputs: Uint8Array[];
  /** What ran, if the platform says. */
  note: string;
}

/** A kernel that is built, and whose buffers hold their first inputs. Buffers go by parameter index. */
export interface Session {
  /** How long the build took, without making the buffers. */
  buildSeconds: number;
  launch(): void;
  /** Whether the platform has stopped changing the code. */
  isWarm(): boolean;
  /** Replaces the contents of a buffer, or a value. */
  write(index: number, bytes: Uint8Array): void;
  read(index: number, bytes: Uint8Array): void;
  note(): string;
}
