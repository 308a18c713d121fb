// Invalid IR: it hoists a 64-bit multiplication above the instruction that makes its operand.
import * as ir from "glasscl/llvm";
import { find, plant } from "../plant.js";

export default plant("beforeInline", {
  name: "hoist-products",
  run({ module, builder }) {
    for (const product of find(module, "mul")) {
      const first = ir.operand(product, 0);
      if (ir.typeOf(product) === module.context.i64 && ir.isInstruction(first)) builder.before(first).move(product);
    }
  },
});
