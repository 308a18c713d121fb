// A crash of the NVPTX back end, which it needs: before it embeds PTX, it turns each square root into a call of an
// intrinsic that the back end cannot select.
import * as ir from "glasscl/llvm";
import { embedPtx } from "../../../examples/plugin/embed-ptx.js";
import { find, plant } from "../plant.js";

const pass = {
  name: "embed-helpers",
  run({ module, builder }) {
    const roots = find(module, "call").filter((call) => ir.calleeName(call) === "_Z4sqrtf");
    const owners = roots.map((call) => ir.nameOf(ir.functionOf(ir.blockOf(call))));
    for (const root of roots) ir.replace(root, builder.before(root).intrinsic("sin", ir.callArguments(root)));
    embedPtx({ module }, (name) => owners.includes(name));
  },
};

export default { backEnds: ["NVPTX"], ...plant("beforeInline", pass) };
