// What the plug-ins in plugins/ share. Each has one planted bug, for the reducer to find.
import * as ir from "glasscl/llvm";

/** The instructions with one opcode in the program's own functions. Built-ins have no line tables. */
export const find = (module, opcode) =>
  module
    .functions()
    .filter(ir.subprogramOf)
    .flatMap(ir.allInstructions)
    .filter((instruction) => ir.opcode(instruction) === opcode);

const harmless = (name) => ({ name, run: ({ module }) => find(module, "store") });

/** A plug-in that runs `pass` at a point of the pipeline, between two that do nothing. */
export const plant = (point, pass) => ({ [point]: [harmless("count-stores"), pass, harmless("count-stores-again")] });
