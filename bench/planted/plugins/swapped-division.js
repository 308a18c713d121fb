// A miscompilation of tuned code alone: it swaps the operands of a division of vectors.
import * as ir from "glasscl/llvm";
import { find, plant } from "../plant.js";

export default plant("beforeCodegen", {
  name: "order-operands",
  when: ({ request }) => request.tier === "tuned",
  run({ module, builder }) {
    for (const division of find(module, "fdiv").filter((each) => ir.isVector(ir.typeOf(each)))) {
      ir.replace(division, builder.before(division).binary("fdiv", ...ir.operands(division).reverse()));
    }
  },
});
