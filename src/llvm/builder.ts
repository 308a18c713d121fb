/**
 * The one way to make instructions. Positioning it also chooses the source location that they get: that of the
 * instruction they stand for, else of the nearest neighbour that has one. Operations on constants fold.
 */
import { assert } from "../support/errors.js";
import { api, type Block, type Func, type Instruction, type Type, type Value } from "./api.js";
import { entryBlock, firstOrdinary, functionOf, valueType } from "./functions.js";
import {
  ATOMIC_OPERATIONS,
  type AtomicOperation,
  BINARY_OPCODES,
  type BinaryOpcode,
  blockOf,
  CAST_OPCODES,
  type CastOpcode,
  FLOAT_PREDICATES,
  type FloatPredicate,
  INT_PREDICATES,
  type IntPredicate,
  next,
  ORDERINGS,
  type Ordering,
  opcode,
  setAlignment,
} from "./instructions.js";
import { functionLocation, type Location, locationOf, nearestLocation, setLocation } from "./locations.js";
import { type Context, type Module, Owned } from "./module.js";
import { bitsOf, functionType, isInteger, scalarType, vectorType } from "./types.js";
import { assertSameType, constantInt, constantVector, nameOf, poison, setOperand, typeOf } from "./values.js";

export class Builder extends Owned<"Builder"> {
  readonly context: Context;
  #location: Location | undefined;

  constructor(readonly module: Module) {
    super(api.CreateBuilderInContext(module.context.handle), api.DisposeBuilder);
    this.context = module.context;
  }

  get block(): Block {
    return api.GetInsertBlock(this.handle);
  }

  get location(): Location | undefined {
    return this.#location;
  }

  /** Changes the location of what is built next, and not the position. */
  locate(location: Location | undefined): this {
    this.#location = location;
    api.SetCurrentDebugLocation2(this.handle, location);
    return this;
  }

  before(instruction: Instruction): this {
    api.PositionBuilderBefore(this.handle, instruction);
    return this.locate(nearestLocation(instruction));
  }

  /** The first place where an instruction's result may be used. */
  after(instruction: Instruction): this {
    const following = opcode(instruction) === "phi" ? firstOrdinary(blockOf(instruction)) : next(instruction);
    if (following) api.PositionBuilderBefore(this.handle, following);
    else api.PositionBuilderAtEnd(this.handle, blockOf(instruction));
    return this.locate(nearestLocation(instruction));
  }

  /** The end of a block, with the location of its function unless one is given. */
  atEnd(block: Block, location?: Location): this {
    api.PositionBuilderAtEnd(this.handle, block);
    return this.locate(location ?? functionLocation(functionOf(block)));
  }

  /** The start of a function, where allocas belong. */
  atStart(func: Func): this {
    const first = api.GetFirstInstruction(entryBlock(func));
    if (!first) return this.atEnd(entryBlock(func));
    api.PositionBuilderBefore(this.handle, first);
    return this.locate(functionLocation(func));
  }

  i32(value: number | bigint): Value {
    return constantInt(this.context.i32, value);
  }

  i64(value: number | bigint): Value {
    return constantInt(this.context.i64, value);
  }

  /** A bigint on the right stands for an integer constant of the left's type. */
  binary(code: BinaryOpcode, left: Value, right: Value | bigint): Value {
    return api.BuildBinOp(this.handle, BINARY_OPCODES[code], left, like(left, right, code), "");
  }

  icmp(predicate: IntPredicate, left: Value, right: Value | bigint): Value {
    return api.BuildICmp(this.handle, INT_PREDICATES[predicate], left, like(left, right, "icmp"), "");
  }

  fcmp(predicate: FloatPredicate, left: Value, right: Value): Value {
    return api.BuildFCmp(this.handle, FLOAT_PREDICATES[predicate], left, like(left, right, "fcmp"), "");
  }

  fneg(value: Value): Value {
    return api.BuildFNeg(this.handle, value, "");
  }

  not(value: Value): Value {
    return this.binary("xor", value, -1n);
  }

  freeze(value: Value): Value {
    return api.BuildFreeze(this.handle, value, "");
  }

  select(condition: Value, ifTrue: Value, ifFalse: Value): Value {
    return api.BuildSelect(this.handle, condition, ifTrue, like(ifTrue, ifFalse, "select"), "");
  }

  /** A value that already has the type is returned as it is. */
  cast(code: CastOpcode, value: Value, type: Type): Value {
    return api.BuildCast(this.handle, CAST_OPCODES[code], value, type, "");
  }

  /** Truncates or extends an integer, or a vector of them. */
  resize(value: Value, type: Type, extension: "sext" | "zext"): Value {
    return this.cast(bitsOf(scalarType(type)) < bitsOf(scalarType(typeOf(value))) ? "trunc" : extension, value, type);
  }

  phi(type: Type, name = ""): Instruction {
    return api.BuildPhi(this.handle, type, name) as Instruction;
  }

  call(func: Func, values: readonly Value[] = []): Instruction {
    if (values.length < api.CountParams(func)) throw new TypeError(`too few arguments for ${nameOf(func)}`);
    return api.BuildCall2(this.handle, valueType(func), func, values, values.length, "") as Instruction;
  }

  /** Calls an intrinsic, named without `llvm.`. Most are overloaded on the type of their first argument alone. */
  intrinsic(name: string, values: readonly Value[], overloads = values.slice(0, 1).map(typeOf)): Instruction {
    return this.call(this.module.intrinsic(name, overloads), values);
  }

  /** Inline assembly, in ASCII, that has effects. */
  assembly(result: Type, text: string, constraints: string, values: readonly Value[]): Instruction {
    const type = functionType(result, values.map(typeOf));
    const code = api.GetInlineAsm(type, text, text.length, constraints, constraints.length, true, false, 0, false);
    return api.BuildCall2(this.handle, type, code, values, values.length, "") as Instruction;
  }

  alloca(type: Type, align?: number, name = ""): Instruction {
    return aligned(api.BuildAlloca(this.handle, type, name), align);
  }

  load(type: Type, pointer: Value, align?: number): Instruction {
    return aligned(api.BuildLoad2(this.handle, type, pointer, ""), align);
  }

  store(value: Value, pointer: Value, align?: number): Instruction {
    return aligned(api.BuildStore(this.handle, value, pointer), align);
  }

  gep(type: Type, pointer: Value, indices: readonly Value[]): Value {
    return api.BuildGEP2(this.handle, type, pointer, indices, indices.length, "");
  }

  /** A pointer, moved by a number of bytes. */
  offset(pointer: Value, bytes: Value | bigint): Value {
    if (bytes === 0n) return pointer;
    return this.gep(this.context.i8, pointer, [typeof bytes === "bigint" ? this.i64(bytes) : bytes]);
  }

  copyBytes(target: Value, source: Value, size: Value): Instruction {
    return api.BuildMemCpy(this.handle, target, 1, source, 1, size) as Instruction;
  }

  extractElement(vector: Value, lane: Value): Value {
    return api.BuildExtractElement(this.handle, vector, lane, "");
  }

  insertElement(vector: Value, element: Value, lane: Value): Value {
    return api.BuildInsertElement(this.handle, vector, element, lane, "");
  }

  /** Picks lanes from one or two vectors; -1 gives poison. */
  shuffle(first: Value, second: Value | undefined, lanes: readonly number[]): Value {
    const mask = constantVector(lanes.map((lane) => (lane < 0 ? poison(this.context.i32) : this.i32(lane))));
    const other = like(first, second ?? poison(typeOf(first)), "shuffle");
    return api.BuildShuffleVector(this.handle, first, other, mask, "");
  }

  splat(value: Value, lanes: number): Value {
    const single = this.insertElement(poison(vectorType(typeOf(value), lanes)), value, this.i64(0));
    return this.shuffle(single, undefined, new Array(lanes).fill(0));
  }

  extractValue(aggregate: Value, index: number): Value {
    return api.BuildExtractValue(this.handle, aggregate, index, "");
  }

  insertValue(aggregate: Value, element: Value, index: number): Value {
    return api.BuildInsertValue(this.handle, aggregate, element, index, "");
  }

  fence(order: Ordering, scope: number): Instruction {
    return api.BuildFenceSyncScope(this.handle, ORDERINGS[order], scope, "") as Instruction;
  }

  atomicRmw(operation: AtomicOperation, pointer: Value, value: Value, order: Ordering, scope: number): Instruction {
    const code = ATOMIC_OPERATIONS[operation];
    return api.BuildAtomicRMWSyncScope(this.handle, code, pointer, value, ORDERINGS[order], scope) as Instruction;
  }

  compareExchange(
    pointer: Value,
    expected: Value,
    desired: Value,
    orders: [success: Ordering, failure: Ordering],
    scope: number,
  ): Instruction {
    const [success, failure] = [ORDERINGS[orders[0]], ORDERINGS[orders[1]]];
    return api.BuildAtomicCmpXchgSyncScope(
      this.handle,
      pointer,
      expected,
      desired,
      success,
      failure,
      scope,
    ) as Instruction;
  }

  ret(value?: Value): Instruction {
    return api.BuildRet(this.handle, value) as Instruction;
  }

  jump(target: Block): Instruction {
    return api.BuildBr(this.handle, target) as Instruction;
  }

  branch(condition: Value, ifTrue: Block, ifFalse: Block): Instruction {
    assert(typeOf(condition) === this.context.i1, "a branch's condition is one bit");
    return api.BuildCondBr(this.handle, condition, ifTrue, ifFalse) as Instruction;
  }

  /** Its cases come from `addCase`. */
  switch(key: Value, otherwise: Block): Instruction {
    return api.BuildSwitch(this.handle, key, otherwise, 0) as Instruction;
  }

  unreachable(): Instruction {
    return api.BuildUnreachable(this.handle) as Instruction;
  }

  /** Inserts a copy of an instruction, with its flags and metadata, and with its first operands replaced. */
  copy(instruction: Instruction, replacements: readonly Value[] = []): Instruction {
    const copy = api.InstructionClone(instruction) as Instruction;
    for (const [index, value] of replacements.entries()) setOperand(copy, index, value);
    api.InsertIntoBuilderWithName(this.handle, copy, nameOf(instruction));
    return copy;
  }

  /** Moves an instruction here. It keeps its own location. */
  move(instruction: Instruction): void {
    const [name, location] = [nameOf(instruction), locationOf(instruction)];
    api.InstructionRemoveFromParent(instruction);
    api.InsertIntoBuilderWithName(this.handle, instruction, name);
    if (location) setLocation(instruction, location);
  }
}

function like(model: Value, value: Value | bigint, operation: string): Value {
  if (typeof value !== "bigint") {
    assertSameType(model, value, operation);
    return value;
  }
  assert(isInteger(scalarType(typeOf(model))), `${operation} with a number is on integers`);
  return constantInt(typeOf(model), value);
}

function aligned(instruction: Value, align: number | undefined): Instruction {
  if (align !== undefined) setAlignment(instruction, align);
  return instruction as Instruction;
}
