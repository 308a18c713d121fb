/** Conversions between vectors of 64-bit integers and of doubles. Before AVX-512, LLVM does them a lane at a time. */
import * as ir from "../../llvm/index.js";
import type { Cpu } from "../kernel-state.js";

/** The bits of 2^52 and of 2^84. Added to such a double's bits, a number counts ones, or units of 2^32. */
const [ONES, HIGH_WORDS] = [0x433n << 52n, 0x453n << 52n];

export const convertsLongs = ({ vectorBytes }: Cpu): boolean => vectorBytes === 64;

/** `sitofp`. Each word is converted exactly, so only their sum is rounded. */
export function longsToDoubles(builder: ir.Builder, longs: ir.Value): ir.Value {
  const type = ir.typeLike(ir.typeOf(longs), builder.context.double);
  const low = builder.binary("or", builder.binary("and", longs, 0xffffffffn), ONES);
  const high = builder.binary("xor", builder.binary("lshr", longs, 32n), HIGH_WORDS + 2n ** 31n);
  const bias = ir.constantFloat(type, 2 ** 84 + 2 ** 63 + 2 ** 52);
  const upper = builder.binary("fsub", builder.cast("bitcast", high, type), bias);
  const sum = builder.binary("fadd", upper, builder.cast("bitcast", low, type));
  // Relaxed arithmetic that follows would fold its own constants into the bias, and lose their low bits.
  return ir.isConstant(sum) ? sum : builder.intrinsic("arithmetic.fence", [sum]);
}

/** The whole quotients of numbers below 2^52. */
export function divideSmallLongs(builder: ir.Builder, dividends: ir.Value, divisors: ir.Value): ir.Value {
  const type = ir.typeLike(ir.typeOf(dividends), builder.context.double);
  const bias = ir.constantFloat(type, 2 ** 52);
  const toDoubles = (longs: ir.Value) =>
    builder.binary("fsub", builder.cast("bitcast", builder.binary("or", longs, ONES), type), bias);
  const whole = builder.intrinsic("trunc", [builder.binary("fdiv", toDoubles(dividends), toDoubles(divisors))]);
  return builder.binary(
    "xor",
    builder.cast("bitcast", builder.binary("fadd", whole, bias), ir.typeOf(dividends)),
    ONES,
  );
}
