/**
 * Gives odd values to what OpenCL leaves undefined and the checker lets pass. If a kernel's results then change, two
 * right compilers could disagree about them.
 *
 *   float4 v; v.y = 1; *out = v;     ->  v starts as a pattern of bytes
 *   a + b, a / b, (int)x             ->  a pattern on signed overflow, division by zero, or a float out of range
 *
 * It needs the IR as the front end gives it.
 */
import * as ir from "../../llvm/index.js";
import type { Pass, PassState } from "../../passes/pass.js";

const PATTERN = 0x5a5a5a5a5a5a5a5an;

const ownInstructions = ({ module }: PassState) =>
  module.functions().filter(ir.subprogramOf).flatMap(ir.allInstructions);

function fillVariables(state: PassState): void {
  const { module, builder } = state;
  const { i1, i8, i64 } = module.context;
  for (const instruction of ownInstructions(state)) {
    const variable = ir.intrinsicName(instruction) === "lifetime.start" ? ir.operand(instruction, 0) : instruction;
    if (!ir.isInstruction(variable) || ir.opcode(variable) !== "alloca") continue;
    const size = ir.constantInt(i64, module.sizeOf(ir.allocatedType(variable)));
    const values = [variable, ir.constantInt(i8, PATTERN & 0xffn), size, ir.zero(i1)];
    builder.after(instruction).intrinsic("memset", values, [ir.typeOf(variable), i64]);
  }
}

/** Builds the condition under which an instruction's result is undefined, if it can be. */
function undefinedWhen(builder: ir.Builder, instruction: ir.Instruction): ir.Value | undefined {
  const code = ir.opcode(instruction);
  const operand = (index: number) => ir.operand(instruction, index);
  if (/^[su](div|rem)$/.test(code)) return builder.icmp("eq", operand(1), 0n);
  if (/^(add|sub|mul)$/.test(code) && ir.hasFlag(instruction, "nsw")) {
    return builder.extractValue(builder.intrinsic(`s${code}.with.overflow`, [operand(0), operand(1)]), 1);
  }
  if (code !== "fptosi" && code !== "fptoui") return undefined;
  const limit = 2 ** (ir.bitsOf(ir.scalarType(ir.typeOf(instruction))) - Number(code === "fptosi"));
  const bound = (value: number) => ir.constantFloat(ir.typeOf(operand(0)), value);
  const isLow = builder.fcmp("ule", operand(0), bound(code === "fptosi" ? -limit - 1 : -1));
  return builder.binary("or", isLow, builder.fcmp("oge", operand(0), bound(limit)));
}

function spoilArithmetic(state: PassState): void {
  for (const instruction of ownInstructions(state)) {
    const builder = state.builder.before(instruction);
    const condition = undefinedWhen(builder, instruction);
    if (!condition) continue;
    const type = ir.typeOf(instruction);
    const odd = ir.constantInt(type, BigInt.asUintN(ir.bitsOf(ir.scalarType(type)), PATTERN));
    ir.replace(instruction, builder.select(condition, odd, builder.copy(instruction)));
  }
}

/** All of our tiers define that arithmetic in one way, so it matters only against another platform. */
export const exposeUndefined = (isForPlatform: boolean): Pass[] => [
  { name: "fill-variables", run: fillVariables },
  { name: "spoil-arithmetic", when: () => isForPlatform, run: spoilArithmetic },
];
