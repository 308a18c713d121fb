/**
 * Decides whether a kernel that its author has already vectorised keeps its own vectors. Splitting them would cost a
 * transposition at every access, and many registers. Its work-items can still run side by side, as rows of one lane.
 */
import { Flow } from "../../analysis/flow.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import type { KernelState } from "../kernel-state.js";

/** So many of the tuned tier's candidates keep the vectors, and one more splits them. */
export const KEPT_CANDIDATES = 2;

export function keepVectors(state: KernelState): void {
  const { module, cpu, request } = state;
  const flow = new Flow(present(state.bodies[0]).func);
  let [wide, all] = [0, 0];
  for (const block of flow.blocks) {
    const weight = flow.weightOf(block);
    for (const instruction of ir.instructions(block)) {
      if (!ir.isBinary(ir.opcode(instruction)) && !ir.intrinsicName(instruction)) continue;
      const type = ir.typeOf(instruction);
      all += weight * ir.laneCount(type);
      const lanes = ir.laneCount(type);
      if (lanes >= 16 || (lanes >= 8 && module.sizeOf(type) >= cpu.vectorBytes / 2)) wide += weight * lanes;
    }
  }
  if (wide > 0.8 * all) state.keepsVectors = (request.candidate ?? 0) < KEPT_CANDIDATES;
}
