import { enclosingFunction } from "../../analysis/call-graph.js";
import * as ir from "../../llvm/index.js";
import type { SourceLocation } from "../../opencl/signature.js";
import { CompileError } from "../../support/errors.js";

/** The user's line for an instruction. One inside a built-in has the line of a call to that built-in. */
function userLocation(instruction: ir.Instruction): SourceLocation | undefined {
  const location = ir.nearestLocation(instruction);
  if (location) return ir.describeLocation(location);
  const [call] = ir.callsTo(enclosingFunction(instruction));
  return call && userLocation(call);
}

/** Rejects the program, in the form of clang's own diagnostics. */
export function refuse(place: ir.Instruction | SourceLocation | undefined, reason: string): never {
  const location = typeof place === "number" ? userLocation(place) : place;
  const prefix = location ? `${location.file}:${location.line}:${Math.max(location.column, 1)}: ` : "";
  throw new CompileError(`${prefix}error: ${reason}`);
}
