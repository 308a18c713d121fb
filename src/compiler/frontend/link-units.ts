import * as ir from "../../llvm/index.js";
import { spellFunction } from "../../opencl/mangling.js";
import { CompileError, present } from "../../support/errors.js";

const exportsOf = (module: ir.Module): string[] =>
  [...module.functions(), ...module.globals()]
    .filter((global) => !ir.isDeclaration(global) && ir.hasLinkage(global, "external"))
    .map(ir.nameOf);

/** Joins a program's translation units. A clash is found first, since LLVM would end the process over it. */
export function linkUnits(context: ir.Context, units: { bitcode: Uint8Array }[]): ir.Module {
  const [first, ...others] = units.map(({ bitcode }) => context.parse(bitcode, "program"));
  const module = present(first);
  for (const other of others) {
    const taken = new Set(exportsOf(module));
    const clash = exportsOf(other).find((symbol) => taken.has(symbol));
    if (clash) throw new CompileError(`error: '${spellFunction(clash)}' is defined in two of the linked programs`);
    module.link(other);
  }
  return module;
}
