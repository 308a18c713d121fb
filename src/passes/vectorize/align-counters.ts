/**
 * Lets neighbouring work-items start a triangular loop from one shared count, where that turns gathers into vectors:
 *
 *   for (k = id + 1; ...) a[k * n + id]   ->   for (k = (id & -32) + 1; ...) if (k >= id + 1) a[k * n + id]
 *
 * It needs loops in LCSSA form with one entry and one latch, and leaves them so.
 */
import { accessedType } from "../../analysis/access-groups.js";
import { constantDifference } from "../../analysis/addresses.js";
import { crossLane } from "../../analysis/cross-lane.js";
import { type Loop, onEntry } from "../../analysis/flow.js";
import { magnitude } from "../../analysis/intervals.js";
import { constantStep } from "../../analysis/ranges.js";
import { isPerItem, type Shapes } from "../../analysis/shapes.js";
import { tripCount } from "../../analysis/trip-count.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import type { KernelState } from "../kernel-state.js";
import { shapesForRows } from "./row-loads.js";

/** So many neighbours share a count, and the last of them idles for as many turns. */
const SHARING = 32;

export function alignCounters(state: KernelState): void {
  const shapes = state.request.facts.compact ? shapesForRows(state) : undefined;
  if (!shapes) return;
  const { ranges } = shapes.subject;
  const ids = ir
    .parameters(ranges.flow.func)
    .filter((_, index) => ["global", "local"].includes(present(state.inputs[index]).kind));
  const findings = ranges.flow.loops.flatMap((loop) => {
    const [counter, ...others] = ir.phis(loop.header).filter((phi) => constantStep(loop, phi) !== undefined);
    if (!counter || others.length > 0 || constantStep(loop, counter) !== 1n) return [];
    const start = onEntry(loop, counter).value;
    const id = ids.find((each) => constantDifference(start, each) !== undefined);
    const isLong = id && (tripCount(ranges, loop)?.turns ?? SHARING) >= SHARING;
    return isLong && gains(state.module, shapes, loop, counter) ? [{ loop, counter, id }] : [];
  });
  // Aligning a loop adds blocks to those around it, so each nest gets its outermost only.
  for (const { loop, counter, id } of findings)
    if (!findings.some((other) => other.loop !== loop && other.loop.blocks.has(loop.header)))
      align(state.builder, loop, counter, id);
}

/** Whether more accesses become uniform or consecutive than cease to be. */
function gains(module: ir.Module, shapes: Shapes, loop: Loop, counter: ir.Value): boolean {
  const { addresses, ranges } = shapes.subject;
  const axis = shapes.of(counter).lane === 1n ? "lane" : "row";
  const code = [...loop.blocks].flatMap(ir.instructions);
  // Work-items that exchange values must stay on the same turn.
  if (shapes.of(counter)[axis] !== 1n || code.some((value) => isPerItem(value) || crossLane(value))) return false;
  let gain = 0;
  for (const access of code) {
    const pointer = ir.accessedPointer(access);
    const before = pointer && shapes.of(pointer)[axis];
    if (!pointer || before === undefined) continue;
    const { terms, scale } = addresses.of(pointer);
    const after = before - scale * (terms.find(({ value }) => value === counter)?.factor ?? 0n);
    const isNear = (stride: bigint) => Number(magnitude(stride) <= module.sizeOf(accessedType(access)));
    gain += ranges.flow.weightOf(ir.blockOf(access)) * (isNear(after) - isNear(before));
  }
  return gain > 0;
}

function align(builder: ir.Builder, loop: Loop, counter: ir.Instruction, id: ir.Value): void {
  const { header } = loop;
  const entry = onEntry(loop, counter);
  const offset = present(constantDifference(entry.value, id));
  builder.before(ir.terminator(entry.block));
  const start = builder.binary("add", builder.binary("and", id, BigInt(-SHARING)), offset);

  const body = ir.splitBefore(builder, ir.firstOrdinary(header));
  const latch = present(ir.incoming(counter).find(({ block }) => block !== entry.block)).block;
  const again = ir.appendBlock(ir.functionOf(header), "again");
  builder.branch(builder.icmp("slt", builder.binary("sub", counter, offset), id), again, body);
  ir.setSuccessor(ir.terminator(latch), ir.successors(latch).indexOf(header), again);
  ir.setMetadata(ir.terminator(latch), "llvm.loop", undefined);

  const next = builder.atEnd(again, builder.location).binary("add", counter, 1n);
  builder.jump(header);
  for (const phi of ir.phis(header)) {
    const carried = builder.before(next as ir.Instruction).phi(ir.typeOf(phi));
    ir.addIncoming(carried, phi, header);
    ir.addIncoming(carried, ir.incomingFrom(phi, latch), latch);
    const made = builder.before(phi).phi(ir.typeOf(phi), ir.nameOf(phi));
    ir.addIncoming(made, phi === counter ? start : ir.incomingFrom(phi, entry.block), entry.block);
    ir.addIncoming(made, phi === counter ? next : carried, again);
    ir.replace(phi, made);
  }
}
