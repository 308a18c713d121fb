/**
 * Source to portable IR and kernel signatures.
 *
 * In portable IR each kernel is an external function under its own name, and all else is internal and not yet inlined.
 * The only undefined functions are LLVM's intrinsics and the `__glasscl_` primitives of builtins/common.h.
 */

import * as ir from "../llvm/index.js";
import type { ProgramArtifact, ProgramRequest, ProgramTables } from "../opencl/artifact.js";
import { hasBuildOption } from "../opencl/build-options.js";
import { checkGpuKernels } from "../passes/nvptx/check-kernels.js";
import { respellForNvptx } from "../passes/nvptx/respell.js";
import type { Pass } from "../passes/pass.js";
import { checkVariables } from "../passes/prelink/check-limits.js";
import { checkProgram } from "../passes/prelink/check-program.js";
import { dropTargetAttributes, findKernels, internalise } from "../passes/prelink/find-kernels.js";
import type { TargetHooks } from "../passes/prelink/hooks.js";
import { linkBuiltins } from "../passes/prelink/link-builtins.js";
import { lowerAtomics } from "../passes/prelink/lower-atomics.js";
import { forgetBlockAddresses, lowerEnqueue } from "../passes/prelink/lower-enqueue.js";
import { lowerLibraryHooks } from "../passes/prelink/lower-library-hooks.js";
import { lowerPrintf } from "../passes/prelink/lower-printf.js";
import { numberAddressSpaces } from "../passes/prelink/number-address-spaces.js";
import { packVariables } from "../passes/prelink/pack-variables.js";
import type { ProgramState } from "../passes/prelink/state.js";
import { surveyKernels } from "../passes/prelink/survey-kernels.js";
import { findHost } from "../support/host.js";
import { openBuiltinLibrary } from "./frontend/builtin-library.js";
import { parseProgram } from "./frontend/clang.js";
import { CPU_HOOKS } from "./frontend/cpu-hooks.js";
import { linkUnits } from "./frontend/link-units.js";
import { NVPTX_HOOKS } from "./frontend/nvptx-hooks.js";
import { type RunnerSettings, runPipeline, type Watching } from "./pipeline.js";
import type { Plugin } from "./plugins.js";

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

export const programPasses = (plugins: readonly Plugin[]): Pass<ProgramState>[] => [
  // Signatures are read from full debug information, before it is cut.
  { name: "find-kernels", run: findKernels },
  {
    name: "mark-relaxed-math",
    when: ({ request }) => hasBuildOption(request.options, "-cl-fast-relaxed-math"),
    run: markRelaxedMath,
  },
  // An internal function cannot stand in for a built-in of the same name that the library calls.
  { name: "internalise", run: internalise },
  { name: "number-address-spaces", run: numberAddressSpaces },
  { name: "drop-target-attributes", run: ({ module }) => dropTargetAttributes(module) },
  {
    name: "keep-line-tables",
    llvm: ({ request }) =>
      `globaldce${hasBuildOption(request.options, "-g") && !request.target ? "" : ",strip-nonlinetable-debuginfo"}`,
  },
  ...plugins.flatMap(({ beforeLink = [] }) => beforeLink),
  lowerAtomics,
  lowerPrintf,
  lowerEnqueue,
  { name: "forget-block-addresses", run: forgetBlockAddresses },
  { name: "link-builtins", run: (state) => linkBuiltins(state, openBuiltinLibrary()) },
  // The library calls atomic functions too.
  { ...lowerAtomics, name: "lower-library-atomics" },
  lowerLibraryHooks,
  ...plugins.flatMap(({ afterLink = [] }) => afterLink),
  { name: "internalise-builtins", run: internalise },
  { name: "drop-dead-code", llvm: "globaldce" },
  { name: "check-variables", run: checkVariables },
  { name: "pack-variables", run: packVariables },
  { name: "check-program", run: checkProgram },
  { name: "survey-kernels", run: surveyKernels },
  { name: "target-host", when: ({ request }) => !request.target, run: targetHost },
  { name: "check-gpu-kernels", when: ({ request }) => request.target === "nvptx64", run: checkGpuKernels },
];

export function hooksFor(request: ProgramRequest, plugins: readonly Plugin[]): TargetHooks {
  const hooks = { ...(request.target ? NVPTX_HOOKS : CPU_HOOKS) };
  for (const plugin of plugins) Object.assign(hooks, plugin.hooks?.({ ...hooks }));
  return hooks;
}

interface ProgramSettings extends Watching, Pick<RunnerSettings, "verify"> {
  plugins?: readonly Plugin[];
  /** Stands in for the whole table. */
  passes?: Pass<ProgramState>[];
}

export function compileProgram(
  request: ProgramRequest,
  { plugins = [], passes = programPasses(plugins), ...settings }: ProgramSettings = {},
): ProgramArtifact {
  settings.beforePass?.("clang");
  const start = performance.now();
  const units = [request, ...(request.linkWith ?? [])].map(parseProgram);
  const log = units.map((unit) => unit.log).join("");
  const headers = Object.fromEntries(units.flatMap((unit) => Object.entries(unit.headers)));
  const tables: ProgramTables = { printf: [], blocks: [] };
  if (request.syntaxOnly) return { ...tables, bitcode: new Uint8Array(), kernels: [], log, headers };

  using context = new ir.Context();
  using module = linkUnits(context, units);
  settings.afterPass?.("clang", module, performance.now() - start);
  using builder = new ir.Builder(module);
  const hooks = hooksFor(request, plugins);
  const state: ProgramState = { module, builder, request, hooks, kernels: new Map(), tables };
  runPipeline(passes, state, { ...settings, subject: request.file });
  const kernels = [...state.kernels.values()].filter((kernel) => !tables.blocks.includes(kernel));
  const bitcode = request.target ? respellForNvptx(module) : module.toBitcode();
  return { ...tables, bitcode, kernels, log, headers };
}
