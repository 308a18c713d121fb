/**
 * Moves each loop that retries a compare-and-exchange into a function, which work-items then call one at a time:
 *
 *   loop: ... cmpxchg %p ...; br %changed, %done, %loop     ->     call @glasscl.retry(%p, ...)
 *
 * Lanes that took their turns together would spoil each other's tries. It needs loops in LCSSA form with one exit. The
 * function has no line table, so when it is inlined again its code takes the line of the exchange.
 */
import { Flow, type Loop } from "../../analysis/flow.js";
import { findRetry } from "../../analysis/retry-loops.js";
import { isPerItem } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { type KernelState, RETRY } from "../kernel-state.js";

export function outlineRetries(state: KernelState): void {
  for (const { func } of state.bodies) {
    if (!ir.allInstructions(func).some((value) => ir.opcode(value) === "cmpxchg")) continue;
    while (outlineOne(state, new Flow(func)));
  }
}

function outlineOne(state: KernelState, flow: Flow): boolean {
  const hasOtherEffect = (value: ir.Instruction) => ir.opcode(value) === "call" && isPerItem(value);
  for (const loop of flow.loops) {
    const exchange = findRetry(flow, loop);
    if (!exchange || [...loop.blocks].flatMap(ir.instructions).some(hasOtherEffect)) continue;
    outline(state, flow, loop, ir.nearestLocation(exchange));
    return true;
  }
  return false;
}

function outline({ module, builder }: KernelState, flow: Flow, loop: Loop, location: ir.Location | undefined): void {
  const before = present(flow.predecessors(loop.header).find((block) => !loop.blocks.has(block)));
  const exit = present(flow.exits(loop)[0]);
  const rest = ir.splitBefore(builder, ir.firstOrdinary(exit));
  const results = ir.instructions(exit);
  const blocks = new Set([...loop.blocks, exit]);
  const isOutside = (value: ir.Value) =>
    ir.isArgument(value) || (ir.isInstruction(value) && !blocks.has(ir.blockOf(value)));
  const inputs = [...new Set([...blocks].flatMap(ir.instructions).flatMap(ir.operands).filter(isOutside))];

  const type = results.length > 0 ? builder.context.struct(results.map(ir.typeOf)) : builder.context.void;
  const func = module.addFunction(RETRY, ir.functionType(type, inputs.map(ir.typeOf)));
  ir.setLinkage(func, "internal");
  for (const attribute of ["alwaysinline", "nounwind", "null_pointer_is_valid"])
    ir.addAttribute(func, "function", attribute);

  const jump = ir.terminator(before);
  const call = builder.before(jump).locate(location).call(func, inputs);
  for (const [field, phi] of results.entries()) ir.replaceUses(phi, builder.extractValue(call, field));
  ir.setSuccessor(jump, 0, rest);

  const entry = ir.appendBlock(func);
  builder.atEnd(entry).jump(loop.header);
  for (const block of blocks) ir.moveBlockInto(block, func);
  builder.atEnd(exit);
  const gather = (whole: ir.Value, phi: ir.Value, field: number) => builder.insertValue(whole, phi, field);
  builder.ret(results.length > 0 ? results.reduce(gather, ir.poison(type)) : undefined);
  ir.editPhis(builder, loop.header, ({ value, block }) => ({ value, block: block === before ? entry : block }));
  const parameters = ir.parameters(func);
  for (const instruction of ir.allInstructions(func)) {
    ir.setLocation(instruction, undefined);
    ir.setMetadata(instruction, "llvm.loop", undefined);
    for (const [index, input] of ir.operands(instruction).entries())
      if (inputs.includes(input)) ir.setOperand(instruction, index, present(parameters[inputs.indexOf(input)]));
  }
}
