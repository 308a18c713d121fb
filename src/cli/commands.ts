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
};
