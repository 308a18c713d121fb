/**
 * Marks short inner loops that read global memory to be unrolled a few times. A warp runs in order, so only then are
 * the loads of several turns under way at once. LLVM's own limit leaves out any loop that works on vectors.
 */
import { Flow } from "../../analysis/flow.js";
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import { present } from "../../support/errors.js";
import type { GpuState } from "./state.js";

const TURNS = [64, 32, 16, 8, 4, 2];

const readsGlobal = (value: ir.Value) =>
  ir.opcode(value) === "load" && ir.addressSpace(ir.typeOf(ir.operand(value, 0))) === ADDRESS_SPACES.global;

export function overlapLoads({ builder, kernel, layout }: GpuState): void {
  const { loops } = new Flow(kernel);
  for (const loop of loops.filter((outer) => !loops.some(({ parent }) => parent === outer))) {
    const [code, latch] = [[...loop.blocks].flatMap(ir.instructions), ir.terminator(present(loop.latches[0]))];
    const turns = TURNS.find((count) => count * code.length <= present(layout).loopBudget);
    if (!turns || !code.some(readsGlobal) || ir.hasLoopHints(latch)) continue;
    ir.setLoopHints(latch, [builder.context.node(["llvm.loop.unroll.count", ir.constantMetadata(builder.i32(turns))])]);
  }
}
