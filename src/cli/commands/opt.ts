/** `glasscl opt`: runs a pipeline on IR or a source, in a process of its own so that a crash can be named. */
import { resolve } from "node:path";
import type { Command } from "commander";
import { join } from "shlex";
import { InputError, present } from "../../support/errors.js";
import { writeOutput } from "../../support/files.js";
import { paint } from "../../support/terminal.js";
import { flagsOf, formOf, generatesCode, openOptSandbox, wordsOf } from "../../tools/opt/job.js";
import { describeFailure, errorOf } from "../../tools/sandbox/failure.js";
import { printResult } from "../flags.js";
import { addPipelineFlags, jobOf, type PipelineFlags, pipelineAction } from "../pipeline-flags.js";

export { SPELLINGS } from "../pipeline-flags.js";

async function optimise(file: string, flags: PipelineFlags & { S?: boolean }): Promise<void> {
  const { output = "-" } = flags;
  const emit = flags.emit ?? ((!flags.S && formOf(output)) || "llvm");
  if (resolve(output) === resolve(file)) throw new InputError(`the output would replace ${file}; name another with -o`);
  if (output === "-" && flags.json) throw new InputError("--json needs standard output, so name a file with -o");
  if (output === "-" && process.stdout.isTTY && (emit === "bc" || emit === "obj")) {
    throw new InputError(`--emit ${emit} makes no text, so name a file with -o`);
  }

  const job = { ...jobOf(file, flags), emit };
  using sandbox = openOptSandbox(flags);
  const { result, failure, printed } = await sandbox.call("optimise", job);
  if (failure?.kind !== "crash") process.stderr.write(printed);
  if (failure?.kind === "refusal") throw errorOf(failure);
  if (failure) {
    const words = wordsOf({ ...job, emit: generatesCode(emit) ? emit : undefined });
    console.error(paint(["bold", "red"], "error:", process.stderr), describeFailure(failure));
    console.error(
      `To shrink it:\n  ${join(["glasscl", "reduce", ...words, ...flagsOf({ timeLimit: flags.timeLimit })])}`,
    );
    process.exitCode = errorOf(failure).exitStatus;
    return;
  }
  process.stderr.write(result.log);
  if (output === "-") return void process.stdout.write(present(result.output));
  writeOutput(output, present(result.output));
  if (flags.json) printResult(flags, { output, form: emit }, String);
}

export function define(command: Command): void {
  addPipelineFlags(command, "no limit")
    .description("Run glasscl's passes, LLVM's and plug-ins on IR or OpenCL C, and generate code with any back end.")
    .argument("[file]", "LLVM IR (.ll, .bc), or OpenCL C")
    .option("-o, --output <FILE>", "where to write, as .ll, .bc, .s or .o (default: standard output)")
    .option("-S", "write IR as text, whatever the output is called")
    .option("-k, --kernel <NAME>", "the kernel for the passes that compile one, if there are several")
    .action(pipelineAction(optimise));
}
