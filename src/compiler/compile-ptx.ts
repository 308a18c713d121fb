/** Portable IR for the NVPTX target, a tier and launch facts to PTX. */
import * as ir from "../llvm/index.js";
import { dropWarnings } from "../llvm/warnings.js";
import type { KernelArtifact, KernelRequest, Tier } from "../opencl/artifact.js";
import { WARP_LANES } from "../opencl/ptx.js";
import { type OneKernel, perDimension } from "../passes/kernel-state.js";
import { applyLayout } from "../passes/nvptx/apply-layout.js";
import { buildPtxEntry, ptxEntryName } from "../passes/nvptx/build-ptx-entry.js";
import { chooseLayout } from "../passes/nvptx/choose-layout.js";
import { interleaveCopies } from "../passes/nvptx/interleave-copies.js";
import { addGpuCalls, linkPrimitives } from "../passes/nvptx/link-primitives.js";
import { narrowAddresses } from "../passes/nvptx/narrow-addresses.js";
import { overlapLoads } from "../passes/nvptx/overlap-loads.js";
import { padVariables } from "../passes/nvptx/pad-variables.js";
import { spellAtomics } from "../passes/nvptx/spell-atomics.js";
import type { GpuState } from "../passes/nvptx/state.js";
import type { Pass } from "../passes/pass.js";
import { defineOperations } from "../passes/scalar/define-operations.js";
import { isolateKernel } from "../passes/scalar/isolate-kernel.js";
import { markUnrolling } from "../passes/scalar/mark-unrolling.js";
import { settleNumerics } from "../passes/scalar/settle-numerics.js";
import { present } from "../support/errors.js";
import { openBuiltinLibrary } from "./frontend/builtin-library.js";
import { runPipeline, type Watching } from "./pipeline.js";
import type { Plugin } from "./plugins.js";

const LEVELS = { scalar: 1, quick: 2, tuned: 3 } as const satisfies Record<Tier, number>;
const TIDY = "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg";

const isTuned = ({ request }: OneKernel) => request.tier === "tuned";
const hasLayout = ({ layout }: GpuState) => layout !== undefined;

/** An inner loop's length may become known only when the outer one has been unrolled. */
const unrolling = (round: number): Pass<OneKernel>[] => [
  {
    name: `mark-unrolling-${round}`,
    run: (state) => markUnrolling({ ...state, bodies: [{ func: state.kernel, ranges: new Map() }] }),
  },
  { name: `unroll-${round}`, llvm: `function(loop(loop-unroll-full),${TIDY},loop-simplify)` },
];

export function gpuMachine({ gpu }: KernelRequest): ir.TargetMachine {
  ir.initialiseBackEnd("NVPTX");
  return new ir.TargetMachine({ triple: "nvptx64-nvidia-cuda", cpu: present(gpu), features: "", level: 3 });
}

function targetGpu({ module, request }: OneKernel): void {
  using machine = gpuMachine(request);
  module.setTarget(machine);
}

export const gpuPasses = (plugins: readonly Plugin[]): Pass<GpuState>[] => [
  ...plugins.flatMap(({ beforeInline = [] }) => beforeInline),
  { name: "add-gpu-calls", run: addGpuCalls },
  { name: "link-primitives", run: (state) => linkPrimitives(state, openBuiltinLibrary()) },
  { name: "target-gpu", run: targetGpu },
  { name: "isolate-kernel", run: isolateKernel },
  { name: "promote-variables", llvm: "globaldce,function(lower-expect,mem2reg)" },
  { name: "define-operations", run: defineOperations },
  { name: "inline", llvm: "always-inline,globaldce" },
  { name: "settle-numerics", run: (state) => settleNumerics({ ...state, cpu: { hasFma: true, vectorBytes: 16 } }) },
  { name: "build-entry", run: buildPtxEntry },
  {
    name: "simplify",
    llvm: `globaldce,function(${TIDY},infer-address-spaces,loop-mssa(loop-rotate,licm),${TIDY},loop-simplify)`,
  },
  ...unrolling(1),
  ...unrolling(2),
  { name: "merge-returns", when: isTuned, llvm: "function(mergereturn)" },
  { name: "choose-layout", when: isTuned, run: chooseLayout },
  { name: "apply-layout", when: hasLayout, run: applyLayout },
  { name: "interleave-copies", when: hasLayout, run: interleaveCopies },
  { name: "share-copies", when: hasLayout, llvm: `function(unreachableblockelim,${TIDY},loop-simplify)` },
  { name: "overlap-loads", when: hasLayout, run: overlapLoads },
  { name: "optimise", llvm: ({ request }) => `default<O${LEVELS[request.tier]}>,function(infer-address-spaces)` },
  // instcombine would undo this, so it must not run again.
  { name: "narrow-addresses", when: isTuned, run: narrowAddresses },
  { name: "share-addresses", when: isTuned, llvm: "function(early-cse<memssa>,loop-mssa(licm),gvn,adce)" },
  ...plugins.flatMap(({ beforeCodegen = [] }) => beforeCodegen),
  { name: "pad-variables", run: padVariables },
  { name: "spell-atomics", run: spellAtomics },
];

export function compilePtx(
  request: KernelRequest,
  { plugins = [], ...settings }: Watching & { plugins?: readonly Plugin[] },
): KernelArtifact {
  using machine = gpuMachine(request);
  using context = new ir.Context();
  dropWarnings(context);
  const passes = gpuPasses(plugins);
  const lower = (module: ir.Module, kernel: KernelRequest["kernel"]) => {
    using builder = new ir.Builder(module);
    const state: GpuState = {
      module,
      builder,
      request: { ...request, kernel },
      kernel: present(module.findFunction(kernel.name)),
    };
    runPipeline(passes, state, { ...settings, subject: `the kernel ${kernel.name}`, machine, verify: request.verify });
    return state;
  };
  using module = context.parse(request.bitcode);
  const { layout, candidates = 1 } = lower(module, request.kernel);
  const { threads, copies = [1, 1, 1] } = layout ?? {};
  for (const kernel of request.others ?? []) {
    using other = context.parse(request.bitcode);
    lower(other, kernel);
    module.link(other);
  }

  const llvm = request.emit === "llvm" ? module.toString() : undefined;
  const start = performance.now();
  // PTX can have a quotation mark in a file's name only as a number.
  const ptx = new TextDecoder()
    .decode(machine.emit(module, "asm"))
    .replace(/\\./g, (escaped) => (escaped === '\\"' ? "\\042" : escaped));
  settings.afterPass?.("generate-code", module, performance.now() - start);
  return {
    object: new TextEncoder().encode(ptx),
    entry: ptxEntryName(request.kernel.name),
    unit: threads ? perDimension((axis) => threads[axis] * copies[axis]) : "group",
    origin: [0, 0, 0],
    scratchBytes: 0,
    frames: [],
    block: { lanes: WARP_LANES, vectors: copies[0], rows: copies[1] },
    candidates,
    remarks: [],
    text: request.emit === "asm" ? ptx : llvm,
  };
}
