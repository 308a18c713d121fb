/**
 * Serves a row walk of unknown length, such as a scan of text or a search, from a small private array:
 *
 *   x = a[j]   ->   if (turn % 8 == 0) { safe = a[j..j + 7] lies in one page; if (safe) ahead[0..7] = a[j..j + 7] }
 *                   x = safe ? ahead[turn % 8] : a[j]
 *
 * The run may go past the row, and past the buffer, but cannot fault. instcombine must not run again before the vectoriser.
 */
import type { Loop } from "../../analysis/flow.js";
import { findRowWalks, type RowWalk } from "../../analysis/row-walks.js";
import { isPerItem } from "../../analysis/shapes.js";
import { tripCount } from "../../analysis/trip-count.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import type { KernelState } from "../kernel-state.js";
import { addTurnCounter } from "../scalar/turn-counter.js";
import { hasVectorLayout } from "./emit-memory.js";
import { buildRarely, crossesPage, isApartInRows, isUnchanging, redirectAccess, shapesForRows } from "./row-loads.js";

const RUN = 8;
const MOST_WALKS = 8;

export function readAhead(state: KernelState): void {
  const { builder, module } = state;
  const shapes = shapesForRows(state);
  if (!shapes) return;
  const { addresses, ranges } = shapes.subject;
  const { flow } = ranges;
  const suits = (loop: Loop, { access, step }: RowWalk) =>
    ir.opcode(access) === "load" &&
    !isPerItem(access) &&
    hasVectorLayout(module, access) &&
    step === BigInt(module.sizeOf(ir.typeOf(access))) &&
    // Rows of words that start anywhere, as a graph's do, are mostly too short.
    (step < 4n || shapes.of(ir.operand(access, 0)).lane !== undefined) &&
    isUnchanging(state, addresses.of(ir.operand(access, 0)).root) &&
    flow.loopOf(ir.blockOf(access)) === loop &&
    flow.dominates(ir.blockOf(access), present(loop.latches[0])) &&
    isApartInRows(shapes, access, step) &&
    (tripCount(ranges, loop)?.turns ?? RUN) >= RUN;
  const walks = flow.loops
    .toReversed()
    .flatMap((loop) =>
      findRowWalks(module, shapes, loop).flatMap((walk) => (suits(loop, walk) ? [{ ...walk, loop }] : [])),
    )
    .slice(0, MOST_WALKS)
    .map((walk) => ({ ...walk, turn: addTurnCounter(builder, flow, walk.loop, builder.context.i32) }));
  for (const walk of walks) rewrite(state, walk, walk.turn);
}

function rewrite(state: KernelState, { access: load, step }: RowWalk, turn: ir.Value): void {
  const { builder } = state;
  const { i32 } = builder.context;
  const [type, pointer, func] = [ir.typeOf(load), ir.operand(load, 0), ir.functionOf(ir.blockOf(load))];
  const ahead = builder.atStart(func).alloca(ir.arrayType(type, RUN));
  const unsafe = builder.atStart(func).alloca(i32);
  const slot = builder.before(load).binary("and", turn, BigInt(RUN - 1));
  const place = builder.gep(type, ahead, [slot]);
  buildRarely(state, load, builder.icmp("eq", slot, 0n), () => {
    const crosses = crossesPage(builder, pointer, RUN * Number(step));
    builder.store(builder.cast("sext", crosses, i32), unsafe);
    const [copy, copied] = [ir.appendBlock(func, "ahead"), ir.appendBlock(func)];
    ir.markLikely(builder, builder.branch(builder.not(crosses), copy, copied));
    builder.atEnd(copy, builder.location);
    for (let element = 0; element < RUN; element++)
      builder.store(
        builder.load(type, builder.offset(pointer, step * BigInt(element)), 1),
        builder.gep(type, ahead, [builder.i32(element)]),
      );
    builder.jump(copied);
    builder.atEnd(copied, builder.location);
  });
  const isUnsafe = builder.before(load).icmp("ne", builder.load(i32, unsafe), 0n);
  buildRarely(state, load, isUnsafe, () => builder.store(builder.load(type, pointer, 1), place));
  redirectAccess(state, load, place);
}
