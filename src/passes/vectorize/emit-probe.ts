/** Calls a tool's probe once for a block of work-items, and tells it how many of them are running. See `PROBE`. */
import * as ir from "../../llvm/index.js";
import { asInteger, isFull, type Mask } from "./mask.js";
import type { Widener } from "./widener.js";

export function emitProbe(widener: Widener, probe: ir.Instruction, mask: Mask): void {
  const { builder, block, shapes } = widener;
  const all = block.lanes * block.vectors * block.rows;
  const countLanes = (bits: ir.Value) =>
    isFull(bits)
      ? builder.i32(block.lanes)
      : builder.intrinsic("ctpop", [builder.cast("zext", asInteger(builder, bits), builder.context.i32)]);
  const counted = mask.values.map(countLanes).reduce((total, each) => builder.binary("add", total, each));
  // Rows that never diverge share one mask.
  const active = builder.binary("mul", counted, BigInt(all / block.lanes / mask.values.length));
  const firstLaneOf = (value: ir.Value) =>
    shapes.of(value).lane === undefined
      ? builder.extractElement(widener.vector(value, { row: 0, vector: 0 }), builder.i32(0))
      : widener.scalar(value, 0);
  builder.copy(probe, [...ir.callArguments(probe).slice(0, -2).map(firstLaneOf), active, builder.i32(all)]);
}
