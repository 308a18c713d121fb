/**
 * Gives the vectors of three in a variable their fourth lane. LLVM 22 leaves the gap out of PTX, which moves the rest of a
 * constant, and lets a store to a `local` vector run into the next variable.
 *
 *   @table = constant [2 x <3 x i32>] [<1, 2, 3>, ...]   ->   [2 x <4 x i32>] [<1, 2, 3, 0>, ...]
 */
import * as ir from "../../llvm/index.js";
import type { PassState } from "../pass.js";

function hasGaps(type: ir.Type): boolean {
  if (ir.isVector(type)) return ir.laneCount(type) === 3;
  if (ir.typeKind(type) === "struct") return ir.fieldTypes(type).some(hasGaps);
  return ir.typeKind(type) === "array" && hasGaps(ir.elementType(type));
}

function pad(context: ir.Context, constant: ir.Value): ir.Value {
  const type = ir.typeOf(constant);
  if (!hasGaps(type)) return constant;
  const parts: ir.Value[] = [];
  for (let part = ir.constantElement(constant, 0); part; part = ir.constantElement(constant, parts.length))
    parts.push(pad(context, part));
  if (ir.isVector(type)) return ir.constantVector([...parts, ir.zero(ir.elementType(type))]);
  // A struct of an array's elements lies in memory as the array does.
  return context.constantStruct(parts, ir.typeKind(type) === "struct" && ir.isPacked(type));
}

export function padVariables({ module }: PassState): void {
  for (const old of module.globals()) {
    const contents = ir.initializer(old);
    if (!contents || !hasGaps(ir.valueType(old))) continue;
    const [name, padded] = [
      ir.nameOf(old),
      ir.isUndefined(contents)
        ? ir.poison(ir.arrayType(module.context.i8, module.sizeOf(ir.valueType(old))))
        : pad(module.context, contents),
    ];
    ir.setName(old, "");
    const global = module.addGlobal(name, ir.typeOf(padded), ir.addressSpace(ir.typeOf(old)));
    ir.setInitializer(global, padded);
    ir.setLinkage(global, "internal");
    ir.setReadOnly(global, ir.isReadOnly(old));
    ir.setAlignment(global, ir.alignment(old));
    ir.replaceUses(old, global);
    ir.eraseGlobal(old);
  }
}
