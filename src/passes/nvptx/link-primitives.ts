/**
 * Puts the GPU's own definitions, from builtins/nvptx/, in the place of primitives and of some built-ins.
 *
 *   call @__glasscl_global_id(0)   ->   call @__glasscl_nvptx_global_id(0)
 *   call @native_exp(float)        ->   call @__glasscl_nvptx_native_exp_float(float)
 */
import { enclosingFunction } from "../../analysis/call-graph.js";
import * as ir from "../../llvm/index.js";
import { demangle, spellType } from "../../opencl/mangling.js";
import { present } from "../../support/errors.js";
import type { OneKernel } from "../kernel-state.js";
import { dropTargetAttributes } from "../prelink/find-kernels.js";
import { type FindUnit, linkBuiltins } from "../prelink/link-builtins.js";
import { callFunction } from "../prelink/lower-calls.js";
import { slotsName } from "../prelink/lower-library-hooks.js";

const PREFIX = "__glasscl_nvptx_";

/** The built-ins that every work-item of a sub-group must reach. The others take whichever lanes are active. */
const WHOLE_SUB_GROUP = /^sub_group_(any|all|broadcast|(reduce|scan_\w+)_(add|min|max))$/;

function replacementName(func: ir.Func): string | undefined {
  const symbol = ir.nameOf(func);
  if (symbol.startsWith("__glasscl_")) return symbol.replace("__glasscl_", PREFIX);
  const overload = ir.subprogramOf(func) ? undefined : demangle(symbol);
  return overload && [PREFIX + overload.name, ...overload.parameters.map(spellType)].join("_");
}

/** Calls what only a GPU needs: at the kernel's start, and before each function of a whole sub-group. */
export function addGpuCalls({ module, builder, kernel }: OneKernel): void {
  const callBefore = (place: ir.Instruction, name: string) =>
    callFunction(builder.before(place), PREFIX + name, module.context.void);
  callBefore(present(ir.instructions(ir.entryBlock(kernel)).find((value) => ir.opcode(value) !== "alloca")), "enter");

  for (const func of module.functions()) {
    if (ir.subprogramOf(func) || !WHOLE_SUB_GROUP.test(demangle(ir.nameOf(func))?.name ?? "")) continue;
    // The library builds its non-uniform functions from these, so only the program's own calls count.
    for (const call of ir.callsTo(func)) if (ir.subprogramOf(enclosingFunction(call))) callBefore(call, "converge");
  }
}

export function linkPrimitives(state: OneKernel, findUnit: FindUnit): void {
  const { module } = state;
  // What is linked calls other built-ins, and they call primitives.
  for (let isDone = false; !isDone; ) {
    linkBuiltins(state, findUnit);
    isDone = true;
    for (const func of module.functions().filter(ir.isUsed)) {
      const name = replacementName(func);
      if (!name || !findUnit(name)) continue;
      ir.replaceUses(func, module.declare(name, ir.valueType(func)));
      isDone = false;
    }
  }
  // The GPU's collectives take over the local memory of those that they replace.
  const slots = module.findFunction("__glasscl_group_slots");
  for (const call of slots ? ir.callsTo(slots) : [])
    ir.replace(call, present(module.findGlobal(slotsName(ir.operand(call, 0)))));
  // This drops `noinline` too. Calls are slow on a GPU, so everything is inlined.
  dropTargetAttributes(module);
}
