/**
 * Turns atomic functions and fences into LLVM's instructions, with their order and their scope.
 *
 *   call @atomic_fetch_add_explicit(%p, 1, memory_order_release, memory_scope_work_group)
 *   =>  atomicrmw add ptr %p, i32 1 syncscope("workgroup") release
 *
 * An order or a scope that is not a constant becomes the strongest one, which is always right.
 */
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import { spellType } from "../../opencl/mangling.js";
import { present } from "../../support/errors.js";
import { MEMORY_SCOPES, type MemoryScope } from "./hooks.js";
import { type Call, type CallLowering, lowerCalls } from "./lower-calls.js";
import type { ProgramState } from "./state.js";

/** By the values of `memory_order`. OpenCL has no `consume`, which C puts at 1. */
const ORDERS: ir.Ordering[] = ["monotonic", "acquire", "acquire", "release", "acq_rel", "seq_cst"];
const FOR_LOAD: Partial<Record<ir.Ordering, ir.Ordering>> = { release: "monotonic", acq_rel: "acquire" };
const FOR_STORE: Partial<Record<ir.Ordering, ir.Ordering>> = { acquire: "monotonic", acq_rel: "release" };

/** A call to an atomic function, taken apart. */
interface Atomic {
  builder: ir.Builder;
  pointer: ir.Value;
  operands: [ir.Value, ir.Value];
  result: ir.Type;
  /** How the values compare. */
  kind: "signed" | "unsigned" | "float";
  order: ir.Ordering;
  failureOrder: ir.Ordering;
  scope: number;
}

function scopeId({ builder, hooks }: ProgramState, scope: MemoryScope): number {
  return builder.context.syncScope(hooks.scopeNames[scope]);
}

function takeApart({ instruction, name, types, values }: Call, state: ProgramState, isC11: boolean): Atomic {
  const constants = (type: string) =>
    values.filter((_, index) => spellType(present(types[index])) === type).map((value) => Number(ir.intValue(value)));
  const [order = isC11 ? "seq_cst" : "monotonic", failureOrder = order] = constants("memory_order").map(
    (value) => ORDERS[value] ?? "seq_cst",
  );
  const [pointer, first, second] = values as [ir.Value, ir.Value, ir.Value];
  const isLocal = name !== "atomic_work_item_fence" && ir.addressSpace(ir.typeOf(pointer)) === ADDRESS_SPACES.local;
  const [given = "device"] = constants("memory_scope").map((value) => MEMORY_SCOPES[value] ?? "all_devices");
  // Nothing outside a work-group can see its local memory.
  const scope = isLocal && (given === "device" || given === "all_devices") ? "work_group" : given;
  const target = spellType(present(types[0]));
  return {
    builder: state.builder,
    pointer,
    operands: [first, second],
    result: ir.typeOf(instruction),
    kind: /half|float|double/.test(target) ? "float" : /uint|ulong/.test(target) ? "unsigned" : "signed",
    order,
    failureOrder: FOR_LOAD[failureOrder] ?? failureOrder,
    scope: scopeId(state, scope),
  };
}

const OPERATIONS: Record<string, Partial<Record<Atomic["kind"], ir.AtomicOperation>>> = {
  add: { float: "fadd" },
  sub: { float: "fsub" },
  min: { unsigned: "umin", float: "fmin" },
  max: { unsigned: "umax", float: "fmax" },
  and: {},
  or: {},
  xor: {},
};

function modify(atomic: Atomic, operation: string, value = atomic.operands[0]): ir.Value {
  const code = OPERATIONS[operation]?.[atomic.kind] ?? (operation as ir.AtomicOperation);
  return atomic.builder.atomicRmw(code, atomic.pointer, value, atomic.order, atomic.scope);
}

function makeAtomic(access: ir.Instruction, order: ir.Ordering, scope: number): ir.Value {
  ir.setOrdering(access, order);
  ir.setSyncScope(access, scope);
  return access;
}

function store({ builder, pointer, order, scope }: Atomic, value: ir.Value): ir.Value {
  return makeAtomic(builder.store(value, pointer), FOR_STORE[order] ?? order, scope);
}

/** Gives the pair of the old value and the success. LLVM compares only integers. */
function exchangeIfEqual(atomic: Atomic, expected: ir.Value, desired: ir.Value): ir.Value {
  const { builder, pointer, order, failureOrder, scope } = atomic;
  const asBits = (value: ir.Value) => builder.cast("bitcast", value, builder.context.int(ir.bitsOf(ir.typeOf(value))));
  return builder.compareExchange(pointer, asBits(expected), asBits(desired), [order, failureOrder], scope);
}

function compareExchange(atomic: Atomic): ir.Value {
  const { builder, operands } = atomic;
  const [expected, desired] = operands;
  const pair = exchangeIfEqual(atomic, builder.load(ir.typeOf(desired), expected), desired);
  const succeeded = builder.extractValue(pair, 1);
  // After a success `expected` may belong to another thread, so the old value then goes to a slot of our own.
  const [position, old] = [present(ir.next(succeeded as ir.Instruction)), builder.extractValue(pair, 0)];
  const spare = builder.atStart(ir.functionOf(builder.block)).alloca(ir.typeOf(old));
  builder.before(position);
  builder.store(old, builder.select(succeeded, builder.cast("addrspacecast", spare, ir.typeOf(expected)), expected));
  return succeeded;
}

type Lower = (atomic: Atomic) => ir.Value | undefined;
const operations = (prefix: string) =>
  Object.fromEntries(Object.keys(OPERATIONS).map((name) => [prefix + name, (atomic: Atomic) => modify(atomic, name)]));

/** After `atomic_` or `atom_`. */
const OLD_STYLE: Record<string, Lower> = {
  ...operations(""),
  xchg: (atomic) => modify(atomic, "xchg"),
  inc: (atomic) => modify(atomic, "add", ir.constantInt(atomic.result, 1)),
  dec: (atomic) => modify(atomic, "sub", ir.constantInt(atomic.result, 1)),
  cmpxchg: (atomic) => atomic.builder.extractValue(exchangeIfEqual(atomic, ...atomic.operands), 0),
};

/** After `atomic_`, with or without `_explicit`. */
const C11_STYLE: Record<string, Lower> = {
  ...operations("fetch_"),
  init: ({ builder, pointer, operands }) => builder.store(operands[0], pointer),
  load: ({ builder, result, pointer, order, scope }) =>
    makeAtomic(builder.load(result, pointer), FOR_LOAD[order] ?? order, scope),
  store: (atomic) => store(atomic, atomic.operands[0]),
  exchange: (atomic) => modify(atomic, "xchg"),
  compare_exchange_strong: compareExchange,
  compare_exchange_weak: compareExchange,
  flag_test_and_set: (atomic) => atomic.builder.icmp("ne", modify(atomic, "xchg", atomic.builder.i32(1)), 0n),
  flag_clear: (atomic) => store(atomic, atomic.builder.i32(0)),
  work_item_fence: ({ builder, order, scope }) => (order === "monotonic" ? undefined : builder.fence(order, scope)),
};

const OLD_FENCES: Record<string, ir.Ordering> = {
  mem_fence: "acq_rel",
  read_mem_fence: "acquire",
  write_mem_fence: "release",
};
const LOCAL_FENCE_FLAG = 1n;

export const lowerAtomics = lowerCalls("lower-atomics", [
  ...Object.entries(OLD_STYLE).map(
    ([name, lower]): CallLowering => ({
      name: [`atomic_${name}`, `atom_${name}`],
      lower: (call, state) => lower(takeApart(call, state, false)),
    }),
  ),
  ...Object.entries(C11_STYLE).map(
    ([name, lower]): CallLowering => ({
      name: [`atomic_${name}`, `atomic_${name}_explicit`],
      lower: (call, state) => lower(takeApart(call, state, true)),
    }),
  ),
  ...Object.entries(OLD_FENCES).map(
    ([name, order]): CallLowering => ({
      name,
      // OpenCL 1.x programs use a global fence to publish results to other groups, so it covers the device.
      lower: ({ values }, state) => {
        const isLocal = ir.intValue(present(values[0])) === LOCAL_FENCE_FLAG;
        return state.builder.fence(order, scopeId(state, isLocal ? "work_group" : "device"));
      },
    }),
  ),
]);
