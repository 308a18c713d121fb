/**
 * The passes that instrument a kernel. A probe is a call that the vectoriser makes once for each block of work-items,
 * with the number of active lanes and of all lanes as its last two arguments. Since it has an effect, no optimiser
 * changes how many work-items pass it.
 *
 *   for.body:                                for.body:
 *     ...               before inlining ->     call @__glasscl_probe_count(i32 7, i32 1, i32 1)
 *                       before codegen  ->     counts[7] += <active, lanes>
 */
import { CallGraph } from "../../analysis/call-graph.js";
import * as ir from "../../llvm/index.js";
import { PROBE } from "../../passes/kernel-state.js";
import type { Pass, PassState } from "../../passes/pass.js";
import { present } from "../../support/errors.js";
import { sourceBlocksOf } from "./source-blocks.js";

/** `memory(inaccessiblemem: readwrite)`, as LLVM encodes it. */
const OWN_MEMORY_ONLY = 0b1100;

function probe({ module, builder }: PassState, name: string, values: ir.Value[]): void {
  const all = [...values, builder.i32(1), builder.i32(1)];
  const func = module.declare(`${PROBE}${name}`, ir.functionType(module.context.void, all.map(ir.typeOf)));
  for (const attribute of ["nounwind", "willreturn", "nomerge"]) ir.addAttribute(func, "function", attribute);
  ir.addAttribute(func, "function", "memory", OWN_MEMORY_ONLY);
  builder.call(func, all);
}

/** Allocas stay together at the start of their function. */
const firstStatement = (block: ir.Block) =>
  present(ir.instructions(block).find((value) => ir.opcode(value) !== "phi" && ir.opcode(value) !== "alloca"));

export const insertCounters: Pass = {
  name: "insert-counters",
  run(state) {
    for (const [id, block] of sourceBlocksOf(state.module).entries()) {
      probe(state, "count", [state.builder.before(firstStatement(block)).i32(id)]);
    }
  },
};

/** A span ends before a call to the user's own code or to a barrier, and another begins after it, so none overlap. */
export const insertSpans: Pass = {
  name: "insert-spans",
  run(state) {
    const { module, builder } = state;
    const { i32, i64 } = module.context;
    const globalId = module.declare("__glasscl_global_id", ir.functionType(i64, [i32]));
    const barrier = module.findFunction("__glasscl_barrier");
    const calls = new CallGraph();
    const interrupts = (callee: ir.Func | undefined) =>
      callee && (ir.subprogramOf(callee) || (barrier && calls.reachedFrom(callee).has(barrier)));

    for (const [id, block] of sourceBlocksOf(module).entries()) {
      const breaks = ir.instructions(block).filter((value) => interrupts(ir.callee(value)));
      for (const start of [firstStatement(block), ...breaks.map((call) => present(ir.next(call)))]) {
        builder.before(start);
        probe(state, "begin", [
          builder.i32(id),
          ...[0, 1, 2].map((axis) => builder.call(globalId, [builder.i32(axis)])),
        ]);
      }
      for (const end of [...breaks, ir.terminator(block)]) {
        builder.before(end);
        probe(state, "end", []);
      }
    }
  },
};

/** Counts are kept on the stack, where they need no lock, and added to the totals when the entry point returns. */
export const lowerCounters: Pass = {
  name: "lower-counters",
  run({ module, builder }) {
    const counter = module.findFunction(`${PROBE}count`);
    const probes = counter ? ir.callsTo(counter) : [];
    if (!probes[0]) return;
    const { i64, ptr } = module.context;
    const entry = ir.functionOf(ir.blockOf(probes[0]));
    const idOf = (call: ir.Instruction) => present(ir.intValue(ir.operand(call, 0)), "a probe's constant id");
    const length = 2n * probes.reduce((most, call) => (idOf(call) < most ? most : idOf(call) + 1n), 0n);

    const counts = builder.atStart(entry).alloca(ir.arrayType(i64, Number(length)), 16);
    const bytes = builder.i64(8n * length);
    builder.intrinsic("memset", [counts, ir.zero(module.context.i8), bytes, ir.zero(module.context.i1)], [ptr, i64]);
    for (const call of probes) {
      for (const index of [0, 1]) {
        const place = builder.before(call).offset(counts, 16n * idOf(call) + 8n * BigInt(index));
        const lanes = builder.cast("zext", ir.operand(call, 1 + index), i64);
        builder.store(builder.binary("add", builder.load(i64, place), lanes), place);
      }
      ir.erase(call);
    }
    const add = module.declare("glasscl_add_counts", ir.functionType(module.context.void, [ptr, i64]));
    for (const end of ir.blocks(entry).map(ir.terminator)) {
      if (ir.opcode(end) === "ret") builder.before(end).call(add, [counts, builder.i64(length)]);
    }
  },
};
