/** The one runner of pass tables. It times each row, verifies after it, and names the pass that breaks. */
import * as ir from "../llvm/index.js";
import type { Pass, PassState } from "../passes/pass.js";
import { GlassclError, InternalError } from "../support/errors.js";

export interface RunnerSettings {
  /** What is being compiled, for messages. */
  subject: string;
  /** The cost model for LLVM's passes. */
  machine?: ir.TargetMachine;
  /** After each pass, check the IR; after each of ours, also that every instruction has a source location. */
  verify?: boolean;
  beforePass?: (name: string) => void;
  afterPass?: (name: string, module: ir.Module, milliseconds: number) => void;
}

/** What a tool may add to a compilation. */
export type Watching = Pick<RunnerSettings, "beforePass" | "afterPass">;

export function runPipeline<State extends PassState>(
  passes: readonly Pass<State>[],
  state: State,
  settings: RunnerSettings,
): void {
  const { module } = state;
  for (const pass of passes) {
    if (pass.when && !pass.when(state)) continue;
    settings.beforePass?.(pass.name);
    const checksLocations = settings.verify && "run" in pass;
    // Clang and LLVM leave some instructions without a location, and that is not the next pass's fault.
    const excused = new Set(checksLocations ? unlocated(module) : []);
    const start = performance.now();
    try {
      if ("run" in pass) pass.run(state);
      else ir.runLlvmPasses(module, typeof pass.llvm === "string" ? pass.llvm : pass.llvm(state), settings.machine);
      const milliseconds = performance.now() - start;
      const problem = settings.verify ? module.verify() : undefined;
      if (problem) throw new InternalError(`it made invalid IR:\n${problem}`);
      const dropped = checksLocations && unlocated(module).find((instruction) => !excused.has(instruction));
      if (dropped)
        throw new InternalError(`it left an instruction without a source location: ${ir.printValue(dropped)}`);
      settings.afterPass?.(pass.name, module, milliseconds);
    } catch (cause) {
      if (cause instanceof GlassclError && !(cause instanceof InternalError)) throw cause;
      const reason = cause instanceof Error ? cause.message : String(cause);
      throw new InternalError(`the pass ${pass.name} failed on ${settings.subject}: ${reason}`, { cause });
    }
  }
}

/** Built-ins have no line tables, and take their caller's line when they are inlined. */
function unlocated(module: ir.Module): ir.Instruction[] {
  return module
    .functions()
    .filter(ir.subprogramOf)
    .flatMap(ir.allInstructions)
    .filter((instruction) => !ir.locationOf(instruction));
}
