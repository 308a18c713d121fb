/**
 * Answers `to_global`, `to_local`, `to_private` and `get_fence`. A CPU has one address space, so the answer comes from
 * where a pointer lies: in one of the work-item's variables, in scratch memory below the frames, or elsewhere.
 * It needs the launch bound, and the variables that can live in registers gone.
 */
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import type { KernelState } from "../kernel-state.js";
import { inputOf } from "./bodies.js";

/** As builtins/address-space.cl has them. */
const SPACES = { private: 0, local: 1, global: 2 };

export function lowerAddressSpace(state: KernelState): void {
  const { module, builder, kernel, inputs } = state;
  const primitive = module.findFunction("__glasscl_address_space");
  if (!primitive) return;
  const { i1, i64 } = module.context;
  const variables = ir.instructions(ir.entryBlock(kernel)).filter((value) => ir.opcode(value) === "alloca");
  const locals = ir.parameters(kernel).filter((_, index) => {
    const input = present(inputs[index]);
    return input.kind === "variable" || (input.kind === "argument" && input.parameter.kind === "local");
  });
  const addressOf = (pointer: ir.Value) => builder.cast("ptrtoint", pointer, i64);
  const anyOf = (tests: ir.Value[]) => tests.reduce((any, test) => builder.binary("or", any, test), ir.zero(i1));

  for (const call of ir.callsTo(primitive)) {
    builder.before(call);
    const address = addressOf(ir.operand(call, 0));
    const distanceFrom = (start: ir.Value) => builder.binary("sub", address, addressOf(start));
    const isPrivate = anyOf(
      variables.map((start) =>
        builder.icmp("ule", distanceFrom(start), BigInt(module.sizeOf(ir.allocatedType(start)))),
      ),
    );
    const isLocal = builder.binary(
      "and",
      anyOf(locals.map((start) => builder.icmp("uge", address, addressOf(start)))),
      builder.icmp("ule", address, addressOf(inputOf(state, kernel, "frame"))),
    );
    const shared = builder.select(isLocal, builder.i32(SPACES.local), builder.i32(SPACES.global));
    ir.replace(call, builder.select(isPrivate, builder.i32(SPACES.private), shared));
  }
}
