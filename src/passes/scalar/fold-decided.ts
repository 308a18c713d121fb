/**
 * Replaces each comparison, minimum, maximum and remainder whose outcome the ranges of its operands decide:
 *
 *   x in [3, 1020]:   smax(x - 3, 0)  ->  x - 3        icmp slt x, 1024  ->  true
 */
import { Flow } from "../../analysis/flow.js";
import { compare, type Interval, onlyValue } from "../../analysis/intervals.js";
import { Ranges } from "../../analysis/ranges.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import type { KernelState } from "../kernel-state.js";

/** The test under which an operation gives its first operand. */
const KEEPS_FIRST: Partial<Record<string, ir.IntPredicate>> = {
  smin: "sle",
  smax: "sge",
  umin: "ule",
  umax: "uge",
  urem: "ult",
  srem: "ult",
};
const MIRRORED: Partial<Record<string, ir.IntPredicate>> = { smin: "sge", smax: "sle", umin: "uge", umax: "ule" };

const operation = (value: ir.Value): string => ir.intrinsicName(value) ?? ir.opcode(value);

export const isDecision = (value: ir.Value): boolean =>
  (ir.opcode(value) === "icmp" || operation(value) in KEEPS_FIRST) && ir.isInteger(ir.typeOf(ir.operand(value, 0)));

/** What a decision always gives, if the ranges settle it. */
export function outcome(ranges: Ranges, decision: ir.Value): ir.Value | undefined {
  const constant = onlyValue(ranges.of(decision));
  if (constant !== undefined) return ir.constantInt(ir.typeOf(decision), constant);
  const [first, second] = [ir.operand(decision, 0), ir.operand(decision, 1)];
  const holds = (predicate: ir.IntPredicate | undefined) =>
    predicate && compare(predicate, ranges.of(first), ranges.of(second), ir.bitsOf(ir.typeOf(first)));
  if (operation(decision) === "srem" && ranges.of(second).low < 0n) return undefined;
  if (holds(KEEPS_FIRST[operation(decision)])) return first;
  return holds(MIRRORED[operation(decision)]) ? second : undefined;
}

export function rangesOf(flow: Flow, parameterRanges: ReadonlyMap<number, Interval>): Ranges {
  const parameters = ir.parameters(flow.func);
  return new Ranges(flow, new Map([...parameterRanges].map(([index, range]) => [present(parameters[index]), range])));
}

export function foldDecided({ bodies }: KernelState): void {
  for (const body of bodies) {
    const flow = new Flow(body.func);
    const ranges = rangesOf(flow, body.ranges);
    const decisions = flow.blocks.flatMap(ir.instructions).filter(isDecision);
    const outcomes = decisions.map((decision) => ({ decision, value: outcome(ranges, decision) }));
    // Last first, since one's outcome may be an earlier decision.
    for (const { decision, value } of outcomes.reverse()) if (value) ir.replace(decision, value);
  }
}
