/**
 * Puts back the branch round a square root or a division that only one arm of a `select` needs. LLVM computes both
 * arms, which is right for one work-item. A block of them can skip the slow arm whenever none wants it.
 *
 *   select %miss, inf, (sub %t, sqrt %gap)   ->   if (!%miss) sub %t, sqrt %gap
 */
import * as ir from "../../llvm/index.js";
import type { KernelState } from "../kernel-state.js";

export const isSlowArithmetic = (value: ir.Value): boolean =>
  ir.opcode(value) === "fdiv" || ir.intrinsicName(value) === "sqrt";

/** The arithmetic of a block that exists only for one user, in order. */
function onlyFor(user: ir.Instruction, value: ir.Value): ir.Instruction[] {
  if (!ir.isInstruction(value) || ir.blockOf(value) !== ir.blockOf(user) || ir.users(value).length > 1) return [];
  if (!ir.isBinary(ir.opcode(value)) && ir.opcode(value) !== "fneg" && !isSlowArithmetic(value)) return [];
  return [...[...new Set(ir.operands(value))].flatMap((input) => onlyFor(value, input)), value];
}

export function branchRoundSlowArms({ builder, bodies }: KernelState): void {
  const isChoice = (value: ir.Value) => ir.opcode(value) === "select" && ir.isFloat(ir.typeOf(value));
  for (const select of bodies
    .flatMap(({ func }) => ir.allInstructions(func))
    .filter(isChoice)
    .reverse()) {
    const [condition, ifTrue, ifFalse] = ir.operands(select) as [ir.Value, ir.Value, ir.Value];
    const [first, second] = [onlyFor(select, ifTrue), onlyFor(select, ifFalse)];
    if (ifTrue === ifFalse || first.some(isSlowArithmetic) === second.some(isSlowArithmetic)) continue;
    const arm = (code: ir.Instruction[], value: ir.Value) => () => {
      if (code.some(isSlowArithmetic)) for (const instruction of code) builder.move(instruction);
      return [value];
    };
    const rest = ir.splitBefore(builder, select);
    // A select may choose by poison, and a branch may not.
    const [chosen = select] = ir.buildChoice(
      builder,
      builder.freeze(condition),
      arm(first, ifTrue),
      arm(second, ifFalse),
    );
    builder.jump(rest);
    ir.replace(select, chosen);
  }
}
