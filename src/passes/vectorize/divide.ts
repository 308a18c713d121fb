/** Vector integer division, for which x86 has no instruction. LLVM would do it one lane at a time. */
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { convertsLongs, divideSmallLongs } from "./convert-longs.js";
import { anyLane, restrict } from "./mask.js";
import type { Widener } from "./widener.js";

export const DIVISIONS: readonly string[] = ["udiv", "urem", "sdiv", "srem"];

/** `constant` is the divisor, if it is known. Gives nothing where LLVM's own code is as good. */
export function divideVectors(
  builder: ir.Builder,
  code: ir.Opcode,
  a: ir.Value,
  b: ir.Value,
  constant: bigint | undefined,
): ir.Value | undefined {
  const bits = ir.bitsOf(ir.scalarType(ir.typeOf(a)));
  const isSigned = code.startsWith("s");
  let quotient: ir.Value;
  if (bits <= 32 && constant === undefined) quotient = byFloats(builder, a, b, isSigned);
  else if (bits === 64 && constant !== undefined && constant > 2n && (constant & (constant - 1n)) !== 0n) {
    if (isSigned) {
      const size = byReciprocal(builder, builder.intrinsic("abs", [a, ir.zero(builder.context.i1)]), constant);
      quotient = builder.select(builder.icmp("slt", a, 0n), builder.binary("sub", ir.zero(ir.typeOf(a)), size), size);
    } else quotient = byReciprocal(builder, a, constant);
  } else return undefined;
  return fromQuotient(builder, code, a, b, quotient);
}

/** Most numbers of 64 bits are small enough to be divided as doubles. */
export function divideLongs(
  { builder, cpu }: Widener,
  code: ir.BinaryOpcode,
  a: ir.Value,
  b: ir.Value,
  running: ir.Value,
): ir.Value {
  const [dividend, divisor] = [builder.freeze(a), builder.freeze(b)];
  const isLarge = builder.icmp("uge", builder.binary("or", dividend, divisor), 1n << 52n);
  const isSmall = builder.not(anyLane(builder, restrict(builder, running, isLarge)));
  const quotient = () =>
    convertsLongs(cpu) ? byFloats(builder, dividend, divisor, true) : divideSmallLongs(builder, dividend, divisor);
  const quick = () => [fromQuotient(builder, code, dividend, divisor, quotient())];
  return present(ir.buildChoice(builder, isSmall, quick, () => [builder.binary(code, a, b)])[0]);
}

const fromQuotient = (builder: ir.Builder, code: ir.Opcode, a: ir.Value, b: ir.Value, quotient: ir.Value) =>
  code.endsWith("div") ? quotient : builder.binary("sub", a, builder.binary("mul", quotient, b));

/** A float with more than the operands' bits gives the exact quotient. */
function byFloats(builder: ir.Builder, a: ir.Value, b: ir.Value, isSigned: boolean): ir.Value {
  const { context } = builder;
  const type = ir.typeOf(a);
  const real = ir.typeLike(type, ir.bitsOf(ir.scalarType(type)) <= 16 ? context.float : context.double);
  const [toReal, back] = isSigned ? (["sitofp", "fptosi"] as const) : (["uitofp", "fptoui"] as const);
  return builder.cast(back, builder.binary("fdiv", builder.cast(toReal, a, real), builder.cast(toReal, b, real)), type);
}

/** Unsigned, in 64 bits, by Granlund and Montgomery's multiplication. */
function byReciprocal(builder: ir.Builder, dividend: ir.Value, divisor: bigint): ir.Value {
  const width = BigInt(divisor.toString(2).length);
  const estimate = highProduct(builder, dividend, (((1n << width) - divisor) << 64n) / divisor + 1n);
  const half = builder.binary("lshr", builder.binary("sub", dividend, estimate), 1n);
  return builder.binary("lshr", builder.binary("add", estimate, half), width - 1n);
}

/** The upper 64 bits of a product, from four products of 32 bits. */
function highProduct(builder: ir.Builder, value: ir.Value, factor: bigint): ir.Value {
  const LOW = 0xffffffffn;
  const [low, high] = [(x: ir.Value) => builder.binary("and", x, LOW), (x: ir.Value) => builder.binary("lshr", x, 32n)];
  const multiplyAdd = (x: ir.Value, by: bigint, plus: ir.Value) =>
    builder.binary("add", builder.binary("mul", x, by), plus);
  const first = multiplyAdd(high(value), factor & LOW, high(builder.binary("mul", low(value), factor & LOW)));
  const second = multiplyAdd(low(value), factor >> 32n, low(first));
  return builder.binary("add", multiplyAdd(high(value), factor >> 32n, high(first)), high(second));
}
