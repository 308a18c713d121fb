/**
 * Chooses the loops to unroll whole, and marks them for LLVM. Unrolling is worth most where it turns the indices of a
 * private array into constants, so that it can live in registers, or those of a local one between barriers.
 */
import { rootOf } from "../../analysis/addresses.js";
import { Flow, type Loop } from "../../analysis/flow.js";
import { tripCount } from "../../analysis/trip-count.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { BARRIER, type Body, type OneKernel } from "../kernel-state.js";
import { rangesOf } from "./fold-decided.js";
import { addTurnCounter } from "./turn-counter.js";

/** The most instructions that one unrolled loop may have, by what is gained. */
const LOOP_BUDGET = { privateArray: 6000, barrier: 900, plain: 700 };
/** The most that a body may grow to. */
const BODY_BUDGET = 16000;
const PLAIN_TURNS = 32;
/** For a loop that may end earlier, such as one in which a group loads a tile together. */
const BOUNDED_TURNS = 8;
/** A longer array would not fit in registers anyway. */
const ARRAY_BYTES = 1024;
/** On a CPU, beside this many instructions of code that branches, an access costs too little to pay for compiling each turn. */
const WORK_PER_ACCESS = 40;

export function markUnrolling({
  module,
  builder,
  bodies,
  request,
}: OneKernel & { bodies: Pick<Body, "func" | "ranges">[] }): void {
  const full = [builder.context.node(["llvm.loop.unroll.full"])];
  const never = [builder.context.node(["llvm.loop.unroll.disable"])];
  for (const [index, body] of bodies.entries()) {
    const flow = new Flow(body.func);
    let room = BODY_BUDGET - ir.allInstructions(body.func).length;
    const growth = new Map<Loop, number>();
    const ranges = rangesOf(flow, body.ranges);
    const chosen = new Map<Loop, number>();
    const staysRolled = (loop: Loop) => !request.gpu && !chosen.has(loop) && tripCount(ranges, loop)?.isFixed;
    for (const loop of flow.loops.toReversed()) {
      const code = [...loop.blocks].flatMap(ir.instructions);
      const size = loop.children.reduce((total, child) => total + (growth.get(child) ?? 0), code.length);
      const count = tripCount(ranges, loop);
      const turns = count && (count.isFixed || count.turns <= BOUNDED_TURNS) ? count.turns : Number.POSITIVE_INFINITY;
      const isMain = index === 0 && request.tier === "tuned";
      const branches = !request.gpu && loop.children.length === 0 && loop.blocks.size > 1;
      const fewAccesses = branches ? code.length / WORK_PER_ACCESS : 0;
      let budget = 0;
      if (countArrayAccesses(module, loop, code) > fewAccesses) budget = LOOP_BUDGET.privateArray;
      else if (isMain && code.some((value) => ir.calleeName(value) === BARRIER))
        budget = keepsCounterLinear(loop) ? 0 : LOOP_BUDGET.barrier;
      else if (isMain && turns <= PLAIN_TURNS && !loop.children.some(staysRolled)) budget = LOOP_BUDGET.plain;
      const unrolls = size * turns <= Math.min(budget, room + size);
      if (unrolls) {
        room -= size * (turns - 1);
        chosen.set(loop, turns);
      }
      // LLVM would unroll a small one unasked, and its copies of the inner loop could share nothing.
      if (!unrolls && size * turns <= LOOP_BUDGET.plain && loop.children.some(staysRolled))
        ir.setLoopHints(ir.terminator(present(loop.latches[0])), never);
      growth.set(loop, (unrolls ? size * turns : size) - code.length);
    }
    for (const [loop, turns] of chosen) ir.setLoopHints(countTurns(builder, flow, loop, turns), full);
  }
}

/**
 * Gives a loop a new latch that counts its turns, and claims that there are no more. LLVM only unrolls whole a loop
 * whose length it can work out itself. Returns the new back edge.
 */
function countTurns(builder: ir.Builder, flow: Flow, loop: Loop, turns: number): ir.Instruction {
  const [{ header }, latch] = [loop, present(loop.latches[0])];
  const next = ir.incomingFrom(addTurnCounter(builder, flow, loop, builder.context.i32), latch);
  const branch = ir.terminator(latch);
  const location = ir.nearestLocation(branch);
  const [counting, beyond] = [ir.appendBlock(flow.func, "counted"), ir.appendBlock(flow.func, "beyond")];
  ir.setSuccessor(branch, ir.successors(latch).indexOf(header), counting);
  ir.setMetadata(branch, "llvm.loop", undefined);
  ir.editPhis(builder, header, ({ value, block }) => ({ value, block: block === latch ? counting : block }));
  builder.atEnd(beyond, location).unreachable();
  builder.atEnd(counting, location);
  return builder.branch(builder.icmp("ult", next, BigInt(turns)), header, beyond);
}

/** A loop over tiles gains nothing from unrolling. One that halves or doubles a distance does. */
const keepsCounterLinear = (loop: Loop): boolean =>
  !ir
    .phis(loop.header)
    .some((phi) =>
      ir.incoming(phi).some(({ value }) => ["shl", "lshr", "ashr", "sdiv", "mul"].includes(ir.opcode(value))),
    );

/** Those of small private arrays, at places that the loop counts through. */
function countArrayAccesses(module: ir.Module, loop: Loop, code: readonly ir.Instruction[]): number {
  const counted = new Set<ir.Value>(
    ir.phis(loop.header).filter((phi) => ir.incoming(phi).some(({ value }) => ir.isConstant(value))),
  );
  return code.filter((value) => {
    if (ir.opcode(value) !== "load" && ir.operands(value).some((input) => counted.has(input))) counted.add(value);
    const root = ir.opcode(value) === "getelementptr" && counted.has(value) ? rootOf(value) : undefined;
    return root !== undefined && ir.opcode(root) === "alloca" && module.sizeOf(ir.allocatedType(root)) <= ARRAY_BYTES;
  }).length;
}
