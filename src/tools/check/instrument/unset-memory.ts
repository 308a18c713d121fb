/**
 * Carries the uninitialised bits of values into memory and out of it, and reports those that reach an output, an address
 * or a branch. A private variable's bits are in a twin variable, and all others are where the launch's objects say.
 */
import * as ir from "../../../llvm/index.js";
import { present } from "../../../support/errors.js";
import { ORIGIN } from "../layout.js";
import type { Site } from "../tables.js";
import type { Target } from "./guard-access.js";
import { lifetimeStarts } from "./prepare.js";
import type { Provenance } from "./provenance.js";
import type { Shadows } from "./shadows.js";
import { addSite, type CheckState, callReporter, isAggregate, laneOf, loadField, range, word } from "./state.js";

export class UnsetMemory {
  readonly #twins = new Map<number, ir.Value>();

  constructor(
    private readonly state: CheckState,
    private readonly provenance: Provenance,
    readonly shadows: Shadows,
  ) {}

  /** At the start of the kernel, among its variables. */
  declareTwins(): void {
    const { builder, objects } = this.state;
    for (const [id, start] of this.provenance.starts) {
      const { space, bytes = 0 } = present(objects[id]);
      if (space !== "private") continue;
      const type = ir.isArgument(start) ? ir.arrayType(builder.context.i8, bytes) : ir.allocatedType(start);
      this.#twins.set(id, builder.alloca(type));
    }
  }

  /** Starts the variables whose lifetimes are not marked. */
  begin(): void {
    for (const id of this.#twins.keys()) {
      const start = present(this.provenance.starts.get(id));
      if (ir.isArgument(start)) this.#fillTwin(id, 0);
      else if (lifetimeStarts(start).length === 0) this.#startVariable(start);
    }
  }

  /** After a call that is no access. A built-in may have written whatever variable it was given. */
  afterCall(call: ir.Instruction): void {
    const intrinsic = ir.intrinsicName(call);
    if (intrinsic === "lifetime.start") this.#startVariable(ir.operand(call, 0));
    if (intrinsic) return;
    for (const pointer of ir.callArguments(call).filter((input) => ir.isPointer(ir.typeOf(input)))) {
      for (const id of this.provenance.originsOf(pointer).objects) if (this.#twins.has(id)) this.#fillTwin(id, 0);
    }
  }

  /** Reports a value of which any bit is unset, in any of `lanes` if they are given. */
  demand(value: ir.Value, user: ir.Instruction, action: Site["action"], lanes?: number[]): void {
    const { builder } = this.state;
    if (!this.shadows.isSuspect(value)) return;
    const { bits, origin } = this.shadows.of(value);
    const used =
      lanes?.map((lane) => laneOf(builder, bits, lane)).reduce((all, lane) => builder.binary("or", all, lane)) ?? bits;
    callReporter(this.state, "use", [word(addSite(this.state, user, { action })), this.shadows.any(used), origin]);
  }

  /** A vector may go out with lanes that were never used, so it counts only if all of its lanes are unset. */
  demandOutput(value: ir.Value, site: number, lanes = range(ir.laneCount(ir.typeOf(value))), isOutput?: ir.Value) {
    const { builder } = this.state;
    const { bits, origin } = this.shadows.of(value);
    const tests = lanes.map((lane) => this.shadows.any(laneOf(builder, bits, lane)));
    const isUnset = [...tests, ...(isOutput ? [isOutput] : [])].reduce((all, test) => builder.binary("and", all, test));
    if (this.shadows.isSuspect(value)) callReporter(this.state, "use", [word(site), isUnset, origin]);
    return isUnset;
  }

  originOf({ site, object, offset }: Target): ir.Value {
    const { builder } = this.state;
    const place = builder.binary("or", builder.binary("shl", object, ORIGIN.object), BigInt(site) << ORIGIN.site);
    return builder.binary("add", place, offset);
  }

  /** Beside an access that is in bounds. Gives the bits of its result, if it has one that may be unset. */
  access(instruction: ir.Instruction, [target, source]: [Target, ...Target[]]): ir.Value | undefined {
    const code = ir.opcode(instruction);
    if (code === "store") this.#store(ir.operand(instruction, 0), target);
    else if (code === "load") return this.shadows.isSuspect(instruction) ? this.#load(instruction, target) : undefined;
    else if (code !== "call") return this.#update(instruction, target);
    else if (target.action === "write") this.#copy(target, source);
    return undefined;
  }

  #isPrivate({ objects }: Target): boolean {
    return objects.every((id) => this.#twins.has(id));
  }

  #fillTwin(id: number, byte: number): void {
    this.#fill(present(this.#twins.get(id)), byte, this.state.builder.i64(present(this.state.objects[id]?.bytes)));
  }

  #fill(pointer: ir.Value, byte: number, bytes: ir.Value): void {
    const { builder } = this.state;
    const { i1, i8, i64 } = builder.context;
    builder.intrinsic("memset", [pointer, ir.constantInt(i8, byte), bytes, ir.zero(i1)], [ir.typeOf(pointer), i64]);
  }

  /** It is zeroed too, so that what follows a finding does not depend on what LLVM makes of `undef`. */
  #startVariable(variable: ir.Value): void {
    const id = this.provenance.idOf(variable);
    this.#fillTwin(id, 0xff);
    this.#fill(variable, 0, this.state.builder.i64(present(this.state.objects[id]?.bytes)));
  }

  /** Where a target's bits are, and whether they are its own: all objects that are wholly set share some zeros. */
  #locate(target: Target): { pointer: ir.Value; isOwn: ir.Value } {
    const { builder } = this.state;
    const { i1, ptr } = builder.context;
    const { object, offset } = target;
    const twins = target.objects.filter((id) => this.#twins.has(id));
    const inTwin = (id: number) => builder.offset(present(this.#twins.get(id)), offset);
    let found: { pointer: ir.Value; isOwn: ir.Value };
    if (this.#isPrivate(target)) found = { pointer: inTwin(present(twins.pop())), isOwn: ir.allOnes(i1) };
    else {
      const mask = loadField(this.state, object, "unsetMask");
      const pointer = builder.offset(loadField(this.state, object, "unset", ptr), builder.binary("and", offset, mask));
      found = { pointer, isOwn: builder.icmp("ne", mask, 0n) };
    }
    for (const id of twins) {
      const isThis = builder.icmp("eq", object, BigInt(id));
      found.pointer = builder.select(isThis, inTwin(id), found.pointer);
      found.isOwn = builder.binary("or", isThis, found.isOwn);
    }
    return found;
  }

  #isOutput({ object, objects }: Target): ir.Value {
    const { builder } = this.state;
    const outputs = objects.filter((id) => this.state.objects[id]?.space === "global");
    if (outputs.length === 0) return ir.zero(builder.context.i1);
    return builder.icmp("ne", loadField(this.state, object, "required"), 0n);
  }

  /** Clang moves a struct in one piece only within private memory. */
  #load(value: ir.Value, target: Target): ir.Value {
    const type = this.shadows.typeFor(ir.typeOf(value));
    if (isAggregate(type) && !this.#isPrivate(target)) return ir.zero(type);
    return this.state.builder.load(type, this.#locate(target).pointer, 1);
  }

  #store(value: ir.Value, target: Target): void {
    const { builder } = this.state;
    const { bits } = this.shadows.of(value);
    if (isAggregate(ir.typeOf(value)) && !this.#isPrivate(target)) return;
    const { pointer, isOwn } = this.#locate(target);
    let keeps = isOwn;
    const isOutput = this.shadows.isSuspect(value) ? this.#isOutput(target) : undefined;
    if (isOutput && !ir.isZero(isOutput)) {
      // What has been reported counts as set from then on.
      keeps = builder.binary("and", keeps, builder.not(this.demandOutput(value, target.site, target.lanes, isOutput)));
    }
    builder.store(builder.select(keeps, bits, ir.zero(ir.typeOf(bits))), pointer, 1);
  }

  /** An atomic's new value comes from its operand, and unless it is an exchange, from the old one too. */
  #update(atomic: ir.Instruction, target: Target): ir.Value {
    const { builder } = this.state;
    const isSwap = ir.opcode(atomic) === "cmpxchg";
    const operand = ir.operand(atomic, isSwap ? 2 : 1);
    const [old, given] = [this.#load(operand, target), this.shadows.of(operand)];
    const kept = !isSwap && ir.atomicOperation(atomic) === "xchg" ? ir.zero(ir.typeOf(old)) : old;
    const bits = builder.binary("or", kept, given.bits);
    const origin = builder.select(this.shadows.any(kept), this.originOf(target), given.origin);
    const isReported = builder.binary("and", this.shadows.any(bits), this.#isOutput(target));
    callReporter(this.state, "use", [word(target.site), isReported, origin]);
    builder.store(builder.select(isReported, ir.zero(ir.typeOf(bits)), bits), this.#locate(target).pointer, 1);
    return isSwap ? builder.insertValue(ir.zero(ir.typeOf(atomic)), old, 0) : old;
  }

  #copy(target: Target, source: Target | undefined): void {
    const { builder } = this.state;
    const { i1, i64, ptr } = builder.context;
    const { bytes } = target;
    if (this.#isPrivate(target) && (!source || this.#isPrivate(source))) {
      const [to, from] = [target, source].map((side) => side && this.#locate(side).pointer);
      if (from) builder.intrinsic("memmove", [present(to), from, bytes, ir.zero(i1)], [ptr, ptr, i64]);
      else this.#fill(present(to), 0, bytes);
      return;
    }
    const [to, from] = [target, source].map((side) => {
      const found = side && this.#locate(side);
      return found ? builder.select(found.isOwn, found.pointer, ir.zero(ptr)) : ir.zero(ptr);
    }) as [ir.Value, ir.Value];
    const origin = source ? this.originOf(source) : builder.i64(0);
    callReporter(this.state, "copy_unset", [word(target.site), target.object, target.offset, to, from, bytes, origin]);
  }
}
