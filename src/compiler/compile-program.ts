/**
 * Source to portable IR and kernel signatures.
 *
 * In portable IR each kernel is an external function under its own name, and all else is internal and not yet inlined.
 * The only undefined functions are LLVM's intrinsics and the `__glasscl_` primitives of builtins/common.h.
 */
import * as ir from "../llvm/index.js";
import type { ProgramArtifact, ProgramRequest } from "../opencl/artifact.js";
import { relaxesMath } from "../opencl/build-options.js";
import type { Pass } from "../passes/pass.js";
import { checkProgram } from "../passes/prelink/check-program.js";
import { dropTargetAttributes, findKernels, internalise } from "../passes/prelink/find-kernels.js";
import { linkBuiltins } from "../passes/prelink/link-builtins.js";
import { lowerAtomics } from "../passes/prelink/lower-atomics.js";
import type { ProgramState } from "../passes/prelink/state.js";
import { surveyKernels } from "../passes/prelink/survey-kernels.js";
import { findHost } from "../support/host.js";
import { openBuiltinLibrary } from "./frontend/builtin-library.js";
import { parseProgram } from "./frontend/clang.js";
import { CPU_HOOKS } from "./frontend/cpu-hooks.js";
import { linkUnits } from "./frontend/link-units.js";
import { type RunnerSettings, runPipeline } from "./pipeline.js";

function targetHost({ module }: ProgramState): void {
  const { triple, backEnd } = findHost();
  ir.initialiseBackEnd(backEnd);
  using machine = new ir.TargetMachine({ triple, cpu: "", features: "", level: 0 });
  module.setTarget(machine);
}

/** Fast-math flags survive only in a kernel that has this attribute. */
function markRelaxedMath({ kernels }: ProgramState): void {
  for (const kernel of kernels.keys()) ir.addAttribute(kernel, "function", "glasscl-relaxed-math", "true");
}

const PROGRAM_PASSES: Pass<ProgramState>[] = [
  // Signatures are read from full debug information, before it is cut.
  { name: "find-kernels", run: findKernels },
  { name: "mark-relaxed-math", when: ({ request }) => relaxesMath(request.options), run: markRelaxedMath },
  // An internal function cannot stand in for a built-in of the same name that the library calls.
  { name: "internalise", run: internalise },
  { name: "drop-target-attributes", run: ({ module }) => dropTargetAttributes(module) },
  { name: "keep-line-tables", llvm: "globaldce,strip-nonlinetable-debuginfo" },
  lowerAtomics,
  { name: "link-builtins", run: (state) => linkBuiltins(state, openBuiltinLibrary()) },
  // The library calls atomic functions too.
  { ...lowerAtomics, name: "lower-library-atomics" },
  { name: "internalise-builtins", run: internalise },
  { name: "check-program", run: checkProgram },
  { name: "survey-kernels", run: surveyKernels },
  { name: "target-host", run: targetHost },
];

export function compileProgram(
  request: ProgramRequest,
  settings: Pick<RunnerSettings, "verify" | "afterPass"> = {},
): ProgramArtifact {
  const units = [request, ...(request.linkWith ?? [])].map(parseProgram);
  const log = units.map((unit) => unit.log).join("");
  const headers = Object.fromEntries(units.flatMap((unit) => Object.entries(unit.headers)));
  if (request.syntaxOnly) return { bitcode: new Uint8Array(), kernels: [], log, headers };

  using context = new ir.Context();
  using module = linkUnits(context, units);
  using builder = new ir.Builder(module);
  const state: ProgramState = { module, builder, request, hooks: CPU_HOOKS, kernels: new Map() };
  runPipeline(PROGRAM_PASSES, state, { ...settings, subject: request.file });
  return { bitcode: module.toBitcode(), kernels: [...state.kernels.values()], log, headers };
}
