/** The work of `opt`, which runs in a sandbox. */
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { cpuMachine } from "../../compiler/compile-kernel.js";
import { compileProgram } from "../../compiler/compile-program.js";
import { gpuMachine } from "../../compiler/compile-ptx.js";
import { runPipeline } from "../../compiler/pipeline.js";
import { loadPlugins, type Plugin } from "../../compiler/plugins.js";
import { readSavedRequest } from "../../compiler/service/reproducer.js";
import * as ir from "../../llvm/index.js";
import type { KernelRequest, ProgramRequest } from "../../opencl/artifact.js";
import type { Pass } from "../../passes/pass.js";
import type { ProgramState } from "../../passes/prelink/state.js";
import { InputError } from "../../support/errors.js";
import { readBytes } from "../../support/files.js";
import { findHost } from "../../support/host.js";
import { GPUS } from "../../support/options.js";
import { findToolchain } from "../../support/toolchain.js";
import { enterStep } from "../sandbox/step.js";
import { readProgram } from "../subject/read-program.js";
import { generatesCode, isIr, type Job } from "./job.js";
import { splitPipeline } from "./pipeline-text.js";
import { type Entry, isOfPlugin, Registry } from "./registry.js";
import { Session } from "./session.js";
import { listTargets, openMachine } from "./targets.js";

function pipelineProblem(pipeline: string, machine?: ir.TargetMachine): string | undefined {
  using context = new ir.Context();
  using module = context.createModule("empty");
  return ir.pipelineProblem(module, pipeline, machine);
}

async function openRegistry(paths: string[] | undefined): Promise<{ registry: Registry; plugins: Plugin[] }> {
  const plugins = await loadPlugins(paths);
  return { plugins, registry: new Registry(plugins, (name) => !pipelineProblem(name)) };
}

function askOpt(...words: string[]): string {
  return execFileSync(join(findToolchain().binDirectory, "opt"), words, { input: "", encoding: "utf8" });
}

export async function list({ plugin }: Pick<Job, "plugin">) {
  // Before a plug-in readies a back end, so that each target is seen to come with its own.
  const targets = listTargets();
  const { registry } = await openRegistry(plugin);
  const passes = [...registry.entries.values()].map(({ name, home, row }) => ({
    name,
    home,
    llvm: "llvm" in row && typeof row.llvm === "string" ? row.llvm : undefined,
  }));
  return { targets, passes, llvm: askOpt("--print-passes") };
}

/** The items with our whole pipelines spelt out, and if asked, LLVM's too. */
export async function expand({ passes, plugin, target, llvm }: Job & { llvm: boolean }) {
  const { registry } = await openRegistry(plugin);
  return registry.resolve(passes).flatMap((item) => {
    if (typeof item !== "string") return [{ name: item.name, isOurs: !isOfPlugin(item) }];
    using machine = target ? openMachine(target) : undefined;
    const words = [`-passes=${item}`, ...(machine ? [`-mtriple=${machine.triple}`] : [])];
    const text = llvm ? askOpt(...words, "-print-pipeline-passes", "-disable-output", "-disable-verify") : item;
    return splitPipeline(text).map((name) => ({ name, isOurs: false }));
  });
}

/** Neighbours run as one pipeline where LLVM can read them as one, so that they share analyses as they do in its `opt`. */
function joinLlvmItems(items: (Entry | string)[], machine: ir.TargetMachine | undefined): (Entry | string)[] {
  const joined: (Entry | string)[] = [];
  for (const item of items) {
    const last = joined.at(-1);
    const problem = typeof item === "string" && pipelineProblem(item, machine);
    if (problem) throw new InputError(`${problem}; --list-passes shows them all, and only LLVM's own can be nested`);
    const both = typeof last === "string" && typeof item === "string" && `${last},${item}`;
    if (both && !pipelineProblem(both, machine)) joined[joined.length - 1] = both;
    else joined.push(item);
  }
  return joined;
}

/** A source goes through the front end as far as the first of its rows that the pipeline names. */
function readSource(program: ProgramRequest, entries: Entry[], registry: Registry, plugins: Plugin[]) {
  const { frontend } = registry.pipelines;
  const end = frontend.findIndex((entry) => entries.includes(entry));
  const passes = frontend.slice(0, end < 0 ? undefined : end).map(({ row }) => row as Pass<ProgramState>);
  return compileProgram(program, { plugins, passes, beforePass: enterStep });
}

function chooseMachine(job: Job, homes: string[], request: KernelRequest, module: ir.Module) {
  if (homes.includes("gpu")) return gpuMachine(request);
  if (job.target) return openMachine(job.target, job.cpu ?? job.gpu);
  if (homes.includes("cpu")) return cpuMachine(request);
  const triple = module.triple || (generatesCode(job.emit) && findHost().triple);
  return triple ? openMachine(triple, job.cpu ?? job.gpu) : undefined;
}

export async function optimise(job: Job): Promise<{ output?: string | Uint8Array; log: string }> {
  const { registry, plugins } = await openRegistry(job.plugin);
  const items = registry.resolve(job.passes);
  const entries = items.filter((item) => typeof item !== "string");
  const homes = entries.map(({ home }) => home);
  const isForGpu = homes.includes("gpu") || job.target?.startsWith("nvptx64");

  enterStep("reading");
  const { options = "", file } = job;
  const program: ProgramRequest = {
    ...(isIr(file) ? { source: "", file, directory: ".", options } : readProgram(file, options)),
    target: isForGpu ? "nvptx64" : undefined,
  };
  const compiled = isIr(file) ? undefined : readSource(program, entries, registry, plugins);
  using context = new ir.Context();
  using module = context.parse(compiled?.bitcode ?? readBytes(file), file);
  const problem = module.verify();
  if (problem) throw new InputError(`${file} is not valid IR:\n${problem}`);

  const saved = job.request === undefined ? undefined : readSavedRequest(job.request);
  const request = {
    facts: { compact: true },
    ...saved,
    tier: job.tier ?? saved?.tier ?? "tuned",
    candidate: job.candidate ?? saved?.candidate,
    cpu: (job.target ? undefined : job.cpu) ?? saved?.cpu,
    gpu: isForGpu ? (job.gpu ?? saved?.gpu ?? GPUS[0]) : undefined,
  };
  using machine = chooseMachine(job, homes, request as KernelRequest, module);
  if (machine && (job.target || !module.triple)) module.setTarget(machine);
  using builder = new ir.Builder(module);
  const signatures = saved ? [saved.kernel] : (compiled?.kernels ?? []);
  const kernel = job.kernel ?? saved?.kernel.name;
  const session = new Session({ module, builder }, { program, signatures, kernel, request, plugins });
  const rows = joinLlvmItems(items, machine).map((item) =>
    typeof item === "string" ? { name: item, llvm: item } : session.lift(item),
  );
  const verify = () => {
    const broken = module.verify();
    if (broken) throw new Error(`it made invalid IR:\n${broken}`);
  };
  const settings = { subject: file, machine, verify: saved?.verify, beforePass: enterStep, afterPass: verify };
  runPipeline(rows, session.plain, settings);

  const log = compiled?.log ?? "";
  if (!machine || !generatesCode(job.emit)) {
    enterStep("writing");
    return { log, output: job.emit && (job.emit === "bc" ? module.toBitcode() : module.toString()) };
  }
  enterStep("generate-code");
  return { log, output: machine.emit(module, job.emit === "asm" ? "asm" : "object") };
}
