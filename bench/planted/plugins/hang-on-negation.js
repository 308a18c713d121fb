// A hang: it follows a chain of negations, and forgets to move along it.
import * as ir from "glasscl/llvm";
import { find, plant } from "../plant.js";

export default plant("beforeInline", {
  name: "fold-negations",
  run({ module }) {
    for (const negation of find(module, "fneg")) {
      let sign = 1;
      while (ir.opcode(negation) === "fneg") sign = -sign;
    }
  },
});
