/**
 * Marks for unrolling the loops in which each work-item walks along a row of its own:
 *
 *   for (j = 0; j < n; j++) sum += a[row * n + j] ...
 *
 * One turn needs a gather. The turns of the unrolled loop load a short run from each row, and transpose.
 */
import { accessedType } from "../../analysis/access-groups.js";
import { Flow, type Loop } from "../../analysis/flow.js";
import { magnitude } from "../../analysis/intervals.js";
import { likelyStride } from "../../analysis/likely-strides.js";
import { constantStep } from "../../analysis/ranges.js";
import { isPerItem, type Shapes } from "../../analysis/shapes.js";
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
  if (!new Flow(body.func).loops.some(({ blocks }) => blocks.size === 1)) return;
  const shapes = plainShapes(state, body);
  const { ranges, scope } = shapes.subject;
  for (const each of scope.all()) {
    const { loop } = each;
    if (!loop || each.inner.size > 0) continue;
    const code = [...loop.blocks].flatMap(ir.instructions);
    if (loop.blocks.size > 1 || code.some(isPerItem)) continue;
    const runs = code.flatMap((access) => {
      const bytes = bytesPerTurn(shapes, loop, access);
      return bytes ? [Math.floor((shapes.block.lanes * Math.min(4, module.sizeOf(accessedType(access)))) / bytes)] : [];
    });
    const turns = Math.min(Math.max(0, ...runs), shapes.isDivergentLoop(each) ? UNEVEN_TURNS : cpu.vectorBytes / 4);
    if (turns < 2 || turns * code.length > SIZE_LIMIT || (tripCount(ranges, loop)?.turns ?? turns) < turns) continue;
    const hint = builder.context.node(["llvm.loop.unroll.count", ir.constantMetadata(builder.i32(turns))]);
    ir.setLoopHints(ir.terminator(loop.header), [hint]);
    state.walksRows = true;
  }
}

/** How far an access moves on each turn, if neighbouring work-items are much further apart than that. */
function bytesPerTurn(shapes: Shapes, loop: Loop, access: ir.Instruction): number | undefined {
  const pointer = ir.accessedPointer(access);
  if (!pointer) return undefined;
  const { root, terms, scale } = shapes.subject.addresses.of(pointer);
  const moves = (value: ir.Value) => ir.isInstruction(value) && loop.blocks.has(ir.blockOf(value));
  const [moving, ...others] = terms.filter(({ value }) => moves(value));
  if (!moving || others.length > 0 || moves(root) || ir.opcode(root) === "alloca" || ir.opcode(moving.value) !== "phi")
    return undefined;
  const bytes = magnitude((constantStep(loop, moving.value as ir.Instruction) ?? 0n) * moving.factor * scale);
  const apart = likelyStride(shapes, pointer);
  return apart === undefined || magnitude(apart) > 4n * bytes ? Number(bytes) : undefined;
}
