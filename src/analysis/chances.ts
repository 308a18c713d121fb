/**
 * A generous guess at how often a work-item reaches each block, for each time that it starts the block's scope. Only
 * tests for equality count, which seldom hold. So what lies behind several, such as a search's hit, is seen to be rare.
 */
import * as ir from "../llvm/index.js";
import type { Node, Scope } from "./scopes.js";

const EQUAL = 0.15;
const DEEPEST = 8;

export function findChances(whole: Scope): Map<Node, number> {
  const chances = new Map<Node, number>();
  // Inner scopes first, so that a loop's header ends up with the chance of the loop.
  for (const scope of whole.all().toReversed()) {
    const own = new Map<Node, number>();
    for (const [position, node] of scope.order.entries()) {
      if (typeof node === "string") continue;
      const chance = position === 0 ? 1 : Math.min(1, own.get(node) ?? 0);
      chances.set(node, chance);
      const condition = scope.inner.has(node) ? undefined : ir.branchCondition(ir.terminator(node));
      for (const [index, to] of scope.successors(node).entries())
        own.set(to, (own.get(to) ?? 0) + chance * (condition ? chanceOf(condition, index === 0) : 1));
    }
  }
  return chances;
}

function chanceOf(condition: ir.Value, wanted: boolean, depth = 0): number {
  const code = ir.opcode(condition);
  if (code === "icmp") {
    // Flags and parities are tested against zero.
    const isRare = ir.intPredicate(condition) === (wanted ? "eq" : "ne") && !ir.isZero(ir.operand(condition, 1));
    return isRare ? EQUAL : 1;
  }
  const parts = depth < DEEPEST ? allOf(condition, wanted) : [];
  return parts.reduce((chance, part) => chance * chanceOf(part, wanted, depth + 1), 1);
}

/** The conditions that must all have a value, for one that is made of them to have it. */
function allOf(condition: ir.Value, wanted: boolean): ir.Value[] {
  const code = ir.opcode(condition);
  if (code === (wanted ? "and" : "or")) return ir.operands(condition);
  if (code !== "select") return [];
  const [first, ifTrue, ifFalse] = ir.operands(condition) as [ir.Value, ir.Value, ir.Value];
  if (wanted) return ir.isZero(ifFalse) ? [first, ifTrue] : [];
  return ir.intValue(ifTrue) === -1n ? [first, ifFalse] : [];
}
