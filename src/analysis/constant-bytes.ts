/** Constants as they lie in memory. */
import * as ir from "../llvm/index.js";
import { present } from "../support/errors.js";

export interface Address {
  global: ir.Global;
  offset: number;
}

/** How far a `getelementptr` moves, if all its indices are constants. */
export function gepOffset(module: ir.Module, gep: ir.Value): number | undefined {
  let [type, offset] = [ir.arrayType(ir.steppedType(gep), 0), 0];
  for (const index of ir.operands(gep).slice(1).map(ir.intValue)) {
    if (index === undefined) return undefined;
    const isStruct = ir.typeKind(type) === "struct";
    const part = isStruct ? present(ir.fieldTypes(type)[Number(index)]) : ir.elementType(type);
    offset += isStruct ? module.offsetOf(type, Number(index)) : Number(index) * module.sizeOf(part);
    type = part;
  }
  return offset;
}

/** The fixed place in a global variable to which a value points, if there is one. */
export function constantAddress(module: ir.Module, value: ir.Value): Address | undefined {
  if (ir.isGlobal(value)) return { global: value, offset: 0 };
  const code = ir.opcode(value);
  if (code !== "getelementptr" && code !== "addrspacecast" && code !== "ptrtoint") return undefined;
  const base = constantAddress(module, ir.operand(value, 0));
  const offset = code === "getelementptr" ? gepOffset(module, value) : 0;
  return base && offset !== undefined ? { global: base.global, offset: base.offset + offset } : undefined;
}

export interface ConstantImage {
  /** Addresses are left as zeros, and zeros at the end are left out. */
  bytes: Uint8Array;
  addresses: { at: number; target: Address }[];
}

/** Gives undefined if the constant holds something that is neither a number nor an address in a variable. */
export function constantImage(builder: ir.Builder, constant: ir.Value): ConstantImage | undefined {
  const { module, context } = builder;
  const bytes = new Uint8Array(ir.isZero(constant) ? 0 : module.sizeOf(ir.typeOf(constant)));
  const addresses: ConstantImage["addresses"] = [];

  const write = (value: ir.Value, at: number): boolean => {
    if (ir.isZero(value) || ir.isUndefined(value)) return true;
    const type = ir.typeOf(value);
    if (!ir.isScalar(type)) {
      for (let index = 0, part = ir.constantElement(value, 0); part; part = ir.constantElement(value, ++index)) {
        const offset =
          ir.typeKind(type) === "struct" ? module.offsetOf(type, index) : index * module.sizeOf(ir.typeOf(part));
        if (!write(part, at + offset)) return false;
      }
      return true;
    }
    const target = constantAddress(module, value);
    if (target) return addresses.push({ at, target }) > 0;
    const bits = ir.intValue(
      builder.cast(ir.isPointer(type) ? "ptrtoint" : "bitcast", value, context.int(ir.bitsOf(type))),
    );
    if (bits === undefined) return false;
    bytes.set(new Uint8Array(BigInt64Array.of(bits).buffer, 0, module.sizeOf(type)), at);
    return true;
  };
  return write(constant, 0) ? { bytes: bytes.slice(0, bytes.findLastIndex(Boolean) + 1), addresses } : undefined;
}
