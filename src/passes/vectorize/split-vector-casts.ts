/**
 * Spells out, element by element, the vector operations that LLVM's scalarizer leaves whole:
 *
 *   bitcast <2 x i16> %v to i32   ->   zext(%v[0]) | zext(%v[1]) << 16
 *   vector.reduce.or(%v)          ->   %v[0] | %v[1]
 *
 * It also loads a pixel of four bytes as a word, which it would no longer be if a channel went unused.
 */
import { rootOf } from "../../analysis/addresses.js";
import { isPerItem } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import type { KernelState } from "../kernel-state.js";

const REDUCTIONS: Partial<Record<string, ir.BinaryOpcode | "smin" | "smax" | "umin" | "umax">> = Object.fromEntries(
  (["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"] as const).map((name) => [
    `vector.reduce.${name}`,
    name,
  ]),
);

export function splitVectorCasts({ builder, bodies }: KernelState): void {
  for (const instruction of bodies.flatMap(({ func }) => ir.allInstructions(func))) {
    const reduction = REDUCTIONS[ir.intrinsicName(instruction) ?? ""];
    if (reduction) {
      const elements = elementsOf(builder.before(instruction), ir.operand(instruction, 0));
      ir.replace(
        instruction,
        elements.reduce((a, b) =>
          ir.isBinary(reduction as ir.Opcode)
            ? builder.binary(reduction as ir.BinaryOpcode, a, b)
            : builder.intrinsic(reduction, [a, b]),
        ),
      );
    } else if (isPixelLoad(instruction)) {
      const word = builder.before(instruction).load(builder.context.i32, ir.operand(instruction, 0), 1);
      ir.replace(instruction, regroup(builder, word, ir.typeOf(instruction)));
    } else if (ir.opcode(instruction) === "bitcast") {
      const [source, type] = [ir.operand(instruction, 0), ir.typeOf(instruction)];
      if (
        ir.laneCount(ir.typeOf(source)) !== ir.laneCount(type) ||
        ir.isVector(ir.typeOf(source)) !== ir.isVector(type)
      ) {
        ir.replace(instruction, regroup(builder.before(instruction), source, type));
      }
    }
  }
}

const isPixelLoad = (value: ir.Instruction): boolean =>
  ir.opcode(value) === "load" &&
  ir.laneCount(ir.typeOf(value)) === 4 &&
  ir.totalBits(ir.typeOf(value)) === 32 &&
  !isPerItem(value) &&
  ir.opcode(rootOf(ir.operand(value, 0))) !== "alloca";

function elementsOf(builder: ir.Builder, value: ir.Value): ir.Value[] {
  if (!ir.isVector(ir.typeOf(value))) return [value];
  return Array.from({ length: ir.laneCount(ir.typeOf(value)) }, (_, lane) =>
    builder.extractElement(value, builder.i32(lane)),
  );
}

/** The same bits, little-endian, as elements of another width. */
function regroup(builder: ir.Builder, source: ir.Value, type: ir.Type): ir.Value {
  const [from, to] = [ir.bitsOf(ir.scalarType(ir.typeOf(source))), ir.bitsOf(ir.scalarType(type))];
  const wide = builder.context.int(Math.max(from, to));
  const inputs = elementsOf(builder, source);
  const outputs = Array.from({ length: ir.laneCount(type) }, (_, lane) => {
    const pieces = inputs.flatMap((input, index) => {
      const shift = index * from - lane * to;
      if (shift <= -from || shift >= to) return [];
      // The padding of a three-element vector is poison, and must not spread.
      const bits = builder.cast(
        "zext",
        builder.cast("bitcast", to > from ? builder.freeze(input) : input, builder.context.int(from)),
        wide,
      );
      return [builder.binary(shift < 0 ? "lshr" : "shl", bits, BigInt(Math.abs(shift)))];
    });
    const joined = pieces.reduce((a, b) => builder.binary("or", a, b));
    return builder.cast("bitcast", builder.cast("trunc", joined, builder.context.int(to)), ir.scalarType(type));
  });
  if (!ir.isVector(type)) return outputs[0] ?? ir.poison(type);
  return outputs.reduce(
    (vector, element, lane) => builder.insertElement(vector, element, builder.i32(lane)),
    ir.poison(type),
  );
}
