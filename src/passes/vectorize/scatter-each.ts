/**
 * Scatters under a mask where the CPU has no instruction for it, by a loop over the running lanes. LLVM would branch
 * for each lane, which makes long code that is often mispredicted.
 */
import * as ir from "../../llvm/index.js";
import type { Cpu } from "../kernel-state.js";
import { asInteger } from "./mask.js";
import type { Widener } from "./widener.js";

export const hasScatter = ({ vectorBytes }: Cpu, elementBytes: number): boolean =>
  vectorBytes === 64 && elementBytes >= 4;

/** Lower lanes go first, as in the instruction. */
export function scatterEach(widener: Widener, values: ir.Value, pointers: ir.Value, running: ir.Value): void {
  const { builder, cpu } = widener;
  const spill = (vector: ir.Value) => {
    const type = ir.typeOf(vector);
    // The variable may move to a frame, which is not aligned to more than a register.
    const align = Math.min(builder.module.alignmentOf(type), cpu.vectorBytes);
    const [variable, element] = [widener.variable(type, align), ir.elementType(type)];
    builder.store(vector, variable, align);
    return (lane: ir.Value) => builder.load(element, builder.gep(element, variable, [lane]));
  };
  const [valueAt, pointerAt] = [spill(values), spill(pointers)];
  const bits = builder.cast("zext", asInteger(builder, running), builder.context.i32);
  ir.buildEachBit(builder, bits, (lane) => builder.store(valueAt(lane), pointerAt(lane), 1));
}
