/** Values, their uses, and constants. */
import { api, type Func, type Global, type Instruction, type Type, type Value } from "./api.js";
import { takeMessage } from "./bind.js";
import { remembered } from "./memo.js";
import { bitsOf, elementType, isFloat, isInteger, isVector, laneCount } from "./types.js";

const KIND = {
  argument: 0,
  function: 5,
  global: 8,
  expression: 10,
  undef: 14,
  int: 18,
  float: 19,
  instruction: 24,
  poison: 25,
};

export const typeOf = (value: Value): Type => api.TypeOf(value);
export const nameOf = (value: Value): string => api.GetValueName(value);
export const setName = (value: Value, name: string): void => api.SetValueName(value, name);
export const printValue = (value: Value): string =>
  takeMessage(api.PrintValueToString(value), api.DisposeMessage).trim();

export const isArgument = (value: Value): boolean => api.GetValueKind(value) === KIND.argument;
export const isInstruction = (value: Value): value is Instruction => api.GetValueKind(value) === KIND.instruction;
export const isFunction = (value: Value): value is Func => api.GetValueKind(value) === KIND.function;
export const isGlobal = (value: Value): value is Global => api.GetValueKind(value) === KIND.global;
export const isConstant = (value: Value): boolean => api.IsConstant(value);
export const isConstantExpression = (value: Value): boolean => api.GetValueKind(value) === KIND.expression;
/** A constant whose bits are all 0. */
export const isZero = (value: Value): boolean => api.IsNull(value);
/** `undef` or `poison`. */
export const isUndefined = (value: Value): boolean => [KIND.undef, KIND.poison].includes(api.GetValueKind(value));

export const operand = (user: Value, index: number): Value => api.GetOperand(user, index);
export const setOperand = (user: Value, index: number, value: Value): void => api.SetOperand(user, index, value);

export function operands(user: Value): Value[] {
  const found: Value[] = [];
  for (let index = 0, count = api.GetNumOperands(user); index < count; index++) found.push(operand(user, index));
  return found;
}

/** Each user once. */
export function users(value: Value): Value[] {
  const found = new Set<Value>();
  for (let use = api.GetFirstUse(value); use; use = api.GetNextUse(use)) found.add(api.GetUser(use));
  return [...found];
}

export const isUsed = (value: Value): boolean => api.GetFirstUse(value) !== undefined;

export function replaceUses(value: Value, replacement: Value): void {
  assertSameType(value, replacement, "replaceUses");
  if (value !== replacement) api.ReplaceAllUsesWith(value, replacement);
}

/** Release builds of LLVM check nothing, and a mismatch would surface much later as a crash. */
export function assertSameType(left: Value, right: Value, operation: string): void {
  if (typeOf(left) !== typeOf(right)) {
    throw new TypeError(`${operation} needs one type, but got ${printValue(left)} and ${printValue(right)}`);
  }
}

export const constantVector = (elements: readonly Value[]): Value => api.ConstVector(elements, elements.length);

function splatConstant(type: Type, make: (element: Type) => Value): Value {
  return isVector(type) ? constantVector(new Array(laneCount(type)).fill(make(elementType(type)))) : make(type);
}

const integersOf = remembered((_: Type) => new Map<bigint | number, Value>());

/** An integer, wrapped to the type's width; for a vector type, in every lane. */
export function constantInt(type: Type, value: bigint | number): Value {
  const known = integersOf(type);
  const constant =
    known.get(value) ??
    splatConstant(type, (element) => {
      const bits = bitsOf(element);
      return api.ConstInt(element, BigInt.asUintN(Math.min(bits, 64), BigInt(value)), bits > 64 && value < 0);
    });
  known.set(value, constant);
  return constant;
}
export const constantFloat = (type: Type, value: number): Value =>
  splatConstant(type, (element) => api.ConstReal(element, value));
export const zero = remembered((type: Type): Value => api.ConstNull(type));
export const allOnes = remembered((type: Type): Value => api.ConstAllOnes(type));
export const poison = (type: Type): Value => api.GetPoison(type);

const integerValue = remembered((constant: Value) =>
  isInteger(typeOf(constant)) && bitsOf(typeOf(constant)) <= 64 ? api.ConstIntGetSExtValue(constant) : undefined,
);

/** The signed value of an integer constant of at most 64 bits. `true` is -1. */
export function intValue(value: Value): bigint | undefined {
  if (api.GetValueKind(value) !== KIND.int) return undefined;
  return integerValue(value);
}

/** The value of a scalar floating-point constant. */
export const floatValue = (value: Value): number | undefined =>
  api.GetValueKind(value) === KIND.float && isFloat(typeOf(value))
    ? api.ConstRealGetDouble(value, new Int32Array(1))
    : undefined;

/** An element of a constant vector, array or struct. */
export const constantElement = (value: Value, index: number): Value | undefined =>
  isConstant(value) ? api.GetAggregateElement(value, index) : undefined;
