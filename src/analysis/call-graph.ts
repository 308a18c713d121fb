/** Which functions a function reaches, and which use a global. */
import * as ir from "../llvm/index.js";

export class CallGraph {
  readonly #calls = new Map<ir.Func, ir.Instruction[]>();

  /** The calls in a function, in order. */
  callsIn(func: ir.Func): ir.Instruction[] {
    const calls = this.#calls.get(func) ?? ir.allInstructions(func).filter((value) => ir.opcode(value) === "call");
    this.#calls.set(func, calls);
    return calls;
  }

  /** A function and all that it calls, declarations included. */
  reachedFrom(root: ir.Func): Set<ir.Func> {
    const reached = new Set([root]);
    for (const func of reached) {
      for (const callee of this.callsIn(func).map(ir.callee)) if (callee) reached.add(callee);
    }
    return reached;
  }
}

/** The instructions that use a global, directly or inside constants. */
export function instructionsUsing(global: ir.Value): ir.Instruction[] {
  const found = new Set([global]);
  for (const value of found) if (!ir.isInstruction(value)) for (const user of ir.users(value)) found.add(user);
  return [...found].filter(ir.isInstruction);
}

export const enclosingFunction = (instruction: ir.Instruction): ir.Func => ir.functionOf(ir.blockOf(instruction));
