/** Makes a pass from a table that says which calls it lowers, by their names and types in the source. */
import * as ir from "../../llvm/index.js";
import { type ArgumentType, demangle, spellType } from "../../opencl/mangling.js";
import type { Pass } from "../pass.js";
import type { ProgramState } from "./state.js";

export interface Call {
  instruction: ir.Instruction;
  /** The callee's name, demangled. */
  name: string;
  /** The types of its parameters in the source. A function that is not overloaded has none. */
  types: ArgumentType[];
  values: ir.Value[];
}

export interface CallLowering {
  /** A name, several names, or a pattern for them. */
  name: string | readonly string[] | RegExp;
  /** Narrows it to one overload, as in `["global int*", "int"]`. */
  parameters?: readonly string[];
  /** Builds the call's replacement with the state's builder, which stands before the call. Gives its result, if any. */
  lower(call: Call, state: ProgramState): ir.Value | undefined;
}

function matches({ name: wanted, parameters }: CallLowering, name: string, types: ArgumentType[]): boolean {
  const named = wanted instanceof RegExp ? name.search(wanted) >= 0 : [wanted].flat().includes(name);
  return named && (!parameters || parameters.join() === types.map(spellType).join());
}

/** The first row that matches a function lowers every call to it. A function that the program defines is left alone. */
export function lowerCalls(passName: string, lowerings: readonly CallLowering[]): Pass<ProgramState> {
  const run = (state: ProgramState) => {
    for (const func of state.module.functions().filter(ir.isDeclaration)) {
      const symbol = ir.nameOf(func);
      const { name, parameters: types } = demangle(symbol) ?? { name: symbol, parameters: [] };
      const lowering = lowerings.find((row) => matches(row, name, types));
      if (!lowering) continue;
      for (const instruction of ir.callsTo(func)) {
        state.builder.before(instruction);
        const result = lowering.lower({ instruction, name, types, values: ir.callArguments(instruction) }, state);
        if (ir.isUsed(instruction)) {
          if (!result) throw new TypeError(`the lowering of ${name} gave no result`);
          ir.replaceUses(instruction, result);
        }
        ir.erase(instruction);
      }
      if (!ir.isUsed(func)) ir.eraseFunction(func);
    }
  };
  return { name: passName, run };
}

/** Calls a function by its symbol, such as one of the built-in library, declaring it if need be. */
export function callFunction(builder: ir.Builder, symbol: string, result: ir.Type, values: ir.Value[] = []): ir.Value {
  return builder.call(builder.module.declare(symbol, ir.functionType(result, values.map(ir.typeOf))), values);
}
