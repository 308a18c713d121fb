/** Portable IR, a tier and launch facts to object code for one kernel. */
import * as ir from "../llvm/index.js";
import type { KernelArtifact, KernelRequest } from "../opencl/artifact.js";
import type { KernelState } from "../passes/kernel-state.js";
import { isDebugged } from "../passes/scalar/pin-variables.js";
import { entryName } from "../passes/workgroup/build-entry.js";
import { blockExtent, gridOrigin } from "../passes/workgroup/tiling.js";
import { present } from "../support/errors.js";
import { compilePtx } from "./compile-ptx.js";
import { findCpu } from "./cpu-target.js";
import { KERNEL_PASSES } from "./kernel-passes.js";
import { type RunnerSettings, runPipeline } from "./pipeline.js";
import type { Plugin } from "./plugins.js";

export function compileKernel(
  request: KernelRequest,
  { plugins = [], ...settings }: Pick<RunnerSettings, "afterPass"> & { plugins?: readonly Plugin[] } = {},
): KernelArtifact {
  if (request.gpu) return compilePtx(request, { plugins, ...settings });
  const { name } = request.kernel;
  const target = findCpu(request.cpu);
  const level = request.tier === "tuned" ? 2 : isDebugged(request) ? 0 : 1;
  using machine = new ir.TargetMachine({ ...target.settings, level });
  using context = new ir.Context();
  using module = context.parse(request.bitcode);
  using builder = new ir.Builder(module);
  const state: KernelState = {
    module,
    builder,
    request,
    cpu: target.cpu,
    kernel: present(module.findFunction(name), `the kernel ${name}`),
    inputs: [],
    byGroups: true,
    bodies: [],
    interior: undefined,
    layout: { along: 0, across: 1, byColumns: false },
    tallies: [],
    candidates: 1,
    scratchBytes: 0,
    remarks: [],
  };
  const passes = [
    ...plugins.flatMap(({ beforeInline = [] }) => beforeInline),
    ...KERNEL_PASSES,
    ...plugins.flatMap(({ beforeCodegen = [] }) => beforeCodegen),
  ];
  runPipeline(passes, state, { ...settings, subject: `the kernel ${name}`, machine, verify: request.verify });

  const text = request.emit && emitText(machine, module, request.emit);
  const { block } = present(state.bodies[0]);
  const { candidates, remarks, scratchBytes } = state;
  const start = performance.now();
  const object = machine.emit(module, "object");
  settings.afterPass?.("generate-code", module, performance.now() - start);
  return {
    object,
    entry: entryName(name),
    ...unitsOf(state),
    scratchBytes,
    bracketed: state.tallies.length > 0,
    frames: framesOf(state),
    block,
    candidates,
    remarks,
    text,
  };
}

function emitText(machine: ir.TargetMachine, module: ir.Module, form: "llvm" | "asm"): string {
  if (form === "llvm") return module.toString();
  using copy = module.clone();
  return new TextDecoder().decode(machine.emit(copy, "asm"));
}

function unitsOf({
  byGroups,
  bodies,
  layout,
  interior,
  range,
}: KernelState): Pick<KernelArtifact, "unit" | "origin" | "range"> {
  const { block } = present(bodies[0]);
  return byGroups
    ? { unit: "group", origin: [0, 0, 0] }
    : { unit: blockExtent(block, layout), origin: gridOrigin(block, layout, interior), range };
}

function framesOf({ bodies, layout }: KernelState): KernelArtifact["frames"] {
  return bodies.map(({ frameBytes, suspends, block }) => ({
    bytes: frameBytes,
    each: suspends ? blockExtent(block, layout) : undefined,
  }));
}
