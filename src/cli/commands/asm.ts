/** `glasscl asm`: the machine code that runs, beside the source. */
import { extname } from "node:path";
import type { Command } from "commander";
import { choice } from "../../support/option-types.js";
import { type Assembly, asm, asmOfModule, asmOfObject, asmOfRun, describeAssembly } from "../../tools/asm/asm.js";
import { SYNTAXES, type Syntax } from "../../tools/asm/disassemble.js";
import { hottestCode, mergeKernels } from "../../tools/host/summary.js";
import { Sources } from "../../tools/sources.js";
import { optionsOf, printResult, typedFlag } from "../flags.js";
import { addSubject, type SubjectFlags, subjectAction, watchProgram, withSubject } from "../subject.js";

interface Flags extends SubjectFlags {
  syntax?: Syntax;
  optimise?: boolean;
}

async function file(path: string, flags: Flags): Promise<void> {
  const print = (assembly: Assembly, sources = new Sources()) =>
    printResult(flags, assembly, () => describeAssembly(assembly, sources));
  const extension = extname(path);
  if (extension === ".o") return print(asmOfObject(path, flags));
  if (extension === ".ll" || extension === ".bc") return print(await asmOfModule(path, flags, optionsOf(flags)));
  await withSubject(path, flags, async (launch, signal) =>
    print(await asm(launch, { syntax: flags.syntax, signal }), new Sources(launch.program)),
  );
}

async function program(words: string[], flags: Flags): Promise<void> {
  const kernels = mergeKernels(await watchProgram(words, flags)).map(({ codes, program }) => ({
    assembly: asmOfRun(hottestCode(codes).report, flags),
    sources: new Sources(program),
  }));
  printResult(flags, { kernels: kernels.map(({ assembly }) => assembly) }, () =>
    kernels.map(({ assembly, sources }) => describeAssembly(assembly, sources)).join("\n\n"),
  );
}

export function define(command: Command): void {
  addSubject(command, "; or a dumped object (.o), or an LLVM module (.ll, .bc)")
    .description("Disassemble the code that a kernel has once it is hot, from the bytes that the JIT linked.")
    .addOption(typedFlag("syntax", choice(SYNTAXES), "the assembly's syntax (default: intel)"))
    .option("--optimise", "run LLVM's -O3 passes on a .ll or .bc module first")
    .action(subjectAction({ file, program }));
}
