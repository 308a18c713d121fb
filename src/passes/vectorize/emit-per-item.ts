/** Performs an instruction once for each running item, in order: atomics, volatile accesses, calls with no vector form. */
import { isUniform, VARYING } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import { present } from "../../support/errors.js";
import { RETRY } from "../kernel-state.js";
import { asInteger, isEmpty, isFull, type Mask } from "./mask.js";
import type { Part, Widener } from "./widener.js";

/** Such an atomic needs no lock, and becomes so little code that a loop over the lanes would cost more. */
export const isLocalUpdate = (value: ir.Value): boolean =>
  ir.opcode(value) === "atomicrmw" && ir.addressSpace(ir.typeOf(ir.operand(value, 0))) === ADDRESS_SPACES.local;

export function emitPerItem(widener: Widener, instruction: ir.Instruction, mask: Mask): void {
  const { builder, shapes, block } = widener;
  const inputs = ir.opcode(instruction) === "call" ? ir.callArguments(instruction) : ir.operands(instruction);
  const hasResult = ir.typeKind(ir.typeOf(instruction)) !== "void";
  if (block.lanes === 1) {
    const shape = hasResult ? shapes.of(instruction) : { ...VARYING, lane: 0n };
    const results = widener.parts(shape).map(({ row }) =>
      builder.copy(
        instruction,
        inputs.map((input) => widener.scalar(input, row)),
      ),
    );
    widener.define(instruction, (_, index) => present(results[index]));
    return;
  }
  const what =
    ir.opcode(instruction) === "call" && !ir.calleeName(instruction)?.startsWith(RETRY)
      ? `the call to ${ir.calleeName(instruction)} has no vector form`
      : "an atomic or volatile access";
  widener.remark("serial", `${what}, so it is done for one work-item at a time`);
  const shape = hasResult ? shapes.of(instruction) : VARYING;
  const results = widener
    .parts(shape)
    .map((part) => emitPart(widener, instruction, inputs, part, mask.at(shape, part)));
  if (ir.isUsed(instruction)) widener.define(instruction, (_, index) => present(results[index]));
}

/** A vector laid out in memory, where a lane can be reached by its number. Bits take a byte each. */
class Spill {
  readonly #stored: ir.Type;
  readonly #memory: ir.Value;

  constructor(
    private readonly widener: Widener,
    private readonly type: ir.Type,
  ) {
    const { context } = widener.builder;
    this.#stored = type === context.i1 ? context.i8 : type;
    this.#memory = widener.variable(widener.wideType(this.#stored));
  }

  write(value: ir.Value, lane?: ir.Value): void {
    const { builder } = this.widener;
    builder.store(builder.cast("zext", value, ir.typeLike(ir.typeOf(value), this.#stored)), this.#place(lane));
  }

  read(lane?: ir.Value): ir.Value {
    const form = (type: ir.Type) => (lane ? type : this.widener.wideType(type));
    return this.widener.builder.cast(
      "trunc",
      this.widener.builder.load(form(this.#stored), this.#place(lane)),
      form(this.type),
    );
  }

  #place(lane: ir.Value | undefined): ir.Value {
    return lane ? this.widener.builder.gep(this.#stored, this.#memory, [lane]) : this.#memory;
  }
}

function emitPart(
  widener: Widener,
  instruction: ir.Instruction,
  inputs: readonly ir.Value[],
  part: Part,
  lanes: ir.Value,
): ir.Value | undefined {
  const { builder, shapes } = widener;
  const type = ir.typeOf(instruction);
  const isStruct = ir.typeKind(type) === "struct";
  const outputs = ir.isUsed(instruction)
    ? (isStruct ? ir.fieldTypes(type) : [type]).map((field) => new Spill(widener, field))
    : [];
  if (isEmpty(lanes)) return outputs.length > 0 ? ir.poison(widener.wideType(type)) : undefined;
  const isUnrolled = isFull(lanes) && isLocalUpdate(instruction);
  const readers = inputs.map((input): ((lane: ir.Value) => ir.Value) => {
    if (isUniform(shapes.of(input))) return () => widener.scalar(input, 0);
    const vector = widener.vector(input, part);
    if (isUnrolled) return (lane) => builder.extractElement(vector, lane);
    const spill = new Spill(widener, ir.typeOf(input));
    spill.write(vector);
    return (lane) => spill.read(lane);
  });
  const perform = (lane: ir.Value) => {
    const result = builder.copy(
      instruction,
      readers.map((read) => read(lane)),
    );
    for (const [field, output] of outputs.entries())
      output.write(isStruct ? builder.extractValue(result, field) : result, lane);
  };

  if (isUnrolled) widener.eachLane((lane) => perform(builder.i32(lane)));
  else ir.buildEachBit(builder, builder.cast("zext", asInteger(builder, lanes), builder.context.i32), perform);
  if (!isStruct || outputs.length === 0) return outputs[0]?.read();
  return outputs.reduce(
    (whole, output, field) => builder.insertValue(whole, output.read(), field),
    ir.poison(widener.wideType(type)),
  );
}
