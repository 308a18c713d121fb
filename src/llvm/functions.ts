/** Functions, their blocks, and global variables. */
import { present } from "../support/errors.js";
import { api, type Block, type Func, type Global, type Instruction, type Type, type Value } from "./api.js";
import { callee, opcode } from "./instructions.js";
import { isInstruction, typeOf, users } from "./values.js";

/** Copies one of LLVM's linked lists, so that the caller may change it while walking. */
export function collect<T extends number>(first: T | undefined, following: (item: T) => T | undefined): T[] {
  const items: T[] = [];
  for (let item = first; item; item = following(item)) items.push(item);
  return items;
}

export const blocks = (func: Func): Block[] => collect(api.GetFirstBasicBlock(func), api.GetNextBasicBlock);
export const entryBlock = (func: Func): Block => present(api.GetFirstBasicBlock(func), "an entry block");
export const instructions = (block: Block): Instruction[] =>
  collect(api.GetFirstInstruction(block), api.GetNextInstruction) as Instruction[];
export const allInstructions = (func: Func): Instruction[] => blocks(func).flatMap(instructions);
export const parameters = (func: Func): Value[] =>
  Array.from({ length: api.CountParams(func) }, (_, index) => api.GetParam(func, index));
export const functionOfParameter = (parameter: Value): Func => api.GetParamParent(parameter) as Func;
/** The calls to a function. */
export const callsTo = (func: Func): Instruction[] =>
  users(func)
    .filter(isInstruction)
    .filter((user) => callee(user) === func);

/** A function's signature, or the type of what a global variable holds. */
export const valueType = (global: Func | Global): Type => api.GlobalGetValueType(global);
export const isDeclaration = (global: Func | Global): boolean => api.IsDeclaration(global);
export const initializer = (global: Global): Value | undefined => api.GetInitializer(global);
export const setInitializer = (global: Global, value: Value): void => api.SetInitializer(global, value);
export const isReadOnly = (global: Global): boolean => api.IsGlobalConstant(global);
export const setReadOnly = (global: Global, on: boolean): void => api.SetGlobalConstant(global, on);
/** By its number in LLVM's CallingConv.h. */
export const setCallingConvention = (func: Func, convention: number): void => api.SetFunctionCallConv(func, convention);
/** While this is on, LLVM does not trust a global's initial value. */
export const setExternallyInitialised = (global: Global, on: boolean): void => api.SetExternallyInitialized(global, on);
export const eraseFunction = (func: Func): void => api.DeleteFunction(func);
export const eraseGlobal = (global: Global): void => api.DeleteGlobal(global);

const LINKAGES = { external: 0, available_externally: 1, linkonce_odr: 3, weak: 5, internal: 8, private: 9 } as const;
export type Linkage = keyof typeof LINKAGES;
export const hasLinkage = (global: Func | Global, linkage: Linkage): boolean =>
  api.GetLinkage(global) === LINKAGES[linkage];
export const setLinkage = (global: Func | Global, linkage: Linkage): void => api.SetLinkage(global, LINKAGES[linkage]);

export const functionOf = (block: Block): Func => api.GetBasicBlockParent(block) as Func;
export const blockName = (block: Block): string => api.GetBasicBlockName(block);
/** A block as an operand of a branch. */
export const blockValue = (block: Block): Value => api.BasicBlockAsValue(block);
export const terminator = (block: Block): Instruction =>
  present(api.GetBasicBlockTerminator(block), "a terminator") as Instruction;
export const setSuccessor = (branch: Instruction, index: number, target: Block): void =>
  api.SetSuccessor(branch, index, target);

/** In the terminator's order, with repeats. */
export function successors(block: Block): Block[] {
  const last = terminator(block);
  return Array.from({ length: api.GetNumSuccessors(last) }, (_, index) => api.GetSuccessor(last, index));
}

export function phis(block: Block): Instruction[] {
  const ifPhi = (value: Value | undefined) => (value && opcode(value) === "phi" ? (value as Instruction) : undefined);
  return collect(ifPhi(api.GetFirstInstruction(block)), (phi) => ifPhi(api.GetNextInstruction(phi)));
}

/** The first instruction that is not a phi. */
export function firstOrdinary(block: Block): Instruction {
  const last = phis(block).at(-1);
  return present(last ? api.GetNextInstruction(last) : api.GetFirstInstruction(block), "a terminator") as Instruction;
}

export const appendBlock = (func: Func, name = ""): Block =>
  api.AppendBasicBlockInContext(api.GetTypeContext(typeOf(func)), func, name);
export const moveBlockAfter = (block: Block, other: Block): void => api.MoveBasicBlockAfter(block, other);

/** Moves a block to the end of a function, which may be another one. */
export function moveBlockInto(block: Block, func: Func): void {
  api.RemoveBasicBlockFromParent(block);
  api.AppendExistingBasicBlock(func, block);
}
