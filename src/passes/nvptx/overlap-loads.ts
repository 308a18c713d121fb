/**
 * Marks short inner loops that read global memory to be unrolled a few times. A warp runs in order, so only then are
 * the loads of several turns under way at once. LLVM's own limit leaves out any loop that works on vectors.
 */
import { Flow } from "../../analysis/flow.js";
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import { present } from "../../support/errors.js";
import type { OneKernel } from "../kernel-state.js";

/** How many turns go together, for loops of up to so many instructions. */
const UNROLLINGS = [
  { size: 16, turns: 8 },
  { size: 64, turns: 4 },
];

const readsGlobal = (value: ir.Value) =>
  ir.opcode(value) === "load" && ir.addressSpace(ir.typeOf(ir.operand(value, 0))) === ADDRESS_SPACES.global;

export function overlapLoads({ builder, kernel }: OneKernel): void {
  const { loops } = new Flow(kernel);
  for (const loop of loops.filter((outer) => !loops.some(({ parent }) => parent === outer))) {
    const [code, latch] = [[...loop.blocks].flatMap(ir.instructions), ir.terminator(present(loop.latches[0]))];
    const turns = UNROLLINGS.find(({ size }) => code.length <= size)?.turns;
    if (!turns || !code.some(readsGlobal) || ir.hasLoopHints(latch)) continue;
    ir.setLoopHints(latch, [builder.context.node(["llvm.loop.unroll.count", ir.constantMetadata(builder.i32(turns))])]);
  }
}
