/** What the operations of `atomicrmw` compute. */
import * as ir from "../llvm/index.js";
import { present } from "../support/errors.js";

type Update = (builder: ir.Builder, old: ir.Value, value: ir.Value) => ir.Value;
const binary =
  (code: ir.BinaryOpcode): Update =>
  (builder, old, value) =>
    builder.binary(code, old, value);
const intrinsic =
  (name: string): Update =>
  (builder, old, value) =>
    builder.intrinsic(name, [old, value]);

const UPDATES: Partial<Record<ir.AtomicOperation, Update>> = {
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

export const hasPlainForm = (operation: ir.AtomicOperation): boolean => operation in UPDATES;

/** What memory holds after an operation. */
export const updated = (builder: ir.Builder, operation: ir.AtomicOperation, old: ir.Value, value: ir.Value): ir.Value =>
  present(UPDATES[operation])(builder, old, value);

/** The operations of which many can be done as one, each with the operation that combines their operands. */
export const COMBINABLE: Partial<Record<ir.AtomicOperation, ir.AtomicOperation>> = {
  add: "add",
  sub: "add",
  and: "and",
  or: "or",
  xor: "xor",
  max: "max",
  min: "min",
  umax: "umax",
  umin: "umin",
};

/** The operand that changes nothing. */
export function identityOf(operation: ir.AtomicOperation, type: ir.Type): ir.Value {
  const lowest = 1n << BigInt(ir.bitsOf(ir.scalarType(type)) - 1);
  const identities: Partial<Record<ir.AtomicOperation, bigint>> = {
    and: -1n,
    umin: -1n,
    max: lowest,
    min: lowest - 1n,
  };
  return ir.constantInt(type, identities[operation] ?? 0n);
}
