/** Reads a kernel's signature from clang's metadata, and the layouts of its types from debug information. */

import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES, SUB_GROUP_SIZES } from "../../opencl/features.js";
import { IMAGE_ACCESSES, IMAGE_ARGUMENT_BYTES, IMAGE_SHAPES, type ImageShape } from "../../opencl/image.js";
import type { DataType, Field, KernelSignature, Parameter, ScalarName, Size3 } from "../../opencl/signature.js";
import { QUEUE_TYPE } from "../../opencl/signature.js";
import { present } from "../../support/errors.js";
import { LIMITS } from "../../support/limits.js";
import { roundUp } from "../../support/sizes.js";
import { refuse } from "./refuse.js";

const SCALAR_NAMES: Record<string, ScalarName> = {
  _Bool: "bool",
  bool: "bool",
  char: "char",
  "signed char": "char",
  "unsigned char": "uchar",
  short: "short",
  "unsigned short": "ushort",
  int: "int",
  "unsigned int": "uint",
  long: "long",
  "unsigned long": "ulong",
  half: "half",
  float: "float",
  double: "double",
};

/** `alias` is the nearest typedef, which names a struct that has no name of its own. */
function describe(type: ir.DebugType | undefined, alias = ""): DataType {
  if (!type) return { kind: "opaque", name: "void", size: 1 };
  const { kind, name, size } = type;
  switch (kind) {
    case "alias":
    case "member":
    case "enum":
      return describe(type.base, kind === "alias" && name ? name : alias);
    case "basic": {
      const scalar = SCALAR_NAMES[name];
      return scalar ? { kind: "scalar", scalar, size } : { kind: "opaque", name, size };
    }
    case "vector": {
      const element = describe(type.base);
      if (element.kind !== "scalar") return { kind: "opaque", name: alias, size };
      return { kind, scalar: element.scalar, lanes: present(type.lengths[0]), size };
    }
    case "array":
      return type.lengths.reduceRight<DataType>(
        (element, length) => ({ kind, element, length, size: element.size * length }),
        describe(type.base),
      );
    case "struct":
    case "union":
      return { kind, name: name || alias, fields: fieldsOf(type), size };
    case "pointer":
      return { kind: "opaque", name: alias || "pointer", size };
    case "incomplete":
      return { kind: "opaque", name, size: 1 };
  }
}

/** The fields of an anonymous member count as its parent's, as they do in C. */
function fieldsOf(struct: ir.DebugType): Field[] {
  return struct.members.flatMap((member) => {
    const { name, offset } = member;
    const type = describe(member);
    if (name || !("fields" in type)) return [{ name, offset, type }];
    return type.fields.map((field) => ({ ...field, offset: offset + field.offset }));
  });
}

function targetOf(pointer: ir.DebugType): DataType {
  return pointer.kind === "pointer" ? describe(pointer.base) : targetOf(present(pointer.base));
}

/** A scalar or a vector, as OpenCL C names it. */
function spellType(type: ir.Type, isSigned: boolean): string {
  const scalar = ir.scalarType(type);
  const names = ir.isFloat(scalar) ? ["", "half", "float", "double"] : ["char", "short", "int", "long"];
  const sign = isSigned || ir.isFloat(scalar) ? "" : "u";
  return `${sign}${names[Math.log2(ir.bitsOf(scalar) / 8)]}${ir.isVector(type) ? ir.laneCount(type) : ""}`;
}

/** Each level of a type may double its members, so this counts no further than the limits. */
function findExcess(root: ir.DebugType): string | undefined {
  let members = 0;
  for (let level = [root], depth = 0; level.length > 0; depth++) {
    if (depth > LIMITS.nesting) return `is nested more than ${LIMITS.nesting} deep`;
    const next: ir.DebugType[] = [];
    for (let type of level as (ir.DebugType | undefined)[]) {
      while (type?.base && (type.kind !== "pointer" || depth === 0)) type = type.base;
      for (const member of type?.kind === "struct" || type?.kind === "union" ? type.members : []) next.push(member);
      if (members + next.length > LIMITS.typeMembers) return `has more than ${LIMITS.typeMembers} members`;
    }
    members += next.length;
    level = next;
  }
  return undefined;
}

const POINTER_BYTES = 8;
const LARGEST_ALIGNMENT = 128;

export function readSignature(module: ir.Module, body: ir.Func, stub: ir.Func): KernelSignature {
  const { context } = module;
  const list = (name: string) => ir.attachedList(context, stub, name);
  const parts = ["name", "type", "base_type", "type_qual", "access_qual"];
  const [names, typeNames, baseTypes, qualifiers, accesses] = parts.map((part) => list(`kernel_arg_${part}`));
  const types = ir.DebugType.ofParameters(context, body);
  const location = ir.describeLocation(present(ir.functionLocation(body), "a kernel's line"));

  let argumentBytes = 0;
  const place = (size: number) => {
    // A size is a multiple of its type's alignment, so its lowest bit is alignment enough.
    const alignment = Math.min(size & -size, LARGEST_ALIGNMENT) || 1;
    const offset = roundUp(argumentBytes, alignment);
    argumentBytes = offset + size;
    return offset;
  };

  const parameters = ir.parameters(body).map((value, index): Parameter => {
    const source = present(types[index], "a parameter's type");
    const common = {
      name: names?.[index] || `arg${index}`,
      typeName: present(typeNames?.[index]),
      qualifiers: (["const", "restrict", "volatile"] as const).filter((word) => qualifiers?.[index]?.includes(word)),
    };
    const excess = findExcess(source);
    if (excess) refuse(location, `the type of the parameter '${common.name}' ${excess}`);
    if (!ir.isPointer(ir.typeOf(value)) || baseTypes?.[index] === "queue_t" || ir.hasAttribute(body, index, "byval")) {
      const type = baseTypes?.[index] === "queue_t" ? QUEUE_TYPE : describe(source);
      return { ...common, offset: place(type.size), kind: "value", type };
    }
    if (qualifiers?.[index]?.includes("pipe")) {
      const pipe = accesses?.[index] === "write_only" ? "write" : "read";
      const element = describe(source);
      return { ...common, offset: place(POINTER_BYTES), kind: "buffer", space: "global", element, written: true, pipe };
    }
    const baseType = present(baseTypes?.[index]);
    if (baseType === "sampler_t") return { ...common, offset: place(POINTER_BYTES), kind: "sampler" };
    if (baseType in IMAGE_SHAPES) {
      const access = present(IMAGE_ACCESSES.find((word) => word === accesses?.[index]));
      return {
        ...common,
        offset: place(IMAGE_ARGUMENT_BYTES),
        kind: "buffer",
        space: "global",
        element: describe(undefined),
        written: access !== "read_only",
        image: { shape: baseType as ImageShape, access },
      };
    }
    if (!common.typeName.includes("*") && targetOf(source).kind === "opaque") {
      refuse(location, `the parameter '${common.name}' has the type ${common.typeName}, which is not supported`);
    }
    const pointer = { ...common, offset: place(POINTER_BYTES), element: targetOf(source) };
    const space = ir.addressSpace(ir.typeOf(value));
    if (space === ADDRESS_SPACES.local) return { ...pointer, kind: "local" };
    return {
      ...pointer,
      kind: "buffer",
      space: space === ADDRESS_SPACES.constant ? "constant" : "global",
      written: true,
    };
  });

  const requiredLocalSize = list("reqd_work_group_size")?.map(Number) as Size3 | undefined;
  const [subGroupSize] = list("intel_reqd_sub_group_size")?.map(Number) ?? [];
  if (subGroupSize && !SUB_GROUP_SIZES.includes(subGroupSize)) {
    refuse(location, `the size of a sub-group must be one of ${SUB_GROUP_SIZES.join(", ")}, not ${subGroupSize}`);
  }
  const attributes = ["reqd_work_group_size", "work_group_size_hint", "intel_reqd_sub_group_size"].flatMap((name) => {
    const values = list(name);
    return values ? [`${name}(${values})`] : [];
  });
  const [hinted, isSigned] = ir.attachedValues(context, stub, "vec_type_hint") ?? [];
  if (hinted && isSigned) attributes.push(`vec_type_hint(${spellType(ir.typeOf(hinted), !ir.isZero(isSigned))})`);
  return {
    name: ir.nameOf(stub),
    location,
    parameters,
    argumentBytes,
    ...(requiredLocalSize && { requiredLocalSize }),
    ...(subGroupSize && { subGroupSize }),
    ...(attributes.length > 0 && { attributes }),
    localBytes: 0,
    observesGroups: true,
  };
}
