/**
 * Computes the elements of short integer vectors one by one, so that the analyses of ranges and addresses see them:
 *
 *   clamp((int2)(x, y) + offset, 0, last).x   ->   clamp(x + offset.x, 0, last.x)
 *
 * Other vectors are split only after unrolling, if at all. What is left unused needs a clean-up.
 */
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { entryOf } from "../../support/maps.js";
import type { KernelState } from "../kernel-state.js";

const MOST_ELEMENTS = 4;
const BY_ELEMENT = ["select", "icmp", "freeze", "sext", "zext", "trunc", "smin", "smax", "umin", "umax", "abs"];
/** Bounds the depth of the recursion. */
const LONGEST_CHAIN = 200;

const isCoordinates = (type: ir.Type) =>
  ir.isVector(type) && ir.laneCount(type) <= MOST_ELEMENTS && ir.isInteger(ir.elementType(type));

export function splitCoordinates(state: KernelState): void {
  const { builder, bodies } = state;
  const known = new Map<string, ir.Value>();
  const unfinished: (() => void)[] = [];

  const elementOf = (vector: ir.Value, lane: number, depth: number): ir.Value =>
    ir.isVector(ir.typeOf(vector)) ? entryOf(known, `${vector} ${lane}`, () => build(vector, lane, depth + 1)) : vector;

  const build = (vector: ir.Value, lane: number, depth: number): ir.Value => {
    const extract = (at: ir.Builder) => at.extractElement(vector, builder.i32(lane));
    if (!ir.isInstruction(vector)) return extract(builder.atStart(present(bodies[0]).func));
    const [code, type] = [ir.opcode(vector), ir.elementType(ir.typeOf(vector))];
    const name = ir.intrinsicName(vector);
    const inputs = name ? ir.callArguments(vector) : ir.operands(vector);
    // Following a wide vector would split a kernel that is written on them, which may keep them.
    if (depth > LONGEST_CHAIN || ir.laneCount(ir.typeOf(vector)) > MOST_ELEMENTS) return extract(builder.after(vector));
    if (code === "insertelement") {
      const place = ir.intValue(present(inputs[2]));
      if (place !== undefined) return elementOf(present(inputs[Number(place === BigInt(lane))]), lane, depth);
    } else if (code === "shufflevector") {
      const [pick, length] = [present(ir.shuffleMask(vector)[lane]), ir.laneCount(ir.typeOf(present(inputs[0])))];
      return pick < 0 ? ir.poison(type) : elementOf(present(inputs[Number(pick >= length)]), pick % length, depth);
    } else if (code === "phi") {
      const phi = builder.before(vector).phi(type);
      unfinished.push(() => {
        for (const { value, block } of ir.incoming(vector)) ir.addIncoming(phi, elementOf(value, lane, 0), block);
      });
      return phi;
    } else if (ir.isBinary(code) || BY_ELEMENT.includes(name ?? code)) {
      const values = inputs.map((input) => elementOf(input, lane, depth));
      const [a, b, c] = values as [ir.Value, ir.Value, ir.Value];
      builder.before(vector);
      if (name) return builder.intrinsic(name, values);
      if (ir.isBinary(code)) return builder.binary(code, a, b);
      if (ir.isCast(code)) return builder.cast(code, a, type);
      if (code === "icmp") return builder.icmp(ir.intPredicate(vector), a, b);
      return code === "select" ? builder.select(a, b, c) : builder.freeze(a);
    }
    return extract(builder.after(vector));
  };

  const extracts = ir.allInstructions(present(bodies[0]).func).flatMap((extract) => {
    if (ir.opcode(extract) !== "extractelement") return [];
    const [vector, lane] = [ir.operand(extract, 0), ir.intValue(ir.operand(extract, 1)) ?? -1n];
    const suits = isCoordinates(ir.typeOf(vector)) && lane >= 0n && lane < ir.laneCount(ir.typeOf(vector));
    return suits ? [{ extract, vector, lane: Number(lane) }] : [];
  });
  const elements = extracts.map(({ vector, lane }) => elementOf(vector, lane, 0));
  for (const finish of unfinished) finish();
  // One element may be another of the extractions, so none is erased.
  const replacements = new Map<ir.Value, ir.Value>(extracts.map(({ extract }, at) => [extract, present(elements[at])]));
  const final = (value: ir.Value): ir.Value =>
    replacements.has(value) ? final(present(replacements.get(value))) : value;
  for (const { extract } of extracts) ir.replaceUses(extract, final(extract));
  state.hasCoordinates = extracts.length > 0;
}
