/** PTX as a listing: each of its lines just as it stands, with the source location that its `.loc` gives it. */
import { normalize } from "node:path";
import type { SourceLocation } from "../../opencl/signature.js";
import type { MachineFunction, MachineInstruction } from "./disassemble.js";

export const isPtx = (object: Uint8Array): boolean => Buffer.from("//").equals(object.subarray(0, 2));

/** LLVM writes the bytes of a name that are not plain ASCII in octal. */
function unquote(quoted: string): string {
  const bytes = quoted.replace(/\\(\d{3}|.)/g, (_, code: string) =>
    code.length > 1 ? String.fromCharCode(Number.parseInt(code, 8)) : code,
  );
  return normalize(Buffer.from(bytes, "latin1").toString());
}

/** An instruction's `offset` is its line of the PTX, from 1. Directives, labels and comments have no location. */
export function readPtx(object: Uint8Array): MachineFunction[] {
  const ptx = new TextDecoder().decode(object);
  const files = new Map(
    [...ptx.matchAll(/^\s*\.file\s+(\d+) "(.*)"$/gm)].map(([, id, name = ""]) => [id, unquote(name)]),
  );
  let current: SourceLocation | undefined;
  const instructions = ptx
    .trimEnd()
    .split("\n")
    .map((text, index): MachineInstruction => {
      const [, id, line, column] = /^\s*\.loc\s+(\d+) (\d+) (\d+)/.exec(text) ?? [];
      if (id || text === "}")
        current = Number(line) ? { file: files.get(id) ?? "", line: Number(line), column: Number(column) } : undefined;
      return { offset: index + 1, size: 0, text, location: /^\s+[@{a-z]/.test(text) ? current : undefined };
    });
  return [{ name: /\.entry ([\w$]+)/.exec(ptx)?.[1] ?? "", instructions }];
}
