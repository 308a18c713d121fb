/**
 * Turns a few cheap branches on which work-items differ into selects:
 *
 *   if (a < b || (a == b && j < id)) rank++   ->   rank = (a < b | (a == b & j < id)) ? rank + 1 : rank
 *
 * A vector would run every arm anyway. This way it keeps no mask for each and tests none, and the arms can share work.
 * It needs what the vectoriser needs, and leaves dead blocks behind.
 */
import { Flow } from "../../analysis/flow.js";
import { Scope } from "../../analysis/scopes.js";
import { isPerItem, type Shapes } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { entryOf } from "../../support/maps.js";
import type { KernelState } from "../kernel-state.js";
import { isSlowArithmetic } from "../scalar/branch-round-slow-arms.js";
import { DIVISIONS } from "./divide.js";
import { withoutPromises } from "./emit-arithmetic.js";
import { plainShapes } from "./survey.js";

/** The most instructions in all the arms, counting once what they have in common. More is worth trying to skip. */
const MOST_WORK = 20;
const MOST_ARMS = 12;

const PURE: ir.Opcode[] = ["icmp", "fcmp", "select", "fneg", "freeze", "getelementptr", "phi"];

interface Region {
  head: ir.Block;
  /** Each after all that lead to it. */
  arms: ir.Block[];
  join: ir.Block;
}

export function flattenBranches(state: KernelState): void {
  for (const body of state.bodies) {
    const flow = new Flow(body.func);
    let shapes: Shapes | undefined;
    const taken = new Set<ir.Block>();
    const regions = new Scope(flow).all().flatMap((scope) =>
      scope.order.flatMap((head) => {
        if (typeof head === "string" || taken.has(head) || scope.inner.has(head)) return [];
        const region = ir.successors(head).length > 1 ? findRegion(flow, scope, head) : undefined;
        if (!region) return [];
        shapes ??= plainShapes(state, body);
        if (!shapes.isDivergentBranch(head)) return [];
        for (const arm of region.arms) taken.add(arm);
        return [region];
      }),
    );
    for (const region of regions) flatten(state.builder, region);
    state.hasFlattened ||= regions.length > 0;
  }
}

function findRegion(flow: Flow, scope: Scope, head: ir.Block): Region | undefined {
  const join = scope.postDominator(head);
  if (typeof join !== "number") return undefined;
  const reached = new Set(scope.successors(head));
  for (const node of reached) {
    if (node === join) continue;
    if (reached.size > MOST_ARMS || typeof node === "string" || scope.inner.has(node)) return undefined;
    if (flow.isRare(node) || !flow.dominates(head, node) || ir.successors(node).length === 0) return undefined;
    for (const to of scope.successors(node)) reached.add(to);
  }
  const arms = [...reached]
    .filter((node): node is ir.Block => node !== join)
    .sort((left, right) => scope.position(left) - scope.position(right));
  const code = arms.flatMap((arm) => ir.instructions(arm).slice(0, -1));
  return code.every(isCheap) && distinctWork(code) <= MOST_WORK ? { head, arms, join } : undefined;
}

function isCheap(value: ir.Instruction): boolean {
  const code = ir.opcode(value);
  if (isSlowArithmetic(value) || DIVISIONS.includes(code) || code === "frem" || isPerItem(value)) return false;
  if (code === "call") return ir.hasAttribute(present(ir.callee(value)), "function", "speculatable");
  return ir.isBinary(code) || ir.isCast(code) || PURE.includes(code);
}

function distinctWork(code: readonly ir.Instruction[]): number {
  const [firsts, same] = [new Map<string, ir.Value>(), new Map<ir.Value, ir.Value>()];
  for (const value of code) {
    const inputs = ir.operands(value).map((input) => same.get(input) ?? input);
    same.set(
      value,
      entryOf(firsts, `${ir.opcode(value)} ${inputs.join()}`, () => value),
    );
  }
  return firsts.size;
}

function flatten(builder: ir.Builder, { head, arms, join }: Region): void {
  const branch = ir.terminator(head);
  const [yes, no] = [ir.allOnes(builder.context.i1), ir.zero(builder.context.i1)];
  /** For each block, the blocks that lead to it, and whether a work-item came that way. */
  const ways = new Map<ir.Block, Map<ir.Block, ir.Value>>();
  // These are selects, since an arm that is not taken may give poison.
  const both = (first: ir.Value, second: ir.Value) => builder.select(first, second, no);
  const either = (first: ir.Value, second: ir.Value) => builder.select(first, yes, second);
  const leave = (from: ir.Block, reached: ir.Value) => {
    const condition = ir.branchCondition(ir.terminator(from));
    builder.before(branch).locate(ir.nearestLocation(ir.terminator(from)));
    for (const [index, to] of ir.successors(from).entries()) {
      const taken = condition ? both(reached, index === 0 ? condition : builder.not(condition)) : reached;
      const known = entryOf(ways, to, () => new Map());
      known.set(from, either(known.get(from) ?? no, taken));
    }
  };
  const choose = (phi: ir.Instruction) => {
    const known = present(ways.get(ir.blockOf(phi)));
    const [last, ...others] = ir.incoming(phi).filter(({ block }) => known.has(block));
    return others.reduce(
      (otherwise, { value, block }) => builder.select(present(known.get(block)), value, otherwise),
      present(last).value,
    );
  };

  leave(head, yes);
  for (const arm of arms) {
    for (const phi of ir.phis(arm)) ir.replace(phi, choose(phi));
    for (const instruction of ir.instructions(arm).slice(0, -1)) builder.move(withoutPromises(instruction));
    leave(arm, [...present(ways.get(arm)).values()].reduce(either));
  }
  // The arms stay as dead code, so the join's phis keep their entries.
  const passage = ir.appendBlock(ir.functionOf(head), "flattened");
  for (const phi of ir.phis(join)) ir.addIncoming(phi, choose(phi), passage);
  const [location, wasDirect] = [ir.nearestLocation(branch), ir.successors(head).includes(join)];
  builder.jump(passage);
  ir.erase(branch);
  builder.atEnd(passage, location).jump(join);
  if (wasDirect) ir.editPhis(builder, join, (entry) => (entry.block === head ? undefined : entry));
}
