// An exception: it takes the divisor of every remainder for a constant.
import * as ir from "glasscl/llvm";
import { find, plant } from "../plant.js";

export default plant("beforeInline", {
  name: "narrow-remainders",
  run({ module }) {
    for (const remainder of find(module, "urem")) ir.intValue(ir.operand(remainder, 1)).toString(2);
  },
});
