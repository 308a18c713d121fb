/**
 * x86 converts a float that is out of range to the lowest integer, just as `define-operations` asks. So the test goes:
 *
 *   select (fabs(x) < 2^31), fptosi(x), INT_MIN   ->   cvttps2dq(x)
 *
 * It runs late, since LLVM cannot see through the instruction.
 */
import * as ir from "../../llvm/index.js";
import type { KernelState } from "../kernel-state.js";

const USUAL_ROUNDING = 4;

/** By the number of lanes. */
const CONVERSIONS: Partial<Record<number, (builder: ir.Builder, x: ir.Value) => ir.Value>> = {
  1: (builder, x) => builder.intrinsic("x86.sse.cvttss2si", [builder.splat(x, 4)], []),
  4: (builder, x) => builder.intrinsic("x86.sse2.cvttps2dq", [x], []),
  8: (builder, x) => builder.intrinsic("x86.avx.cvtt.ps2dq.256", [x], []),
  16: (builder, x) => {
    const { i16, i32 } = builder.context;
    const operands = [x, ir.zero(ir.vectorType(i32, 16)), ir.allOnes(i16), builder.i32(USUAL_ROUNDING)];
    return builder.intrinsic("x86.avx512.mask.cvttps2dq.512", operands, []);
  },
};

export function fuseConversions({ module, builder, cpu }: KernelState): void {
  for (const select of module.functions().flatMap(ir.allInstructions)) {
    const x = ir.opcode(select) === "select" ? convertedBy(module.context, select) : undefined;
    const lanes = x ? ir.laneCount(ir.typeOf(x)) : 0;
    const convert = CONVERSIONS[lanes];
    if (!x || !convert || 4 * lanes > cpu.vectorBytes || (lanes === 1 && ir.isVector(ir.typeOf(x)))) continue;
    ir.replace(select, convert(builder.before(select), x));
  }
}

/** The float of which a `select` is the guarded conversion. */
function convertedBy({ float, i32 }: ir.Context, select: ir.Value): ir.Value | undefined {
  const [test, converted, lowest] = ir.operands(select) as [ir.Value, ir.Value, ir.Value];
  if (ir.opcode(converted) !== "fptosi" || ir.opcode(test) !== "fcmp" || ir.floatPredicate(test) !== "olt")
    return undefined;
  const [x, size] = [ir.operand(converted, 0), ir.operand(test, 0)];
  if (ir.scalarType(ir.typeOf(x)) !== float || ir.scalarType(ir.typeOf(select)) !== i32) return undefined;
  // instcombine drops the `fabs` of what cannot be negative.
  const testsX = size === x || (ir.intrinsicName(size) === "fabs" && ir.operand(size, 0) === x);
  const hasLimit = ir.operand(test, 1) === ir.constantFloat(ir.typeOf(x), 2 ** 31);
  return testsX && hasLimit && lowest === ir.constantInt(ir.typeOf(select), 1n << 31n) ? x : undefined;
}
