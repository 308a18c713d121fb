/** Questions about types, and types made from other types. Types made from nothing come from a `Context`. */
import { api, type Type } from "./api.js";
import { takeMessage } from "./bind.js";
import { remembered } from "./memo.js";

const KINDS = {
  0: "void",
  1: "half",
  2: "float",
  3: "double",
  7: "label",
  8: "integer",
  9: "function",
  10: "struct",
  11: "array",
  12: "pointer",
  13: "vector",
  14: "metadata",
} as const;
export type TypeKind = (typeof KINDS)[keyof typeof KINDS] | "other";

export const typeKind = remembered(
  (type: Type): TypeKind => KINDS[api.GetTypeKind(type) as keyof typeof KINDS] ?? "other",
);
export const isInteger = (type: Type): boolean => typeKind(type) === "integer";
export const isPointer = (type: Type): boolean => typeKind(type) === "pointer";
export const isVector = (type: Type): boolean => typeKind(type) === "vector";
export const isFloat = (type: Type): boolean => floatBits(type) !== undefined;
/** An integer, a floating-point number or a pointer: what a vector can hold. */
export const isScalar = (type: Type): boolean => isInteger(type) || isPointer(type) || isFloat(type);

function floatBits(type: Type): number | undefined {
  return ({ half: 16, float: 32, double: 64 } as Partial<Record<TypeKind, number>>)[typeKind(type)];
}

/** The width of a scalar type. */
export const bitsOf = remembered((type: Type): number =>
  isInteger(type) ? api.GetIntTypeWidth(type) : (floatBits(type) ?? 64),
);
export const addressSpace = (pointer: Type): number => api.GetPointerAddressSpace(pointer);

/** The element of an array or a vector. */
export const elementType = (type: Type): Type => api.GetElementType(type);
/** The element of a vector; any other type is its own. */
export const scalarType = (type: Type): Type => (isVector(type) ? elementType(type) : type);
/** The length of a vector; any other type has 1. */
export const laneCount = (type: Type): number => (isVector(type) ? api.GetVectorSize(type) : 1);
/** The width of a scalar, or of a whole vector. */
export const totalBits = (type: Type): number => laneCount(type) * bitsOf(scalarType(type));
export const arrayLength = (type: Type): number => api.GetArrayLength2(type);
/** The lengths of nested arrays, outermost first, and what the innermost holds. Any other type has no lengths. */
export function arrayShape(type: Type): { lengths: number[]; element: Type } {
  if (typeKind(type) !== "array") return { lengths: [], element: type };
  const { lengths, element } = arrayShape(elementType(type));
  return { lengths: [arrayLength(type), ...lengths], element };
}
export const fieldTypes = (struct: Type): Type[] =>
  Array.from({ length: api.CountStructElementTypes(struct) }, (_, index) => api.StructGetTypeAtIndex(struct, index));
export const returnType = (signature: Type): Type => api.GetReturnType(signature);

export const vectorType = (element: Type, lanes: number): Type => api.VectorType(element, lanes);
export const arrayType = (element: Type, length: number): Type => api.ArrayType2(element, length);
export const functionType = (result: Type, parameters: readonly Type[]): Type =>
  api.FunctionType(result, parameters, parameters.length, false);
/** `element`, as a vector if `model` is one. */
export const typeLike = (model: Type, element: Type): Type =>
  isVector(model) ? vectorType(element, laneCount(model)) : element;

export const printType = (type: Type): string => takeMessage(api.PrintTypeToString(type), api.DisposeMessage);

export const isPacked = (struct: Type): boolean => api.IsPackedStruct(struct);
