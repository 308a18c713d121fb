/** The blocks that suit a launch, and how much of it each would cover. */
import type { Block } from "../../analysis/shapes.js";
import { LAUNCH_FIELDS } from "../../opencl/artifact.js";
import { powerOfTwoAbove, roundUp } from "../../support/sizes.js";
import { DIMENSIONS, type Dimension, type KernelState, type Layout, ONE_ITEM } from "../kernel-state.js";
import { hasEvenGroups, knownField } from "../workgroup/bodies.js";
import { blockExtent, gridOrigin, SHORT_ROW } from "../workgroup/tiling.js";

export interface Plan {
  block: Block;
  layout: Layout;
  spans: boolean;
  lockstep: boolean;
}

/** The most parts in a block, and the most instructions, counted once for each part, that it may come to. */
const BUDGET = { blocks: { parts: 16, size: 7000 }, lockstep: { parts: 64, size: 20000 } };
const COUNTS = [1, 2, 4, 8];

/** The size of what blocks must cover in a dimension, a group or the whole range, if it is always the same. */
export function sizeOf({ byGroups, request: { facts } }: KernelState, dimension: Dimension): number | undefined {
  const size = knownField(facts, LAUNCH_FIELDS[byGroups ? "local" : "global"] + dimension);
  return !byGroups || size === 1 || hasEvenGroups(facts) ? size : undefined;
}

/** Whether whole blocks fill a dimension exactly. */
export function divides(state: KernelState, { block, layout }: Plan, dimension: Dimension): boolean {
  return (sizeOf(state, dimension) ?? 1) % blockExtent(block, layout)[dimension] === 0;
}

/** Without groups, an edge body takes the blocks that stick out of the range. */
const hasTileEdge = ({ bodies, byGroups }: KernelState): boolean => bodies.length > 1 && !byGroups;
const longDimensions = (state: KernelState): Dimension[] =>
  DIMENSIONS.filter(
    (dimension) => (sizeOf(state, dimension) ?? (dimension === 0 || state.request.facts.dimensions ? 2 : 1)) > 1,
  );
const another = (dimension: Dimension): Dimension => (dimension === 0 ? 1 : 0);

function rowCounts(state: KernelState, across: Dimension): number[] {
  if (!longDimensions(state).includes(across)) return [1];
  const size = sizeOf(state, across);
  // With 16 registers, six rows of two sums leave just room for what they share.
  const counts = [...COUNTS, 16, ...(state.cpu.vectorRegisters === 16 ? [6] : [])];
  return counts.filter((rows) => (hasTileEdge(state) ? rows <= (size ?? rows) : (size ?? 1) % rows === 0));
}

export const scalarPlan = ({ layout }: KernelState): Plan => ({
  block: ONE_ITEM,
  layout,
  spans: false,
  lockstep: false,
});

/** Work-items side by side as rows of one lane, for a body of `size` instructions that keeps its own vectors. */
export function interleavedPlans(state: KernelState, size: number): Plan[] {
  return longDimensions(state).flatMap((across) =>
    rowCounts(state, across)
      .filter((rows) => (rows === 2 || rows === 4) && size * rows <= BUDGET.blocks.size)
      .map((rows) => ({
        ...scalarPlan(state),
        block: { ...ONE_ITEM, rows },
        layout: { along: another(across), across, byColumns: across === 0 },
      })),
  );
}

export function isAffordable({ block, lockstep }: Plan, size: number): boolean {
  const [parts, budget] = [block.vectors * block.rows, BUDGET[lockstep ? "lockstep" : "blocks"]];
  return parts === 1 || (parts <= budget.parts && parts * size <= budget.size);
}

/** For each dimension that lanes could run along, its plans. The first of each is a single vector. */
export function vectorPlans(state: KernelState, widest: number, size: number): Plan[][] {
  const long = longDimensions(state);
  return long.map((along) => {
    const length = sizeOf(state, along) ?? Number.POSITIVE_INFINITY;
    const lanes = Math.max(4, Math.min(widest, powerOfTwoAbove(length)));
    const cut = state.byGroups ? undefined : state.interior?.[along];
    const maySpan = !cut || Number(cut.high - cut.low) + 1 === length;
    const spanning = Math.ceil(length / lanes);
    const widths = [
      ...COUNTS.filter((vectors) => vectors === 1 || vectors * lanes <= length),
      ...(length <= SHORT_ROW || state.byGroups ? [spanning] : []),
    ];
    const others = long.filter((dimension) => dimension !== along);
    return (others.length > 0 ? others : [another(along)])
      .flatMap((across, choice) => {
        const height = sizeOf(state, across);
        const heights = [...rowCounts(state, across), ...(state.byGroups && height ? [height] : [])].filter((rows) =>
          rows > 1 ? long.includes(across) : choice === 0,
        );
        return [...new Set(widths)].flatMap((vectors) =>
          [...new Set(heights)].map((rows) => {
            const spans = maySpan && vectors === spanning;
            const lockstep = state.byGroups && spans && rows === height && others.length <= 1;
            return { block: { lanes, vectors, rows }, layout: { along, across, byColumns: false }, spans, lockstep };
          }),
        );
      })
      .filter((plan) => isAffordable(plan, size));
  });
}

/** Half a vector of work-items fills a register with 64-bit values, and a whole one may need more registers than there are. */
export const halved = (plan: Plan): Plan[] =>
  plan.block.lanes < 8
    ? []
    : [{ ...plan, block: { ...ONE_ITEM, lanes: plan.block.lanes / 2 }, spans: false, lockstep: false }];

/** Fewer units than this balance badly over the threads. */
const FEWEST_UNITS = 32;

/** The cost for each item once idle lanes, the edge and the balance of threads are counted. */
export function overallCost(
  state: KernelState,
  { block, layout, spans }: Plan,
  inside: number,
  outside: number,
): number {
  const interior = state.byGroups ? undefined : state.interior;
  const [extent, origin] = [blockExtent(block, layout), gridOrigin(block, layout, interior)];
  let [covered, padded, units] = [1, 1, 1];
  for (const dimension of DIMENSIONS) {
    const [size, step] = [sizeOf(state, dimension) ?? 1024, extent[dimension]];
    const isPadded = !hasTileEdge(state) || (spans && dimension === layout.along);
    const [low, end] = interior ? [Number(interior[dimension].low), Number(interior[dimension].high) + 1] : [0, size];
    const first = origin[dimension] + roundUp(low - origin[dimension], step);
    covered *= (isPadded ? roundUp(size, step) : Math.max(0, Math.floor((end - first) / step)) * step) / size;
    padded *= roundUp(size, isPadded ? step : dimension === layout.along ? block.lanes : 1) / size;
    units *= Math.ceil(size / step);
  }
  const imbalance = state.byGroups ? 1 : 1 + FEWEST_UNITS / (8 * units);
  return imbalance * (inside * covered + outside * (padded - covered));
}
