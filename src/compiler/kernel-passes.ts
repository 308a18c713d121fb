/** The pipeline from portable IR to a CPU entry point. */
import { Flow } from "../analysis/flow.js";
import type { KernelState } from "../passes/kernel-state.js";
import type { Pass } from "../passes/pass.js";
import { branchRoundSlowArms } from "../passes/scalar/branch-round-slow-arms.js";
import { countPointers } from "../passes/scalar/count-pointers.js";
import { defineOperations } from "../passes/scalar/define-operations.js";
import { foldClamped } from "../passes/scalar/fold-clamped.js";
import { foldDecided } from "../passes/scalar/fold-decided.js";
import { isolateKernel } from "../passes/scalar/isolate-kernel.js";
import { lowerImages, usesImages } from "../passes/scalar/lower-images.js";
import { markUnrolling } from "../passes/scalar/mark-unrolling.js";
import { isDebugged, pinVariables } from "../passes/scalar/pin-variables.js";
import { pretestAtomics } from "../passes/scalar/pretest-atomics.js";
import { relaxMemory } from "../passes/scalar/relax-memory.js";
import { restoreLocations } from "../passes/scalar/restore-locations.js";
import { settleNumerics } from "../passes/scalar/settle-numerics.js";
import { splitCoordinates } from "../passes/scalar/split-coordinates.js";
import { alignCounters } from "../passes/vectorize/align-counters.js";
import { chooseBlocks } from "../passes/vectorize/choose-blocks.js";
import { dropMarkers } from "../passes/vectorize/drop-markers.js";
import { emulateMasks } from "../passes/vectorize/emulate-masks.js";
import { expandGathers } from "../passes/vectorize/expand-gathers.js";
import { fenceMasked } from "../passes/vectorize/fence-masked.js";
import { fenceShuffles } from "../passes/vectorize/fence-shuffles.js";
import { flattenBranches } from "../passes/vectorize/flatten-branches.js";
import { fuseConversions } from "../passes/vectorize/fuse-conversions.js";
import { fuseExtrema } from "../passes/vectorize/fuse-extrema.js";
import { fuseLogic } from "../passes/vectorize/fuse-logic.js";
import { hoistRows } from "../passes/vectorize/hoist-rows.js";
import { joinAccesses } from "../passes/vectorize/join-accesses.js";
import { keepVectors } from "../passes/vectorize/keep-vectors.js";
import { markRowWalks } from "../passes/vectorize/mark-row-walks.js";
import { outlineRetries } from "../passes/vectorize/outline-retries.js";
import { packAccesses } from "../passes/vectorize/pack-accesses.js";
import { readAhead } from "../passes/vectorize/read-ahead.js";
import { shieldCalls, unshieldCalls } from "../passes/vectorize/shield-calls.js";
import { sinkIndices } from "../passes/vectorize/sink-indices.js";
import { splitMasked } from "../passes/vectorize/split-masked.js";
import { splitMemoryCalls } from "../passes/vectorize/split-memory-calls.js";
import { splitVectorCasts } from "../passes/vectorize/split-vector-casts.js";
import { stageRows } from "../passes/vectorize/stage-rows.js";
import { transposeLocals } from "../passes/vectorize/transpose-locals.js";
import { vectorize } from "../passes/vectorize/vectorize.js";
import { widenNarrow } from "../passes/vectorize/widen-narrow.js";
import { bindLaunch } from "../passes/workgroup/bind-launch.js";
import { bindServices } from "../passes/workgroup/bind-services.js";
import { buildEntry } from "../passes/workgroup/build-entry.js";
import { cutBarriers } from "../passes/workgroup/cut-barriers.js";
import { lowerAddressSpace } from "../passes/workgroup/lower-address-space.js";
import { lowerEstimates } from "../passes/workgroup/lower-estimates.js";
import { setTargetAttributes } from "../passes/workgroup/set-target-attributes.js";
import { splitInterior } from "../passes/workgroup/split-interior.js";
import { findTallies, keepTallies } from "../passes/workgroup/tally-atomics.js";
import { unflattenLaunch } from "../passes/workgroup/unflatten-launch.js";
import { unlockLocalAtomics } from "../passes/workgroup/unlock-local-atomics.js";
import { product } from "../support/sizes.js";

const isTuned = ({ request }: KernelState) => request.tier === "tuned";
const hasAvx512 = ({ cpu }: KernelState) => cpu.vectorBytes === 64;
const hasSubGroups = ({ request }: KernelState) => request.kernel.subGroupSize !== undefined;
/** Sub-groups exist only in the lanes of vectors, so their scalar tier is the quick one. */
const isOptimised = (state: KernelState) => state.request.tier !== "scalar" || hasSubGroups(state);
const runsScalar = ({ bodies, keepsVectors }: KernelState) => !keepsVectors && bodies[0]?.block.lanes === 1;
const isIrreducible = ({ bodies }: KernelState) => bodies.some(({ func }) => new Flow(func).isIrreducible);
const splitsVectors = (state: KernelState) => isOptimised(state) && !state.keepsVectors;
/** With fewer work-items than lanes, scalar code is likely to win, and it does best on loops as they were written. */
const tunesLanes = (state: KernelState) =>
  isTuned(state) &&
  splitsVectors(state) &&
  product(state.request.facts.global ?? [Number.POSITIVE_INFINITY]) >= state.cpu.vectorBytes / 4;

const STRUCTURE = "lower-switch,unreachableblockelim,loop-simplify,unify-loop-exits,loop-simplify,lcssa";
const UNROLL_MARKED = "loop-unroll<O1;no-partial;no-peeling;no-runtime;no-upperbound;full-unroll-max=0>";
const WITHIN_ITEM = "slp-vectorizer,loop(indvars),loop-vectorize,loop-unroll<O2>";
const COMBINE = "instcombine<no-verify-fixpoint>";
const TIDY = `early-cse<memssa>,${COMBINE},simplifycfg`;
/** Threading jumps could make a cycle irreducible again. */
const RETIDY = `${TIDY}<no-simplify-cond-branch>`;
const HOIST = "loop-mssa(loop-rotate,licm)";

/** An inner loop's length may become known only when the outer one has been unrolled, so there are several rounds. */
const unrolling = (round: number): Pass<KernelState>[] => [
  { name: `mark-unrolling-${round}`, when: isTuned, run: markUnrolling },
  { name: `unroll-${round}`, when: isTuned, llvm: `function(loop(loop-unroll-full),sroa,${TIDY},loop-simplify)` },
];

export const KERNEL_PASSES: Pass<KernelState>[] = [
  { name: "isolate-kernel", run: isolateKernel },
  { name: "pin-variables", when: ({ request }) => isDebugged(request), run: pinVariables },
  { name: "promote-variables", llvm: "globaldce,function(lower-expect,mem2reg)" },
  { name: "define-operations", run: defineOperations },
  { name: "inline", llvm: "always-inline,globaldce,function(dce)" },
  // Before the launch is folded in, since folding would use the freedoms that these take away.
  { name: "settle-numerics", run: settleNumerics },
  { name: "relax-memory", run: relaxMemory },
  { name: "bind-launch", run: bindLaunch },
  { name: "lower-images", when: usesImages, run: lowerImages },
  { name: "bind-services", run: bindServices },
  { name: "simplify", llvm: `globaldce,function(sroa,early-cse,simplifycfg,${COMBINE},simplifycfg)` },
  { name: "split-coordinates", when: isOptimised, run: splitCoordinates },
  { name: "simplify-coordinates", when: ({ hasCoordinates }) => !!hasCoordinates, llvm: `function(adce,${TIDY})` },
  { name: "lower-address-space", run: lowerAddressSpace },
  { name: "unflatten-launch", when: isTuned, run: unflattenLaunch },
  { name: "simplify-loops", when: isOptimised, llvm: `function(${HOIST},${TIDY},loop-simplify)` },
  { name: "count-pointers", when: isOptimised, run: countPointers },
  // Before unrolling, while the decisions are few, and so that the edge stays small.
  { name: "split-interior", when: isTuned, run: splitInterior },
  { name: "inline-interior", when: isTuned, llvm: "always-inline,function(loop-simplify)" },
  { name: "fold-decided", when: isTuned, run: foldDecided },
  { name: "simplify-interior", when: isTuned, llvm: `function(${TIDY},${HOIST})` },
  { name: "carry-loads", when: isTuned, llvm: "function(loop-load-elim)" },
  ...unrolling(1),
  ...unrolling(2),
  { name: "fold-unrolled", when: isTuned, run: foldDecided },
  { name: "keep-vectors", when: (state) => isOptimised(state) && !hasSubGroups(state), run: keepVectors },
  { name: "drop-markers-1", when: isOptimised, run: dropMarkers },
  { name: "split-memory-calls", when: isOptimised, run: splitMemoryCalls },
  { name: "split-vector-casts", when: splitsVectors, run: splitVectorCasts },
  { name: "shield-calls", when: splitsVectors, run: shieldCalls },
  {
    name: "split-vectors",
    when: splitsVectors,
    llvm: `function(scalarizer<load-store;variable-insert-extract>,${TIDY},adce)`,
  },
  { name: "unshield-calls", when: splitsVectors, run: unshieldCalls },
  { name: "fold-clamped", when: isOptimised, run: foldClamped },
  { name: "merge-stores", when: isTuned, llvm: "function(mldst-motion<split-footer-bb>)" },
  { name: "find-tallies", when: isTuned, run: findTallies },
  { name: "branch-round-slow-arms", when: (state) => isTuned(state) && splitsVectors(state), run: branchRoundSlowArms },
  { name: "pretest-atomics", when: isOptimised, run: pretestAtomics },
  // LLVM 22's fix-irreducible loses a phi's value where one branch leads to two entries of a cycle, so edges are split first.
  {
    name: "make-reducible",
    when: (state) => isOptimised(state) && isIrreducible(state),
    llvm: "function(lower-switch,break-crit-edges,fix-irreducible)",
  },
  { name: "structure", when: isOptimised, llvm: `function(${STRUCTURE})` },
  { name: "flatten-branches", when: tunesLanes, run: flattenBranches },
  {
    name: "simplify-flattened",
    when: ({ hasFlattened }) => !!hasFlattened,
    llvm: `function(unreachableblockelim,${RETIDY},${STRUCTURE})`,
  },
  { name: "transpose-locals", when: tunesLanes, run: transposeLocals },
  { name: "align-counters", when: tunesLanes, run: alignCounters },
  { name: "hoist-rows", when: tunesLanes, run: hoistRows },
  { name: "restructure", when: ({ hasNewLoops }) => !!hasNewLoops, llvm: `function(${STRUCTURE})` },
  { name: "outline-retries", when: (state) => splitsVectors(state) && !isDebugged(state.request), run: outlineRetries },
  { name: "mark-row-walks", when: tunesLanes, run: markRowWalks },
  {
    name: "unroll-row-walks",
    when: ({ walksRows }) => !!walksRows,
    llvm: `function(${UNROLL_MARKED},${RETIDY},${STRUCTURE})`,
  },
  { name: "drop-markers-2", when: isOptimised, run: dropMarkers },
  { name: "join-accesses", when: tunesLanes, run: joinAccesses },
  { name: "stage-rows", when: tunesLanes, run: stageRows },
  { name: "read-ahead", when: tunesLanes, run: readAhead },
  { name: "restore-locations-1", when: isOptimised, run: restoreLocations },
  // instcombine would undo this, so it must not run again before the vectoriser.
  { name: "pack-accesses", when: splitsVectors, run: packAccesses },
  { name: "choose-blocks", when: isOptimised, run: chooseBlocks },
  { name: "vectorize", when: isOptimised, run: vectorize },
  { name: "promote", when: isOptimised, llvm: "function(mem2reg,early-cse,adce)" },
  { name: "unlock-local-atomics", run: unlockLocalAtomics },
  { name: "cut-barriers", run: cutBarriers },
  { name: "lower-estimates", run: lowerEstimates },
  { name: "build-entry", run: buildEntry },
  { name: "set-target-attributes", run: setTargetAttributes },
  { name: "inline-bodies", llvm: "always-inline,globaldce" },
  { name: "keep-tallies", when: ({ tallies }) => tallies.length > 0, run: keepTallies },
  { name: "optimise", llvm: `function(mem2reg,${TIDY},${HOIST},${TIDY})` },
  { name: "drop-dead-stores", when: ({ bodies }) => !!bodies[0]?.lockstep, llvm: "function(dse)" },
  // Where work-items run one at a time, LLVM may still find vectors within one.
  {
    name: "optimise-scalar",
    when: (state) => isTuned(state) && runsScalar(state),
    llvm: `function(${WITHIN_ITEM},${TIDY})`,
  },
  { name: "restore-locations-2", run: restoreLocations },
  { name: "fuse-conversions", when: isTuned, run: fuseConversions },
  { name: "fuse-extrema", when: isOptimised, run: fuseExtrema },
  { name: "widen-narrow", when: (state) => isOptimised(state) && !hasAvx512(state), run: widenNarrow },
  { name: "expand-gathers", when: (state) => isOptimised(state) && !hasAvx512(state), run: expandGathers },
  { name: "split-masked", when: (state) => isOptimised(state) && !hasAvx512(state), run: splitMasked },
  { name: "emulate-masks", when: (state) => !hasAvx512(state), run: emulateMasks },
  { name: "sink-indices", when: (state) => isOptimised(state) && hasAvx512(state), run: sinkIndices },
  { name: "fence-shuffles", when: isOptimised, run: fenceShuffles },
  { name: "fence-masked", when: (state) => isOptimised(state) && hasAvx512(state), run: fenceMasked },
  { name: "fuse-logic", when: (state) => isTuned(state) && hasAvx512(state), run: fuseLogic },
];
