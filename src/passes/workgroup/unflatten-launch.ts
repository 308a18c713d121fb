/**
 * Gives back its dimensions to a launch that was flattened into one, so that rows, strides and the interior show:
 *
 *   x = id % 56, y = id / 56 % 40, z = id / 2240   ->   the three ids of a launch of 56 x 40 x n
 *
 * From here on the compiler sees that launch, and the artifact tells the runtime to count its units.
 */
import * as ir from "../../llvm/index.js";
import type { Size3 } from "../../opencl/signature.js";
import { present } from "../../support/errors.js";
import type { KernelState } from "../kernel-state.js";
import { inputRanges, promiseRanges } from "./bodies.js";

/** Shorter rows would leave too many lanes idle. */
const SHORTEST_ROW = 12n;

export function unflattenLaunch(state: KernelState): void {
  const { builder, request, inputs } = state;
  const { dimensions, global, offset, compact } = request.facts;
  if (
    state.byGroups ||
    !compact ||
    !dimensions ||
    !global ||
    offset?.[0] !== 0 ||
    global[1] * global[2] > 1 ||
    request.kernel.subGroupSize
  )
    return;
  const body = present(state.bodies[0]);
  const [x, y, z] = ir.parameters(body.func).filter((_, index) => inputs[index]?.kind === "global") as [
    ir.Value,
    ir.Value,
    ir.Value,
  ];
  const total = BigInt(global[0]);
  const width = leastDivisor(x, SHORTEST_ROW, total);
  if (!width) return;
  const id = split(builder, body.func, x, y, width);
  const rows = (total + width - 1n) / width;
  const height = leastDivisor(y, 2n, rows) ?? rows;
  if (height < rows) split(builder, body.func, y, z, height);
  const range = [width, height, (rows + height - 1n) / height].map(Number) as Size3;

  if (range[0] * range[1] * range[2] > total) {
    const rest = ir.splitBefore(builder, present(ir.next(id)));
    const beyond = ir.appendBlock(body.func, "beyond");
    builder.branch(builder.icmp("ult", id, total), rest, beyond);
    builder.atEnd(beyond).ret();
  }
  state.request = {
    ...request,
    facts: { ...request.facts, dimensions: 3, global: range, local: undefined, offset: [0, 0, 0] },
  };
  state.range = range;
  body.ranges = inputRanges(state, undefined);
  promiseRanges(body.func, body.ranges);
}

/** A division of an id by a constant, or its remainder, however LLVM spells it. */
function division(id: ir.Value, user: ir.Value): { divisor: bigint; gives: "udiv" | "urem" } | undefined {
  const code = ir.opcode(user);
  const constant = ir.isBinary(code) && ir.operand(user, 0) === id ? ir.intValue(ir.operand(user, 1)) : undefined;
  if (constant === undefined || constant <= 0n) return undefined;
  if (code === "udiv" || code === "urem") return { divisor: constant, gives: code };
  if (code === "lshr") return { divisor: 1n << constant, gives: "udiv" };
  return code === "and" && (constant & (constant + 1n)) === 0n ? { divisor: constant + 1n, gives: "urem" } : undefined;
}

function reachesAddress(value: ir.Value): boolean {
  const reached = new Set([value]);
  for (const each of reached) {
    if (ir.opcode(each) === "getelementptr") return true;
    for (const user of ir.users(each)) reached.add(user);
  }
  return false;
}

function leastDivisor(id: ir.Value, least: bigint, size: bigint): bigint | undefined {
  const divisors = ir.users(id).flatMap((user) => {
    const divisor = division(id, user)?.divisor;
    return divisor !== undefined && divisor >= least && divisor < size && reachesAddress(user) ? [divisor] : [];
  });
  return divisors.sort((a, b) => Number(a - b))[0];
}

/** Makes `low` stand for its old value modulo `size`, and `high` for the quotient. Returns the old value. */
function split(builder: ir.Builder, func: ir.Func, low: ir.Value, high: ir.Value, size: bigint): ir.Instruction {
  const users = ir.users(low).filter(ir.isInstruction);
  const join = (upper: ir.Value) => builder.binary("add", builder.binary("mul", upper, size), low);
  builder.atStart(func);
  const whole = join(high) as ir.Instruction;
  const divisions = users.flatMap((user) => {
    const found = division(low, user);
    return found && found.divisor % size === 0n ? [{ user, gives: found.gives, times: found.divisor / size }] : [];
  });
  // These come first, since a remainder's users will rightly use `low`.
  for (const user of users.filter((each) => !divisions.some(({ user }) => user === each)))
    for (const [index, input] of ir.operands(user).entries()) if (input === low) ir.setOperand(user, index, whole);
  for (const { user, gives, times } of divisions) {
    const part = () => builder.before(user).binary(gives, high, times);
    if (gives === "udiv") ir.replace(user, times === 1n ? high : part());
    else ir.replace(user, times === 1n ? low : join(part()));
  }
  return whole;
}
