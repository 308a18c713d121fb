/**
 * Recognises the loop in which a kernel makes its own atomic operation:
 *
 *   do { old = *p; } while (atomic_cmpxchg(p, old, f(old)) != old);
 *
 * It goes round only when another work-item has changed `*p`, so unlike a lock it waits for no one.
 */
import * as ir from "../llvm/index.js";
import type { Flow, Loop } from "./flow.js";

const isField = (value: ir.Value, exchange: ir.Value, field: number): boolean =>
  ir.opcode(value) === "extractvalue" && ir.operand(value, 0) === exchange && ir.aggregateIndices(value)[0] === field;

/** The loop's compare-and-exchange, if it is such a loop. */
export function findRetry(flow: Flow, loop: Loop): ir.Instruction | undefined {
  const code = loop.children.length === 0 ? [...loop.blocks].flatMap(ir.instructions) : [];
  const exchange = code.find((value) => ir.opcode(value) === "cmpxchg");
  if (!exchange) return undefined;
  const isInside = (value: ir.Value) => ir.isInstruction(value) && loop.blocks.has(ir.blockOf(value));
  const pointer = ir.operand(exchange, 0);

  const isFresh = (value: ir.Value, mayBePhi: boolean): boolean => {
    if (!isInside(value)) return false;
    if (ir.opcode(value) === "bitcast") return isFresh(ir.operand(value, 0), mayBePhi);
    if (ir.opcode(value) === "load") return ir.operand(value, 0) === pointer;
    if (ir.opcode(value) !== "phi" || !mayBePhi) return isField(value, exchange, 0);
    return ir
      .incoming(value as ir.Instruction)
      .every((entry) => !loop.blocks.has(entry.block) || isFresh(entry.value, false));
  };
  const holdsOnSuccess = (test: ir.Value): boolean => {
    if (ir.opcode(test) === "or") return ir.operands(test).some(holdsOnSuccess);
    const isOr = ir.opcode(test) === "select" && ir.intValue(ir.operand(test, 1)) === -1n;
    return isOr ? [0, 2].some((index) => holdsOnSuccess(ir.operand(test, index))) : isField(test, exchange, 1);
  };
  const endsOnSuccess = (block: ir.Block) => {
    const [test, [taken]] = [ir.branchCondition(ir.terminator(block)), ir.successors(block)];
    const isOnEveryTurn = loop.latches.every((latch) => flow.dominates(block, latch));
    return test && taken && holdsOnSuccess(test) && !loop.blocks.has(taken) && isOnEveryTurn;
  };
  const retries = !isInside(pointer) && isFresh(ir.operand(exchange, 1), true) && [...loop.blocks].some(endsOnSuccess);
  return retries ? exchange : undefined;
}
