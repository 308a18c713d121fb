/**
 * Gives a body the memory that the runtime provides besides its arguments. It needs the launch bound.
 *
 *   @__glasscl_service_printf   ->   load ptr addrspace(1), (%arguments + the signature's offset for it)
 */
import * as ir from "../../llvm/index.js";
import { SERVICES, serviceSymbol } from "../../opencl/signature.js";
import type { KernelState } from "../kernel-state.js";
import { replaceConstant } from "./bind-launch.js";
import { inputOf } from "./bodies.js";

export function bindServices(state: KernelState): void {
  const { module, builder, kernel, request } = state;
  for (const service of SERVICES) {
    const offset = request.kernel.services?.[service];
    const global = module.globals().find((candidate) => ir.nameOf(candidate) === serviceSymbol(service));
    if (offset === undefined || !global) continue;
    const place = builder.atStart(kernel).offset(inputOf(state, kernel, "arguments"), BigInt(offset));
    const address = builder.load(ir.typeOf(global), place);
    ir.setMetadata(address, "invariant.load", module.context.node([]));
    replaceConstant(builder, kernel, global, address);
  }
}
