/**
 * Gives a result to the operations that LLVM leaves undefined and OpenCL does not:
 *
 *   fptosi x    ->  the lowest integer when x is out of range
 *   sdiv a, b   ->  a when b is 0, and no trap when it overflows
 *
 * It must run before inlining, which would fold such an operation on constants to poison.
 */
import * as ir from "../../llvm/index.js";
import type { PassState } from "../pass.js";

export function defineOperations({ module, builder }: PassState): void {
  for (const instruction of module.functions().flatMap(ir.allInstructions)) {
    const define = DEFINERS[ir.opcode(instruction)];
    const defined = define?.(builder.before(instruction), instruction, ir.operands(instruction) as Operands);
    if (defined && defined !== instruction) ir.replace(instruction, defined);
  }
}

type Operands = [ir.Value, ir.Value];
type Definer = (builder: ir.Builder, instruction: ir.Instruction, operands: Operands) => ir.Value;

const toInteger: Definer = (builder, instruction, [source]) => {
  const [type, { context }] = [ir.typeOf(instruction), builder];
  const isHalf = ir.scalarType(ir.typeOf(source)) === context.half;
  const x = isHalf ? builder.cast("fpext", source, ir.typeLike(type, context.float)) : source;
  const bits = Math.max(32, ir.bitsOf(ir.scalarType(type)));
  const wide = ir.typeLike(type, context.int(bits));
  const power = (exponent: number) => ir.constantFloat(ir.typeOf(x), 2 ** exponent);
  const fits = builder.fcmp("olt", builder.intrinsic("fabs", [x]), power(bits - 1));
  const signed = builder.select(fits, builder.cast("fptosi", x, wide), ir.constantInt(wide, 1n << BigInt(bits - 1)));
  if (ir.opcode(instruction) === "fptosi" || wide !== type) return builder.cast("trunc", signed, type);
  const inRange = builder.binary(
    "and",
    builder.fcmp("ogt", x, ir.constantFloat(ir.typeOf(x), -1)),
    builder.fcmp("olt", x, power(bits)),
  );
  return builder.select(inRange, builder.cast("fptoui", x, type), ir.zero(type));
};

const division =
  (code: "udiv" | "urem" | "sdiv" | "srem"): Definer =>
  (builder, instruction, [a, b]) => {
    if ((ir.intValue(b) ?? 0n) > 0n) return instruction;
    const [divisor, one] = [builder.freeze(b), ir.constantInt(ir.typeOf(b), 1)];
    if (code.startsWith("u")) return builder.binary(code, a, builder.intrinsic("umax", [divisor, one]));
    const awkward = builder.icmp("ult", builder.binary("add", divisor, 1n), 2n);
    const result = builder.binary(code, a, builder.select(awkward, one, divisor));
    if (code === "srem") return result;
    return builder.select(builder.icmp("eq", divisor, -1n), builder.binary("sub", ir.zero(ir.typeOf(a)), a), result);
  };

const DEFINERS: Partial<Record<ir.Opcode, Definer>> = {
  fptosi: toInteger,
  fptoui: toInteger,
  udiv: division("udiv"),
  urem: division("urem"),
  sdiv: division("sdiv"),
  srem: division("srem"),
};
