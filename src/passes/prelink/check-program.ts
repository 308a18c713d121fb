/** Rejects, at the user's line, a linked program that could not be made into code. Dead code must be gone. */

import { CallGraph, instructionsUsing } from "../../analysis/call-graph.js";
import * as ir from "../../llvm/index.js";
import { spellFunction } from "../../opencl/mangling.js";
import { LIMITS } from "../../support/limits.js";
import { checkKernelSizes } from "./check-limits.js";
import { refuse } from "./refuse.js";
import type { ProgramState } from "./state.js";

/** Symbols that later stages give a meaning. NVPTX's intrinsics come from clang's target, which is not the real one. */
const PROVIDED_LATER = /^(__glasscl_|llvm\.(?!nvvm\.))/;

export function checkProgram(state: ProgramState): void {
  const { module, kernels } = state;
  for (const global of [...module.functions(), ...module.globals()].filter(ir.isDeclaration)) {
    const [symbol, [use]] = [ir.nameOf(global), instructionsUsing(global)];
    if (!use || PROVIDED_LATER.test(symbol)) continue;
    refuse(
      use,
      ir.isFunction(global)
        ? `the function '${spellFunction(symbol)}' is not defined by the program, nor supported as a built-in`
        : `the variable '${symbol}' is declared but not defined`,
    );
  }

  const graph = new CallGraph();
  /** How many calls deep each function goes. */
  const depths = new Map<ir.Func, number>();
  const visit = (func: ir.Func, callers: ir.Func[]): number => {
    let depth = depths.get(func) ?? 0;
    if (depths.has(func)) return depth;
    const path = [...callers, func];
    for (const call of graph.callsIn(func)) {
      const callee = ir.callee(call) ?? refuse(call, "inline assembly and calls through pointers are not supported");
      if (path.includes(callee)) {
        const cycle = [...path.slice(path.indexOf(callee)), callee].map((step) => spellFunction(ir.nameOf(step)));
        refuse(call, `OpenCL C does not allow recursion: ${cycle.join(" calls ")}`);
      }
      if (path.length + (depths.get(callee) ?? 0) > LIMITS.callDepth) {
        refuse(call, `calls are nested more than ${LIMITS.callDepth} deep`);
      }
      depth = Math.max(depth, visit(callee, path) + 1);
    }
    depths.set(func, depth);
    return depth;
  };
  for (const kernel of kernels.keys()) visit(kernel, []);
  checkKernelSizes(state, graph);
}
