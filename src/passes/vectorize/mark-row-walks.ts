/**
 * Marks for unrolling the loops in which each work-item walks along a row of its own:
 *
 *   for (j = 0; j < n; j++) sum += a[row * n + j] ...
 *
 * One turn needs a gather. The turns of the unrolled loop load a short run from each row, and transpose.
 */
import { Flow, type Loop } from "../../analysis/flow.js";
import { findRowWalks } from "../../analysis/row-walks.js";
import { isPerItem } from "../../analysis/shapes.js";
import { tripCount } from "../../analysis/trip-count.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import type { KernelState } from "../kernel-state.js";
import { plainShapes } from "./survey.js";

const SIZE_LIMIT = 1200;
/** Rows of different lengths leave more turns over, which are still gathers. */
const UNEVEN_TURNS = 4;

export function markRowWalks(state: KernelState): void {
  const { builder, module, cpu } = state;
  const body = present(state.bodies[0]);
  if (new Flow(body.func).loops.length === 0) return;
  const shapes = plainShapes(state, body);
  const { ranges, scope } = shapes.subject;
  const weightOf = ({ header }: Loop) => ranges.flow.weightOf(header);
  const deepest = Math.max(...ranges.flow.loops.map(weightOf));
  const carriesFloat = ({ header }: Loop) => ir.phis(header).some((phi) => ir.isFloat(ir.typeOf(phi)));
  state.mapsRows = ranges.flow.loops
    .filter((loop) => weightOf(loop) === deepest)
    .every((loop) => !carriesFloat(loop) && findRowWalks(module, shapes, loop).length > 0);
  for (const each of scope.all()) {
    const { loop } = each;
    if (!loop || each.inner.size > 0) continue;
    const code = [...loop.blocks].flatMap(ir.instructions);
    if (loop.blocks.size > 1 || code.some(isPerItem)) continue;
    // Where data decides the end, each unrolled turn would keep its own exit.
    const test = ir.branchCondition(ir.terminator(loop.header));
    if (!test || dependsOnLoad(loop, test)) continue;
    const runs = findRowWalks(module, shapes, loop).map(({ run }) => run);
    const turns = Math.min(Math.max(0, ...runs), shapes.isDivergentLoop(each) ? UNEVEN_TURNS : cpu.vectorBytes / 4);
    if (turns < 2 || turns * code.length > SIZE_LIMIT || (tripCount(ranges, loop)?.turns ?? turns) < turns) continue;
    const hint = builder.context.node(["llvm.loop.unroll.count", ir.constantMetadata(builder.i32(turns))]);
    ir.setLoopHints(ir.terminator(loop.header), [hint]);
    state.walksRows = true;
  }
}

function dependsOnLoad({ blocks }: Loop, test: ir.Value): boolean {
  const reached = new Set([test]);
  for (const value of reached) {
    if (!ir.isInstruction(value) || !blocks.has(ir.blockOf(value))) continue;
    if (ir.opcode(value) === "load") return true;
    for (const input of ir.operands(value)) reached.add(input);
  }
  return false;
}
