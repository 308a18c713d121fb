/** `glasscl compile`: compiles ahead of time, to a program binary, or to one kernel's IR, assembly or object, or to PTX. */
import { extname, parse, resolve } from "node:path";
import type { Command } from "commander";
import { buildKernel } from "../../compiler/service/build.js";
import type { KernelSignature } from "../../opencl/signature.js";
import type { Program } from "../../runtime/program.js";
import { InputError, present } from "../../support/errors.js";
import { writeOutput } from "../../support/files.js";
import { choice } from "../../support/option-types.js";
import type { Options } from "../../support/options.js";
import { count } from "../../support/terminal.js";
import { openProgram } from "../../tools/subject/open.js";
import { addJsonFlag, addOptionFlags, type JsonFlag, optionsOf, printResult, typedFlag } from "../flags.js";

const EXTENSIONS = { binary: ".clbin", llvm: ".ll", asm: ".s", obj: ".o", ptx: ".ptx" };
type Form = keyof typeof EXTENSIONS;
const FORMS = Object.keys(EXTENSIONS) as Form[];

const TARGETS = { cpu: "cpu", nvptx64: "cuda" } as const;

interface Flags extends Options, JsonFlag {
  output?: string;
  emit?: Form;
  kernel?: string;
  target?: keyof typeof TARGETS;
}

/** A binary has every kernel, and so has a GPU's code unless one is named. */
function chooseKernels(program: Program, form: Form, name: string | undefined): KernelSignature[] {
  const takesAll = form === "binary" || (program.request.target && name === undefined && program.kernels.length > 0);
  return takesAll ? program.kernels : [program.kernel(name).signature];
}

async function emit(
  program: Program,
  form: Form,
  [kernel, ...others]: KernelSignature[],
): Promise<string | Uint8Array> {
  if (form === "binary") return program.binary();
  if (form === "obj" && program.request.target)
    throw new InputError("the code for a GPU is PTX; name a .ptx file with -o");
  const request = {
    ...program.aheadOfTime(present(kernel)),
    others,
    emit: form === "llvm" || form === "asm" ? form : undefined,
  };
  const { object, text } = await buildKernel(request, program.options);
  return text ?? object;
}

async function compileFile(path: string, flags: Flags): Promise<void> {
  const extension = extname(flags.output ?? "");
  const form = flags.emit ?? FORMS.find((known) => EXTENSIONS[known] === extension) ?? "binary";
  const target = flags.target ?? (form === "ptx" || flags.gpu ? "nvptx64" : undefined);
  if (target === "cpu" && (form === "ptx" || flags.gpu)) throw new InputError("PTX and --gpu need --target nvptx64");
  const isText = form === "llvm" || form === "asm" || form === "ptx";
  const output = flags.output ?? (isText ? "-" : parse(path).name + EXTENSIONS[form]);
  if (resolve(output) === resolve(path)) throw new InputError(`the output would replace ${path}; name another with -o`);
  if (output === "-" && flags.json) throw new InputError("--json needs standard output, so name a file with -o");

  const program = await openProgram(path, { ...optionsOf(flags), device: target && TARGETS[target] });
  if (program.log) console.error(program.log.trimEnd());
  const kernels = chooseKernels(program, form, flags.kernel);
  const contents = await emit(program, form, kernels);
  if (output === "-") return void process.stdout.write(contents);

  writeOutput(output, contents);
  const names = kernels.map(({ name }) => name).join(", ");
  printResult(flags, { output, form, kernels }, () => `${output}: ${count(kernels.length, "kernel")} (${names})`);
}

export function define(command: Command): void {
  addOptionFlags(addJsonFlag(command), [
    "options",
    "tier",
    "cpu",
    "gpu",
    "verify",
    "cacheDir",
    "cacheSize",
    "compilerTimeout",
    "compilerMemory",
  ])
    .description("Compile OpenCL C to a program binary or PTX, or one kernel to LLVM IR, assembly or an object.")
    .argument("<file>", "an OpenCL C source, or a program binary")
    .option("-o, --output <FILE>", "where to write; - is standard output, the default for text")
    .addOption(typedFlag("emit", choice(FORMS), "what to write (default: by the output's extension, else binary)"))
    .addOption(typedFlag("target", choice(["cpu", "nvptx64"]), "the kind of device (default: cpu, but for PTX)"))
    .option("-k, --kernel <NAME>", "the kernel to emit, if the source has more than one")
    .action(compileFile);
}
