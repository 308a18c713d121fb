/** The back ends of the installed LLVM, and the targets that they serve. */
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import koffi from "koffi";
import { attempt } from "../support/files.js";
import { findToolchain } from "../support/toolchain.js";
import { api } from "./api.js";
import { bind, hasFunction, Out, takeMessage } from "./bind.js";
import { collect } from "./functions.js";

/** Not every back end has the last, which inline assembly needs. */
const PARTS = ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"];

/** Their names in the C API: `X86`, `NVPTX`. */
export function backEnds(): string[] {
  const program = join(findToolchain().binDirectory, "llvm-config");
  const names = attempt(`run ${program}`, () => execFileSync(program, ["--targets-built"], { encoding: "utf8" }));
  return names.trim().split(" ");
}

/** What LLVM lets be set only for the whole process. */
const OPTIONS = [
  // The time to schedule a block is cubic in its region of accesses.
  "-dag-maps-huge-region=64",
  // A group in lockstep has thousands of loads that a store before them makes needless.
  "-earlycse-mssa-optimization-cap=20000",
];

function setOptions(): void {
  const words = ["glasscl", ...OPTIONS].map((word) => Buffer.from(`${word}\0`));
  api.ParseCommandLineOptions(words.length, BigUint64Array.from(words, koffi.address), "");
}

const initialised = new Set<string>();

export const hasBackEnd = (name: string): boolean =>
  initialised.has(name) || hasFunction(`Initialize${name}TargetInfo`);

export function initialiseBackEnd(name: string): void {
  if (initialised.has(name)) return;
  if (initialised.size === 0) setOptions();
  initialised.add(name);
  const functions = PARTS.map((part) => `Initialize${name}${part}`).filter(hasFunction);
  const table = Object.fromEntries(functions.map((each) => [each, ["void"] as const]));
  for (const initialise of Object.values(bind(table))) initialise();
}

/** The targets of the back ends that have been initialised. */
export function targets(): { name: string; description: string }[] {
  return collect(api.GetFirstTarget(), api.GetNextTarget).map((target) => ({
    name: api.GetTargetName(target),
    description: api.GetTargetDescription(target),
  }));
}

/** Whether one of those back ends serves the triple. */
export function servesTriple(triple: string): boolean {
  const message = new Out();
  const failed = api.GetTargetFromTriple(triple, new Out().bytes, message.bytes);
  takeMessage(message.number, api.DisposeMessage);
  return !failed;
}

export const normaliseTriple = (triple: string): string =>
  takeMessage(api.NormalizeTargetTriple(triple), api.DisposeMessage);
