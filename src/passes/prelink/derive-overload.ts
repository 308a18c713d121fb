/**
 * Defines an overload that the built-in library lacks in terms of a simpler one, so the library needs only scalar
 * overloads with private pointers, and few for `half`:
 *
 *   fract(half2 x, global half2* whole)   calls   fract(half, half*)   once a lane
 *   fract(half, half*)                    calls   fract(float, float*)
 *
 * A scalar argument goes to every lane, and a pointer is a result.
 */
import * as ir from "../../llvm/index.js";
import { demangle, mangleScalars, type Overload } from "../../opencl/mangling.js";
import type { ScalarName } from "../../opencl/signature.js";
import { present } from "../../support/errors.js";

interface Slot {
  scalar: ScalarName;
  lanes: number;
  pointer: boolean;
  space: number;
}

function slotsOf({ parameters }: Overload): Slot[] | undefined {
  const slots = parameters.map((type): Slot | undefined => {
    const [value, space] = type.kind === "pointer" ? [type.target, type.space] : [type, 0];
    if (value.kind !== "number") return undefined;
    return { scalar: value.scalar, lanes: value.lanes, pointer: type.kind === "pointer", space };
  });
  return slots.every((slot) => slot !== undefined) ? slots : undefined;
}

/** The next simpler overload, and whether the step is from `half` to `float`. */
function simplify(symbol: string): { simpler: string; slots: Slot[]; widens: boolean } | undefined {
  const overload = demangle(symbol);
  const slots = overload && slotsOf(overload);
  if (!overload || !slots) return undefined;
  const byLane = mangleScalars(overload.name.replace(/^(convert_[a-z]+)\d+/, "$1"), slots);
  if (byLane !== symbol) return { simpler: byLane, slots, widens: false };
  const widened = slots.map((slot): Slot => (slot.scalar === "half" ? { ...slot, scalar: "float" } : slot));
  const inFloat = mangleScalars(overload.name, widened);
  return inFloat === symbol ? undefined : { simpler: inFloat, slots, widens: true };
}

/** Whether simplifying an overload leads to one that the library has. */
export function canDerive(symbol: string, inLibrary: (symbol: string) => boolean): boolean {
  const simpler = simplify(symbol)?.simpler;
  return simpler !== undefined && (inLibrary(simpler) || canDerive(simpler, inLibrary));
}

/** Gives a body to a declaration of which `canDerive` holds. */
export function deriveOverload(builder: ir.Builder, func: ir.Func): void {
  const { module, context } = builder;
  const { simpler, slots, widens } = present(simplify(ir.nameOf(func)));
  const inner = (type: ir.Type) => (widens && type === context.half ? context.float : ir.scalarType(type));
  const convert = (value: ir.Value, type: ir.Type) =>
    builder.cast(type === context.half ? "fptrunc" : "fpext", value, type);
  const withLane = (whole: ir.Value, part: ir.Value, lane: number) =>
    ir.isVector(ir.typeOf(whole))
      ? builder.insertElement(whole, part, builder.i32(lane))
      : convert(part, ir.typeOf(whole));

  builder.atEnd(ir.appendBlock(func));
  const values = ir.parameters(func);
  const outputs = new Map<ir.Value, { variable: ir.Instruction; whole: ir.Value }>();
  for (const [index, { pointer, scalar, lanes }] of slots.entries()) {
    if (!pointer) continue;
    const element = scalar === "half" || scalar === "float" || scalar === "double" ? context[scalar] : context.i32;
    const whole = ir.poison(lanes > 1 ? ir.vectorType(element, lanes) : element);
    outputs.set(present(values[index]), { variable: builder.alloca(inner(element)), whole });
  }
  const argumentFor = (value: ir.Value, lane: number) =>
    outputs.get(value)?.variable ??
    (ir.isVector(ir.typeOf(value))
      ? builder.extractElement(value, builder.i32(lane))
      : convert(value, inner(ir.typeOf(value))));

  let result = ir.poison(ir.returnType(ir.valueType(func)));
  for (let lane = 0; lane < ir.laneCount(ir.typeOf(result)); lane++) {
    const parts = values.map((value) => argumentFor(value, lane));
    const callee = module.declare(simpler, ir.functionType(inner(ir.typeOf(result)), parts.map(ir.typeOf)));
    result = withLane(result, builder.call(callee, parts), lane);
    for (const output of outputs.values()) {
      output.whole = withLane(output.whole, builder.load(ir.allocatedType(output.variable), output.variable), lane);
    }
  }
  for (const [pointer, { whole }] of outputs) builder.store(whole, pointer);
  builder.ret(result);
}
