/** Portable IR, a tier and launch facts to object code for one kernel. */
import * as ir from "../llvm/index.js";
import type { KernelArtifact, KernelRequest } from "../opencl/artifact.js";
import type { KernelState } from "../passes/kernel-state.js";
import type { Pass, PassState } from "../passes/pass.js";
import { isDebugged } from "../passes/scalar/pin-variables.js";
import { entryName } from "../passes/workgroup/build-entry.js";
import { blockExtent, gridOrigin } from "../passes/workgroup/tiling.js";
import { present } from "../support/errors.js";
import { compilePtx } from "./compile-ptx.js";
import { findCpu } from "./cpu-target.js";
import { KERNEL_PASSES } from "./kernel-passes.js";
import { runPipeline, type Watching } from "./pipeline.js";
import type { Plugin } from "./plugins.js";

export function cpuMachine(request: KernelRequest): ir.TargetMachine {
  const level = request.tier === "tuned" ? 2 : isDebugged(request) || request.hasty ? 0 : 1;
  const { settings } = findCpu(request.cpu);
  // LLVM takes AMD's `insertq` for a cheap shuffle, but among AVX instructions it costs tens of cycles.
  return new ir.TargetMachine({ ...settings, features: settings.features.replace("+sse4a", "-sse4a"), level });
}

export function newKernelState({ module, builder }: PassState, request: KernelRequest): KernelState {
  const { name } = request.kernel;
  return {
    module,
    builder,
    request,
    cpu: findCpu(request.cpu).cpu,
    kernel: present(module.findFunction(name), `the kernel ${name}`),
    inputs: [],
    byGroups: true,
    bodies: [],
    interior: undefined,
    layout: { along: 0, across: 1, byColumns: false },
    scalarOperands: [],
    tallies: [],
    candidates: 1,
    scratchBytes: 0,
    remarks: [],
  };
}

export const cpuPasses = (plugins: readonly Plugin[]): Pass<KernelState>[] => [
  ...plugins.flatMap(({ beforeInline = [] }) => beforeInline),
  ...KERNEL_PASSES,
  ...plugins.flatMap(({ beforeCodegen = [] }) => beforeCodegen),
];

/** `passes` stands in for the CPU's whole table. */
export function compileKernel(
  request: KernelRequest,
  { plugins = [], passes, ...settings }: Watching & { plugins?: readonly Plugin[]; passes?: Pass<KernelState>[] } = {},
): KernelArtifact {
  if (request.gpu) return compilePtx(request, { plugins, ...settings });
  const { name } = request.kernel;
  using machine = cpuMachine(request);
  using context = new ir.Context();
  using module = context.parse(request.bitcode);
  using builder = new ir.Builder(module);
  const state = newKernelState({ module, builder }, request);
  const subject = `the kernel ${name}`;
  runPipeline(passes ?? cpuPasses(plugins), state, { ...settings, subject, machine, verify: request.verify });

  settings.beforePass?.("generate-code");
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
