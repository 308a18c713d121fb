/**
 * Gives each access to a buffer the address that a GPU works out in one instruction, and shares it between neighbours.
 * LLVM would widen each part of the index to 64 bits, which takes two registers and two instructions at every step.
 *
 *   in[(y + 1) * 640 + x], in[y * 640 + x]   ->   %at = in + 4 * sext(640 * y + x); [%at + 2560], [%at]
 */
import { Addresses } from "../../analysis/addresses.js";
import { Flow } from "../../analysis/flow.js";
import { Ranges } from "../../analysis/ranges.js";
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import type { OneKernel } from "../kernel-state.js";

export function narrowAddresses({ module, builder, kernel, request }: OneKernel): void {
  const { i8, i32, i64 } = module.context;
  const flow = new Flow(kernel);
  const addresses = new Addresses(module, new Ranges(flow, new Map()), request.facts.compact);
  const accesses = flow.blocks.flatMap(ir.instructions).flatMap((access) => {
    const pointer = ir.accessedPointer(access);
    const isGlobal = pointer && ir.addressSpace(ir.typeOf(pointer)) === ADDRESS_SPACES.global;
    return isGlobal ? [{ access, pointer, address: addresses.of(pointer) }] : [];
  });
  for (const { access, pointer, address } of accesses) {
    const { root, terms, bits, scale, constant } = address;
    if (bits !== 32 || terms.length === 0 || !ir.isArgument(root) || ir.typeOf(root) !== ir.typeOf(pointer)) continue;
    builder.before(access);
    const index = terms
      .map(({ value, factor }) => builder.binary("mul", builder.resize(value, i32, "sext"), factor))
      .reduce((total, term) => builder.binary("add", total, term));
    const start = builder.gep(ir.arrayType(i8, Number(scale)), root, [builder.cast("sext", index, i64)]);
    ir.setOperand(access, ir.opcode(access) === "store" ? 1 : 0, builder.offset(start, constant));
  }
}
