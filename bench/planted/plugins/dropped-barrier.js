// A miscompilation that needs several work-items and local memory: it drops every barrier.
import * as ir from "glasscl/llvm";
import { find, plant } from "../plant.js";

export default plant("beforeLink", {
  name: "merge-barriers",
  run({ module }) {
    for (const call of find(module, "call")) if (ir.calleeName(call)?.includes("barrier")) ir.erase(call);
  },
});
