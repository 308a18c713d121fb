// A plug-in that gives kernels `int checked_divide(int, int)`, limits what a call to printf may log, and widens every
// atomic to the whole system. Run it with: glasscl run examples/plugin/checked.json --plugin examples/plugin/checked.js
import * as ir from "glasscl/llvm";
import { lowerCalls, refuse } from "glasscl/plugin";

const LARGEST_RECORD = 64n;

/** Division that gives 0 where the divisor is 0. A divisor that is always 0 is a compile error. */
const checkedDivide = lowerCalls("lower-checked-divide", [
  {
    name: "checked_divide",
    parameters: ["int", "int"],
    lower({ instruction, values: [dividend, divisor] }, { builder }) {
      if (ir.intValue(divisor) === 0n) refuse(instruction, "this always divides by zero");
      const isZero = builder.icmp("eq", divisor, 0n);
      const quotient = builder.binary("sdiv", dividend, builder.select(isZero, builder.i32(1), divisor));
      return builder.select(isZero, builder.i32(0), quotient);
    },
  },
]);

/** @type {import("glasscl/plugin").Plugin} */
export default {
  beforeLink: [checkedDivide],
  hooks: (target) => ({
    scopeNames: { ...target.scopeNames, sub_group: "", work_group: "" },
    printfBuffer(builder, bytes) {
      const record = target.printfBuffer(builder, bytes);
      return builder.select(builder.icmp("ule", bytes, LARGEST_RECORD), record, ir.zero(ir.typeOf(record)));
    },
  }),
};
