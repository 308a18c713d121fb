/** The work of `opt`, which runs in a sandbox. Each crash there costs a new process, so it loads only what a job needs. */
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { runPipeline } from "../../compiler/pipeline.js";
import * as ir from "../../llvm/index.js";
import { InputError, present } from "../../support/errors.js";
import { readBytes } from "../../support/files.js";
import { findHost } from "../../support/host.js";
import { suggest } from "../../support/suggest.js";
import { findToolchain } from "../../support/toolchain.js";
import { enterStep } from "../sandbox/step.js";
import { generatesCode, isIr, type Job } from "./job.js";
import { splitPipeline } from "./pipeline-text.js";
import type { Entry } from "./registry.js";
import { listTargets, openMachine } from "./targets.js";

const loadOurPart = () => import("./our-part.js");

function askOpt(...words: string[]): string {
  return execFileSync(join(findToolchain().binDirectory, "opt"), words, { input: "", encoding: "utf8" });
}

export async function list({ plugin }: Pick<Job, "plugin">) {
  // Before a plug-in readies a back end, so that each target is seen to come with its own.
  const targets = listTargets();
  const { registry } = await (await loadOurPart()).openRegistry(plugin);
  const passes = [...registry.entries.values()].map(({ name, home, row }) => ({
    name,
    home,
    llvm: "llvm" in row && typeof row.llvm === "string" ? row.llvm : undefined,
  }));
  return { targets, passes, llvm: askOpt("--print-passes") };
}

/** The items with our whole pipelines spelt out, and if asked, LLVM's too. */
export async function expand({ passes, plugin, target, llvm }: Job & { llvm: boolean }) {
  const { registry } = await (await loadOurPart()).openRegistry(plugin);
  return registry.resolve(passes).flatMap((item) => {
    if (typeof item !== "string") return [{ name: item.name, isOurs: item.home in registry.pipelines }];
    using machine = target ? openMachine(target) : undefined;
    const words = [`-passes=${item}`, ...(machine ? [`-mtriple=${machine.triple}`] : [])];
    const mayHoldOthers = llvm && /<O\w>/.test(item) && !item.startsWith("loop-unroll");
    const text = mayHoldOthers
      ? askOpt(...words, "-print-pipeline-passes", "-disable-output", "-disable-verify")
      : item;
    return splitPipeline(text).map((name) => ({ name, isOurs: false }));
  });
}

/** Neighbours run as one pipeline where LLVM can read them as one, so that they share analyses as they do in its `opt`. */
function joinLlvmItems(
  items: (Entry | string)[],
  machine: ir.TargetMachine | undefined,
  ourNames: string[] = [],
): (Entry | string)[] {
  const joined: (Entry | string)[] = [];
  for (const item of items) {
    const last = joined.at(-1);
    const problem = typeof item === "string" && ir.pipelineProblem(item, machine);
    if (problem) {
      const advice = "--list-passes shows them all, and only LLVM's own can be nested";
      throw new InputError(`${problem}; ${advice}${suggest(item, ourNames)}`);
    }
    const both = typeof last === "string" && typeof item === "string" && `${last},${item}`;
    if (both && !ir.pipelineProblem(both, machine)) joined[joined.length - 1] = both;
    else joined.push(item);
  }
  return joined;
}

export async function optimise(job: Job): Promise<{ output?: string | Uint8Array; log: string }> {
  const { file, passes, emit } = job;
  const isPlain = isIr(file) && !job.plugin?.length && passes.every((item) => !ir.pipelineProblem(item));
  const ours = isPlain ? undefined : await (await loadOurPart()).openOurPart(job);

  enterStep("reading");
  using context = new ir.Context();
  using module = context.parse(ours?.compiled?.bitcode ?? readBytes(file), file);
  const problem = module.verify();
  if (problem) throw new InputError(`${file} is not valid IR:\n${problem}`);
  const target = job.target ?? (module.triple || (generatesCode(emit) && findHost().triple));
  using machine = ours?.openMachine() ?? (target ? openMachine(target, job.cpu ?? job.gpu) : undefined);
  if (machine && (job.target || !module.triple)) module.setTarget(machine);

  using builder = new ir.Builder(module);
  const session = ours?.openSession({ module, builder });
  const rows = joinLlvmItems(ours?.items ?? passes, machine, ours?.names).map((item) =>
    typeof item === "string" ? { name: item, llvm: item } : present(session).lift(item),
  );
  const afterPass = () => {
    const broken = module.verify();
    if (broken) throw new Error(`it made invalid IR:\n${broken}`);
  };
  runPipeline(
    rows,
    { module, builder },
    { subject: file, machine, verify: ours?.verify, beforePass: enterStep, afterPass },
  );

  const log = ours?.compiled?.log ?? "";
  if (!machine || !generatesCode(emit)) {
    enterStep("writing");
    return { log, output: emit && (emit === "bc" ? module.toBitcode() : module.toString()) };
  }
  enterStep("generate-code");
  return { log, output: machine.emit(module, emit === "asm" ? "asm" : "object") };
}
