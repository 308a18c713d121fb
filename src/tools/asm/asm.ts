/** The machine code that runs, beside its source. It is never generated again: these are the JIT's own bytes. */
import { parse } from "node:path";
import { runTask } from "../../compiler/service/build.js";
import { dumpObject } from "../../runtime/cpu/observers.js";
import type { RunReport } from "../../runtime/device-kernel.js";
import { within } from "../../support/errors.js";
import { readBytes } from "../../support/files.js";
import { type Options, resolveOptions } from "../../support/options.js";
import { sum } from "../../support/statistics.js";
import { count, paint } from "../../support/terminal.js";
import { type CodeSummary, describeCode, summariseCode } from "../code-summary.js";
import { lineKey, type SourceLine, type Sources } from "../sources.js";
import type { OpenLaunch } from "../subject/open.js";
import { disassemble, type MachineFunction, type MachineInstruction, type Syntax } from "./disassemble.js";

export interface Assembly {
  /** Absent for a file's code. */
  code?: CodeSummary;
  functions: MachineFunction[];
}

export interface AsmSettings {
  syntax?: Syntax;
  signal?: AbortSignal;
}

export function asmOfRun(report: RunReport, { syntax }: AsmSettings = {}): Assembly {
  return { code: summariseCode(report), functions: disassemble(report.object, syntax) };
}

/** Launches until the kernel is hot, and disassembles the code that it then has. */
export async function asm(launch: OpenLaunch, settings: AsmSettings = {}): Promise<Assembly> {
  return asmOfRun(await launch.runUntilHot(settings.signal), settings);
}

export function asmOfObject(path: string, { syntax }: AsmSettings = {}): Assembly {
  const object = readBytes(path);
  return { functions: within(path, () => disassemble(object, syntax)) };
}

/** Passes a `.ll` or `.bc` module from any front end through the JIT, without running it. */
export async function asmOfModule(
  path: string,
  { syntax, optimise = false }: AsmSettings & { optimise?: boolean } = {},
  given: Options = {},
): Promise<Assembly> {
  const { cpu, dumpObjects, compilerMemory, compilerTimeout } = resolveOptions(given);
  const task = new URL("jit-module.js", import.meta.url);
  const input = { path, module: readBytes(path), cpu, optimise };
  const object = await runTask<typeof import("./jit-module.js")>(task, input, { compilerMemory, compilerTimeout });
  if (dumpObjects) dumpObject(dumpObjects, parse(path).name, object);
  return { functions: disassemble(object, syntax) };
}

const describeLine = (location: SourceLine, sources: Sources) =>
  `${parse(location.file).base}:${location.line}  ${sources.textOf(location).trim()}`.trimEnd();

function describeFunction({ name, instructions }: MachineFunction, sources: Sources): string[] {
  const lines = ["", paint("bold", `${name}:`)];
  let shown = "";
  for (const { offset, text, label, location } of instructions) {
    if (label) lines.push(paint("yellow", `${label}:`));
    if (location && (label || lineKey(location) !== shown)) {
      shown = lineKey(location);
      lines.push(paint("cyan", `; ${describeLine(location, sources)}`));
    }
    lines.push(`${paint("dim", offset.toString(16).padStart(7))}  ${text}`);
  }
  return lines;
}

/** The source goes in comments, so the listing is still the PTX that the driver was given. */
function describePtx(code: CodeSummary, instructions: MachineInstruction[], sources: Sources): string {
  const lines = [`// ${code.kernel}: ${describeCode(code)}`];
  let shown = "";
  for (const { text, location } of instructions) {
    if (location && lineKey(location) !== shown) {
      shown = lineKey(location);
      // PTX is ASCII, even in its comments.
      lines.push(paint("cyan", `// ${describeLine(location, sources)}`.replace(/[^ -~]/gu, "?")));
    }
    lines.push(text);
  }
  return lines.join("\n");
}

export function describeAssembly({ code, functions }: Assembly, sources: Sources): string {
  const instructions = functions.flatMap((func) => func.instructions);
  if (code?.gpu) return describePtx(code, instructions, sources);
  const bytes = sum(instructions.map(({ size }) => size));
  const size = `${count(instructions.length, "instruction")}, ${count(bytes, "byte")}`;
  const heading = code ? `; ${code.kernel}: ${describeCode(code)}; ${size}` : `; ${size}`;
  return [heading, ...functions.flatMap((func) => describeFunction(func, sources))].join("\n");
}
