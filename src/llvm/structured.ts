/** Builds conditionals and loops. The builder must be at the end of a block that has no terminator yet, and is left so. */
import type { Block, Instruction, Value } from "./api.js";
import { constantMetadata, setMetadata } from "./attributes.js";
import type { Builder } from "./builder.js";
import { appendBlock, functionOf } from "./functions.js";
import { addIncoming } from "./instructions.js";
import { allOnes, intValue, typeOf } from "./values.js";

const newBlock = (builder: Builder, name: string): Block => appendBlock(functionOf(builder.block), name);
const enter = (builder: Builder, block: Block) => builder.atEnd(block, builder.location);

/** Says that a branch nearly always goes to its first successor. */
export function markLikely(builder: Builder, branch: Instruction): void {
  const weights = [2000, 1].map((weight) => constantMetadata(builder.i32(weight)));
  setMetadata(branch, "prof", builder.context.node(["branch_weights", ...weights]));
}

/** Runs one of two arms, and returns the values that it gave. A constant condition builds only its own arm. */
export function buildChoice(
  builder: Builder,
  condition: Value,
  ifTrue: () => Value[],
  ifFalse: () => Value[],
  likely = false,
): Value[] {
  const constant = intValue(condition);
  if (constant !== undefined) return constant ? ifTrue() : ifFalse();
  const [first, second, join] = [newBlock(builder, "then"), newBlock(builder, "else"), newBlock(builder, "joined")];
  const branch = builder.branch(condition, first, second);
  if (likely) markLikely(builder, branch);
  const arm = (block: Block, build: () => Value[]) => {
    enter(builder, block);
    const result = { values: build(), end: builder.block };
    builder.jump(join);
    return result;
  };
  const arms = [arm(first, ifTrue), arm(second, ifFalse)] as const;
  enter(builder, join);
  return arms[0].values.map((value, index) => {
    const phi = builder.phi(typeOf(value));
    for (const { values, end } of arms) addIncoming(phi, values[index] ?? value, end);
    return phi;
  });
}

export function buildIf(builder: Builder, condition: Value, ifTrue: () => void, ifFalse?: () => void): void {
  const arm = (build?: () => void) => () => {
    build?.();
    return [];
  };
  buildChoice(builder, condition, arm(ifTrue), arm(ifFalse));
}

/** A loop that runs at least once, and carries one value from turn to turn. */
export function buildLoop(
  builder: Builder,
  initial: Value,
  turn: (carried: Value) => { again: Value; next: Value },
): void {
  const [before, header, after] = [builder.block, newBlock(builder, "loop"), newBlock(builder, "after")];
  builder.jump(header);
  const carried = enter(builder, header).phi(typeOf(initial));
  const { again, next } = turn(carried);
  addIncoming(carried, initial, before);
  addIncoming(carried, next, builder.block);
  builder.branch(again, header, after);
  enter(builder, after);
}

/** `for (counter = from; counter < to; counter += step)`, in signed integers. */
export function buildCount(
  builder: Builder,
  from: Value,
  to: Value,
  step: number,
  turn: (counter: Value) => void,
): void {
  const [first, end] = [intValue(from), intValue(to)];
  if (first !== undefined && end !== undefined && first < end && end - first <= step) {
    turn(from);
    return;
  }
  buildIf(builder, builder.icmp("slt", from, to), () =>
    buildLoop(builder, from, (counter) => {
      turn(counter);
      const next = builder.binary("add", counter, BigInt(step));
      return { again: builder.icmp("slt", next, to), next };
    }),
  );
}

/** Visits the number of each bit that is set in an integer, lowest first. */
export function buildEachBit(builder: Builder, word: Value, visit: (bit: Value) => void): void {
  buildIf(builder, builder.icmp("ne", word, 0n), () =>
    buildLoop(builder, word, (bits) => {
      visit(builder.intrinsic("cttz", [bits, allOnes(builder.context.i1)]));
      const next = builder.binary("and", bits, builder.binary("sub", bits, 1n));
      return { again: builder.icmp("ne", next, 0n), next };
    }),
  );
}
