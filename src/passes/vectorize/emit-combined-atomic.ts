/**
 * Performs one atomic for a whole block, where all its items use one address:
 *
 *   atomic_add(p, v)   ->   old = atomic_add(p, the sum of v); each item gets old + the v of the items before it
 *
 * Other operations are combined only if their result is not used.
 */
import { isUniform, VARYING } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { COMBINABLE, identityOf, updated } from "../atomic-operations.js";
import type { Mask } from "./mask.js";
import type { Widener } from "./widener.js";

export function combines({ shapes, block }: Widener, atomic: ir.Instruction): boolean {
  if (ir.opcode(atomic) !== "atomicrmw" || block.lanes === 1 || !isUniform(shapes.of(ir.operand(atomic, 0))))
    return false;
  const combining = COMBINABLE[ir.atomicOperation(atomic)];
  return combining !== undefined && (combining === "add" || !ir.isUsed(atomic));
}

export function emitCombinedAtomic(widener: Widener, atomic: ir.Instruction, mask: Mask): void {
  const {
    builder,
    block: { lanes },
  } = widener;
  const operation = ir.atomicOperation(atomic);
  const combining = present(COMBINABLE[operation]);
  const identity = identityOf(combining, widener.wideType(ir.typeOf(atomic)));
  const values = widener
    .parts(VARYING)
    .map((part) => builder.select(mask.at(VARYING, part), widener.vector(ir.operand(atomic, 1), part), identity));
  const perform = (total: ir.Value) => builder.copy(atomic, [widener.scalar(ir.operand(atomic, 0), 0), total]);
  widener.remark("uniform", "all work-items use one address, so one atomic serves them");
  if (!ir.isUsed(atomic)) {
    const reduction = combining === "max" || combining === "min" ? `s${combining}` : combining;
    perform(
      builder.intrinsic(`vector.reduce.${reduction}`, [values.reduce((a, b) => updated(builder, combining, a, b))]),
    );
    return;
  }
  let total = identity;
  const earlier = values.map((value) => {
    let sums = value;
    for (let distance = 1; distance < lanes; distance *= 2) {
      sums = builder.binary(
        "add",
        sums,
        builder.shuffle(
          identity,
          sums,
          widener.eachLane((lane) => lanes + lane - distance),
        ),
      );
    }
    sums = builder.binary("add", sums, total);
    total = builder.shuffle(
      sums,
      undefined,
      widener.eachLane(() => lanes - 1),
    );
    return builder.binary("sub", sums, value);
  });
  const old = builder.splat(perform(builder.extractElement(total, builder.i32(0))), lanes);
  widener.define(atomic, (_, index) => updated(builder, operation, old, present(earlier[index])));
}
