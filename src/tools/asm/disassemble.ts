/** An object's machine code as text, with labels, the names that relocations stand for, and source locations. */
import { locateOffsets, OBJECT_PATH, runOnObject } from "../../llvm/object-tools.js";
import type { SourceLocation } from "../../opencl/signature.js";
import { InputError } from "../../support/errors.js";
import { isPtx, readPtx } from "./read-ptx.js";

export const SYNTAXES = ["intel", "att"] as const;
export type Syntax = (typeof SYNTAXES)[number];

export interface MachineInstruction {
  /** From the start of its section. */
  offset: number;
  size: number;
  text: string;
  /** Set if a branch leads here. */
  label?: string;
  location?: SourceLocation;
}

export interface MachineFunction {
  name: string;
  instructions: MachineInstruction[];
}

const SECTION = /^Disassembly of section /;
const SYMBOL = /^[\da-f]+ <(.*)>:$/;
const INSTRUCTION = /^ *([\da-f]+):((?: [\da-f]{2})+) *\t(.*)$/;
const RELOCATION = /^\s+([\da-f]+):\s+(R_\w+)\s+(.*?)(?:([-+])0x([\da-f]+))?$/;
/** Where objdump takes a branch to lead. It knows nothing of relocations. */
const TARGET = /0x([\da-f]+) <.*>$/;

function relocate(instruction: MachineInstruction, [, at = "", type = "", symbol, sign, digits = "0"]: string[]): void {
  // The addend of a relative address makes up for the distance from the field to the end of the instruction.
  const toEnd = /PC|PLT/.test(type) ? instruction.offset + instruction.size - Number.parseInt(at, 16) : 0;
  const addend = Number.parseInt(digits, 16) * (sign === "-" ? -1 : 1) + toEnd;
  const name = addend === 0 ? symbol : `${symbol}${addend > 0 ? "+" : ""}${addend}`;
  const place = type.includes("GOT") ? `${name}@GOT` : name;
  const resolved = instruction.text.replace(/\[rip\]|\(%rip\)|0x[\da-f]+ <.*>$/, (field) =>
    field === "[rip]" ? `[rip + ${place}]` : field === "(%rip)" ? `${place}(%rip)` : `${place}`,
  );
  instruction.text = resolved === instruction.text ? `${resolved}  # ${place}` : resolved;
}

/** Within one section, a branch leads to a function's name or to a label of its own. */
function labelBranches(functions: MachineFunction[]): void {
  const instructions = functions.flatMap((func) => func.instructions);
  const targetOf = ({ text }: MachineInstruction) => Number.parseInt(TARGET.exec(text)?.[1] ?? "", 16);
  const targets = new Set(instructions.map(targetOf));
  const names = new Map(functions.map(({ name, instructions: [first] }) => [first?.offset, name]));
  for (const instruction of instructions) {
    if (!targets.has(instruction.offset) || names.has(instruction.offset)) continue;
    instruction.label = `.L${names.size - functions.length + 1}`;
    names.set(instruction.offset, instruction.label);
  }
  for (const instruction of instructions) {
    instruction.text = instruction.text.replace(TARGET, (whole) => names.get(targetOf(instruction)) ?? whole);
  }
}

function parse(listing: string): MachineFunction[][] {
  const sections: MachineFunction[][] = [];
  for (const line of listing.split("\n")) {
    const instructions = sections.at(-1)?.at(-1)?.instructions;
    const [, offset, bytes = "", written = ""] = INSTRUCTION.exec(line) ?? [];
    if (offset) {
      const [mnemonic = "", ...operands] = written.replace(/\s*#.*/, "").split("\t");
      const text = `${mnemonic.padEnd(12)} ${operands.join(" ")}`.trim();
      instructions?.push({ offset: Number.parseInt(offset, 16), size: bytes.length / 3, text });
      continue;
    }
    const [name, relocation, last] = [SYMBOL.exec(line)?.[1], RELOCATION.exec(line), instructions?.at(-1)];
    if (SECTION.test(line)) sections.push([]);
    else if (name !== undefined) sections.at(-1)?.push({ name, instructions: [] });
    else if (relocation && last) relocate(last, relocation);
  }
  return sections;
}

export function disassemble(object: Uint8Array, syntax: Syntax = "intel"): MachineFunction[] {
  if (isPtx(object)) return readPtx(object);
  const words = ["--disassemble", "--disassemble-zeroes", "--reloc", `--x86-asm-syntax=${syntax}`, OBJECT_PATH];
  const { status, stdout, stderr } = runOnObject("llvm-objdump", words, object);
  if (status !== 0) throw new InputError(`cannot disassemble: ${stderr?.replace(/^.*error: '.*?': /, "").trim()}`);
  const sections = parse(stdout);
  sections.forEach(labelBranches);

  // An offset names an instruction only where there is one section of code.
  const instructions = sections.length === 1 ? sections.flat().flatMap((func) => func.instructions) : [];
  const offsets = instructions.map(({ offset }) => offset);
  const locations = locateOffsets(object, offsets);
  for (const [index, instruction] of instructions.entries()) instruction.location = locations[index];
  return sections.flat();
}
