/**
 * Takes away each freedom by which a result could depend on the tier, the vector width or what was folded:
 *
 *   fmuladd(a, b, c)   ->  fma(a, b, c), or a multiplication and an addition where the CPU has no FMA
 *   minnum(a, b)       ->  a < b || b != b ? a : b
 *   add nsw, fadd fast ->  add, fadd
 *
 * It needs the built-ins inlined, and must run before any of the launch is folded in.
 */
import * as ir from "../../llvm/index.js";
import type { KernelState, OneKernel } from "../kernel-state.js";

type Cpu = Pick<KernelState["cpu"], "hasFma" | "vectorBytes">;

export function settleNumerics({ module, builder, kernel, cpu }: OneKernel & { cpu: Cpu }): void {
  const relaxed = ir.hasTextAttribute(kernel, "glasscl-relaxed-math");
  for (const instruction of module.functions().flatMap(ir.allInstructions)) {
    ir.setFlag(instruction, "nsw", false);
    const settle = SETTLERS[ir.intrinsicName(instruction) ?? ir.calleeName(instruction) ?? ir.opcode(instruction)];
    const flags = ir.fastMathFlags(instruction);
    if (!settle && (relaxed || flags === 0)) continue;
    const [a, b, c] = ir.operands(instruction) as Operands;
    const settled = (settle ?? withoutFlags)(builder.before(instruction), instruction, [a, b, c], cpu);
    if (settled === instruction) continue;
    if (relaxed) ir.addFastMathFlags(settled, flags);
    ir.replace(instruction, settled);
  }
}

type Operands = [ir.Value, ir.Value, ir.Value];
type Settler = (builder: ir.Builder, instruction: ir.Instruction, operands: Operands, cpu: Cpu) => ir.Value;

const withoutFlags: Settler = (builder, instruction, [a, b, c]) => {
  const code = ir.opcode(instruction);
  const called = ir.callee(instruction);
  if (ir.isBinary(code)) return builder.binary(code, a, b);
  if (ir.isCast(code)) return builder.cast(code, a, ir.typeOf(instruction));
  if (called) return builder.call(called, ir.callArguments(instruction));
  if (code === "fcmp") return builder.fcmp(ir.floatPredicate(instruction), a, b);
  if (code === "select") return builder.select(a, b, c);
  if (code === "fneg") return builder.fneg(a);
  const phi = builder.phi(ir.typeOf(instruction));
  for (const { value, block } of ir.incoming(instruction)) ir.addIncoming(phi, value, block);
  return phi;
};

const extremum =
  (beyond: "olt" | "ogt"): Settler =>
  (builder, _, operands) => {
    // The test for NaN folds away on a constant. Else it is on the second operand, since the first often accumulates.
    const [a, b] = ir.isConstant(operands[0]) ? operands : [operands[1], operands[0]];
    return builder.select(builder.fcmp("uno", a, a), b, builder.select(builder.fcmp(beyond, b, a), b, a));
  };

/** By intrinsic, callee or opcode. */
const SETTLERS: Partial<Record<string, Settler>> = {
  fmuladd: (builder, _, [a, b, c], { hasFma }) =>
    hasFma && ir.scalarType(ir.typeOf(a)) !== builder.context.half
      ? builder.intrinsic("fma", [a, b, c])
      : builder.binary("fadd", builder.binary("fmul", a, b), c),
  minnum: extremum("olt"),
  minimumnum: extremum("olt"),
  maxnum: extremum("ogt"),
  maximumnum: extremum("ogt"),
  __glasscl_has_fma: (builder, _, __, cpu) => builder.i32(Number(cpu.hasFma)),
  __glasscl_has_scale: (builder, _, __, cpu) => builder.i32(Number(cpu.vectorBytes === 64)),
  __glasscl_estimate_bits: (builder, _, __, cpu) => builder.i32(cpu.vectorBytes === 64 ? 14 : 11),
};
