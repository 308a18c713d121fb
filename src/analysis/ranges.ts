/** The interval of values that each integer takes, over all the work-items that compute it. */
import * as ir from "../llvm/index.js";
import { present } from "../support/errors.js";
import type { Flow, Loop } from "./flow.js";
import {
  anything,
  BINARY_RULES,
  compare,
  exactly,
  greatest,
  type Interval,
  least,
  onlyValue,
  union,
  unsigned,
  within,
  wrap,
} from "./intervals.js";

/** Operands further away than this are taken to be anything, which bounds the recursion. */
const DEPTH_LIMIT = 48;

const NEGATED = {
  eq: "ne",
  ne: "eq",
  slt: "sge",
  sge: "slt",
  sle: "sgt",
  sgt: "sle",
  ult: "uge",
  uge: "ult",
  ule: "ugt",
  ugt: "ule",
} as const;

export class Ranges {
  readonly #known: Map<ir.Value, Interval>;
  #depth = 0;

  constructor(
    readonly flow: Flow,
    readonly given: ReadonlyMap<ir.Value, Interval>,
  ) {
    this.#known = new Map(given);
  }

  /** The value must be a scalar integer. */
  of(value: ir.Value): Interval {
    const known = this.#known.get(value);
    if (known) return known;
    const constant = ir.intValue(value);
    if (constant !== undefined) return exactly(constant);
    const bits = ir.bitsOf(ir.typeOf(value));
    if (!ir.isInstruction(value) || this.#depth > DEPTH_LIMIT) return anything(bits);
    // A cycle through a phi meets this entry.
    this.#known.set(value, anything(bits));
    this.#depth++;
    const exact = this.#compute(value, bits);
    this.#depth--;
    const range = exact ? wrap(exact, bits) : anything(bits);
    this.#known.set(value, range);
    return range;
  }

  #compute(value: ir.Instruction, bits: number): Interval | undefined {
    const code = ir.opcode(value);
    if (code === "phi")
      return (
        this.#counter(value) ??
        ir
          .incoming(value)
          .map((entry) => this.of(entry.value))
          .reduce(union)
      );
    const inputs = code === "call" ? ir.callArguments(value) : ir.operands(value);
    if (inputs.length === 0 || !inputs.every((input) => ir.isInteger(ir.typeOf(input)))) return undefined;
    const input = (index: number) => this.of(present(inputs[index]));
    const inputBits = ir.bitsOf(ir.typeOf(present(inputs[0])));
    switch (code) {
      case "sext":
      case "trunc":
        return input(0);
      case "zext":
        return unsigned(input(0), inputBits);
      case "icmp": {
        const outcome = compare(ir.intPredicate(value), input(0), input(1), inputBits);
        return outcome === undefined ? undefined : exactly(outcome ? -1n : 0n);
      }
      case "select": {
        const condition = onlyValue(input(0));
        return condition === undefined ? union(input(1), input(2)) : input(condition ? 1 : 2);
      }
      default:
        return BINARY_RULES[ir.hasFlag(value, "disjoint") ? "add" : (ir.intrinsicName(value) ?? code)]?.(
          input(0),
          input(1),
          bits,
        );
    }
  }

  /** The range of a counter that steps by a constant towards the bound that its loop's latch tests. */
  #counter(phi: ir.Instruction): Interval | undefined {
    const counter = findCounter(this.flow, phi);
    if (!counter) return undefined;
    const { step, predicate, testsNext } = counter;
    const [start, bound] = [this.of(counter.start), this.of(counter.bound)];
    const rising = step > 0n;
    // The furthest value that passes the test.
    let passing: bigint;
    if (predicate === "ne") {
      const first = testsNext ? step : 0n;
      const distance = rising ? bound.low - start.high - first : start.low + first - bound.high;
      const fixed = start.low === start.high && bound.low === bound.high;
      if (distance < 0n || !(step === 1n || step === -1n || (fixed && distance % step === 0n))) return undefined;
      passing = (rising ? bound.high : bound.low) - step;
    } else {
      if (predicate.startsWith("u") && (start.low < 0n || bound.low < (rising ? 0n : -step))) return undefined;
      const limits = rising ? { lt: bound.high - 1n, le: bound.high } : { gt: bound.low + 1n, ge: bound.low };
      const limit = (limits as Partial<Record<string, bigint>>)[predicate.slice(1)];
      if (limit === undefined) return undefined;
      passing = limit;
    }
    const last = testsNext ? passing : passing + step;
    const range = rising
      ? { low: start.low, high: greatest(start.high, last) }
      : { low: least(start.low, last), high: start.high };
    const stepped = { low: range.low + step, high: range.high + step };
    const wraps =
      !within(union(range, stepped), anything(ir.bitsOf(ir.typeOf(phi)))) ||
      (predicate.startsWith("u") && stepped.low < 0n);
    return wraps ? undefined : range;
  }
}

export interface Counter {
  start: ir.Value;
  step: bigint;
  /** The loop goes on while `counter predicate bound`. */
  predicate: ir.IntPredicate;
  bound: ir.Value;
  /** Whether the test is on the value for the next turn. */
  testsNext: boolean;
}

/** The constant by which a loop's phi grows on each turn. */
export function constantStep(loop: Loop, phi: ir.Instruction): bigint | undefined {
  const entries = ir.incoming(phi);
  const next = entries.find(({ block }) => loop.blocks.has(block))?.value;
  if (ir.blockOf(phi) !== loop.header || entries.length !== 2 || !next) return undefined;
  return ir.opcode(next) === "add" && ir.operand(next, 0) === phi ? ir.intValue(ir.operand(next, 1)) : undefined;
}

export function findCounter(flow: Flow, phi: ir.Instruction): Counter | undefined {
  const loop = flow.loopOf(ir.blockOf(phi));
  const step = loop && constantStep(loop, phi);
  if (!loop || !step) return undefined;
  const latch = present(loop.latches[0]);
  const test = ir.branchCondition(ir.terminator(latch));
  if (!test || ir.opcode(test) !== "icmp") return undefined;
  const entries = ir.incoming(phi);
  const [tested, bound] = [ir.operand(test, 0), ir.operand(test, 1)];
  const testsNext = entries.some(({ block, value }) => block === latch && value === tested);
  if ((tested !== phi && !testsNext) || (ir.isInstruction(bound) && loop.blocks.has(ir.blockOf(bound))))
    return undefined;
  const predicate = ir.successors(latch)[0] === loop.header ? ir.intPredicate(test) : NEGATED[ir.intPredicate(test)];
  return { start: present(entries.find(({ block }) => block !== latch)).value, step, predicate, bound, testsNext };
}
