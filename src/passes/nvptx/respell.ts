/**
 * Two changes to a program that LLVM's C API has no call for, so they are made in its text.
 *
 *   ptr addrspace(4)               ->  ptr addrspace(1)                    CUDA cannot pass a pointer to its constant bank
 *   emissionKind: LineTablesOnly   ->  emissionKind: DebugDirectivesOnly   PTX with debug sections is never optimised
 */
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";

const SPELLINGS: Record<string, string> = {
  [`addrspace(${ADDRESS_SPACES.constant})`]: `addrspace(${ADDRESS_SPACES.global})`,
  "emissionKind: LineTablesOnly": "emissionKind: DebugDirectivesOnly",
};

/** Gives the bitcode. The program's own text is all in quotes, and stays as it is. */
export function respellForNvptx(module: ir.Module): Uint8Array {
  const text = module
    .toString()
    .replace(/"[^"]*"|addrspace\(\d\)|emissionKind: \w+/g, (word) => SPELLINGS[word] ?? word);
  using context = new ir.Context();
  using respelt = context.parse(text);
  return respelt.toBitcode();
}
