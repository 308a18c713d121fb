/**
 * Writes each `atomicrmw` as PTX, because LLVM 22 would drop its order and its scope. It keeps those of loads, stores,
 * fences and `cmpxchg`, and of the operations that it makes from `cmpxchg`. Address spaces should have been inferred.
 *
 *   atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("device") acq_rel   ->   atom.acq_rel.gpu.global.add.u32
 */
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import type { PassState } from "../pass.js";

const OPERATIONS: Partial<Record<ir.AtomicOperation, string>> = {
  xchg: "exch.b",
  add: "add.u",
  sub: "add.u",
  and: "and.b",
  or: "or.b",
  xor: "xor.b",
  max: "max.s",
  min: "min.s",
  umax: "max.u",
  umin: "min.u",
  fadd: "add.f",
};

/** A sequentially consistent operation is an acquiring one after a fence. */
const ORDERS: Partial<Record<ir.Ordering, string>> = { monotonic: "relaxed", seq_cst: "acquire" };
const SPACES: Record<number, string> = { [ADDRESS_SPACES.global]: ".global", [ADDRESS_SPACES.local]: ".shared" };

export function spellAtomics({ module, builder }: PassState): void {
  const { context } = module;
  const scopes = { [context.syncScope("block")]: "cta", [context.syncScope("device")]: "gpu" };
  const atomics = module
    .functions()
    .flatMap((func) => ir.allInstructions(func).filter((value) => ir.opcode(value) === "atomicrmw"));
  for (const atomic of atomics) {
    const [operation, order, type] = [ir.atomicOperation(atomic), ir.ordering(atomic), ir.typeOf(atomic)];
    const [pointer, given, bits] = [ir.operand(atomic, 0), ir.operand(atomic, 1), ir.bitsOf(type)];
    if (!OPERATIONS[operation] || bits < 32) continue;
    const scope = scopes[ir.syncScope(atomic)] ?? "sys";
    const space = SPACES[ir.addressSpace(ir.typeOf(pointer))] ?? "";
    const fence = order === "seq_cst" ? `fence.sc.${scope}; ` : "";
    const text = `${fence}atom.${ORDERS[order] ?? order}.${scope}${space}.${OPERATIONS[operation]}${bits} $0, [$1], $2;`;

    builder.before(atomic);
    const value = operation === "sub" ? builder.binary("sub", ir.zero(type), given) : given;
    const register = ir.isFloat(type) ? (bits === 32 ? "f" : "d") : bits === 32 ? "r" : "l";
    ir.replace(atomic, builder.assembly(type, text, `=${register},l,${register},~{memory}`, [pointer, value]));
  }
}
