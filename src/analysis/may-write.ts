/**
 * Whether code may write, or read, through a pointer. It follows the pointer through variables and calls, so the IR need not be
 * optimised, and answers yes as soon as it loses track. `const` is no evidence, since a cast removes it.
 */
import * as ir from "../llvm/index.js";
import { enclosingFunction } from "./call-graph.js";

type Access = "read" | "write";

export const mayWriteThrough = (pointer: ir.Value): boolean => mayAccess(pointer, "write");
export const mayReadThrough = (pointer: ir.Value): boolean => mayAccess(pointer, "read");

function mayAccess(pointer: ir.Value, access: Access): boolean {
  const derived = new Set([pointer]);
  for (const value of derived) {
    for (const user of ir.users(value)) {
      const following = ir.isInstruction(user) ? derivedBy(user, value, access) : undefined;
      if (!following) return true;
      for (const next of following) derived.add(next);
    }
  }
  return false;
}

/** The values that may point where `pointer` does because of one use, unless that use may be the access. */
function derivedBy(user: ir.Instruction, pointer: ir.Value, access: Access): ir.Value[] | undefined {
  switch (ir.opcode(user)) {
    case "load":
      return access === "read" ? undefined : [];
    case "icmp":
      return [];
    case "getelementptr":
    case "addrspacecast":
    case "phi":
    case "select":
    case "freeze":
      return [user];
    case "ret":
      return ir.callsTo(enclosingFunction(user));
    case "store":
      if (ir.operand(user, 0) === pointer) return readsOfVariable(ir.operand(user, 1));
      return access === "write" ? undefined : [];
    case "call":
      return receiversOf(user, pointer, access);
    default:
      return undefined;
  }
}

/** The loads from a private pointer variable whose address is never taken. */
function readsOfVariable(variable: ir.Value): ir.Value[] | undefined {
  if (ir.opcode(variable) !== "alloca") return undefined;
  const users = ir.users(variable);
  const isPlain = (user: ir.Value) =>
    (ir.opcode(user) === "load" && ir.isPointer(ir.typeOf(user))) ||
    (ir.opcode(user) === "store" && ir.operand(user, 0) !== variable) ||
    ir.intrinsicName(user)?.startsWith("lifetime.");
  return users.every(isPlain) ? users.filter((user) => ir.opcode(user) === "load") : undefined;
}

function receiversOf(call: ir.Instruction, pointer: ir.Value, access: Access): ir.Value[] | undefined {
  const callee = ir.callee(call);
  if (!callee) return undefined;
  const positions = ir.callArguments(call).flatMap((argument, index) => (argument === pointer ? [index] : []));
  if (!ir.isDeclaration(callee)) return ir.parameters(callee).filter((_, index) => positions.includes(index));
  return positions.every((index) => ir.hasAttribute(callee, index, access === "write" ? "readonly" : "writeonly"))
    ? []
    : undefined;
}
