/**
 * Computes, beside each value that may be uninitialised, which of its bits are, and where they were read from.
 *
 *   %sum = fadd %a, %b     ->     bits = (bits(%a) | bits(%b)) != 0 ? all : none
 *                                 origin = bits(%a) != 0 ? origin(%a) : origin(%b)
 *
 * Lanes are kept apart, and masks and shifts are followed bit by bit, so what is never used raises no alarm. The bits of
 * a struct are held in a value of its own type.
 */
import * as ir from "../../../llvm/index.js";
import { ORIGIN } from "../layout.js";
import { bitsType, calledName, isAggregate, laneOf, RUNTIME, range, toBits, UNSET } from "./state.js";

export interface Shadow {
  bits: ir.Value;
  origin: ir.Value;
}

/** Built-ins that only move their first arguments' bits about, and how many such arguments they have. */
const MOVERS: [RegExp, number][] = [
  [/^(select|bitselect|shuffle2)$/, 2],
  [/^(shuffle|(sub|work)_group_(non_uniform_|clustered_)?(broadcast|shuffle|rotate)\w*)$/, 1],
];

/** What these give comes from memory that is not followed. */
const ALWAYS_SET = new RegExp(`^(read_image|__(read|write)_pipe|${RUNTIME})`);

export const isUnsetMarker = (value: ir.Value): boolean => ir.calleeName(value)?.startsWith(UNSET) ?? false;

export class Shadows {
  readonly #suspects: Set<ir.Value>;
  readonly #shadows = new Map<ir.Value, Shadow>();
  readonly #depths = new Map<ir.Value, number>();

  /** `sources` are the values that may be uninitialised whatever their operands are. */
  constructor(
    private readonly builder: ir.Builder,
    sources: ir.Value[],
  ) {
    this.#suspects = new Set(sources);
    for (const value of this.#suspects) {
      for (const user of ir.users(value)) {
        const passesOn = ir.typeKind(ir.typeOf(user)) !== "void" && !ir.accessedPointer(user);
        if (passesOn && !ALWAYS_SET.test(calledName(user))) this.#suspects.add(user);
      }
    }
  }

  isSuspect(value: ir.Value): boolean {
    return this.#suspects.has(value);
  }

  typeFor(type: ir.Type): ir.Type {
    return isAggregate(type) ? type : bitsType(this.builder.context, type);
  }

  of(value: ir.Value): Shadow {
    return this.#shadows.get(value) ?? { bits: ir.zero(this.typeFor(ir.typeOf(value))), origin: this.builder.i64(0) };
  }

  define(value: ir.Value, shadow: Shadow): void {
    this.#shadows.set(value, shadow);
  }

  /** Whether any bit is set. */
  any(bits: ir.Value): ir.Value {
    const { builder } = this;
    const type = ir.typeOf(bits);
    if (ir.isZero(bits)) return ir.zero(builder.context.i1);
    if (isAggregate(type)) {
      const length = ir.typeKind(type) === "array" ? ir.arrayLength(type) : ir.fieldTypes(type).length;
      const parts = range(length).map((index) => this.any(this.#fromField(builder.extractValue(bits, index))));
      return this.#union(parts, builder.context.i1);
    }
    const lanes = ir.laneCount(type);
    if (lanes <= 4) {
      const parts = range(lanes).map((lane) => laneOf(builder, bits, lane));
      return builder.icmp("ne", this.#union(parts, ir.scalarType(type)), 0n);
    }
    const half = (first: number) =>
      builder.shuffle(
        bits,
        undefined,
        range(lanes / 2).map((lane) => first + lane),
      );
    return this.any(builder.binary("or", half(0), half(lanes / 2)));
  }

  /** Computes the shadow of a value that has just been defined. A phi's is completed by the function that it gives. */
  follow(value: ir.Instruction): (() => void) | undefined {
    const { builder } = this;
    if (!this.isSuspect(value)) return undefined;
    const type = this.typeFor(ir.typeOf(value));
    if (ir.opcode(value) === "phi") {
      const [bits, origin] = [builder.phi(type), builder.phi(builder.context.i64)];
      this.define(value, { bits, origin });
      return () => {
        for (const { value: from, block } of ir.incoming(value)) {
          ir.addIncoming(bits, this.of(from).bits, block);
          ir.addIncoming(origin, this.of(from).origin, block);
        }
      };
    }
    if (isUnsetMarker(value)) {
      this.define(value, { bits: ir.allOnes(type), origin: builder.binary("shl", ir.operand(value, 0), ORIGIN.site) });
    } else {
      const inputs = ir.opcode(value) === "call" ? ir.callArguments(value) : ir.operands(value);
      this.define(value, { bits: this.#bitsOf(value, inputs, type), origin: this.#originOf(inputs) });
      this.#depths.set(value, 1 + Math.max(...inputs.map((input) => this.#depthOf(input))));
    }
    return undefined;
  }

  #depthOf(value: ir.Value): number {
    return this.#depths.get(value) ?? 0;
  }

  /** The input at the end of the longest chain goes untested. LLVM takes quadratic time over tests that imply each other. */
  #originOf(inputs: ir.Value[]): ir.Value {
    const suspects = inputs
      .filter((input) => this.isSuspect(input))
      .sort((a, b) => this.#depthOf(a) - this.#depthOf(b))
      .map((input) => this.of(input));
    return suspects
      .slice(0, -1)
      .reduceRight(
        (rest, { bits, origin }) => this.builder.select(this.any(bits), origin, rest),
        suspects.at(-1)?.origin ?? this.builder.i64(0),
      );
  }

  #union(parts: ir.Value[], type: ir.Type): ir.Value {
    const [first = ir.zero(type), ...rest] = parts.filter((part) => !ir.isZero(part));
    return rest.reduce((all, part) => this.builder.binary("or", all, part), first);
  }

  /** All of a lane of the result is unset if any of that lane of an input is, or any of an input of another length. */
  #spread(inputs: ir.Value[], type: ir.Type): ir.Value {
    const { builder } = this;
    if (isAggregate(type)) return ir.zero(type);
    const lanes = ir.laneCount(type);
    const flags = inputs
      .filter((input) => this.isSuspect(input))
      .map((input) => {
        const { bits } = this.of(input);
        if (lanes === 1) return this.any(bits);
        return ir.laneCount(ir.typeOf(bits)) === lanes
          ? builder.icmp("ne", bits, 0n)
          : builder.splat(this.any(bits), lanes);
      });
    return builder.cast("sext", this.#union(flags, ir.typeLike(type, builder.context.i1)), type);
  }

  #fromField(field: ir.Value): ir.Value {
    return isAggregate(ir.typeOf(field)) ? field : toBits(this.builder, field);
  }

  /** Bits in a value of the type that they are about. */
  disguised(value: ir.Value): ir.Value {
    const type = ir.typeOf(value);
    return this.builder.cast(ir.isPointer(type) ? "inttoptr" : "bitcast", this.of(value).bits, type);
  }

  #bitsOf(value: ir.Instruction, inputs: ir.Value[], type: ir.Type): ir.Value {
    const { builder } = this;
    const code = ir.opcode(value);
    const [a, b, c] = inputs as [ir.Value, ir.Value, ir.Value];
    const bits = (input: ir.Value) => this.of(input).bits;
    const and = (left: ir.Value, right: ir.Value) => builder.binary("and", left, right);
    const steered = (moved: ir.Value, controls: ir.Value[]) => this.#union([moved, this.#spread(controls, type)], type);
    switch (code) {
      case "add":
      case "sub":
      case "mul": {
        // A carry goes only upwards.
        const either = this.#union([bits(a), bits(b)], type);
        return builder.binary("or", either, builder.binary("sub", ir.zero(type), either));
      }
      case "and":
      case "or": {
        const yields = (input: ir.Value) =>
          builder.binary("or", code === "and" ? input : builder.not(input), bits(input));
        return builder.binary("or", and(bits(a), yields(b)), and(bits(b), yields(a)));
      }
      case "xor":
        return this.#union([bits(a), bits(b)], type);
      case "shl":
      case "lshr":
      case "ashr":
        return steered(builder.binary(code, bits(a), b), [b]);
      case "trunc":
      case "zext":
      case "sext":
      case "bitcast":
        return builder.cast(code, bits(a), type);
      case "freeze":
        return bits(a);
      case "select":
        return steered(builder.select(a, bits(b), bits(c)), [a]);
      case "extractelement":
        return steered(builder.extractElement(bits(a), b), [b]);
      case "insertelement":
        return steered(builder.insertElement(bits(a), bits(b), c), [c]);
      case "shufflevector": {
        const lanes = ir.shuffleMask(value).map((lane) => Math.max(lane, 0));
        return builder.shuffle(bits(a), bits(b), lanes);
      }
      case "extractvalue":
        return this.#fromField(builder.copy(value, [bits(a)]));
      case "insertvalue":
        return builder.copy(value, [bits(a), this.disguised(b)]);
    }
    const moved = MOVERS.find(([pattern]) => pattern.test(calledName(value)))?.[1];
    if (!moved) return this.#spread(inputs, type);
    const disguises = inputs.slice(0, moved).map((input) => this.disguised(input));
    return steered(toBits(builder, builder.copy(value, disguises)), inputs.slice(moved));
  }
}
