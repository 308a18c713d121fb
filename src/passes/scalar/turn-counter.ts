/** Gives a loop with one latch a counter of its turns, from 0. */
import type { Flow, Loop } from "../../analysis/flow.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";

export function addTurnCounter(builder: ir.Builder, flow: Flow, { header, latches }: Loop, type: ir.Type): ir.Value {
  const turn = builder.before(present(ir.instructions(header)[0])).phi(type, "turn");
  const next = builder.before(ir.terminator(present(latches[0]))).binary("add", turn, 1n);
  for (const from of flow.predecessors(header))
    ir.addIncoming(turn, latches.includes(from) ? next : ir.zero(type), from);
  return turn;
}
