/** What a host program did, as its glasscl processes hand it to the command. All of it survives `v8.serialize`. */
import type { ProgramRequest } from "../../opencl/artifact.js";
import type { RunReport } from "../../runtime/device-kernel.js";
import type { ObservedLaunch, ObservedTransfer, Observer } from "../../runtime/observer.js";
import type { Program } from "../../runtime/program.js";
import type { ResolvedOptions } from "../../support/options.js";

/** Names the private folder that holds the job, and gets each process's record. */
export const FOLDER_VARIABLE = "GLASSCL_TOOL_FOLDER";

export interface Job {
  /** Matches the names of the kernels to watch. The others just run. */
  kernels: RegExp;
  /** The URL of a `WatcherModule`, and what it is given. */
  tool?: { module: string; settings: unknown };
}

/** A tool's part in a host program's process. */
export interface Watcher<Result> extends Pick<Observer, "build" | "transfer" | "history"> {
  /** Stands in for a launch of a kernel that is watched, and may call `run` to carry it out. */
  launch(launch: ObservedLaunch, run: () => RunReport): RunReport;
  /** Follows a launch of a kernel that is not watched. */
  skipped?(launch: ObservedLaunch): void;
  end(): Result;
}

export interface WatcherModule {
  watch(settings: never, options: ResolvedOptions): Watcher<unknown>;
}

/** What the tools need of a program once it has gone. */
export type ProgramRecord = Pick<Program, "request" | "artifact" | "options">;

export interface BuildRecord {
  file: string;
  options: string;
  seconds: number;
  failed: boolean;
}

export interface Tally {
  count: number;
  seconds: number;
}

export interface KernelRecord {
  key: string;
  program: ProgramRecord;
  /** Each code that ran: its last launch, and all its launches. */
  codes: (Tally & { report: RunReport })[];
  /** By `global / local`. */
  sizes: Map<string, Tally>;
}

export interface ProcessRecord<Result = unknown> {
  builds: BuildRecord[];
  transfers: Map<ObservedTransfer["kind"], Tally & { bytes: number }>;
  kernels: KernelRecord[];
  /** The kernels that ran unwatched. */
  skipped: Set<string>;
  /** Each error that failed a launch. */
  failures: Map<string, { exitStatus: number; count: number }>;
  result: Result;
}

/** The same for a kernel however often, and in whichever process, its source is built. */
export function kernelKey({ file, options, linkWith = [] }: ProgramRequest, name: string): string {
  return [name, file, options, ...linkWith.map((unit) => unit.file)].join("\n");
}
