/** Rejects a program that is too large to make into code, before anything is spent on it. It has no recursion. */
import { type CallGraph, instructionsUsing } from "../../analysis/call-graph.js";
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import { excess } from "../../support/limits.js";
import { refuse } from "./refuse.js";
import type { ProgramState } from "./state.js";

/** What a function comes to with all that it calls. Calls that follow one another can share their memory. */
interface Size {
  instructions: number;
  privateBytes: number;
}

function checkAlignment(variable: ir.Value, place: () => ir.Instruction | undefined): void {
  const problem = excess("alignmentBytes", ir.alignment(variable), "of alignment");
  if (problem) refuse(place(), `'${ir.nameOf(variable)}' asks for ${problem}`);
}

export function checkVariables({ module }: ProgramState): void {
  let bytes = 0;
  for (const global of module.globals()) {
    checkAlignment(global, () => instructionsUsing(global)[0]);
    if (ir.isDeclaration(global) || ir.addressSpace(ir.typeOf(global)) === ADDRESS_SPACES.local) continue;
    bytes += module.sizeOf(ir.valueType(global));
    const problem = excess("variableBytes", bytes, "of variables and constants");
    if (problem) refuse(instructionsUsing(global)[0], `with '${ir.nameOf(global)}', the program has ${problem}`);
  }
}

export function checkKernelSizes({ module, kernels }: ProgramState, graph: CallGraph): void {
  const sizes = new Map<ir.Func, Size>();
  const sizeOf = (func: ir.Func): Size => {
    const known = sizes.get(func);
    if (known) return known;
    const size = { instructions: 0, privateBytes: 0 };
    for (const callee of graph.callsIn(func).flatMap((call) => ir.callee(call) ?? [])) {
      size.instructions += sizeOf(callee).instructions;
      size.privateBytes = Math.max(size.privateBytes, sizeOf(callee).privateBytes);
    }
    for (const instruction of ir.allInstructions(func)) {
      size.instructions++;
      if (ir.opcode(instruction) !== "alloca") continue;
      checkAlignment(instruction, () => instruction);
      size.privateBytes += module.sizeOf(ir.allocatedType(instruction));
    }
    sizes.set(func, size);
    return size;
  };

  for (const [kernel, { name, location, argumentBytes }] of kernels) {
    const { instructions, privateBytes } = sizeOf(kernel);
    const problem =
      excess("argumentBytes", argumentBytes, "of arguments") ??
      excess("privateBytes", privateBytes, "of private memory for each work-item") ??
      excess("instructions", instructions, "instructions once its calls are inlined");
    if (problem) refuse(location, `the kernel '${name}' has ${problem}`);
  }
}
