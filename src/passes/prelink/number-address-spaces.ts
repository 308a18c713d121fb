/**
 * Renames overloads as the built-in library names them. Clang is asked to spell address spaces out, so that a program
 * can overload on `private` and `generic`, which share a number.
 *
 *   _Z5fractfPU8CLglobalf   =>   _Z5fractfPU3AS1f
 */
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import type { PassState } from "../pass.js";

const SPELT_SPACE = /PU\d+CL(private|generic|global|local|constant)/g;

export function numberAddressSpaces({ module }: PassState): void {
  for (const func of module.functions()) {
    const spelt = ir.nameOf(func);
    const numbered = spelt.replace(SPELT_SPACE, (_, name: keyof typeof ADDRESS_SPACES) =>
      ADDRESS_SPACES[name] ? `PU3AS${ADDRESS_SPACES[name]}` : "P",
    );
    if (numbered === spelt || !spelt.startsWith("_Z")) continue;
    const namesake = module.findFunction(numbered);
    if (namesake && ir.isDeclaration(func) && ir.isDeclaration(namesake)) {
      ir.replaceUses(func, namesake);
      ir.eraseFunction(func);
    } else {
      // A definition gives way, and takes a name of LLVM's choosing.
      if (namesake && ir.isDeclaration(func)) ir.setName(namesake, "");
      ir.setName(func, numbered);
    }
  }
}
