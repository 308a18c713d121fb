/**
 * Serves the row walks of a loop that is too large to unroll, or that branches, from small private arrays:
 *
 *   for (j = 0; j < n; j++)               for (j = 0; j < n; j++)
 *     y[row + j] = f(x[row + j])     ->     if (j % 16 == 0) in[0..15] = x[row + j + 0..15]
 *                                           out[j % 16] = f(in[j % 16])
 *                                           if (j % 16 == 15) y[row + j - 15..0] = out[0..15]
 *
 * The runs are transposed, and the private arrays interleaved, so no gather or scatter is left. The loop must take a
 * fixed number of turns, and make the access on each. instcombine must not run again before the vectoriser.
 */
import { accessedType, areSeparate } from "../../analysis/access-groups.js";
import type { Address } from "../../analysis/addresses.js";
import type { Flow, Loop } from "../../analysis/flow.js";
import { magnitude } from "../../analysis/intervals.js";
import { findRowWalks, type RowWalk } from "../../analysis/row-walks.js";
import { isPerItem, type Shapes } from "../../analysis/shapes.js";
import { tripCount } from "../../analysis/trip-count.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import type { KernelState } from "../kernel-state.js";
import { addTurnCounter } from "../scalar/turn-counter.js";
import { hasVectorLayout } from "./emit-memory.js";
import {
  buildAddress,
  buildRarely,
  isApartInRows,
  leavesOnlyAtLatch,
  redirectAccess,
  shapesForRows,
} from "./row-loads.js";

const SHORTEST_RUN = 4;
/** These bound the new code, in accesses. */
const MOST_IN_LOOP = 128;
const MOST_IN_BODY = 512;

interface Plan {
  loop: Loop;
  turns: number;
  run: number;
  walks: (RowWalk & { address: Address })[];
}

/** Code that is to run before an instruction, on the turns when a condition holds. */
interface Transfer {
  before: ir.Instruction;
  condition: ir.Value;
  build(): void;
}

export function stageRows(state: KernelState): void {
  const shapes = shapesForRows(state);
  if (!shapes) return;
  const { flow } = shapes.subject.ranges;
  let room = MOST_IN_BODY;
  const plans = flow.loops.toReversed().flatMap((loop) => {
    const plan = planLoop(state.module, shapes, loop);
    room -= plan ? plan.run * plan.walks.length : 0;
    return plan && room >= 0 ? [plan] : [];
  });
  // The plans name blocks, so none is split until all have been followed.
  for (const { before, condition, build } of plans.flatMap((plan) => redirect(state, flow, plan)))
    buildRarely(state, before, condition, build);
}

function planLoop(module: ir.Module, shapes: Shapes, loop: Loop): Plan | undefined {
  const { addresses, ranges } = shapes.subject;
  const [latch, code] = [present(loop.latches[0]), [...loop.blocks].flatMap(ir.instructions)];
  if (!leavesOnlyAtLatch(loop) || code.some((value) => isPerItem(value) || ir.opcode(value) === "fence"))
    return undefined;

  const addressOf = (access: ir.Value) => addresses.of(present(ir.accessedPointer(access)));
  const isStore = (access: ir.Value) => ir.opcode(access) === "store";
  const isOnEachTurn = (access: ir.Instruction) =>
    ranges.flow.loopOf(ir.blockOf(access)) === loop && ranges.flow.dominates(ir.blockOf(access), latch);
  const accesses = code.filter((value) => ir.accessedPointer(value));
  /** Of accesses in program order, only a load and then a store of the same element may share an object. */
  const areIndependent = (earlier: ir.Instruction, later: ir.Instruction) => {
    const [first, second] = [addressOf(earlier), addressOf(later)];
    if ((!isStore(earlier) && !isStore(later)) || areSeparate(first.root, second.root)) return true;
    const isSame = first.key === second.key && first.constant === second.constant;
    // The body of an inner loop may be listed after what follows that loop.
    const comesFirst = ranges.flow.dominates(ir.blockOf(earlier), ir.blockOf(later));
    return isSame && comesFirst && !isStore(earlier) && accessedType(earlier) === accessedType(later);
  };
  const mayMove = (access: ir.Instruction) => {
    const place = accesses.indexOf(access);
    return (
      accesses.slice(0, place).every((other) => areIndependent(other, access)) &&
      accesses.slice(place + 1).every((other) => areIndependent(access, other))
    );
  };
  const candidates = findRowWalks(module, shapes, loop).filter(
    (walk) =>
      walk.run >= SHORTEST_RUN &&
      magnitude(walk.step) >= module.sizeOf(accessedType(walk.access)) &&
      hasVectorLayout(module, walk.access) &&
      isOnEachTurn(walk.access) &&
      isApartInRows(shapes, walk.access, walk.step),
  );
  if (candidates.length === 0 || candidates.length * SHORTEST_RUN > MOST_IN_LOOP) return undefined;
  const walks = candidates
    .filter(({ access }) => mayMove(access))
    .map((walk) => ({ ...walk, address: addressOf(walk.access) }));
  const { turns = 0, isFixed = false } = tripCount(ranges, loop) ?? {};
  if (walks.length === 0 || !isFixed || turns < SHORTEST_RUN) return undefined;
  const longest = Math.min(MOST_IN_LOOP / walks.length, ...walks.map(({ run }) => run));
  return { loop, turns, walks, run: 2 ** Math.floor(Math.log2(longest)) };
}

/** Points the walks at private arrays, and says how those are filled and emptied. */
function redirect(state: KernelState, flow: Flow, { loop, turns, run, walks }: Plan): Transfer[] {
  const { builder } = state;
  const latch = present(loop.latches[0]);
  const [start, end] = [ir.firstOrdinary(loop.header), ir.terminator(latch)];
  const turn = addTurnCounter(builder, flow, loop, builder.context.i32);
  builder.before(start);
  const slot = builder.binary("and", turn, BigInt(run - 1));
  const stages = walks.map(({ access, address, step }) => {
    const type = accessedType(access);
    const array = builder.atStart(flow.func).alloca(ir.arrayType(type, run));
    const pointer = buildAddress(builder.before(start), address);
    const isStore = ir.opcode(access) === "store";
    redirectAccess(state, access, builder.gep(type, array, [slot]));
    return { type, array, pointer, step, isStore, location: ir.nearestLocation(access) };
  });

  const [whole, rest] = [turns - (turns % run), turns % run];
  const isAt = (value: ir.Value, constant: number) => builder.icmp("eq", value, BigInt(constant));
  const transfer = (stores: boolean, count: number, condition: () => ir.Value): Transfer[] => {
    const moved = stages.filter(({ isStore }) => isStore === stores);
    if (moved.length === 0 || count === 0) return [];
    const build = () => {
      for (const { type, array, pointer, step, location } of moved) {
        builder.locate(location);
        for (let element = 0; element < count; element++) {
          const near = builder.gep(type, array, [builder.i32(element)]);
          const far = builder.offset(pointer, step * BigInt(stores ? element + 1 - count : element));
          builder.store(builder.load(type, stores ? near : far, 1), stores ? far : near, 1);
        }
      }
    };
    return [{ before: stores ? end : start, condition: condition(), build }];
  };
  const full = whole > 0 ? run : 0;
  return [
    ...transfer(false, full, () => builder.binary("and", isAt(slot, 0), builder.not(isAt(turn, whole)))),
    ...transfer(false, rest, () => isAt(turn, whole)),
    ...transfer(true, full, () => isAt(slot, run - 1)),
    ...transfer(true, rest, () => isAt(turn, turns - 1)),
  ];
}
