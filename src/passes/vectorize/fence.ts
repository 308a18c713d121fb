/** A fence costs no instruction, and keeps LLVM's back end from merging what is on its two sides. */
import * as ir from "../../llvm/index.js";

/** Only floats can be fenced, so the value must be a whole number of them. */
export function buildFence(builder: ir.Builder, value: ir.Value): ir.Value {
  const type = ir.typeOf(value);
  const floats = builder.cast("bitcast", value, ir.vectorType(builder.context.float, ir.totalBits(type) / 32));
  return builder.cast("bitcast", builder.intrinsic("arithmetic.fence", [floats]), type);
}
