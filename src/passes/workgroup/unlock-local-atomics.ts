/**
 * A work-group runs on one thread, so an atomic on local memory needs no lock, and a fence within the group no code:
 *
 *   atomicrmw add ptr addrspace(3) %p, 1   ->   %old = load %p; store (add %old, 1), %p
 *
 * It must follow the vectoriser, which performs atomics one lane at a time.
 */
import { rootOf } from "../../analysis/addresses.js";
import * as ir from "../../llvm/index.js";
import type { KernelState } from "../kernel-state.js";

type Update = (builder: ir.Builder, old: ir.Value, value: ir.Value) => ir.Value;
const binary =
  (code: ir.BinaryOpcode): Update =>
  (builder, old, value) =>
    builder.binary(code, old, value);
const intrinsic =
  (name: string): Update =>
  (builder, old, value) =>
    builder.intrinsic(name, [old, value]);

export const UPDATES: Partial<Record<ir.AtomicOperation, Update>> = {
  xchg: (_, __, value) => value,
  add: binary("add"),
  sub: binary("sub"),
  and: binary("and"),
  or: binary("or"),
  xor: binary("xor"),
  fadd: binary("fadd"),
  fsub: binary("fsub"),
  max: intrinsic("smax"),
  min: intrinsic("smin"),
  umax: intrinsic("umax"),
  umin: intrinsic("umin"),
};

const LOCAL_SPACE = 3;

export function unlockLocalAtomics({ builder, bodies }: KernelState): void {
  for (const atomic of bodies.flatMap(({ func }) => ir.allInstructions(func))) {
    const code = ir.opcode(atomic);
    if (code !== "atomicrmw" && code !== "cmpxchg") continue;
    const [pointer, value] = [ir.operand(atomic, 0), ir.operand(atomic, 1)];
    const update = code === "atomicrmw" ? UPDATES[ir.atomicOperation(atomic)] : undefined;
    const isLocal = [pointer, rootOf(pointer)].some((each) => ir.addressSpace(ir.typeOf(each)) === LOCAL_SPACE);
    if (!isLocal || (code === "atomicrmw" && !update)) continue;
    const old = builder.before(atomic).load(ir.typeOf(value), pointer);
    if (update) {
      builder.store(update(builder, old, value), pointer);
      ir.replace(atomic, old);
    } else {
      const equal = builder.icmp("eq", old, value);
      builder.store(builder.select(equal, ir.operand(atomic, 2), old), pointer);
      ir.replace(atomic, builder.insertValue(builder.insertValue(ir.poison(ir.typeOf(atomic)), old, 0), equal, 1));
    }
  }
}
