/** Rejects, at the user's line, a linked program that could not be made into code. Dead code must be gone. */
import { CallGraph, instructionsUsing } from "../../analysis/call-graph.js";
import * as ir from "../../llvm/index.js";
import { spellFunction } from "../../opencl/mangling.js";
import { refuse } from "./refuse.js";
import type { ProgramState } from "./state.js";

/** Symbols that later stages give a meaning. NVPTX's intrinsics come from clang's target, which is not the real one. */
const PROVIDED_LATER = /^(__glasscl_|llvm\.(?!nvvm\.))/;

export function checkProgram({ module, kernels }: ProgramState): void {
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
  const finished = new Set<ir.Func>();
  const visit = (func: ir.Func, callers: ir.Func[]) => {
    if (finished.has(func)) return;
    const path = [...callers, func];
    for (const call of graph.callsIn(func)) {
      const callee = ir.callee(call) ?? refuse(call, "inline assembly and calls through pointers are not supported");
      if (path.includes(callee)) {
        const cycle = [...path.slice(path.indexOf(callee)), callee].map((step) => spellFunction(ir.nameOf(step)));
        refuse(call, `OpenCL C does not allow recursion: ${cycle.join(" calls ")}`);
      }
      visit(callee, path);
    }
    finished.add(func);
  };
  for (const kernel of kernels.keys()) visit(kernel, []);
}
