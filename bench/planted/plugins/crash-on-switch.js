// A segmentation fault inside LLVM: for a switch with two cases or more, it hands over a handle that is none.
import * as ir from "glasscl/llvm";
import { find, plant } from "../plant.js";

export default plant("beforeInline", {
  name: "weigh-switches",
  run({ module }) {
    for (const choice of find(module, "switch")) {
      if (ir.successors(ir.blockOf(choice)).length > 2) ir.printValue(8);
    }
  },
});
