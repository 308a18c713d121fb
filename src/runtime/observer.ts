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

/** Rows and slices of bytes. */
export interface Area {
  address: number;
  rowPitch: number;
  slicePitch: number;
  region: [bytes: number, rows: number, slices: number];
}

export interface ObservedTransfer {
  kind: "read" | "write" | "copy" | "fill" | "map" | "unmap";
  /** What it reads and writes of the device's memory. A mapping for writing writes when it starts and when it ends. */
  from?: Area | undefined;
  to?: Area | undefined;
  bytes: number;
  seconds: number;
}

/** The buffers are in this process: `viewOf(extent.start, extent.bytes)` shows one, until the launch returns. */
export interface ObservedLaunch extends Launch {
  program: Program;
  kernel: DeviceKernel;
  /** Whether the host gave the local size. */
  localWasGiven: boolean;
  /** For each parameter, what the flags of its memory object forbid. */
  access: ("read_only" | "write_only" | undefined)[];
  /** All shared virtual memory, which a kernel may reach through the pointers in its buffers. */
  sharedVirtual(): Extent[];
}

/** Events and queues are known only by their identity. */
export interface ObservedCommand {
  event: object;
  queue: object;
  inOrder: boolean;
  fence: "marker" | "barrier" | undefined;
  waitList: object[];
}

/** What orders a host's commands, and the lives of its buffers. */
export interface History {
  queueCreated(inOrder: boolean): void;
  enqueued(command: ObservedCommand): void;
  /** The launches and transfers until the next call are this command's, or without one, no command's. */
  running(event: object | undefined): void;
  /** The host has learnt that an event, or all that it put on a queue, is complete. */
  awaited(eventOrQueue: object): void;
  /** The host has set a user event. */
  signalled(event: object): void;
  allocated(buffer: Extent): void;
  freed(memory: Extent): void;
  refused(call: string, status: string): void;
}

export interface Observer {
  history?: History | undefined;
  build?(build: ObservedBuild): void;
  transfer?(transfer: ObservedTransfer): void;
  /** Runs in place of the launch, and may call `run` to carry it out. An error that it throws fails the launch. */
  launch?(launch: ObservedLaunch, run: () => RunReport): void;
  /** The host has ended. One that exits normally waits for this. */
  end?(): void | Promise<void>;
}

export type ObserverModule = { default(options: ResolvedOptions): Observer | Promise<Observer> };
