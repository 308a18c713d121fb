/**
 * Turns a pointer that a loop moves by a constant into an index, so that the analyses of addresses can see its start:
 *
 *   for (p = row; p != end; p++) ... *p   ->   for (k = 0; &row[k] != end; k++) ... row[k]
 *
 * It needs loops with one entry and one latch.
 */
import { Addresses } from "../../analysis/addresses.js";
import { Flow, onEntry, onRepeat } from "../../analysis/flow.js";
import { magnitude } from "../../analysis/intervals.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import type { KernelState } from "../kernel-state.js";
import { rangesOf } from "./fold-decided.js";
import { addTurnCounter } from "./turn-counter.js";

export function countPointers({ module, builder, bodies, request }: KernelState): void {
  const body = present(bodies[0]);
  const flow = new Flow(body.func);
  const pointers = flow.loops.flatMap((loop) =>
    ir
      .phis(loop.header)
      .flatMap((phi) => (ir.isPointer(ir.typeOf(phi)) && ir.incoming(phi).length === 2 ? [{ loop, phi }] : [])),
  );
  if (pointers.length === 0) return;
  const addresses = new Addresses(module, rangesOf(flow, body.ranges), false);
  const walks = pointers.flatMap(({ loop, phi }) => {
    const { root, terms, constant: step } = addresses.of(onRepeat(loop, phi).value);
    return root === phi && terms.length === 0 && step !== 0n ? [{ loop, phi, step }] : [];
  });

  const { i8, i32, i64 } = module.context;
  // No object of a compact launch has room for more steps than 32 bits count.
  const type = request.facts.compact ? i32 : i64;
  for (const { loop, phi, step } of walks) {
    const entry = onEntry(loop, phi);
    const turn = addTurnCounter(builder, flow, loop, type);
    const turns = builder.before(ir.firstOrdinary(loop.header)).cast("sext", turn, i64);
    const index = step > 0n ? turns : builder.binary("sub", builder.i64(0), turns);
    ir.replace(phi, builder.gep(ir.arrayType(i8, Number(magnitude(step))), entry.value, [index]));
  }
}
