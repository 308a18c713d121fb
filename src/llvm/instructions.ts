/** What an instruction is, and its parts. */
import { present } from "../support/errors.js";
import { api, type Block, type Func, type Instruction, type Type, type Value } from "./api.js";
import { readBytes, readText } from "./bind.js";
import { isConstantExpression, isFunction, isInstruction, nameOf, operand, replaceUses } from "./values.js";

export const BINARY_OPCODES = {
  add: 8,
  fadd: 9,
  sub: 10,
  fsub: 11,
  mul: 12,
  fmul: 13,
  udiv: 14,
  sdiv: 15,
  fdiv: 16,
  urem: 17,
  srem: 18,
  frem: 19,
  shl: 20,
  lshr: 21,
  ashr: 22,
  and: 23,
  or: 24,
  xor: 25,
} as const;
export const CAST_OPCODES = {
  trunc: 30,
  zext: 31,
  sext: 32,
  fptoui: 33,
  fptosi: 34,
  uitofp: 35,
  sitofp: 36,
  fptrunc: 37,
  fpext: 38,
  ptrtoint: 39,
  inttoptr: 40,
  bitcast: 41,
  addrspacecast: 60,
  ptrtoaddr: 69,
} as const;
const OPCODES = {
  ...BINARY_OPCODES,
  ...CAST_OPCODES,
  ret: 1,
  br: 2,
  switch: 3,
  unreachable: 7,
  alloca: 26,
  load: 27,
  store: 28,
  getelementptr: 29,
  icmp: 42,
  fcmp: 43,
  phi: 44,
  call: 45,
  select: 46,
  extractelement: 50,
  insertelement: 51,
  shufflevector: 52,
  extractvalue: 53,
  insertvalue: 54,
  fence: 55,
  cmpxchg: 56,
  atomicrmw: 57,
  fneg: 66,
  freeze: 68,
} as const;
export const INT_PREDICATES = {
  eq: 32,
  ne: 33,
  ugt: 34,
  uge: 35,
  ult: 36,
  ule: 37,
  sgt: 38,
  sge: 39,
  slt: 40,
  sle: 41,
} as const;
export const FLOAT_PREDICATES = {
  false: 0,
  oeq: 1,
  ogt: 2,
  oge: 3,
  olt: 4,
  ole: 5,
  one: 6,
  ord: 7,
  uno: 8,
  ueq: 9,
  ugt: 10,
  uge: 11,
  ult: 12,
  ule: 13,
  une: 14,
  true: 15,
} as const;
export const ORDERINGS = {
  none: 0,
  unordered: 1,
  monotonic: 2,
  acquire: 4,
  release: 5,
  acq_rel: 6,
  seq_cst: 7,
} as const;
export const ATOMIC_OPERATIONS = {
  xchg: 0,
  add: 1,
  sub: 2,
  and: 3,
  nand: 4,
  or: 5,
  xor: 6,
  max: 7,
  min: 8,
  umax: 9,
  umin: 10,
  fadd: 11,
  fsub: 12,
  fmax: 13,
  fmin: 14,
} as const;

export type BinaryOpcode = keyof typeof BINARY_OPCODES;
export type CastOpcode = keyof typeof CAST_OPCODES;
export type Opcode = keyof typeof OPCODES | "other";
export type IntPredicate = keyof typeof INT_PREDICATES;
export type FloatPredicate = keyof typeof FLOAT_PREDICATES;
export type Ordering = keyof typeof ORDERINGS;
export type AtomicOperation = keyof typeof ATOMIC_OPERATIONS;

function decoder<Name extends string>(table: Record<Name, number>): (code: number) => Name {
  const names: Name[] = [];
  for (const name of Object.keys(table) as Name[]) names[table[name]] = name;
  return (code) => names[code] ?? ("other" as Name);
}
const [opcodeName, intPredicateName] = [decoder(OPCODES), decoder(INT_PREDICATES)];
const [floatPredicateName, orderingName] = [decoder(FLOAT_PREDICATES), decoder(ORDERINGS)];
const atomicOperationName = decoder(ATOMIC_OPERATIONS);

/** The opcode of an instruction or a constant expression; any other value has `other`. */
export function opcode(value: Value): Opcode {
  const code = api.GetInstructionOpcode(value);
  return opcodeName(code === 0 && isConstantExpression(value) ? api.GetConstOpcode(value) : code);
}
export const isBinary = (code: Opcode): code is BinaryOpcode => code in BINARY_OPCODES;
export const isCast = (code: Opcode): code is CastOpcode => code in CAST_OPCODES;

export const blockOf = (instruction: Instruction): Block => api.GetInstructionParent(instruction);
export const next = (instruction: Instruction) => api.GetNextInstruction(instruction) as Instruction | undefined;
export const previous = (instruction: Instruction) =>
  api.GetPreviousInstruction(instruction) as Instruction | undefined;
export const erase = (instruction: Instruction): void => api.InstructionEraseFromParent(instruction);

/** Gives an instruction's uses to `replacement`, and erases it. */
export function replace(instruction: Instruction, replacement: Value): void {
  replaceUses(instruction, replacement);
  erase(instruction);
}

export const intPredicate = (compare: Value): IntPredicate => intPredicateName(api.GetICmpPredicate(compare));
export const floatPredicate = (compare: Value): FloatPredicate => floatPredicateName(api.GetFCmpPredicate(compare));

/** The condition of a conditional `br`. */
export const branchCondition = (terminator: Instruction): Value | undefined =>
  opcode(terminator) === "br" && api.IsConditional(terminator) ? api.GetCondition(terminator) : undefined;
export const addCase = (dispatch: Instruction, key: Value, target: Block): void => api.AddCase(dispatch, key, target);

export interface Incoming {
  value: Value;
  block: Block;
}
export const incoming = (phi: Value): Incoming[] =>
  Array.from({ length: api.CountIncoming(phi) }, (_, index) => ({
    value: api.GetIncomingValue(phi, index),
    block: api.GetIncomingBlock(phi, index),
  }));
export const incomingFrom = (phi: Value, from: Block): Value =>
  present(incoming(phi).find(({ block }) => block === from)).value;
export const addIncoming = (phi: Value, value: Value, block: Block): void => api.AddIncoming(phi, [value], [block], 1);

/** The function that a value calls, if it is a direct call. */
export function callee(value: Value): Func | undefined {
  if (opcode(value) !== "call") return undefined;
  const called = api.GetCalledValue(value);
  return isFunction(called) ? called : undefined;
}
export function calleeName(value: Value): string | undefined {
  const called = callee(value);
  return called && nameOf(called);
}
export const callArguments = (call: Value): Value[] =>
  Array.from({ length: api.GetNumArgOperands(call) }, (_, index) => operand(call, index));

const intrinsicNames = new Map<number, string>();
/** The intrinsic that a value calls, without `llvm.` and the types: `fma`, `lifetime.start`. */
export function intrinsicName(value: Value): string | undefined {
  const called = callee(value);
  const id = called && api.GetIntrinsicID(called);
  if (!id) return undefined;
  if (!intrinsicNames.has(id)) intrinsicNames.set(id, readText((length) => api.IntrinsicGetName(id, length)).slice(5));
  return intrinsicNames.get(id);
}

export const allocatedType = (alloca: Value): Type => api.GetAllocatedType(alloca);
/** The type that a `getelementptr` steps over. */
export const steppedType = (gep: Value): Type => api.GetGEPSourceElementType(gep);
const INBOUNDS = 1;
export const isInBounds = (gep: Value): boolean => (api.GEPGetNoWrapFlags(gep) & INBOUNDS) !== 0;
/** The path of an `extractvalue` or `insertvalue`. */
export const aggregateIndices = (value: Value): number[] => [
  ...new Uint32Array(readBytes(api.GetIndices(value), 4 * api.GetNumIndices(value)).buffer),
];

/** The lanes that a `shufflevector` picks; -1 is poison. */
export const shuffleMask = (shuffle: Value): number[] =>
  Array.from({ length: api.GetNumMaskElements(shuffle) }, (_, index) => api.GetMaskValue(shuffle, index));

/** The alignment of a load, store, atomic, alloca or global. */
export const alignment = (value: Value): number => api.GetAlignment(value);
export const setAlignment = (value: Value, bytes: number): void => api.SetAlignment(value, bytes);
export const isVolatile = (access: Value): boolean => api.GetVolatile(access);
export const setVolatile = (access: Value, volatile: boolean): void => api.SetVolatile(access, volatile);
export const ordering = (access: Value): Ordering => orderingName(api.GetOrdering(access));
export const setOrdering = (access: Value, order: Ordering): void => api.SetOrdering(access, ORDERINGS[order]);
export const syncScope = (atomic: Value): number => api.GetAtomicSyncScopeID(atomic);
export const setSyncScope = (atomic: Value, scope: number): void => api.SetAtomicSyncScopeID(atomic, scope);
export const atomicOperation = (rmw: Value): AtomicOperation => atomicOperationName(api.GetAtomicRMWBinOp(rmw));

/** The address that a load, store or atomic instruction touches. */
export function accessedPointer(value: Value): Value | undefined {
  const code = opcode(value);
  if (code === "store") return operand(value, 1);
  return code === "load" || code === "atomicrmw" || code === "cmpxchg" ? operand(value, 0) : undefined;
}

const WRAPPING: readonly Opcode[] = ["add", "sub", "mul", "shl", "trunc"];
/** The flags whose breach gives poison, each with the instructions that can carry it. */
const FLAGS = {
  nsw: { on: WRAPPING, get: "GetNSW", set: "SetNSW" },
  nuw: { on: WRAPPING, get: "GetNUW", set: "SetNUW" },
  exact: { on: ["udiv", "sdiv", "lshr", "ashr"] as readonly Opcode[], get: "GetExact", set: "SetExact" },
  nneg: { on: ["zext", "uitofp"] as readonly Opcode[], get: "GetNNeg", set: "SetNNeg" },
  disjoint: { on: ["or"] as readonly Opcode[], get: "GetIsDisjoint", set: "SetIsDisjoint" },
} as const;
export type Flag = keyof typeof FLAGS;

const canCarry = (value: Value, flag: Flag): boolean => isInstruction(value) && FLAGS[flag].on.includes(opcode(value));
export const hasFlag = (value: Value, flag: Flag): boolean => canCarry(value, flag) && api[FLAGS[flag].get](value);
/** Does nothing to a value that cannot carry the flag, such as one that the builder folded to a constant. */
export function setFlag(value: Value, flag: Flag, on = true): void {
  if (canCarry(value, flag)) api[FLAGS[flag].set](value, on);
}

const takesFastMath = (value: Value): boolean => isInstruction(value) && api.CanValueUseFastMathFlags(value);
export const fastMathFlags = (value: Value): number => (takesFastMath(value) ? api.GetFastMathFlags(value) : 0);
/** LLVM's setter only adds flags. To be rid of them, build the instruction again. */
export function addFastMathFlags(value: Value, flags: number): void {
  if (flags !== 0 && takesFastMath(value)) api.SetFastMathFlags(value, flags);
}
