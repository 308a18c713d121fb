/**
 * Decides how the copies of each private array lie in memory when several work-items run together. They are
 * interleaved, element by element, when every access is to a whole element and the address goes nowhere else: then
 * items that use the same index touch consecutive memory. Otherwise they lie one after another.
 */
import * as ir from "../llvm/index.js";
import { roundUp } from "../support/sizes.js";
import { type Addresses, derivedPointers, isDeriving } from "./addresses.js";

export interface PrivateArray {
  /** The size of one item's copy, rounded up to its alignment. */
  bytes: number;
  interleaved: boolean;
  /** The distance between two neighbouring items' pointers. */
  stride: number;
}

/** The array behind each alloca, and behind each pointer derived from one that is interleaved. */
export function findPrivateArrays(module: ir.Module, func: ir.Func, addresses: Addresses): Map<ir.Value, PrivateArray> {
  const arrays = new Map<ir.Value, PrivateArray>();
  for (const alloca of ir.instructions(ir.entryBlock(func)).filter((value) => ir.opcode(value) === "alloca")) {
    const align = ir.alignment(alloca);
    const bytes = roundUp(module.sizeOf(ir.allocatedType(alloca)), align);
    const pointers = derivedPointers(alloca);
    const element = elementSize(module, pointers, addresses);
    const array = { bytes, interleaved: element !== undefined, stride: element ?? bytes };
    for (const pointer of array.interleaved ? pointers : [alloca]) arrays.set(pointer, array);
  }
  return arrays;
}

function elementSize(module: ir.Module, pointers: Set<ir.Value>, addresses: Addresses): number | undefined {
  const sizes = new Set<number>();
  for (const pointer of pointers) {
    for (const user of ir.users(pointer)) {
      const code = ir.opcode(user);
      if (code === "load") sizes.add(module.sizeOf(ir.typeOf(user)));
      else if (code === "store" && !pointers.has(ir.operand(user, 0)))
        sizes.add(module.sizeOf(ir.typeOf(ir.operand(user, 0))));
      else if (!isDeriving(user) && code !== "icmp") return undefined;
      else if (ir.operands(user).some((input) => ir.isPointer(ir.typeOf(input)) && !pointers.has(input)))
        return undefined;
    }
  }
  const [size] = sizes;
  if (size === undefined || sizes.size > 1) return undefined;
  const stepsByElements = [...pointers].every((pointer) => {
    const { terms, scale, constant } = addresses.of(pointer);
    return [constant, ...terms.map(({ factor }) => factor * scale)].every((bytes) => bytes % BigInt(size) === 0n);
  });
  return stepsByElements ? size : undefined;
}
