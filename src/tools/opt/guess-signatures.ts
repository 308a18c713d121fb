/** Signatures for IR that comes without its source: each external definition is taken for a kernel. */
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import type { DataType, KernelSignature, Parameter, ScalarName } from "../../opencl/signature.js";
import { BODY_PREFIX } from "../../passes/prelink/find-kernels.js";
import { roundUp } from "../../support/sizes.js";

const SCALAR_NAMES: Record<string, ScalarName> = {
  i8: "char",
  i16: "short",
  i32: "int",
  i64: "long",
  half: "half",
  float: "float",
  double: "double",
};

const BYTES: DataType = { kind: "opaque", name: "void", size: 0 };

function describeType(module: ir.Module, type: ir.Type): DataType {
  const [scalar, size] = [SCALAR_NAMES[ir.printType(ir.scalarType(type))], module.sizeOf(type)];
  if (!scalar) return { kind: "opaque", name: ir.printType(type), size };
  return ir.isVector(type)
    ? { kind: "vector", scalar, lanes: ir.laneCount(type), size }
    : { kind: "scalar", scalar, size };
}

function guessSignature(module: ir.Module, kernel: ir.Func): KernelSignature {
  let argumentBytes = 0;
  const parameters = ir.parameters(kernel).map((value, index): Parameter => {
    const type = ir.attributeType(kernel, index, "byval") ?? ir.typeOf(value);
    const offset = roundUp(argumentBytes, module.alignmentOf(type));
    argumentBytes = offset + module.sizeOf(type);
    const common = { name: ir.nameOf(value) || `arg${index}`, typeName: ir.printType(type), qualifiers: [], offset };
    if (!ir.isPointer(type)) return { ...common, kind: "value", type: describeType(module, type) };
    if (ir.addressSpace(type) === ADDRESS_SPACES.local) return { ...common, kind: "local", element: BYTES };
    const space = ir.addressSpace(type) === ADDRESS_SPACES.constant ? "constant" : "global";
    return { ...common, kind: "buffer", space, element: BYTES, written: true };
  });
  const line = ir.functionLocation(kernel);
  const location = line ? ir.describeLocation(line) : { file: "input", line: 0, column: 0 };
  return { name: ir.nameOf(kernel), location, parameters, argumentBytes, localBytes: 0, observesGroups: true };
}

/** Clang's own output has none until `find-kernels` has run. */
export function guessSignatures(module: ir.Module): Map<ir.Func, KernelSignature> {
  const defined = module.functions().filter((func) => !ir.isDeclaration(func) && ir.hasLinkage(func, "external"));
  if (defined.some((func) => ir.nameOf(func).startsWith(BODY_PREFIX))) return new Map();
  return new Map(defined.map((func) => [func, guessSignature(module, func)]));
}
