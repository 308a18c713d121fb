/**
 * Brings a kernel into one function with its plain variables in registers, and loses none of the source's accesses on
 * the way. Built-ins stay calls, except those whose whole job is to move memory.
 */
import { gepOffset } from "../../../analysis/constant-bytes.js";
import * as ir from "../../../llvm/index.js";
import { ADDRESS_SPACES } from "../../../opencl/features.js";
import { callFunction } from "../../../passes/prelink/lower-calls.js";
import { markInline } from "../../../passes/scalar/isolate-kernel.js";
import { present } from "../../../support/errors.js";
import { followsItems } from "../tables.js";
import {
  ASYNC,
  addOrigin,
  addSite,
  type CheckState,
  callRuntime,
  isAggregate,
  range,
  sourceName,
  toBits,
  UNSET,
  variableName,
  word,
} from "./state.js";

const ASYNC_COPY = /^async_work_group_(strided_)?copy$/;
const MOVES_MEMORY = /^(vload|vstore|async_work_group_|__to_(global|local|private)$)/;
const PIN = "glasscl.pin";

export function isolateOwnCode({ module, kernel }: CheckState): void {
  for (const func of module.functions()) {
    if (func === kernel || ir.isDeclaration(func)) continue;
    ir.setLinkage(func, "internal");
    if (ir.subprogramOf(func)) markInline(func);
    else ir.removeAttribute(func, "function", "alwaysinline");
  }
  // The inliner would fold a read from a table, even one that is out of bounds.
  for (const table of module.globals().filter(ir.isReadOnly)) ir.setExternallyInitialised(table, true);
}

export function restoreTables({ module }: CheckState): void {
  for (const table of module.globals().filter(ir.isReadOnly)) ir.setExternallyInitialised(table, false);
}

export const variablesOf = (func: ir.Func): ir.Instruction[] =>
  ir.instructions(ir.entryBlock(func)).filter((value) => ir.opcode(value) === "alloca");

export const lifetimeStarts = (variable: ir.Value): ir.Instruction[] =>
  ir
    .users(variable)
    .filter(ir.isInstruction)
    .filter((user) => ir.intrinsicName(user) === "lifetime.start");

/** A struct that is larger than this stays in memory, even if it holds pointers. */
const MOST_SPLIT_BYTES = 512;

function leavesOf(module: ir.Module, type: ir.Type, offset = 0): { type: ir.Type; offset: number }[] {
  if (!isAggregate(type)) return [{ type, offset }];
  if (ir.typeKind(type) === "struct") {
    return ir
      .fieldTypes(type)
      .flatMap((field, index) => leavesOf(module, field, offset + module.offsetOf(type, index)));
  }
  const element = ir.elementType(type);
  return range(ir.arrayLength(type)).flatMap((index) =>
    leavesOf(module, element, offset + index * module.sizeOf(element)),
  );
}

/** In registers a pointer can be followed back to its object, so it is worth splitting what holds one. */
function holdsPointers(module: ir.Module, variable: ir.Instruction): boolean {
  const type = ir.allocatedType(variable);
  return module.sizeOf(type) <= MOST_SPLIT_BYTES && leavesOf(module, type).some((leaf) => ir.isPointer(leaf.type));
}

/**
 * Gives each variable that may end up in registers a first value, which LLVM cannot fold away as it would `undef`.
 *
 *   lifetime.start(%x)   ->   lifetime.start(%x); store (call @glasscl.unset.i32(site)), %x
 */
export function markUnset(state: CheckState): void {
  const { module, builder } = state;
  for (const func of module.functions().filter((each) => ir.subprogramOf(each) && !ir.isDeclaration(each))) {
    const variables = variablesOf(func);
    for (const variable of variables) {
      const type = ir.allocatedType(variable);
      if (ir.nameOf(variable).endsWith(".addr") || (isAggregate(type) && !holdsPointers(module, variable))) continue;
      const starts = lifetimeStarts(variable);
      for (const start of starts.length > 0 ? starts : [present(variables.at(-1))]) {
        const site = addOrigin(state, start, { action: "declare", name: variableName(variable) });
        builder.after(start);
        for (const leaf of leavesOf(module, type)) {
          const unset = callFunction(builder, UNSET + ir.printType(leaf.type), leaf.type, [builder.i64(site)]);
          builder.store(unset, builder.offset(variable, BigInt(leaf.offset)), 1);
        }
      }
    }
  }
}

/** Every work-item must start the same copies, and wait for their events. */
function followCopy(state: CheckState, copy: ir.Instruction): void {
  const { builder } = state;
  const { i64 } = builder.context;
  builder.before(copy);
  const inputs = ir.callArguments(copy).map((input) => toBits(builder, input));
  const hash = inputs.reduce((all, input) => builder.binary("add", builder.binary("mul", all, 0x100000001b3n), input));
  const site = word(addSite(state, copy, { action: "copy" }));
  const event = callRuntime(builder, "copy", [site, hash, present(inputs.at(-1))], i64);
  ir.replaceUses(copy, builder.cast("inttoptr", event, ir.typeOf(copy)));
}

export function openMemoryBuiltins(state: CheckState): void {
  const { module, kernel, request } = state;
  for (const func of module
    .functions()
    .filter((each) => !ir.subprogramOf(each) && MOVES_MEMORY.test(sourceName(each)))) {
    markInline(func);
    if (!ASYNC_COPY.test(sourceName(func))) continue;
    for (const access of ir.allInstructions(func).filter(ir.accessedPointer)) {
      ir.setMetadata(access, ASYNC, module.context.node([]));
    }
    const copies = ir.callsTo(func).filter((call) => ir.functionOf(ir.blockOf(call)) === kernel);
    if (followsItems(request.wanted)) for (const copy of copies) followCopy(state, copy);
  }
}

/** Whether all that is done through a pointer is sure to stay within `room` bytes after it, and in private memory. */
function staysInside(module: ir.Module, pointer: ir.Value, before: number, room: number): boolean {
  return ir.users(pointer).every((user) => {
    const [code, intrinsic = ""] = [ir.opcode(user), ir.intrinsicName(user)];
    if (code === "getelementptr") {
      const step = gepOffset(module, user);
      return step !== undefined && step >= -before && staysInside(module, user, before + step, room - step);
    }
    if (code === "load") return module.storeSizeOf(ir.typeOf(user)) <= room;
    if (code === "store")
      return ir.operand(user, 0) !== pointer && module.storeSizeOf(ir.typeOf(ir.operand(user, 0))) <= room;
    if (!intrinsic.startsWith("mem")) return intrinsic.startsWith("lifetime");
    const spaces = ir.callArguments(user).map(ir.typeOf).filter(ir.isPointer).map(ir.addressSpace);
    const isShared = spaces.includes(ADDRESS_SPACES.global) || spaces.includes(ADDRESS_SPACES.local);
    return !isShared && Number(ir.intValue(ir.operand(user, 2))) <= room;
  });
}

/** SROA deletes an access that is out of bounds, so all that it must not split is handed to an unknown function. */
export function pinMemory({ module, builder, kernel }: CheckState): void {
  for (const variable of variablesOf(kernel)) {
    const bytes = module.sizeOf(ir.allocatedType(variable));
    if (holdsPointers(module, variable) && staysInside(module, variable, 0, bytes)) continue;
    callFunction(builder.after(variable), PIN, module.context.void, [variable]);
  }
}

export function unpinMemory({ module }: CheckState): void {
  const pin = module.findFunction(PIN);
  for (const call of pin ? ir.callsTo(pin) : []) ir.erase(call);
}
