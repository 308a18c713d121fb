/** The table of commands. Only the one that is asked for is loaded. */
import type { Command } from "commander";

export interface CommandModule {
  /** Adds the command's arguments, flags and action. An action fails by throwing a `GlassclError`. */
  define(command: Command): void;
}

export const COMMANDS: Record<string, { summary: string; load(): Promise<CommandModule> }> = {
  setup: {
    summary: "find or install the toolchain",
    load: () => import("./commands/setup.js"),
  },
  run: {
    summary: "run a kernel, print its outputs and its time, and check them",
    load: () => import("./commands/run.js"),
  },
  compile: {
    summary: "compile ahead of time to a program binary, LLVM IR, assembly or an object",
    load: () => import("./commands/compile.js"),
  },
  tblgen: {
    summary: "trace which TableGen definitions made which generated lines",
    load: () => import("./commands/tblgen.js"),
  },
};
