/** Attributes of functions, parameters and calls, and metadata on instructions. */
import { assert, present } from "../support/errors.js";
import { type Attribute, api, type Func, type Instruction, type Metadata, type Type, type Value } from "./api.js";
import { intValue, isFunction, operands, printValue, typeOf } from "./values.js";

/** The function as a whole, its result, or a parameter by index. */
export type Place = "function" | "result" | number;

const indexOf = (place: Place): number => (place === "function" ? -1 : place === "result" ? 0 : place + 1);
const contextOf = (value: Value) => api.GetTypeContext(typeOf(value));
const bytes = Buffer.byteLength;

function kindOf(name: string): number {
  const kind = api.GetEnumAttributeKindForName(name, name.length);
  assert(kind !== 0, `LLVM has an attribute named ${name}`);
  return kind;
}

/** Adds one of LLVM's own attributes, with its number if it takes one, or a `"name"="text"` attribute. */
export function addAttribute(owner: Func | Instruction, place: Place, name: string, value: number | string = 0): void {
  const attribute =
    typeof value === "string"
      ? api.CreateStringAttribute(contextOf(owner), name, bytes(name), value, bytes(value))
      : api.CreateEnumAttribute(contextOf(owner), kindOf(name), value);
  (isFunction(owner) ? api.AddAttributeAtIndex : api.AddCallSiteAttribute)(owner, indexOf(place), attribute);
}

/** Adds an attribute such as `byval`. */
export const addTypeAttribute = (func: Func, place: Place, name: string, type: Type): void =>
  api.AddAttributeAtIndex(func, indexOf(place), api.CreateTypeAttribute(contextOf(func), kindOf(name), type));

/** Promises that an integer parameter is at least `low` and less than `end`. */
export function addRangeAttribute(func: Func, place: Place, bits: number, low: bigint, end: bigint): void {
  const [lower, upper] = [BigUint64Array.of(BigInt.asUintN(bits, low)), BigUint64Array.of(BigInt.asUintN(bits, end))];
  api.AddAttributeAtIndex(
    func,
    indexOf(place),
    api.CreateConstantRangeAttribute(contextOf(func), kindOf("range"), bits, lower, upper),
  );
}

export function removeAttribute(owner: Func | Instruction, place: Place, name: string): void {
  const remove = isFunction(owner) ? api.RemoveEnumAttributeAtIndex : api.RemoveCallSiteEnumAttribute;
  remove(owner, indexOf(place), kindOf(name));
}

export const removeTextAttribute = (func: Func, name: string): void =>
  api.RemoveStringAttributeAtIndex(func, indexOf("function"), name, bytes(name));

export const hasTextAttribute = (func: Func, name: string): boolean =>
  api.GetStringAttributeAtIndex(func, indexOf("function"), name, bytes(name)) !== undefined;

const find = (owner: Func | Instruction, place: Place, name: string): Attribute | undefined =>
  (isFunction(owner) ? api.GetEnumAttributeAtIndex : api.GetCallSiteEnumAttribute)(owner, indexOf(place), kindOf(name));

export const hasAttribute = (func: Func, place: Place, name: string): boolean => find(func, place, name) !== undefined;

export function attributeNumber(owner: Func | Instruction, place: Place, name: string): number | undefined {
  const attribute = find(owner, place, name);
  return attribute && Number(api.GetEnumAttributeValue(attribute));
}

/** The type in an attribute such as `byval`. */
export function attributeType(func: Func, place: Place, name: string): Type | undefined {
  const attribute = find(func, place, name);
  return attribute && api.GetTypeAttributeValue(attribute);
}

const metadataKind = (value: Value, name: string): number =>
  api.GetMDKindIDInContext(contextOf(value), name, name.length);

export function metadata(instruction: Instruction, name: string): Metadata | undefined {
  const node = api.GetMetadata(instruction, metadataKind(instruction, name));
  return node && api.ValueAsMetadata(node);
}

/** `undefined` removes it. */
export function setMetadata(instruction: Instruction, name: string, node: Metadata | undefined): void {
  api.SetMetadata(
    instruction,
    metadataKind(instruction, name),
    node && api.MetadataAsValue(contextOf(instruction), node),
  );
}

/** A constant as an element of a metadata node. */
export const constantMetadata = (constant: Value): Metadata => api.ValueAsMetadata(constant);

/** Replaces the hints on the loop whose latch ends in this branch. Each is a node such as `llvm.loop.unroll.full`. */
export function setLoopHints(latch: Instruction, hints: readonly Metadata[]): void {
  // A loop's node begins with itself.
  const itself = api.TemporaryMDNode(contextOf(latch), [], 0);
  setMetadata(latch, "llvm.loop", api.MDNodeInContext2(contextOf(latch), [itself, ...hints], hints.length + 1));
  api.MetadataReplaceAllUsesWith(itself, present(metadata(latch, "llvm.loop")));
}

/** Whether the loop whose latch ends in this branch has a hint, besides its source locations. */
export function hasLoopHints(latch: Instruction): boolean {
  const node = api.GetMetadata(latch, metadataKind(latch, "llvm.loop"));
  return node !== undefined && operands(node).some((hint) => printValue(hint).includes('!{!"llvm.loop.'));
}

/** How often a branch is expected to go to each successor, if that is known. */
export function branchWeights(branch: Instruction): number[] | undefined {
  const node = api.GetMetadata(branch, metadataKind(branch, "prof"));
  const numbers =
    node &&
    operands(node)
      .map(intValue)
      .filter((weight) => weight !== undefined);
  return numbers ? numbers.map((weight) => Number(BigInt.asUintN(32, weight))) : undefined;
}
