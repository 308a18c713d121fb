/** Widens the instructions that only compute. Flags that promise no overflow go, since idle lanes break such promises. */
import { isUniform } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { isEstimate } from "../workgroup/lower-estimates.js";
import { convertsLongs, longsToDoubles } from "./convert-longs.js";
import { DIVISIONS, divideLongs, divideVectors } from "./divide.js";
import { isFull, type Mask } from "./mask.js";
import type { Part, Widener } from "./widener.js";

/** Whether an instruction traps on operands that only an idle item would have. */
export const mayTrap = (value: ir.Value): boolean =>
  DIVISIONS.includes(ir.opcode(value)) && (ir.intValue(ir.operand(value, 1)) ?? 0n) <= 0n;

/** The types in an intrinsic's name, such as `f32` and `i32` in `llvm.ldexp.f32.i32`, if they are all scalars. */
function overloadsOf(context: ir.Context, call: ir.Value): ir.Type[] | undefined {
  const name = ir.intrinsicName(call);
  if (name === undefined || name === "powi") return undefined;
  const suffixes = present(ir.calleeName(call)).slice(`llvm.${name}.`.length).split(".");
  const floats: Record<string, ir.Type> = { f16: context.half, f32: context.float, f64: context.double };
  const types = suffixes.flatMap(
    (suffix) => floats[suffix] ?? (/^i\d+$/.test(suffix) ? context.int(Number(suffix.slice(1))) : []),
  );
  return types.length === suffixes.length ? types : undefined;
}

/** Whether a pure call has a vector form. */
export const widensWhole = (context: ir.Context, call: ir.Value): boolean =>
  isEstimate(ir.calleeName(call) ?? "") || overloadsOf(context, call) !== undefined;

export function emitArithmetic(widener: Widener, instruction: ir.Instruction, mask: Mask): void {
  const { builder, shapes } = widener;
  const shape = shapes.of(instruction);
  const inputs = ir.opcode(instruction) === "call" ? ir.callArguments(instruction) : ir.operands(instruction);
  if (inputs.every((input) => isUniform(shapes.of(input))) && isUniform(shape)) {
    widener.define(instruction, () =>
      builder.copy(
        instruction,
        inputs.map((input) => widener.scalar(input, 0)),
      ),
    );
    return;
  }
  widener.define(instruction, (part) => {
    const isScalarOperand = (index: number) =>
      ir.opcode(instruction) === "select"
        ? index === 0 && shapes.of(present(inputs[0])).lane === 0n
        : ir.opcode(instruction) === "call" && ir.hasAttribute(present(ir.callee(instruction)), index, "immarg");
    const values = inputs.map((input, index) =>
      isScalarOperand(index) ? widener.scalar(input, part.row) : widener.inForm(input, shape, part),
    );
    if (mayTrap(instruction)) values[1] = safeDivisor(widener, instruction, present(values[1]), mask, part);
    const code = ir.opcode(instruction);
    const isLong =
      shape.lane === undefined && widener.cpu.vectorBytes >= 32 && ir.totalBits(ir.typeOf(instruction)) === 64;
    if (isLong && ir.isBinary(code) && mayTrap(instruction))
      return divideLongs(widener, code, present(values[0]), present(values[1]), mask.at(shape, part));
    const made = rebuild(widener, instruction, values as Operands);
    ir.addFastMathFlags(made, ir.fastMathFlags(instruction));
    return made;
  });
}

function safeDivisor(
  { builder, shapes }: Widener,
  division: ir.Value,
  divisor: ir.Value,
  mask: Mask,
  part: Part,
): ir.Value {
  const shape = shapes.of(division);
  const running = shape.lane === undefined ? mask.at(shape, part) : mask.rowRuns(shape, part);
  return isFull(running) ? divisor : builder.select(running, divisor, ir.constantInt(ir.typeOf(divisor), 1));
}

type Operands = [ir.Value, ir.Value, ir.Value];

function rebuild(widener: Widener, instruction: ir.Instruction, values: Operands): ir.Value {
  const { builder } = widener;
  const [a, b, c] = values;
  const code = ir.opcode(instruction);
  const { lane, row } = widener.shapes.of(instruction);
  const type = lane === undefined ? widener.wideType(ir.typeOf(instruction)) : ir.typeOf(instruction);
  const isStrided = lane !== undefined && (lane !== 0n || (row ?? 0n) !== 0n);
  const divides = lane === undefined && DIVISIONS.includes(code);
  const quotient = divides && divideVectors(builder, code, a, b, ir.intValue(ir.operand(instruction, 1)));
  if (quotient) return quotient;
  // The shapes took these as an addition and as a signed extension, which they are for every running item.
  if (ir.hasFlag(instruction, "disjoint")) return builder.binary("add", a, b);
  if (code === "zext" && isStrided) return builder.cast("sext", a, type);
  if (code === "sitofp" || (code === "uitofp" && ir.hasFlag(instruction, "nneg"))) {
    const isLong = [ir.typeOf(a), type].every((each) => ir.isVector(each) && ir.bitsOf(ir.elementType(each)) === 64);
    return isLong && !convertsLongs(widener.cpu) ? longsToDoubles(builder, a) : builder.cast("sitofp", a, type);
  }
  if (ir.isBinary(code)) return builder.binary(code, a, b);
  if (ir.isCast(code)) return builder.cast(code, a, type);
  switch (code) {
    case "icmp": {
      // Strided operands are compared as one scalar, which may be an idle item's and so below zero.
      const isSigned = lane !== undefined && widener.shapes.comparesAsOne(instruction);
      const predicate = ir.intPredicate(instruction);
      return builder.icmp(isSigned ? (predicate.replace("u", "s") as ir.IntPredicate) : predicate, a, b);
    }
    case "fcmp":
      return builder.fcmp(ir.floatPredicate(instruction), a, b);
    case "select":
      return builder.select(a, b, c);
    case "fneg":
      return builder.fneg(a);
    case "freeze":
      return builder.freeze(a);
    case "extractvalue":
      return ir.aggregateIndices(instruction).reduce<ir.Value>((whole, index) => builder.extractValue(whole, index), a);
    default:
      return lane === undefined
        ? widenCall(widener, instruction, values)
        : withoutPromises(builder.copy(instruction, values));
  }
}

/** A call for a work-item that does not want it may be handed poison. */
export function withoutPromises(copy: ir.Instruction): ir.Instruction {
  if (ir.opcode(copy) !== "call") return copy;
  for (const place of ["result" as const, ...ir.callArguments(copy).keys()]) ir.removeAttribute(copy, place, "noundef");
  return copy;
}

function widenCall(widener: Widener, call: ir.Instruction, values: Operands): ir.Value {
  const { builder, block } = widener;
  const overloads = overloadsOf(builder.context, call);
  if (overloads)
    return builder.intrinsic(
      present(ir.intrinsicName(call)),
      values,
      overloads.map((type) => widener.wideType(type)),
    );
  const type = ir.typeOf(values[0]);
  return builder.call(
    builder.module.declare(`${ir.calleeName(call)}.${block.lanes}`, ir.functionType(type, [type])),
    values,
  );
}
