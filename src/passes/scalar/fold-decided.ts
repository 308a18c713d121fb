/**
 * Simplifies each comparison, minimum, maximum and division whose outcome the ranges of its operands decide:
 *
 *   x in [3, 1020]:   smax(x - 3, 0)  ->  x - 3        icmp slt x, 1024  ->  true        (x + 1023) % 1024  ->  x - 1
 *
 * A signed division of what is never negative becomes unsigned.
 */
import { Flow } from "../../analysis/flow.js";
import { compare, type Interval, onlyValue, unsigned } from "../../analysis/intervals.js";
import { Ranges } from "../../analysis/ranges.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import type { KernelState } from "../kernel-state.js";

/** For each choice, the test under which it gives its first operand, and the one under which it gives its second. */
const CHOICES: Partial<Record<string, [ir.IntPredicate, ir.IntPredicate]>> = {
  smin: ["sle", "sge"],
  smax: ["sge", "sle"],
  umin: ["ule", "uge"],
  umax: ["uge", "ule"],
};
const UNSIGNED: Partial<Record<string, ir.BinaryOpcode>> = { sdiv: "udiv", srem: "urem" };

/** The constant by which an instruction takes a remainder. */
function modulus(value: ir.Value): bigint | undefined {
  const code = ir.opcode(value);
  const constant = ["urem", "srem", "and"].includes(code) ? ir.intValue(ir.operand(value, 1)) : undefined;
  if (constant === undefined || constant <= 0n) return undefined;
  if (code !== "and") return constant;
  return (constant & (constant + 1n)) === 0n ? constant + 1n : undefined;
}

export const isDecision = (value: ir.Value): boolean =>
  (ir.opcode(value) === "icmp" || (ir.intrinsicName(value) ?? "") in CHOICES || modulus(value) !== undefined) &&
  ir.isInteger(ir.typeOf(ir.operand(value, 0)));

/** A constant, or one of the operands less a constant. */
type Outcome = { constant: bigint } | { operand: number; less: bigint };

/** What a decision always gives, if the ranges settle it. */
export function outcome(ranges: Ranges, decision: ir.Value): Outcome | undefined {
  const constant = onlyValue(ranges.of(decision));
  if (constant !== undefined) return { constant };
  const [first, second] = [ranges.of(ir.operand(decision, 0)), ranges.of(ir.operand(decision, 1))];
  const bits = ir.bitsOf(ir.typeOf(ir.operand(decision, 0)));
  const divisor = modulus(decision);
  if (divisor !== undefined) {
    const { low, high } = ir.opcode(decision) === "srem" ? first : unsigned(first, bits);
    return low / divisor === high / divisor ? { operand: 0, less: (low / divisor) * divisor } : undefined;
  }
  const operand =
    CHOICES[ir.intrinsicName(decision) ?? ""]?.findIndex((test) => compare(test, first, second, bits)) ?? -1;
  return operand < 0 ? undefined : { operand, less: 0n };
}

export function rangesOf(flow: Flow, parameterRanges: ReadonlyMap<number, Interval>): Ranges {
  const parameters = ir.parameters(flow.func);
  return new Ranges(flow, new Map([...parameterRanges].map(([index, range]) => [present(parameters[index]), range])));
}

export function foldDecided({ builder, bodies }: KernelState): void {
  for (const body of bodies) {
    const flow = new Flow(body.func);
    const ranges = rangesOf(flow, body.ranges);
    const isNatural = (value: ir.Value) => ir.isInteger(ir.typeOf(value)) && ranges.of(value).low >= 0n;
    const findings = flow.blocks.flatMap(ir.instructions).map((instruction) => {
      const code = UNSIGNED[ir.opcode(instruction)];
      return {
        instruction,
        decided: isDecision(instruction) ? outcome(ranges, instruction) : undefined,
        simpler: code && ir.operands(instruction).every(isNatural) ? code : undefined,
      };
    });
    for (const { instruction, decided, simpler } of findings) {
      if (decided && "constant" in decided)
        ir.replace(instruction, ir.constantInt(ir.typeOf(instruction), decided.constant));
      else if (decided) {
        const kept = ir.operand(instruction, decided.operand);
        ir.replace(
          instruction,
          decided.less === 0n ? kept : builder.before(instruction).binary("add", kept, -decided.less),
        );
      } else if (simpler) {
        ir.replace(
          instruction,
          builder.before(instruction).binary(simpler, ir.operand(instruction, 0), ir.operand(instruction, 1)),
        );
      }
    }
  }
}
