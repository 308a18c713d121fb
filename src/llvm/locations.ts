/** Source locations of instructions. */
import { api, type Func, type Instruction, type Metadata } from "./api.js";
import { readText } from "./bind.js";
import { functionOf } from "./functions.js";
import { blockOf, next, previous } from "./instructions.js";
import type { Module } from "./module.js";
import { nameOf, typeOf } from "./values.js";

/** A `DILocation`. */
export type Location = Metadata;

export const locationOf = (instruction: Instruction): Location | undefined => api.InstructionGetDebugLoc(instruction);
export const setLocation = (instruction: Instruction, location: Location | undefined): void =>
  api.InstructionSetDebugLoc(instruction, location);

/** An instruction's location, unless it is line 0, which LLVM gives to code that it merged from several lines. */
export function realLocationOf(instruction: Instruction): Location | undefined {
  const location = locationOf(instruction);
  return location && api.DILocationGetLine(location) !== 0 ? location : undefined;
}

export const subprogramOf = (func: Func): Metadata | undefined => api.GetSubprogram(func);
/** A subprogram belongs to one function at a time. */
export const setSubprogram = (func: Func, subprogram: Metadata | undefined): void =>
  api.SetSubprogram(func, subprogram);

const [LANGUAGE_C, LINE_TABLES_ONLY] = [1, 2];

/** Gives a generated function a subprogram of its own, at the line of the function that it was made from. */
export function describeGenerated(module: Module, func: Func, origin: Func): void {
  const original = subprogramOf(origin);
  const file = original && api.DIScopeGetFile(original);
  if (!original || !file) return;
  const [name, line, debug] = [nameOf(func), api.DISubprogramGetLine(original), api.CreateDIBuilder(module.handle)];
  // biome-ignore format: positional C arguments
  api.DIBuilderCreateCompileUnit(debug, LANGUAGE_C, file, "", 0, true, "", 0, 0, "", 0, LINE_TABLES_ONLY, 0, false, false, "", 0, "", 0);
  const type = api.DIBuilderCreateSubroutineType(debug, file, [], 0, 0);
  const length = Buffer.byteLength(name);
  setSubprogram(
    func,
    api.DIBuilderCreateFunction(debug, file, name, length, "", 0, file, line, type, false, true, line, 0, true),
  );
  api.DIBuilderFinalize(debug);
  api.DisposeDIBuilder(debug);
}

/** The line on which a function is declared. Built-ins have none. */
export function functionLocation(func: Func): Location | undefined {
  const scope = subprogramOf(func);
  const context = api.GetTypeContext(typeOf(func));
  return scope && api.DIBuilderCreateDebugLocation(context, api.DISubprogramGetLine(scope), 0, scope, undefined);
}

/** How far `nearestLocation` looks, so that a long block with no locations is not searched again and again. */
const SEARCH_DISTANCE = 64;

/** The location of an instruction, else of its nearest neighbour that has one, else of its function. */
export function nearestLocation(instruction: Instruction): Location | undefined {
  let [after, before]: (Instruction | undefined)[] = [instruction, previous(instruction)];
  for (let distance = 0; (after || before) && distance < SEARCH_DISTANCE; distance++) {
    const found = (after && realLocationOf(after)) ?? (before && realLocationOf(before));
    if (found) return found;
    [after, before] = [after && next(after), before && previous(before)];
  }
  return functionLocation(functionOf(blockOf(instruction)));
}

export function describeLocation(location: Location): { file: string; line: number; column: number } {
  const file = api.DIScopeGetFile(api.DILocationGetScope(location));
  return {
    file: file ? readText((length) => api.DIFileGetFilename(file, length)) : "",
    line: api.DILocationGetLine(location),
    column: api.DILocationGetColumn(location),
  };
}

/** The call through which the code at a location was inlined. */
export const inlinedAt = (location: Location): Location | undefined => api.DILocationGetInlinedAt(location);
