/**
 * How each value differs among the work-items of a block, and where their paths part.
 *
 * A block is `lanes * vectors` neighbouring items in each of `rows` rows. A stride holds for every item, idle or not,
 * in the value's own wrapping arithmetic, so that one scalar stands for all of them. The function must be in LCSSA form.
 */
import * as ir from "../llvm/index.js";
import { present } from "../support/errors.js";
import { type Address, type Addresses, linearTerms, SMALL_OFFSET, type Term } from "./addresses.js";
import { crossLane, isSharedResult } from "./cross-lane.js";
import { anything, gcd, least, magnitude, within } from "./intervals.js";
import type { PrivateArray } from "./private-arrays.js";
import type { Ranges } from "./ranges.js";
import type { Node, Scope } from "./scopes.js";

export interface Block {
  lanes: number;
  vectors: number;
  rows: number;
}

export interface Shape {
  /** The difference from one item to the next in a row, if it is a constant. */
  lane: bigint | undefined;
  /** The same from one row to the next. Where `lane` is not a constant, this is only ever 0. */
  row: bigint | undefined;
  /** A power of two that divides the first item's value. */
  multiple: bigint;
}

/** What the analysis needs to know of a function. None of it depends on the block. */
export interface Subject {
  ranges: Ranges;
  addresses: Addresses;
  scope: Scope;
  arrays: Map<ir.Value, PrivateArray>;
}

const LARGEST_MULTIPLE = 1n << 16n;
export const powerOfTwoIn = (value: bigint): bigint => (value | LARGEST_MULTIPLE) & -(value | LARGEST_MULTIPLE);
export const UNIFORM: Shape = { lane: 0n, row: 0n, multiple: 1n };
export const VARYING: Shape = { lane: undefined, row: undefined, multiple: 1n };
export const isUniform = ({ lane, row }: Shape): boolean => lane === 0n && row === 0n;

const shape = (lane: bigint | undefined, row: bigint | undefined, multiple = 1n): Shape =>
  lane === undefined ? { lane, row: row === 0n ? row : undefined, multiple: 1n } : { lane, row, multiple };
const agreed = (a: bigint | undefined, b: bigint | undefined) => (a === b ? a : undefined);
const meet = (a: Shape, b: Shape): Shape =>
  shape(agreed(a.lane, b.lane), agreed(a.row, b.row), least(a.multiple, b.multiple));

/** The shape of a pure function of some values: it is the same wherever they all are. */
const dependingOn = (inputs: readonly Shape[]): Shape =>
  shape(
    inputs.every(({ lane }) => lane === 0n) ? 0n : undefined,
    inputs.every(({ row }) => row === 0n) ? 0n : undefined,
  );

function weightedSum(terms: readonly { shape: Shape; factor: bigint }[], bits: number): Shape {
  const total = (axis: "lane" | "row") =>
    terms.reduce<bigint | undefined>(
      (sum, { shape: { [axis]: stride }, factor }) =>
        sum === undefined || stride === undefined ? undefined : BigInt.asIntN(bits, sum + stride * factor),
      0n,
    );
  const multiple = powerOfTwoIn(terms.reduce((all, term) => all | (term.shape.multiple * term.factor), 0n));
  return shape(total("lane"), total("row"), multiple);
}

/** Whether each work-item must perform an instruction itself, even on the same operands as its neighbours. */
export function isPerItem(value: ir.Instruction): boolean {
  const code = ir.opcode(value);
  if (code === "load" || code === "store") return ir.isVolatile(value) || ir.ordering(value) !== "none";
  if (code !== "call") return code === "atomicrmw" || code === "cmpxchg";
  const called = ir.callee(value);
  return !called || ir.attributeNumber(called, "function", "memory") !== 0;
}

export class Shapes {
  /** Whether some shape holds only because the block is small, and might not in a larger one. */
  needsSmallBlock = false;
  /** The nodes whose phis choose item by item. */
  readonly #joins = new Map<ir.Block, Shape>();
  readonly #divergentLoops = new Set<Scope>();
  readonly #branches = new Map<ir.Block, Shape>();
  #rowsDiverge = false;
  readonly #shapes: Map<ir.Value, Shape>;

  /** Parameters that are not `given` are uniform. */
  constructor(
    readonly subject: Subject,
    readonly block: Block,
    given: ReadonlyMap<ir.Value, Shape>,
  ) {
    this.#shapes = new Map(given);
    this.#visit(subject.scope);
  }

  of(value: ir.Value): Shape {
    const known = this.#shapes.get(value);
    if (known) return known;
    const constant = ir.intValue(value);
    return constant === undefined ? UNIFORM : { ...UNIFORM, multiple: powerOfTwoIn(constant) };
  }

  isDivergentBranch(block: ir.Block): boolean {
    return this.#branches.has(block);
  }

  /** Whether items may leave a loop at different times, or by different ways. */
  isDivergentLoop(scope: Scope): boolean {
    return this.#divergentLoops.has(scope);
  }

  /** Whether items may reach a block together by different edges. */
  isJoin(block: ir.Block): boolean {
    return this.#joins.has(block);
  }

  get diverges(): boolean {
    return this.#branches.size > 0;
  }

  /** If not, all rows always have the same mask. */
  get rowsDiverge(): boolean {
    return this.#rowsDiverge;
  }

  /** Whether a comparison is of two integers that move together along a row, as `x + i <= x + 3` is. */
  comparesAsOne(compare: ir.Value): boolean {
    const sides = ir.operands(compare);
    const [left, right] = sides.map((side) => this.of(side).lane);
    if (!left || left !== right || !ir.isInteger(ir.typeOf(ir.operand(compare, 0)))) return false;
    const predicate = ir.intPredicate(compare);
    return (
      ["eq", "ne"].includes(predicate) || sides.every((side) => this.#staysInRange(side, predicate.startsWith("u")))
    );
  }

  /** An address, with its offsets spread out if they are into an interleaved private array. */
  address(pointer: ir.Value): Address {
    const address = this.subject.addresses.of(pointer);
    if (!this.subject.arrays.get(address.root)?.interleaved) return address;
    const items = BigInt(this.block.lanes * this.block.vectors * this.block.rows);
    return { ...address, scale: address.scale * items, constant: address.constant * items };
  }

  /** The shape of an address's sum, before it is scaled. */
  ofIndex({ terms, bits }: Address): Shape {
    const extended = ({ value, factor }: Term) => ({ shape: this.#extend(value, bits, "sext"), factor });
    const { lane, row } = weightedSum(terms.map(extended), bits);
    const near = (stride: bigint | undefined, count: number) =>
      stride !== undefined && (bits === 64 || magnitude(stride) * BigInt(count) < SMALL_OFFSET) ? stride : undefined;
    return shape(near(lane, this.block.lanes * this.block.vectors), near(row, this.block.rows));
  }

  #compute(value: ir.Instruction): Shape {
    const code = ir.opcode(value);
    const { lanes, vectors, rows } = this.block;
    const perItem = shape(lanes > 1 ? undefined : 0n, rows > 1 ? undefined : 0n);
    if (isPerItem(value)) return perItem;
    const across = code === "call" && crossLane(value);
    if (across) {
      const isShared = isSharedResult(across, lanes * vectors, (input) => this.of(input).lane === 0n);
      return isShared ? shape(0n, perItem.row) : perItem;
    }
    if (code === "phi") return this.#phi(value);
    const linear = linearTerms(value);
    if (linear)
      return weightedSum(
        linear.map((term) => ({ ...term, shape: this.of(term.value) })),
        ir.bitsOf(ir.typeOf(value)),
      );
    const inputs = ir.operands(value).map((input) => this.of(input));
    const general = dependingOn(inputs);
    if (code === "alloca") {
      const stride = BigInt(present(this.subject.arrays.get(value)).stride);
      return shape(lanes > 1 ? stride : 0n, rows > 1 ? stride * BigInt(lanes * vectors) : 0n);
    }
    if (code === "getelementptr" || code === "addrspacecast") {
      const address = this.address(value);
      return weightedSum(
        [
          { shape: this.of(address.root), factor: 1n },
          { shape: this.ofIndex(address), factor: address.scale },
        ],
        64,
      );
    }
    if (code === "select") {
      const [condition, arms] = [present(inputs[0]), meet(present(inputs[1]), present(inputs[2]))];
      return shape(
        condition.lane === 0n ? arms.lane : undefined,
        condition.row === 0n ? arms.row : undefined,
        arms.multiple,
      );
    }
    if (!ir.isInteger(ir.typeOf(value))) return general;
    const bits = ir.bitsOf(ir.typeOf(value));
    switch (code) {
      case "icmp":
        return this.comparesAsOne(value)
          ? shape(0n, agreed(inputs[0]?.row, inputs[1]?.row) === undefined ? undefined : 0n)
          : general;
      case "trunc":
        return bits === 1 ? general : weightedSum([{ shape: present(inputs[0]), factor: 1n }], bits);
      case "sext":
      case "zext":
        return this.#extend(ir.operand(value, 0), bits, code);
      case "mul":
        return {
          ...general,
          multiple:
            general.lane === undefined ? 1n : powerOfTwoIn(inputs.reduce((all, input) => all * input.multiple, 1n)),
        };
      default: {
        const stepped = isUniform(general) ? undefined : this.#withinOneStep(value, general);
        this.needsSmallBlock ||=
          stepped !== undefined && (stepped.lane !== general.lane || stepped.row !== general.row);
        return stepped ?? general;
      }
    }
  }

  #phi(phi: ir.Instruction): Shape {
    const known = ir
      .incoming(phi)
      .filter(({ value }) => !ir.isUndefined(value) && (!ir.isInstruction(value) || this.#shapes.has(value)));
    const inputs = known.map(({ value }) => this.of(value));
    const chooser = this.#joins.get(ir.blockOf(phi));
    if (chooser) return shape(undefined, dependingOn([chooser, ...inputs]).row);
    return inputs.length > 0 ? inputs.reduce(meet) : UNIFORM;
  }

  /** An extension keeps its strides if no item of the block can have wrapped. It is then taken as signed. */
  #extend(value: ir.Value, bits: number, extension: "sext" | "zext"): Shape {
    const [input, inputBits] = [this.of(value), ir.bitsOf(ir.typeOf(value))];
    if (inputBits >= bits || input.lane === undefined || isUniform(input)) return input;
    return this.#staysInRange(value, extension === "zext") ? input : dependingOn([input]);
  }

  /** Whether a strided value cannot wrap as a signed number within the block, and means the same to running items. */
  #staysInRange(value: ir.Value, isUnsigned: boolean): boolean {
    const { lane = 0n, row = 0n } = this.of(value);
    const { lanes, vectors, rows } = this.block;
    const spread = magnitude(lane) * BigInt(lanes * vectors) + magnitude(row) * BigInt(rows);
    const { low, high } = this.subject.ranges.of(value);
    return (
      within({ low: low - spread, high: high + spread }, anything(ir.bitsOf(ir.typeOf(value)))) &&
      (!isUnsigned || low >= 0n)
    );
  }

  /** `id / 64` is uniform and `id % 64` is consecutive, if no multiple of 64 can fall inside the block. */
  #withinOneStep(value: ir.Instruction, general: Shape): Shape | undefined {
    const code = ir.opcode(value);
    const constant = ir.isBinary(code) ? ir.intValue(ir.operand(value, 1)) : undefined;
    if (constant === undefined) return undefined;
    const input = this.of(ir.operand(value, 0));
    // The items differ only in the bits below `step`, a power of two: all higher bits are the first item's.
    const keepsHighBits = (step: bigint, row: bigint | undefined) => {
      if (input.lane === undefined || input.lane < 0n || (row ?? 0n) < 0n) return false;
      const { lanes, vectors, rows } = this.block;
      const aligned = row === undefined ? gcd(input.multiple, input.row ?? 1n) : input.multiple;
      return input.lane * BigInt(lanes * vectors - 1) + (row ?? 0n) * BigInt(rows - 1) < least(aligned, step);
    };
    const lowOnes = powerOfTwoIn(constant + 1n);
    const shifted = constant > 0n && constant < 64n ? powerOfTwoIn(1n << constant) : 1n;
    const positive = constant > 0n ? powerOfTwoIn(constant) : 1n;
    // For each opcode: the step within which the result follows the input, and that within which it stays the same.
    const [follows, stays] = (
      {
        and: [lowOnes, powerOfTwoIn(constant)],
        xor: [powerOfTwoIn(constant), 1n],
        urem: [positive, 1n],
        udiv: [1n, positive],
        lshr: [1n, shifted],
        ashr: [1n, shifted],
      } as Partial<Record<string, [bigint, bigint]>>
    )[code] ?? [1n, 1n];
    for (const row of input.row === undefined ? [] : [input.row, undefined]) {
      if (follows > 1n && keepsHighBits(follows, row))
        return shape(
          input.lane,
          row ?? general.row,
          least(input.multiple, follows, row === undefined ? powerOfTwoIn(input.row ?? 1n) : follows),
        );
      if (stays > 1n && keepsHighBits(stays, row))
        return shape(0n, row === undefined ? general.row : 0n, code === "and" ? stays : 1n);
    }
    return undefined;
  }

  /** In a scope's order all that a value depends on comes before it, except what a loop's header takes from its latch. */
  #visit(scope: Scope): void {
    do {
      for (const node of scope.order) {
        const inner = scope.inner.get(node);
        if (inner) this.#visit(inner);
        else if (typeof node !== "string") {
          for (const value of ir.instructions(node)) if (ir.typeKind(ir.typeOf(value)) !== "void") this.#update(value);
          this.#findDivergence(scope, node);
        }
      }
    } while (
      scope.loop &&
      ir
        .phis(scope.loop.header)
        .map((phi) => this.#update(phi))
        .includes(true)
    );
  }

  /** Returns whether the shape changed. It only ever becomes more general. */
  #update(value: ir.Instruction): boolean {
    const [before, now] = [this.#shapes.get(value), this.#compute(value)];
    const after = before ? meet(before, now) : now;
    this.#shapes.set(value, after);
    return before?.lane !== after.lane || before?.row !== after.row || before?.multiple !== after.multiple;
  }

  #findDivergence(scope: Scope, block: ir.Block): void {
    const condition = ir.branchCondition(ir.terminator(block));
    const choice = condition ? this.of(condition) : UNIFORM;
    const chooser = shape(undefined, choice.row);
    if (isUniform(choice) || (this.#branches.has(block) && this.#branches.get(block)?.row === chooser.row)) return;
    this.#branches.set(block, chooser);
    this.#rowsDiverge ||= chooser.row !== 0n;
    const joins: (Node | undefined)[] = scope.joins(block);
    if (scope.loop && scope.postDominator(block) === undefined) {
      this.#divergentLoops.add(scope);
      joins.push(scope.exit);
    }
    for (const join of joins) {
      if (typeof join === "number") this.#joins.set(join, meet(this.#joins.get(join) ?? chooser, chooser));
    }
  }
}
