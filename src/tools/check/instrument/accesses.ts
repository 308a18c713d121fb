/** Says what memory an instruction touches, as the source means it. */
import * as ir from "../../../llvm/index.js";
import { present } from "../../../support/errors.js";
import type { Scope } from "../layout.js";
import { ASYNC, calledName, range } from "./state.js";

export interface Access {
  pointer: ir.Value;
  action: "read" | "write" | "update";
  bytes: ir.Value;
  alignment: number;
  /** The lanes of a vector that the source names, if not all of them. */
  lanes?: number[];
  scope: Scope;
  isAsync: boolean;
}

const SCOPE_NAMES: [string, Scope][] = [
  ["singlethread", "work_item"],
  ["subgroup", "sub_group"],
  ["workgroup", "work_group"],
];

/** Of an atomic access or a fence. */
export function scopeOf(context: ir.Context, atomic: ir.Value): Scope {
  return SCOPE_NAMES.find(([name]) => context.syncScope(name) === ir.syncScope(atomic))?.[1] ?? "device";
}

export function isAtomic(instruction: ir.Value): boolean {
  const code = ir.opcode(instruction);
  if (code === "load" || code === "store") return ir.ordering(instruction) !== "none";
  return code === "atomicrmw" || code === "cmpxchg";
}

function soleUser(value: ir.Value): ir.Value | undefined {
  const users = ir.users(value);
  return users.length === 1 ? users[0] : undefined;
}

/** Clang assigns to `p->xy` by loading the vector, changing it and storing it, and to a `float3` with four lanes. */
function storedLanes(store: ir.Instruction): number[] | undefined {
  const value = ir.operand(store, 0);
  const code = ir.opcode(value);
  if (!ir.isInstruction(value) || (code !== "insertelement" && code !== "shufflevector")) return undefined;
  const [old, lanes] = [ir.operand(value, 0), ir.laneCount(ir.typeOf(value))];
  if (lanes === 4 && ir.laneCount(ir.typeOf(old)) === 3 && ir.isUndefined(ir.operand(value, 1))) return range(3);
  if (!isRewrittenBy(old, store)) return undefined;
  if (code === "shufflevector") return range(lanes).filter((lane) => present(ir.shuffleMask(value)[lane]) >= lanes);
  const lane = ir.intValue(ir.operand(value, 2));
  return lane === undefined ? undefined : [Number(lane)];
}

function isRewrittenBy(load: ir.Value, store: ir.Instruction): boolean {
  if (ir.opcode(load) !== "load" || ir.operand(load, 0) !== ir.operand(store, 1)) return false;
  let earlier = ir.previous(store);
  for (let distance = 0; earlier && earlier !== load && distance < 2; distance++) earlier = ir.previous(earlier);
  return earlier === load && soleUser(load) === ir.operand(store, 0);
}

function loadedLanes(load: ir.Instruction): number[] | undefined {
  const [user, lanes] = [soleUser(load), ir.laneCount(ir.typeOf(load))];
  if (!user || lanes === 1) return undefined;
  const store = soleUser(user);
  if (store && ir.isInstruction(store) && ir.opcode(store) === "store" && isRewrittenBy(load, store)) {
    if (storedLanes(store)) return [];
  }
  if (user !== ir.next(load) || ir.operand(user, 0) !== load) return undefined;
  if (ir.opcode(user) === "shufflevector" && ir.isUndefined(ir.operand(user, 1))) {
    return range(lanes).filter((lane) => ir.shuffleMask(user).includes(lane));
  }
  const lane = ir.opcode(user) === "extractelement" ? ir.intValue(ir.operand(user, 1)) : undefined;
  return lane === undefined ? undefined : [Number(lane)];
}

/** Built-ins that are given memory: what they do to it, through which argument from the end, and to how many bytes. */
const BUILTINS: [RegExp, Access["action"], number, (call: ir.Instruction, builder: ir.Builder) => ir.Value][] = [
  [/^(sincos|fract|modf)$/, "write", -1, (call, builder) => builder.i64(builder.module.storeSizeOf(ir.typeOf(call)))],
  [/^(frexp|remquo|lgamma_r)$/, "write", -1, (call, builder) => builder.i64(4 * ir.laneCount(ir.typeOf(call)))],
  [/^__read_pipe_[24]$/, "write", -3, packetBytes],
  [/^__write_pipe_[24]$/, "read", -3, packetBytes],
];

function packetBytes(call: ir.Instruction, builder: ir.Builder): ir.Value {
  return builder.i64(present(ir.intValue(present(ir.callArguments(call).at(-2)))));
}

/** A copy's target comes before its source. */
export function accessesOf(builder: ir.Builder, instruction: ir.Instruction): Access[] {
  const { module, context } = builder;
  const code = ir.opcode(instruction);
  const pointer = ir.accessedPointer(instruction);
  const plain = { scope: "plain", isAsync: false, alignment: 1 } as const;
  if (pointer) {
    const value = code === "load" ? instruction : ir.operand(instruction, code === "store" ? 0 : 1);
    const access: Access = {
      pointer,
      action: code === "load" ? "read" : code === "store" ? "write" : "update",
      bytes: builder.i64(module.storeSizeOf(ir.typeOf(value))),
      alignment: ir.alignment(instruction),
      lanes: code === "load" ? loadedLanes(instruction) : code === "store" ? storedLanes(instruction) : undefined,
      scope: isAtomic(instruction) ? scopeOf(context, instruction) : "plain",
      isAsync: ir.metadata(instruction, ASYNC) !== undefined,
    };
    return [access];
  }
  if (code !== "call") return [];
  const inputs = ir.callArguments(instruction);
  if (ir.intrinsicName(instruction)?.startsWith("mem")) {
    return inputs.slice(0, ir.intrinsicName(instruction) === "memset" ? 1 : 2).map((each, index) => ({
      ...plain,
      pointer: each,
      action: index === 0 ? "write" : "read",
      bytes: present(inputs[2]),
      alignment: ir.attributeNumber(instruction, index, "align") ?? 1,
    }));
  }
  const name = calledName(instruction);
  return BUILTINS.filter(([pattern]) => pattern.test(name)).map(([, action, position, bytes]) => ({
    ...plain,
    pointer: present(inputs.at(position)),
    action,
    bytes: bytes(instruction, builder),
  }));
}

/**
 * A compare-and-swap loop may guess the old value with a plain read, since a stale one only costs a turn. Such a read
 * is given the scope of the swap. The value may get there through private variables.
 */
export function excuseGuesses(
  accesses: Map<ir.Instruction, Access[]>,
  objectsOf: (pointer: ir.Value) => number[],
  isPrivate: (object: number) => boolean,
): void {
  const swaps = [...accesses.keys()].filter((instruction) => ir.opcode(instruction) === "cmpxchg");
  const writes = swaps.length > 0 ? [...accesses].filter(([, [first]]) => first?.action === "write") : [];
  for (const swap of swaps) {
    const { pointer, scope } = present(accesses.get(swap)?.[0]);
    const [reached, variables] = [new Set([ir.operand(swap, 1)]), new Set<number>()];
    for (const value of reached) {
      if (!ir.isInstruction(value)) continue;
      const read = accesses.get(value)?.find(({ action }) => action !== "write");
      if (!read)
        for (const input of ir.operands(value).slice(0, ir.opcode(value) === "store" ? 1 : undefined))
          reached.add(input);
      for (const object of read ? objectsOf(read.pointer) : []) {
        if (read?.scope === "plain" && objectsOf(pointer).includes(object)) read.scope = scope;
        if (!isPrivate(object) || variables.has(object)) continue;
        variables.add(object);
        for (const [write, [target]] of writes)
          if (objectsOf(present(target).pointer).includes(object)) reached.add(write);
      }
    }
  }
}
