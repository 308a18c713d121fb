/**
 * Drops the tests that `define-operations` puts round a conversion, where the float has been clamped:
 *
 *   fabs(clamp(x, 0, 1) * 255 + 0.5) < 2^31   ->   true
 */
import * as ir from "../../llvm/index.js";
import type { KernelState } from "../kernel-state.js";

/** A value that has bounds is never NaN. */
type Bounds = [low: number, high: number];

const DEEPEST = 6;
/** Products of numbers below this are finite floats. */
const LARGEST = 2 ** 40;

export function foldClamped({ builder, bodies }: KernelState): void {
  const { i1, float, double } = builder.context;
  for (const test of bodies.flatMap(({ func }) => ir.allInstructions(func))) {
    if (ir.opcode(test) !== "fcmp" || ![float, double].includes(ir.typeOf(ir.operand(test, 0)))) continue;
    const limit = ir.floatValue(ir.operand(test, 1));
    const bounds = limit === undefined ? undefined : boundsOf(ir.operand(test, 0), 0);
    if (limit === undefined || !bounds) continue;
    const predicate = ir.floatPredicate(test);
    if ((predicate === "olt" && bounds[1] < limit) || (predicate === "ogt" && bounds[0] > limit))
      ir.replace(test, ir.allOnes(i1));
  }
}

function boundsOf(value: ir.Value, depth: number): Bounds | undefined {
  const constant = ir.floatValue(value);
  if (constant !== undefined) return Number.isNaN(constant) ? undefined : [constant, constant];
  if (depth > DEEPEST) return undefined;
  const name = ir.intrinsicName(value) ?? ir.opcode(value);
  if (name === "select") {
    const [ifTrue, ifFalse] = [true, false].map((side) => boundsOfArm(value, side, depth + 1));
    return ifTrue && ifFalse && [Math.min(ifTrue[0], ifFalse[0]), Math.max(ifTrue[1], ifFalse[1])];
  }
  const rule = RULES[name];
  if (!rule) return undefined;
  const inputs = (ir.opcode(value) === "call" ? ir.callArguments(value) : ir.operands(value)).map((input) =>
    boundsOf(input, depth + 1),
  );
  const isSmall = (bounds: Bounds | undefined): bounds is Bounds => !!bounds?.every((end) => Math.abs(end) < LARGEST);
  return inputs.every(isSmall) ? rule(...(inputs as [Bounds, Bounds, Bounds])) : undefined;
}

/** What the select's own comparison with a constant says of an arm narrows it. */
function boundsOfArm(select: ir.Value, side: boolean, depth: number): Bounds | undefined {
  const [test, arm] = [ir.operand(select, 0), ir.operand(select, side ? 1 : 2)];
  const own = boundsOf(arm, depth);
  const limit =
    ir.opcode(test) === "fcmp" && ir.operand(test, 0) === arm ? ir.floatValue(ir.operand(test, 1)) : undefined;
  const [, order, direction] = limit === undefined ? [] : (/^([ou])([lg])[te]$/.exec(ir.floatPredicate(test)) ?? []);
  const excludesNan = (order === "o") === side;
  if (limit === undefined || Number.isNaN(limit) || !order || !(own || excludesNan)) return own;
  const [low, high] = own ?? [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  return (direction === "l") === side ? [low, Math.min(high, limit)] : [Math.max(low, limit), high];
}

/** With room for the rounding. */
function around(ends: number[], slack = 2 ** -100): Bounds {
  const margin = slack + Math.max(...ends.map(Math.abs)) * 2 ** -20;
  return [Math.min(...ends) - margin, Math.max(...ends) + margin];
}
const add = (a: Bounds, b: Bounds) => around([a[0] + b[0], a[1] + b[1]]);
const multiply = (a: Bounds, b: Bounds) => around(a.flatMap((left) => b.map((right) => left * right)));
const round = (a: Bounds) => around(a, 1);

const RULES: Partial<Record<string, (a: Bounds, b: Bounds, c: Bounds) => Bounds>> = {
  fabs: (a) => [0, Math.max(...a.map(Math.abs))],
  fadd: add,
  fmul: multiply,
  fma: (a, b, c) => add(multiply(a, b), c),
  floor: round,
  ceil: round,
  trunc: round,
  round,
  roundeven: round,
};
