/** The flags that `opt` and `reduce` share, so that a command line for one is a command line for the other. */
import { resolve } from "node:path";
import type { Command } from "commander";
import { InputError } from "../support/errors.js";
import { choice, integer, path, positiveNumber, text } from "../support/option-types.js";
import { type Options, resolveOptions } from "../support/options.js";
import { formatTable } from "../support/terminal.js";
import { DEFAULT_MEBIBYTES, FORMS, type Form, type Job, openOptSandbox } from "../tools/opt/job.js";
import { splitPipeline } from "../tools/opt/pipeline-text.js";
import { errorOf } from "../tools/sandbox/failure.js";
import { addJsonFlag, addOptionFlags, type JsonFlag, optionsOf, printResult, typedFlag } from "./flags.js";

export const SPELLINGS = { "-passes": "--passes", "-mtriple": "--target", "-mcpu": "--cpu" };

export interface PipelineFlags extends Options, JsonFlag, Pick<Job, "emit" | "target" | "kernel" | "request"> {
  passes?: string;
  output?: string;
  listPasses?: boolean;
  listTargets?: boolean;
  timeLimit?: number;
  memoryLimit: number;
}

export function addPipelineFlags(command: Command, timeLimit: string): Command {
  command
    .option(
      "--passes <PIPELINE>",
      "passes of ours, of plug-ins and of LLVM, in the syntax of LLVM's opt; also -passes=",
    )
    .addOption(
      typedFlag(
        "target",
        text("TARGET"),
        "a triple, or a name from --list-targets; also -mtriple= (default: the input's)",
      ),
    )
    .addOption(typedFlag("emit", choice(Object.keys(FORMS) as Form[]), "what to make after the passes"))
    .addOption(typedFlag("request", path("FILE"), "the kernel, tier and launch facts that a reproducer saved"))
    .addOption(
      typedFlag("timeLimit", positiveNumber("SECONDS"), `a pass that takes longer hangs (default: ${timeLimit})`),
    )
    .addOption(
      typedFlag("memoryLimit", integer(256, 2 ** 24), "the most MiB for one process").default(DEFAULT_MEBIBYTES),
    )
    .option("--list-passes", "print every pass that --passes can name")
    .option("--list-targets", "print every target of the installed LLVM");
  return addOptionFlags(addJsonFlag(command), ["options", "tier", "candidate", "cpu", "gpu", "plugin"]);
}

export function jobOf(file: string, flags: PipelineFlags): Job {
  const { options, tier, candidate, cpu, gpu, plugin } = resolveOptions(optionsOf(flags));
  const { emit, target, kernel, request } = flags;
  const passes = splitPipeline(flags.passes ?? "");
  const paths = plugin?.map((each) => resolve(each));
  return { file, passes, emit, target, kernel, request, options, tier, candidate, cpu, gpu, plugin: paths };
}

async function printLists(flags: PipelineFlags): Promise<void> {
  using sandbox = openOptSandbox(flags);
  const { result, failure } = await sandbox.call("list", jobOf("", flags));
  if (failure) throw errorOf(failure);
  const { targets, passes, llvm } = result;
  const wanted = { ...(flags.listPasses && { passes, llvm }), ...(flags.listTargets && { targets }) };
  printResult(flags, wanted, () => {
    const ours = passes.map(({ name, home, llvm = "" }) => [`  ${name}`, home, llvm]);
    const head = "Pipelines: frontend, cpu, gpu; cpu<PASS> ends after PASS\nPasses of glasscl and of plug-ins:";
    const rows = targets.map(({ name, backEnd, description }) => [name, backEnd, description]);
    return [
      ...(flags.listPasses ? [head, formatTable(ours), llvm.trimEnd()] : []),
      ...(flags.listTargets ? [formatTable([["target", "back end", "description"], ...rows])] : []),
    ].join("\n");
  });
}

/** A command's action, which prints a list if one is asked for, and otherwise needs a file. */
export function pipelineAction<Flags extends PipelineFlags>(action: (file: string, flags: Flags) => Promise<void>) {
  return (file: string | undefined, flags: Flags): Promise<void> => {
    if (flags.listPasses || flags.listTargets) return printLists(flags);
    if (file === undefined) throw new InputError("name a file, or ask for --list-passes or --list-targets");
    return action(file, flags);
  };
}
