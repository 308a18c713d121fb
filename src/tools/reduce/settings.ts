/** What `reduce` is asked to do, and what it reports. */
import { availableParallelism } from "node:os";
import { DEFAULT_MEBIBYTES, type Job } from "../opt/job.js";
import type { Failure } from "../sandbox/failure.js";
import type { LaunchFlags } from "../subject/subject.js";
import type { Code } from "./code.js";

export interface Reducing extends Pick<Code, "block" | "threads" | "verify" | "withhold"> {
  /** The input, and what `opt` would do with it. */
  job: Job;
  launch: LaunchFlags;
  output: string | undefined;
  test?: string;
  testArg?: string[];
  platform?: string;
  /** Whether candidates must be as free of undefined behaviour as the input. */
  check: boolean;
  jobs: number;
  tries: number;
  timeLimit?: number;
  memoryLimit: number;
}

export const DEFAULT_SETTINGS = {
  launch: {},
  check: true,
  jobs: availableParallelism(),
  tries: 1,
  memoryLimit: DEFAULT_MEBIBYTES,
} satisfies Partial<Reducing>;

export interface Size {
  bytes: number;
  /** Those that are not blank. Bitcode has none. */
  lines?: number;
}

export interface Summary {
  /** The files that hold the best result so far. The first is the one to name in a command. */
  files: string[];
  failure: Failure;
  /** The guilty pass, if there is one. */
  pass?: string;
  /** What is left of `--passes`. */
  passes?: string[];
  before: Size;
  after: Size;
  tests: number;
  seconds: number;
  /** Reproduces the failure. */
  command: string;
  /** Whether it ran to its end, and the result then failed in a fresh process under the full time limit. */
  finished: boolean;
}

export interface Listener {
  /** Something that the user should know now. */
  note(text: string): void;
  progress(summary: Summary): void;
}
