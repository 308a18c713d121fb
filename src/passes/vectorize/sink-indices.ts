/**
 * Builds a gather's or a scatter's addresses again in its own block:
 *
 *   %wide = sext %index                          %wide = sext %index
 *   ...                                     ->   ...
 *   later: gather(gep(%base, %wide))             later: gather(gep(%base, sext %index))
 *
 * The back end sees one block at a time, and would take the indices for 64 bits wide. No CSE may follow.
 */
import * as ir from "../../llvm/index.js";
import type { KernelState } from "../kernel-state.js";

const POINTERS: Partial<Record<string, number>> = { "masked.gather": 0, "masked.scatter": 1 };

export function sinkIndices({ module, builder }: KernelState): void {
  for (const access of module.functions().flatMap(ir.allInstructions)) {
    const place = POINTERS[ir.intrinsicName(access) ?? ""];
    if (place === undefined) continue;
    const pointers = ir.operand(access, place);
    if (!ir.isInstruction(pointers) || ir.opcode(pointers) !== "getelementptr") continue;
    const inputs = ir.operands(pointers);
    const isDistantExtension = (value: ir.Value): value is ir.Instruction =>
      ir.isInstruction(value) &&
      ["sext", "zext"].includes(ir.opcode(value)) &&
      ir.blockOf(value) !== ir.blockOf(access);
    if (!inputs.some(isDistantExtension)) continue;
    builder.before(access);
    const near = inputs.map((input) => (isDistantExtension(input) ? builder.copy(input) : input));
    ir.setOperand(access, place, builder.copy(pointers, near));
  }
}
