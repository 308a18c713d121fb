/** The table of commands. Only the one that is asked for is loaded. */
import type { Command } from "commander";

export interface CommandModule {
  /** Adds the command's arguments, flags and action. An action fails by throwing a `GlassclError`. */
  define(command: Command): void;
  /** Flags of another tool that commander cannot read, such as `-passes`, and the command's own for them. */
  SPELLINGS?: Record<string, string>;
}

export const COMMANDS: Record<string, { summary: string; load(): Promise<CommandModule> }> = {
  setup: {
    summary: "find or install the toolchain",
    load: () => import("./commands/setup.js"),
  },
  icd: {
    summary: "make glasscl an OpenCL platform for other programs",
    load: () => import("./commands/icd.js"),
  },
  run: {
    summary: "run a kernel, print its outputs and its time, and check them",
    load: () => import("./commands/run.js"),
  },
  compile: {
    summary: "compile ahead of time to a program binary, LLVM IR, assembly or an object",
    load: () => import("./commands/compile.js"),
  },
  asm: {
    summary: "show the machine code that runs, beside the source",
    load: () => import("./commands/asm.js"),
  },
  profile: {
    summary: "show executions, time and lane use for each line and basic block",
    load: () => import("./commands/profile.js"),
  },
  check: {
    summary: "find invalid accesses, races, barrier divergence and uninitialised values",
    load: () => import("./commands/check.js"),
  },
  explain: {
    summary: "show what the vectoriser did on each line, and the IR after each pass",
    load: () => import("./commands/explain.js"),
  },
  capture: {
    summary: "save a host program's builds and launches as launch files",
    load: () => import("./commands/capture.js"),
  },
  opt: {
    summary: "run our passes, LLVM's and plug-ins on IR, and generate code with any back end",
    load: () => import("./commands/opt.js"),
  },
  reduce: {
    summary: "shrink a crash, a hang or a wrong result, and name the pass behind it",
    load: () => import("./commands/reduce.js"),
  },
  tblgen: {
    summary: "trace which TableGen definitions made which generated lines",
    load: () => import("./commands/tblgen.js"),
  },
};
