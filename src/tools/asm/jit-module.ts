/** Runs in the compiler's process: takes a module from any front end to the JIT's linker. */
import { findCpu } from "../../compiler/cpu-target.js";
import * as ir from "../../llvm/index.js";
import { passThroughJit } from "../../llvm/jit.js";
import { InputError } from "../../support/errors.js";

interface Input {
  path: string;
  module: Uint8Array;
  cpu: string | undefined;
  optimise: boolean;
}

const architectureOf = (triple: string) => triple.split("-")[0];

export function task({ path, module: bytes, cpu, optimise }: Input): Uint8Array {
  using machine = new ir.TargetMachine({ ...findCpu(cpu).settings, level: 2 });
  using context = new ir.Context();
  using module = context.parse(bytes, path);
  if (module.triple && architectureOf(module.triple) !== architectureOf(machine.triple)) {
    throw new InputError(`${path} is for ${module.triple}, and the JIT runs ${machine.triple}`);
  }
  const problem = module.verify();
  if (problem) throw new InputError(`${path} is not valid IR:\n${problem.trimEnd()}`);
  module.setTarget(machine);

  const defined = module.functions().filter((func) => !ir.isDeclaration(func));
  // The JIT links an object when one of its symbols is looked up.
  const entry = defined.find((func) => ir.hasLinkage(func, "external")) ?? defined[0];
  if (!entry) throw new InputError(`${path} defines no function`);
  ir.setLinkage(entry, "external");
  if (!ir.nameOf(entry)) ir.setName(entry, "unnamed");
  if (optimise) ir.runLlvmPasses(module, "default<O3>", machine);
  const symbol = ir.nameOf(entry);
  return passThroughJit(machine.emit(module, "object"), symbol);
}
