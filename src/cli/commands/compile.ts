/** `glasscl compile`: compiles ahead of time, to a program binary, or to one kernel's IR, assembly or object. */
import { extname, parse, resolve } from "node:path";
import type { Command } from "commander";
import { buildKernel } from "../../compiler/service/build.js";
import type { Program } from "../../runtime/program.js";
import { InputError } from "../../support/errors.js";
import { writeOutput } from "../../support/files.js";
import { choice } from "../../support/option-types.js";
import type { Options } from "../../support/options.js";
import { count } from "../../support/terminal.js";
import { openProgram } from "../../tools/subject/open.js";
import { addJsonFlag, addOptionFlags, type JsonFlag, optionsOf, printResult, typedFlag } from "../flags.js";

const EXTENSIONS = { binary: ".clbin", llvm: ".ll", asm: ".s", obj: ".o" };
type Form = keyof typeof EXTENSIONS;
const FORMS = Object.keys(EXTENSIONS) as Form[];

interface Flags extends Options, JsonFlag {
  output?: string;
  emit?: Form;
  kernel?: string;
}

async function emit(program: Program, form: Form, name: string | undefined): Promise<string | Uint8Array> {
  if (form === "binary") return program.binary();
  const { tier = "quick", cpu, verify } = program.options;
  const request = { bitcode: program.artifact.bitcode, kernel: program.kernel(name).signature, tier, cpu, verify };
  const { object, text } = await buildKernel(
    { ...request, facts: { compact: true }, emit: form === "obj" ? undefined : form },
    program.options,
  );
  return text ?? object;
}

async function compileFile(path: string, flags: Flags): Promise<void> {
  const extension = extname(flags.output ?? "");
  if (extension === ".ptx") throw new InputError("PTX needs a GPU target, and the only target is cpu");
  const form = flags.emit ?? FORMS.find((known) => EXTENSIONS[known] === extension) ?? "binary";
  const isText = form === "llvm" || form === "asm";
  const output = flags.output ?? (isText ? "-" : parse(path).name + EXTENSIONS[form]);
  if (resolve(output) === resolve(path)) throw new InputError(`the output would replace ${path}; name another with -o`);
  if (output === "-" && flags.json) throw new InputError("--json needs standard output, so name a file with -o");

  const program = await openProgram(path, optionsOf(flags));
  if (program.log) console.error(program.log.trimEnd());
  const contents = await emit(program, form, flags.kernel);
  if (output === "-") return void process.stdout.write(contents);

  writeOutput(output, contents);
  const kernels = form === "binary" ? program.kernels : [program.kernel(flags.kernel).signature];
  const names = kernels.map(({ name }) => name).join(", ");
  printResult(flags, { output, form, kernels }, () => `${output}: ${count(kernels.length, "kernel")} (${names})`);
}

export function define(command: Command): void {
  addOptionFlags(addJsonFlag(command), ["options", "tier", "cpu", "verify", "cacheDir", "cacheSize"])
    .description("Compile OpenCL C to a program binary, or one kernel to LLVM IR, assembly or an object.")
    .argument("<file>", "an OpenCL C source, or a program binary")
    .option("-o, --output <FILE>", "where to write; - is standard output, the default for llvm and asm")
    .addOption(typedFlag("emit", choice(FORMS), "what to write (default: by the output's extension, else binary)"))
    .addOption(typedFlag("target", choice(["cpu"]), "the kind of device (default: cpu)"))
    .option("-k, --kernel <NAME>", "the kernel to emit, if the source has more than one")
    .action(compileFile);
}
