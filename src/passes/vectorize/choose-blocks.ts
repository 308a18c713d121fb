/**
 * Chooses how many work-items run together, and along which dimensions. The quick tier takes one vector. The tuned
 * tier ranks the blocks that suit the launch by their estimated cost, and offers the best few as candidates.
 */
import { findChances } from "../../analysis/chances.js";
import type { Loop } from "../../analysis/flow.js";
import type { Block, Subject } from "../../analysis/shapes.js";
import { tripCount } from "../../analysis/trip-count.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import type { Body, KernelState } from "../kernel-state.js";
import { refuse } from "../prelink/refuse.js";
import { CostModel, codeSize, isMostlyLong } from "./estimate-cost.js";
import { KEPT_CANDIDATES } from "./keep-vectors.js";
import {
  divides,
  halved,
  interleavedPlans,
  isAffordable,
  overallCost,
  type Plan,
  scalarPlan,
  vectorPlans,
} from "./plans.js";
import { findRefusal, refusal } from "./refusals.js";
import { loosestShapes, neededValues, shapesOf, survey } from "./survey.js";

const CANDIDATES = 4;
/** A plan estimated at more than this times the best is not worth timing, nor a direction worth exploring. */
const CANDIDATE_SPREAD = 1.8;
/** The same for scalar code. The estimate knows nothing of idle lanes, nor of how far one item overlaps the next. */
const SCALAR_SPREAD = 3.5;
/** Below this it wins about half the time, and it is quick to make, so it is the first challenger. */
const SCALAR_PROMISE = 2.3;
/** In lockstep, local ids are constants, and more folds away than the estimate can see. */
const LOCKSTEP_GAIN = 0.7;
/** The most private memory for a block of several vectors. More would only push the caches' contents out. */
const PRIVATE_ROOM = 2 ** 18;
const UNKNOWN_TURNS = 24;
/** How much slower an item is at the edge than in a plain vector of the interior. */
const EDGE_PENALTY = 1.5;

export function chooseBlocks(state: KernelState): void {
  const { request, keepsVectors } = state;
  const main = present(state.bodies[0]);
  const bundle = request.kernel.subGroupSize;
  const lanes = keepsVectors ? 1 : Math.min(state.cpu.vectorBytes / 4, bundle ?? Number.POSITIVE_INFINITY);
  const plain: Plan = { ...scalarPlan(state), block: { lanes, vectors: (bundle ?? lanes) / lanes, rows: 1 } };
  const subjects = state.bodies.map((body) => survey(state, body));
  const refused = subjects
    .map((each) =>
      findRefusal(each, bundle !== undefined, lanes > 1 ? () => loosestShapes(state, each, lanes) : undefined),
    )
    .find((found) => found);
  if (refused && bundle) refuse(refused.location, `a kernel with sub-groups must be vectorised, but ${refused.reason}`);
  if (refused) {
    state.remarks.push(refused);
    return;
  }
  const subject = present(subjects[0]);
  const isAlone = state.byGroups && !bundle && request.facts.local?.every((size) => size === 1);
  const quick = isAlone ? scalarPlan(state) : plain;
  const isTuned = request.tier === "tuned";
  const plans = isTuned ? (asked(state, subject, lanes) ?? rank(state, subject, plain)) : [quick];
  const candidate = request.candidate ?? 0;
  const plan = plans[keepsVectors === undefined ? candidate : candidate % KEPT_CANDIDATES] ?? present(plans[0]);
  state.candidates = keepsVectors === undefined || !isTuned ? plans.length : KEPT_CANDIDATES + 1;
  adopt(state, plan, bundle ? plain.block : { ...plan.block, vectors: plan.spans ? plan.block.vectors : 1, rows: 1 });
  if (plan.block.lanes === 1 && !keepsVectors) {
    for (const { user, index, value } of state.scalarOperands) ir.setOperand(user, index, value);
    const reason =
      plans.length > 1
        ? "scalar code is a candidate where much of the work is gathers, scatters, atomics or walks along rows"
        : "there are too few work-items to fill a vector";
    state.remarks.push(refusal(reason, ir.firstOrdinary(ir.entryBlock(main.func))));
  }
}

function adopt(state: KernelState, plan: Plan, edgeBlock: Block): void {
  const [main, edge] = [present(state.bodies[0]), state.bodies[1]];
  const { block, layout, spans, lockstep } = plan;
  const hasTail = !divides(state, plan, layout.along);
  const masked = hasTail && (state.byGroups || spans || !edge);
  state.layout = layout;
  Object.assign<Body, Partial<Body>>(main, { block, spans, lockstep, masked });
  if (!edge) return;
  if (state.interior || (hasTail && !masked) || !divides(state, plan, layout.across)) {
    const sameRows = edgeBlock.vectors === block.vectors;
    Object.assign<Body, Partial<Body>>(edge, {
      block: edgeBlock,
      spans: spans && sameRows,
      lockstep: lockstep && sameRows && block.rows === 1,
      masked: !divides(state, { ...plan, block: edgeBlock }, layout.along),
    });
  } else {
    ir.eraseFunction(edge.func);
    state.bodies.pop();
  }
}

const holdsSubGroups = ({ request: { kernel } }: KernelState, { block, layout }: Plan): boolean =>
  !kernel.subGroupSize || (layout.along === 0 && (block.lanes * block.vectors) % kernel.subGroupSize === 0);

function hasRoom({ arrays }: Subject, { block: { lanes, vectors, rows } }: Plan): boolean {
  const bytes = [...new Set(arrays.values())].reduce((total, array) => total + array.bytes, 0);
  return vectors * rows === 1 || bytes * lanes * vectors * rows <= PRIVATE_ROOM;
}

/** The first plan with the block that the request names, however large its code would be. */
function asked(state: KernelState, subject: Subject, widest: number): Plan[] | undefined {
  if (!state.request.block) return undefined;
  const describe = ({ lanes, vectors, rows }: Block) => `${lanes}x${vectors}x${rows}`;
  const plans = [
    scalarPlan(state),
    ...(widest === 1
      ? interleavedPlans(state, 0)
      : vectorPlans(state, widest, 0)
          .flat()
          .flatMap((plan) => [plan, ...halved(plan)])),
  ];
  const plan = plans.find(({ block }) => describe(block) === state.request.block);
  return plan && holdsSubGroups(state, plan) && hasRoom(subject, plan) && canRun(state, subject, plan)
    ? [plan]
    : undefined;
}

/** Rows of one lane have no masks. */
function canRun(state: KernelState, subject: Subject, plan: Plan): boolean {
  const main = present(state.bodies[0]);
  return plan.block.lanes > 1 || !shapesOf(state, subject, { ...main, ...plan }, plan.layout).diverges;
}

function rank(state: KernelState, subject: Subject, plain: Plan): Plan[] {
  const main = present(state.bodies[0]);
  const { flow } = subject.ranges;
  const needed = neededValues(subject);
  const likelyTurns = (loop: Loop) => {
    const { turns = UNKNOWN_TURNS, isFixed = false } = tripCount(subject.ranges, loop) ?? {};
    return isFixed ? turns : Math.min(turns, UNKNOWN_TURNS);
  };
  const turns = new Map(flow.loops.map((loop) => [loop, likelyTurns(loop)]));
  const workload = { module: state.module, cpu: state.cpu, needed, turns, chances: findChances(subject.scope) };
  const models = new Map<string, CostModel>();
  const modelFor = (plan: Plan) => {
    const { block, layout, lockstep } = plan;
    const key = `${block.lanes} ${layout.along} ${block.rows > 1 && layout.across} ${lockstep}`;
    const known = models.get(key);
    if (known) return known;
    const shapes = shapesOf(state, subject, { ...main, ...plan }, layout);
    const model = new CostModel(workload, shapes, lockstep);
    if (!shapes.needsSmallBlock) models.set(key, model);
    return model;
  };
  const judge = (plan: Plan, plainCycles?: number) => {
    const model = modelFor(plan);
    const [cyclesPerItem, { sharesColumns }] = [model.cyclesPerItem(plan.block), model];
    const cost =
      (plan.lockstep ? LOCKSTEP_GAIN : 1) *
      overallCost(state, plan, cyclesPerItem, EDGE_PENALTY * (plainCycles ?? cyclesPerItem));
    return {
      ...plan,
      layout: { ...plan.layout, byColumns: plan.layout.byColumns || sharesColumns },
      cyclesPerItem,
      cost,
    };
  };
  const nearBest = <T extends { cost: number }>(all: T[]) =>
    all
      .toSorted((a, b) => a.cost - b.cost)
      .filter(({ cost }, _, [best]) => cost <= CANDIDATE_SPREAD * present(best).cost);

  const [scalar, isLong] = [scalarPlan(state), isMostlyLong(flow, needed)];
  const families = (
    plain.block.lanes === 1
      ? [[scalar, ...interleavedPlans(state, needed.size).filter((plan) => canRun(state, subject, plan))]]
      : vectorPlans(state, plain.block.lanes, codeSize(needed))
  ).map((plans) => plans.filter((plan) => holdsSubGroups(state, plan) && hasRoom(subject, plan)));
  const directions = families.flatMap(([first, ...rest]) => {
    if (!first) return [];
    const { extraSize, hasTooManyStreams } = modelFor(first);
    const halves = (isLong || hasTooManyStreams ? halved(first) : []).filter((plan) => holdsSubGroups(state, plan));
    const larger = rest.filter((plan) => isAffordable(plan, codeSize(needed) + extraSize));
    return [{ ...judge(first), rest: [...larger, ...halves] }];
  });
  const best = nearBest(
    nearBest(directions).flatMap((first) => [first, ...first.rest.map((plan) => judge(plan, first.cyclesPerItem))]),
  );
  if (best.length === 0) return [holdsSubGroups(state, scalar) ? scalar : plain];

  // Plans of one size and direction tend to run alike, so others get their turn first.
  const kind = ({ block, layout, lockstep }: Plan) =>
    `${block.lanes * block.vectors * block.rows} ${block.rows > 1} ${layout.along} ${lockstep}`;
  const isNovel = (plan: Plan, index: number) => best.findIndex((each) => kind(each) === kind(plan)) === index;
  const chosen: Plan[] = [...new Set([...best.filter(isNovel), ...best])].slice(0, CANDIDATES);
  // The estimate knows nothing of the caches, in which one plain vector sometimes does best.
  const [simplest] = directions.toSorted((a, b) => a.cost - b.cost);
  if (simplest && chosen.length < CANDIDATES && !best.includes(simplest)) chosen.push(simplest);
  // Nor does it know how cheap spills are in long code, where more vectors often pay.
  const partsOf = ({ block }: Plan) => block.vectors * block.rows;
  for (const parts of [2, 4]) {
    const larger = simplest?.rest.find((plan) => partsOf(plan) === parts);
    if (larger && chosen.every((plan) => partsOf(plan) < parts)) chosen.push(larger);
  }
  if (plain.block.lanes === 1 || !holdsSubGroups(state, scalar)) return chosen;
  const scalarRatio = judge(scalar).cost / present(best[0]).cost;
  if (scalarRatio >= SCALAR_SPREAD && !state.mapsRows) return chosen;
  return chosen.toSpliced(scalarRatio < SCALAR_PROMISE ? 1 : chosen.length, 0, scalar);
}
