/**
 * How a tool sees a host program. The module that the `observer` option names is loaded into the program's glasscl
 * process, and its default export makes an `Observer`. A program that starts others has one process for each.
 */
import type { ProgramRequest } from "../opencl/artifact.js";
import type { ResolvedOptions } from "../support/options.js";
import type { DeviceKernel, RunReport } from "./device-kernel.js";
import type { Extent, Launch } from "./launch.js";
import type { Program } from "./program.js";

export interface ObservedBuild {
  /** For a program that was loaded from a binary too, this has the source. */
  request: ProgramRequest;
  /** Absent if the build failed. */
  program?: Program;
  log: string;
  seconds: number;
}

export interface ObservedTransfer {
  kind: "read" | "write" | "copy" | "fill" | "map" | "unmap";
  bytes: number;
  seconds: number;
}

/** The buffers are in this process: `viewOf(extent.start, extent.bytes)` shows one, until the launch returns. */
export interface ObservedLaunch extends Launch {
  program: Program;
  kernel: DeviceKernel;
  /** Whether the host gave the local size. */
  localWasGiven: boolean;
  /** All shared virtual memory, which a kernel may reach through the pointers in its buffers. */
  sharedVirtual(): Extent[];
}

export interface Observer {
  build?(build: ObservedBuild): void;
  transfer?(transfer: ObservedTransfer): void;
  /** Runs in place of the launch, and may call `run` to carry it out. An error that it throws fails the launch. */
  launch?(launch: ObservedLaunch, run: () => RunReport): void;
  /** The host has ended. One that exits normally waits for this. */
  end?(): void | Promise<void>;
}

export type ObserverModule = { default(options: ResolvedOptions): Observer | Promise<Observer> };
