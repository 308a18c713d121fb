/**
 * Copies a work-item's row to a private array, where an outer loop would read it again on each of its turns:
 *
 *                                                for (k < d) own[k] = a[id * d + k]
 *   for (c < n) for (k < d) a[id * d + k]   ->   for (c < n) for (k < d) own[k]
 *
 * Private arrays are interleaved, so the row is gathered or transposed only once. The inner loops must take fixed
 * numbers of turns, and the load must be made on each.
 */
import type { Address } from "../../analysis/addresses.js";
import { type Loop, onEntry } from "../../analysis/flow.js";
import { magnitude } from "../../analysis/intervals.js";
import { likelyStride } from "../../analysis/likely-strides.js";
import { constantStep } from "../../analysis/ranges.js";
import { isPerItem, type Shapes } from "../../analysis/shapes.js";
import { tripCount } from "../../analysis/trip-count.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { entryOf } from "../../support/maps.js";
import type { KernelState } from "../kernel-state.js";
import { addTurnCounter } from "../scalar/turn-counter.js";
import { hasVectorLayout } from "./emit-memory.js";
import {
  buildAddress,
  exitingBlocks,
  isApartInRows,
  isUnchanging,
  leavesOnlyAtLatch,
  shapesForRows,
} from "./row-loads.js";

const LEAST_REPEATS = 3;
/** For one work-item. Where there are barriers, all the items of a group have their copies at once. */
const ROOM = { tiles: 4096, groups: 1024 };

/** A loop that moves an address, by `step` bytes on each turn. */
interface Level {
  loop: Loop;
  turns: number;
  step: bigint;
}

interface Hoist {
  load: ir.Instruction;
  outer: Loop;
  /** Innermost first. */
  levels: Level[];
  /** On the first turn of every level. */
  first: Address;
}

export function hoistRows(state: KernelState): void {
  const shapes = shapesForRows(state);
  if (!shapes) return;
  const { flow } = shapes.subject.ranges;
  let room = ROOM[state.byGroups ? "groups" : "tiles"];
  // Loads that share their loops are copied in one nest, where neighbours can be loaded together.
  const nests = new Map<string, Hoist[]>();
  for (const load of flow.blocks.filter((block) => flow.loopOf(block)?.parent).flatMap(ir.instructions)) {
    const hoist = isWorthHoisting(state, shapes, load) ? findHoist(shapes, load) : undefined;
    const bytes = hoist ? elementsOf(hoist) * state.module.sizeOf(ir.typeOf(load)) : 0;
    if (!hoist || bytes > room) continue;
    room -= bytes;
    const loops = [hoist.outer, ...hoist.levels.map(({ loop }) => loop)];
    entryOf(nests, loops.map(({ header }) => header).join(), (): Hoist[] => []).push(hoist);
  }
  const copies = [...nests.values()].map((hoists) => redirect(state.builder, shapes, hoists));
  for (const copy of copies) copy();
  state.hasNewLoops = copies.length > 0;
}

const elementsOf = ({ levels }: Hoist) => levels.reduce((total, { turns }) => total * turns, 1);

function isWorthHoisting(state: KernelState, shapes: Shapes, load: ir.Instruction): boolean {
  if (ir.opcode(load) !== "load" || isPerItem(load) || !hasVectorLayout(state.module, load)) return false;
  const [pointer, size] = [ir.operand(load, 0), BigInt(state.module.sizeOf(ir.typeOf(load)))];
  if (!isUnchanging(state, shapes.subject.addresses.of(pointer).root)) return false;
  const apart = likelyStride(shapes, pointer);
  return (apart === undefined || magnitude(apart) > size) && isApartInRows(shapes, load, size);
}

/** Goes outwards from the load, and keeps the last loop that repeats all that is inside it. */
function findHoist({ subject: { addresses, ranges } }: Shapes, load: ir.Instruction): Hoist | undefined {
  const { flow } = ranges;
  let [first, block, levels] = [addresses.of(ir.operand(load, 0)), ir.blockOf(load), [] as Level[]];
  let best: Hoist | undefined;
  for (let next = flow.loopOf(block); next; next = next.parent) {
    const loop = next;
    if (![...loop.latches, ...exitingBlocks(loop)].every((end) => flow.dominates(block, end))) break;
    const moving = first.terms.filter(({ value }) => ir.isInstruction(value) && loop.blocks.has(ir.blockOf(value)));
    const count = tripCount(ranges, loop);
    if (moving.length > 0) {
      const steps = moving.map(({ value, factor }) => {
        const step = ir.opcode(value) === "phi" ? constantStep(loop, value as ir.Instruction) : undefined;
        return (step ?? 0n) * factor * first.scale;
      });
      if (steps.includes(0n) || !count?.isFixed || !leavesOnlyAtLatch(loop)) break;
      levels = [...levels, { loop, turns: count.turns, step: steps.reduce((a, b) => a + b) }];
      first = {
        ...first,
        terms: first.terms.map((term) =>
          moving.includes(term) ? { ...term, value: onEntry(loop, term.value).value } : term,
        ),
      };
    } else if (levels.length > 0 && (count?.turns ?? LEAST_REPEATS) >= LEAST_REPEATS)
      best = { load, outer: loop, levels, first };
    block = loop.header;
  }
  return best;
}

/** Points the loads at private arrays. What it returns fills them, and changes the control flow. */
function redirect(builder: ir.Builder, shapes: Shapes, hoists: readonly Hoist[]): () => void {
  const { flow } = shapes.subject.ranges;
  const { outer, levels } = present(hoists[0]);
  const entry = ir.terminator(present(flow.predecessors(outer.header).find((from) => !outer.blocks.has(from))));
  const placeOf = (turns: readonly ir.Value[]) =>
    turns.reduceRight((place, turn, level) =>
      builder.binary("add", builder.binary("mul", place, BigInt(present(levels[level]).turns)), turn),
    );
  const counters = levels.map(({ loop }) => addTurnCounter(builder, flow, loop, builder.context.i32));
  const copies = hoists.map((hoist) => {
    const type = ir.typeOf(hoist.load);
    const array = builder.atStart(flow.func).alloca(ir.arrayType(type, elementsOf(hoist)));
    ir.setOperand(hoist.load, 0, builder.before(hoist.load).gep(type, array, [placeOf(counters)]));
    return (turns: readonly ir.Value[]) => {
      builder.locate(ir.nearestLocation(hoist.load));
      const terms = hoist.levels.map(({ step }, level) => ({
        value: present(turns[level]),
        factor: step / hoist.first.scale,
      }));
      const source = buildAddress(builder, { ...hoist.first, terms: [...hoist.first.terms, ...terms] });
      builder.store(builder.load(type, source, 1), builder.gep(type, array, [placeOf(turns)]));
    };
  });
  const nest = (turns: ir.Value[]): void => {
    const level = levels.at(-1 - turns.length);
    if (level) ir.buildCount(builder, builder.i32(0), builder.i32(level.turns), 1, (turn) => nest([turn, ...turns]));
    else for (const copy of copies) copy(turns);
  };
  return () => {
    const rest = ir.splitBefore(builder, entry);
    nest([]);
    builder.jump(rest);
  };
}
