// A miscompilation at every tier: it takes a signed shift for an unsigned one.
import * as ir from "glasscl/llvm";
import { find, plant } from "../plant.js";

export default plant("beforeInline", {
  name: "relax-shifts",
  run({ module, builder }) {
    for (const shift of find(module, "ashr")) {
      ir.replace(shift, builder.before(shift).binary("lshr", ...ir.operands(shift)));
    }
  },
});
