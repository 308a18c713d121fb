/**
 * Skips an atomic minimum, maximum, `and` or `or` that would change nothing. On x86 each is a locked loop, while the
 * test is a plain load, which vectorises:
 *
 *   atomic_min(p, v)   ->   if (min(*p, v) != *p) atomic_min(p, v)
 *
 * The load stands for a relaxed atomic that wrote back what it read, so the atomic must be relaxed and its result unused.
 */
import * as ir from "../../llvm/index.js";
import { updated } from "../atomic-operations.js";
import type { KernelState } from "../kernel-state.js";

const MOSTLY_IDLE: readonly ir.AtomicOperation[] = ["min", "max", "umin", "umax", "and", "or"];

export const isRelaxedUpdate = (value: ir.Instruction): boolean =>
  ir.opcode(value) === "atomicrmw" && ir.ordering(value) === "monotonic" && !ir.isUsed(value);

export function pretestAtomics({ builder, bodies }: KernelState): void {
  for (const atomic of bodies.flatMap(({ func }) => ir.allInstructions(func)).filter(isRelaxedUpdate)) {
    const operation = ir.atomicOperation(atomic);
    if (!MOSTLY_IDLE.includes(operation)) continue;
    const rest = ir.splitBefore(builder, atomic);
    const old = builder.load(ir.typeOf(atomic), ir.operand(atomic, 0));
    ir.buildIf(builder, builder.icmp("ne", updated(builder, operation, old, ir.operand(atomic, 1)), old), () =>
      builder.move(atomic),
    );
    builder.jump(rest);
  }
}
