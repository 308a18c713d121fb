/** Finds the accesses with which each work-item walks along a row of its own, as `a[row * n + j]` does in a loop over `j`. */
import * as ir from "../llvm/index.js";
import { accessedType } from "./access-groups.js";
import type { Loop } from "./flow.js";
import { magnitude } from "./intervals.js";
import { likelyStride } from "./likely-strides.js";
import { constantStep } from "./ranges.js";
import type { Shapes } from "./shapes.js";

export interface RowWalk {
  access: ir.Instruction;
  /** How many bytes it moves on each turn. */
  step: bigint;
  /** How many turns' elements are best loaded together, and transposed. */
  run: number;
}

export function findRowWalks(module: ir.Module, shapes: Shapes, loop: Loop): RowWalk[] {
  const moves = (value: ir.Value) => ir.isInstruction(value) && loop.blocks.has(ir.blockOf(value));
  return [...loop.blocks].flatMap(ir.instructions).flatMap((access) => {
    const pointer = ir.accessedPointer(access);
    if (!pointer) return [];
    const { root, terms, scale } = shapes.subject.addresses.of(pointer);
    const [moving, ...others] = terms.filter(({ value }) => moves(value));
    if (
      !moving ||
      others.length > 0 ||
      moves(root) ||
      ir.opcode(root) === "alloca" ||
      ir.opcode(moving.value) !== "phi"
    )
      return [];
    const step = (constantStep(loop, moving.value as ir.Instruction) ?? 0n) * moving.factor * scale;
    const apart = likelyStride(shapes, pointer);
    if (step === 0n || (apart !== undefined && magnitude(apart) <= 4n * magnitude(step))) return [];
    const reach = shapes.block.lanes * Math.min(4, module.sizeOf(accessedType(access)));
    return [{ access, step, run: Math.floor(reach / Number(magnitude(step))) }];
  });
}
