/**
 * Parts the two selects of `fmin` and `fmax` again, which instcombine joins. The inner one is then one instruction:
 *
 *   select (isnan(a) | b > a), b, a   ->   select isnan(a), b, (select (b > a), b, a)
 *
 * instcombine must not run again.
 */
import * as ir from "../../llvm/index.js";
import type { KernelState } from "../kernel-state.js";

export function fuseExtrema({ module, builder }: KernelState): void {
  for (const select of module.functions().flatMap(ir.allInstructions)) {
    if (ir.opcode(select) !== "select") continue;
    const [condition, b, a] = ir.operands(select) as [ir.Value, ir.Value, ir.Value];
    const tests = alternatives(condition);
    const isOrder = (test: ir.Value) =>
      ir.opcode(test) === "fcmp" &&
      ["olt", "ogt"].includes(ir.floatPredicate(test)) &&
      [a, b].every((value) => ir.operands(test).includes(value));
    const [order, other] = [tests.find(isOrder), tests.find((test) => !isOrder(test))];
    if (!order || !other || ir.opcode(other) !== "fcmp" || ir.floatPredicate(other) !== "uno") continue;
    if (ir.operand(other, 0) !== a || !ir.isConstant(ir.operand(other, 1))) continue;
    builder.before(select);
    ir.replace(select, builder.select(other, b, builder.select(builder.copy(order as ir.Instruction), b, a)));
  }
}

function alternatives(condition: ir.Value): ir.Value[] {
  if (ir.opcode(condition) === "or") return ir.operands(condition);
  if (ir.opcode(condition) !== "select" || ir.operand(condition, 1) !== ir.allOnes(ir.typeOf(condition))) return [];
  return [ir.operand(condition, 0), ir.operand(condition, 2)];
}
