/**
 * x86 converts a float that is out of range to the lowest integer, just as `define-operations` asks. So the test goes:
 *
 *   select (fabs(x) < 2^31), fptosi(x), INT_MIN           ->   cvttps2dq(x)
 *   select (fabs(x) < 2^31), fptosi(x) + 1, INT_MIN + 1   ->   cvttps2dq(x) + 1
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
    const { x, finish } = (ir.opcode(select) === "select" && conversionIn(builder, select)) || {};
    const lanes = x ? ir.laneCount(ir.typeOf(x)) : 0;
    const convert = CONVERSIONS[lanes];
    if (!x || !finish || !convert || 4 * lanes > cpu.vectorBytes || (lanes === 1 && ir.isVector(ir.typeOf(x))))
      continue;
    ir.replace(select, finish(convert(builder, x)));
  }
}

interface Conversion {
  x: ir.Value;
  /** Does what instcombine has moved into the select's arms. */
  finish(converted: ir.Value): ir.Value;
}

/** A conversion of a float to an int, and the operations with constants that follow it. */
function readConversion(builder: ir.Builder, value: ir.Value): Conversion | undefined {
  const [code, { float, i32 }] = [ir.opcode(value), builder.context];
  if (code === "fptosi") {
    const x = ir.operand(value, 0);
    const suits = ir.scalarType(ir.typeOf(x)) === float && ir.scalarType(ir.typeOf(value)) === i32;
    return suits ? { x, finish: (converted) => converted } : undefined;
  }
  if (!ir.isBinary(code) || !ir.isConstant(ir.operand(value, 1))) return undefined;
  const inner = readConversion(builder, ir.operand(value, 0));
  return (
    inner && { ...inner, finish: (converted) => builder.binary(code, inner.finish(converted), ir.operand(value, 1)) }
  );
}

/** The conversion that a `select` guards. The builder is left before it, since not all constants fold. */
function conversionIn(builder: ir.Builder, select: ir.Instruction): Conversion | undefined {
  const [test, converted, otherwise] = ir.operands(select) as [ir.Value, ir.Value, ir.Value];
  if (ir.opcode(test) !== "fcmp" || ir.floatPredicate(test) !== "olt" || !ir.isConstant(otherwise)) return undefined;
  const conversion = readConversion(builder.before(select), converted);
  if (!conversion) return undefined;
  const [{ x, finish }, size] = [conversion, ir.operand(test, 0)];
  // instcombine drops the `fabs` of what cannot be negative.
  const testsX = size === x || (ir.intrinsicName(size) === "fabs" && ir.operand(size, 0) === x);
  const hasLimit = ir.operand(test, 1) === ir.constantFloat(ir.typeOf(x), 2 ** 31);
  const lowest = ir.constantInt(ir.typeOf(select), 1n << 31n);
  return testsX && hasLimit && otherwise === finish(lowest) ? conversion : undefined;
}
