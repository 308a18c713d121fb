// A pass with a bug, for `glasscl reduce` to find: it takes division to commute.
import * as ir from "glasscl/llvm";

function orderOperands({ module, builder }) {
  const divisions = module
    .functions()
    .flatMap(ir.allInstructions)
    .filter((each) => ir.opcode(each) === "fdiv");
  for (const each of divisions) ir.replace(each, builder.before(each).binary("fdiv", ...ir.operands(each).reverse()));
}

/** @type {import("glasscl/plugin").Plugin} */
export default { beforeLink: [{ name: "order-operands", run: orderOperands }] };
