/**
 * Chooses how many work-items run together, and along which dimensions. The quick tier takes one vector. The tuned
 * tier ranks every block that suits the launch by its estimated cost, and offers the best few as candidates.
 */
import { tripCount } from "../../analysis/ranges.js";
import type { Block, Subject } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { LAUNCH_FIELDS } from "../../opencl/artifact.js";
import { present } from "../../support/errors.js";
import {
  type Body,
  DIMENSIONS,
  type Dimension,
  type KernelState,
  type Layout,
  ONE_ITEM,
  roundUp,
} from "../kernel-state.js";
import { refuse } from "../prelink/refuse.js";
import { hasEvenGroups, knownField } from "../workgroup/bodies.js";
import { blockExtent, gridOrigin } from "../workgroup/tiling.js";
import { estimateCost } from "./estimate-cost.js";
import { KEPT_CANDIDATES } from "./keep-vectors.js";
import { powerOfTwoAbove } from "./permute.js";
import { findRefusal, refusal } from "./refusals.js";
import { neededValues, shapesOf, survey } from "./survey.js";

interface Plan {
  block: Block;
  layout: Layout;
  lockstep: boolean;
}

const CANDIDATES = 4;
/** A plan estimated at more than this times the best is not worth timing. */
const CANDIDATE_SPREAD = 1.8;
/** The most instructions, counted once for each part, that a block may come to. */
const SIZE_BUDGET = { blocks: 7000, lockstep: 14000 };
const MOST_PARTS = { blocks: 16, lockstep: 32 };
const UNKNOWN_TURNS = 24;
/** How much slower an item is at the edge than in a plain vector of the interior. */
const EDGE_PENALTY = 1.5;
/** Fewer units than this balance badly over the threads. */
const FEWEST_UNITS = 32;

export function chooseBlocks(state: KernelState): void {
  const [main, edge] = [present(state.bodies[0]), state.bodies[1]];
  const subject = survey(state, main);
  const bundle = state.request.kernel.subGroupSize;
  const lanes = state.keepsVectors ? 1 : Math.min(state.cpu.vectorBytes / 4, bundle ?? Number.POSITIVE_INFINITY);
  const plain: Plan = {
    block: { lanes, vectors: (bundle ?? lanes) / lanes, rows: 1 },
    layout: state.layout,
    lockstep: false,
  };
  const refused = state.bodies
    .map((body) =>
      findRefusal(
        shapesOf(state, body === main ? subject : survey(state, body), { ...body, ...plain }, plain.layout),
        bundle !== undefined,
      ),
    )
    .find((found) => found);
  if (refused && bundle) refuse(refused.location, `a kernel with sub-groups must be vectorised, but ${refused.reason}`);
  if (refused) {
    state.remarks.push(refused);
    return;
  }
  const plans = state.request.tier === "tuned" ? (asked(state, lanes) ?? rank(state, subject, main, plain)) : [plain];
  const candidate = state.request.candidate ?? 0;
  const plan = plans[state.keepsVectors === undefined ? candidate : candidate % KEPT_CANDIDATES] ?? present(plans[0]);
  state.candidates =
    state.keepsVectors === undefined || state.request.tier !== "tuned" ? plans.length : KEPT_CANDIDATES + 1;
  state.layout = plan.layout;
  Object.assign(main, { block: plan.block, lockstep: plan.lockstep });
  const fits = divides(state, plan);
  main.masked = !fits && (state.byGroups || !edge);
  if (edge && fits && !state.interior) {
    ir.eraseFunction(edge.func);
    state.bodies.pop();
  } else if (edge) {
    edge.block = bundle ? plain.block : { ...ONE_ITEM, lanes: plan.block.lanes };
    edge.masked = !state.byGroups || !divides(state, { ...plan, block: edge.block });
  }
  if (plan.block.lanes === 1 && !state.keepsVectors) {
    state.remarks.push(
      refusal("there are too few work-items to fill a vector", ir.firstOrdinary(ir.entryBlock(main.func))),
    );
  }
}

/** The size of what blocks must cover in a dimension, a group or the whole range, if it is always the same. */
function sizeOf({ byGroups, request: { facts } }: KernelState, dimension: Dimension): number | undefined {
  const size = knownField(facts, LAUNCH_FIELDS[byGroups ? "local" : "global"] + dimension);
  return !byGroups || size === 1 || hasEvenGroups(facts) ? size : undefined;
}

function divides(state: KernelState, { block, layout }: Plan): boolean {
  return blockExtent(block, layout).every(
    (extent, dimension) => extent === 1 || (sizeOf(state, dimension as Dimension) ?? 1) % extent === 0,
  );
}

function* enumerate(state: KernelState, widest: number, size: number): Generator<Plan> {
  const hasEdge = state.bodies.length > 1 && !state.byGroups;
  const long = DIMENSIONS.filter(
    (dimension) => (sizeOf(state, dimension) ?? (dimension === 0 || state.request.facts.dimensions ? 2 : 1)) > 1,
  );
  const other = (dimension: Dimension): Dimension => (dimension === 0 ? 1 : 0);
  const suitsRows = (across: Dimension, rows: number) =>
    rows === 1 || (hasEdge ? rows <= (sizeOf(state, across) ?? rows) : (sizeOf(state, across) ?? 1) % rows === 0);
  yield { block: ONE_ITEM, layout: state.layout, lockstep: false };
  if (widest === 1) {
    for (const across of long)
      for (const rows of [2, 4]) {
        if (suitsRows(across, rows) && size * rows <= SIZE_BUDGET.blocks)
          yield {
            block: { ...ONE_ITEM, rows },
            layout: { along: other(across), across, byColumns: across === 0 },
            lockstep: false,
          };
      }
    return;
  }
  for (const along of long) {
    const length = sizeOf(state, along);
    const lanes = Math.max(4, Math.min(widest, powerOfTwoAbove(length ?? widest)));
    const others = long.filter((dimension) => dimension !== along);
    for (const across of others.length > 0 ? others : [other(along)]) {
      const layout = { along, across, byColumns: false };
      const whole = { lanes, vectors: Math.ceil((length ?? 0) / lanes), rows: sizeOf(state, across) ?? 0 };
      const parts = whole.vectors * whole.rows;
      const locksteps =
        state.byGroups &&
        others.length <= 1 &&
        parts > 0 &&
        (parts === 1 || (parts <= MOST_PARTS.lockstep && parts * size <= SIZE_BUDGET.lockstep));
      if (locksteps) yield { block: whole, layout, lockstep: true };
      for (const vectors of [1, 2, 4, 8])
        for (const rows of [1, 2, 4, 8]) {
          const isFirst = vectors * rows === 1;
          if (vectors * rows > MOST_PARTS.blocks || (!isFirst && vectors * rows * size > SIZE_BUDGET.blocks)) continue;
          if (!suitsRows(across, rows) || (vectors > 1 && lanes * vectors > (length ?? Number.POSITIVE_INFINITY)))
            continue;
          if (
            (locksteps && vectors === whole.vectors && rows === whole.rows) ||
            (rows === 1 && across !== (others[0] ?? across))
          )
            continue;
          yield { block: { lanes, vectors, rows }, layout, lockstep: false };
        }
    }
  }
}

const holdsSubGroups = ({ request: { kernel } }: KernelState, { block, layout }: Plan): boolean =>
  !kernel.subGroupSize || (layout.along === 0 && (block.lanes * block.vectors) % kernel.subGroupSize === 0);

/** The first plan with the block that the request names, however large its code would be. */
function asked(state: KernelState, widest: number): Plan[] | undefined {
  if (!state.request.block) return undefined;
  const describe = ({ lanes, vectors, rows }: Block) => `${lanes}x${vectors}x${rows}`;
  const plan = [...enumerate(state, widest, 0)].find(({ block }) => describe(block) === state.request.block);
  return plan && holdsSubGroups(state, plan) ? [plan] : undefined;
}

function rank(state: KernelState, subject: Subject, main: Body, plain: Plan): Plan[] {
  const widest = plain.block.lanes;
  const { flow } = subject.ranges;
  const needed = neededValues(subject);
  const turns = new Map(flow.loops.map((loop) => [loop, tripCount(flow, loop) ?? UNKNOWN_TURNS]));
  const workload = { module: state.module, cpu: state.cpu, needed, turns };
  const plans = [...enumerate(state, widest, needed.size)];
  const plainCosts = new Map<Dimension, number>();
  // Scalar code is a candidate only where nothing else is.
  const vectorised = widest > 1 && plans.length > 1 ? plans.slice(1) : plans;
  const allowed = vectorised.filter((plan) => holdsSubGroups(state, plan));
  const ranked = (allowed.length > 0 ? allowed : [plain]).flatMap((plan) => {
    const shapes = shapesOf(state, subject, { ...main, ...plan }, plan.layout);
    if (widest === 1 && shapes.diverges) return [];
    const { cyclesPerItem, sharesColumns } = estimateCost(workload, shapes, plan.lockstep);
    if (!plainCosts.has(plan.layout.along)) plainCosts.set(plan.layout.along, cyclesPerItem);
    const cost = overall(state, plan, cyclesPerItem, EDGE_PENALTY * present(plainCosts.get(plan.layout.along)));
    return [{ ...plan, layout: { ...plan.layout, byColumns: plan.layout.byColumns || sharesColumns }, cost }];
  });
  const best = ranked
    .sort((a, b) => a.cost - b.cost)
    .filter(({ cost }) => cost <= CANDIDATE_SPREAD * present(ranked[0]).cost);
  // Plans of one size and direction tend to run alike, so others get their turn first.
  const kind = ({ block, layout, lockstep }: Plan) =>
    `${block.vectors * block.rows} ${block.rows > 1} ${layout.along} ${lockstep}`;
  const isNovel = (plan: Plan, index: number) => best.findIndex((each) => kind(each) === kind(plan)) === index;
  return [...new Set([...best.filter(isNovel), ...best])].slice(0, CANDIDATES);
}

/** The cost for each item once idle lanes, the edge and the balance of threads are counted. */
function overall(state: KernelState, { block, layout }: Plan, inside: number, outside: number): number {
  const { byGroups, interior, bodies } = state;
  const [extent, origin] = [blockExtent(block, layout), gridOrigin(block, layout, interior)];
  let [covered, padded, units] = [1, 1, 1];
  for (const dimension of DIMENSIONS) {
    const size = sizeOf(state, dimension) ?? 1024;
    const [low, end] =
      interior && !byGroups ? [Number(interior[dimension].low), Number(interior[dimension].high) + 1] : [0, size];
    const first = origin[dimension] + roundUp(low - origin[dimension], extent[dimension]);
    covered *= (Math.max(0, Math.floor((end - first) / extent[dimension])) * extent[dimension]) / size;
    padded *=
      roundUp(
        size,
        byGroups || bodies.length === 1 ? extent[dimension] : dimension === layout.along ? block.lanes : 1,
      ) / size;
    units *= Math.ceil(size / extent[dimension]);
  }
  const imbalance = byGroups ? 1 : 1 + FEWEST_UNITS / (8 * units);
  return (
    imbalance * (byGroups || bodies.length === 1 ? inside * padded : inside * covered + outside * (padded - covered))
  );
}
