/** Defines the built-ins that a program calls, and those that they call, loading only the units that hold them. */
import * as ir from "../../llvm/index.js";
import type { PassState } from "../pass.js";
import { canDerive, deriveOverload } from "./derive-overload.js";

/** Gives the path of the bitcode file that defines a symbol. */
export type FindUnit = (symbol: string) => string | undefined;

export function linkBuiltins({ module, builder }: PassState, findUnit: FindUnit): void {
  const inLibrary = (symbol: string) => findUnit(symbol) !== undefined;
  for (;;) {
    const missing = module.functions().filter(ir.isDeclaration).map(ir.nameOf);
    const derivable = missing.filter((symbol) => !inLibrary(symbol) && canDerive(symbol, inLibrary));
    // Deriving comes first, so that a unit is loaded once for all that it is asked for.
    if (derivable.length > 0) {
      for (const func of module.functions()) if (derivable.includes(ir.nameOf(func))) deriveOverload(builder, func);
      continue;
    }
    const units = new Set(missing.map(findUnit).filter((unit) => unit !== undefined));
    if (units.size === 0) return;
    for (const unit of units) module.link(module.context.openLazily(unit));
  }
}
