/** All of a job that needs the compiler: our passes, plug-ins and sources. A job with only LLVM's passes never loads it. */
import { cpuMachine } from "../../compiler/compile-kernel.js";
import { compileProgram } from "../../compiler/compile-program.js";
import { gpuMachine } from "../../compiler/compile-ptx.js";
import { loadPlugins, type Plugin } from "../../compiler/plugins.js";
import { readSavedRequest } from "../../compiler/service/reproducer.js";
import * as ir from "../../llvm/index.js";
import type { KernelRequest, ProgramArtifact, ProgramRequest } from "../../opencl/artifact.js";
import type { Pass, PassState } from "../../passes/pass.js";
import type { ProgramState } from "../../passes/prelink/state.js";
import { GPUS } from "../../support/options.js";
import { enterStep } from "../sandbox/step.js";
import { readProgram } from "../subject/read-program.js";
import { isIr, type Job } from "./job.js";
import { type Entry, Registry } from "./registry.js";
import { Session } from "./session.js";

export interface OurPart {
  items: (Entry | string)[];
  /** Of all our passes, and the plug-ins'. */
  names: string[];
  /** What the front end made of a source. */
  compiled: ProgramArtifact | undefined;
  /** The machine that our pipelines would use, if the job runs one. */
  openMachine(): ir.TargetMachine | undefined;
  openSession(plain: PassState): Session;
  verify: boolean | undefined;
}

export async function openRegistry(paths: string[] | undefined): Promise<{ registry: Registry; plugins: Plugin[] }> {
  const plugins = await loadPlugins(paths);
  return { plugins, registry: new Registry(plugins, (name) => !ir.pipelineProblem(name)) };
}

/** A source goes through the front end as far as the first of its rows that the pipeline names. */
function readSource(program: ProgramRequest, items: OurPart["items"], registry: Registry, plugins: Plugin[]) {
  const { frontend } = registry.pipelines;
  const end = frontend.findIndex((entry) => items.includes(entry));
  const passes = frontend.slice(0, end < 0 ? undefined : end).map(({ row }) => row as Pass<ProgramState>);
  return compileProgram(program, { plugins, passes, beforePass: enterStep });
}

export async function openOurPart(job: Job): Promise<OurPart> {
  const { registry, plugins } = await openRegistry(job.plugin);
  const items = registry.resolve(job.passes);
  const uses = (table: string) => items.some((item) => typeof item !== "string" && item.home === table);
  const isForGpu = uses("gpu") || job.target?.startsWith("nvptx64");

  const { options = "", file } = job;
  const program: ProgramRequest = {
    ...(isIr(file) ? { source: "", file, directory: ".", options } : readProgram(file, options)),
    target: isForGpu ? "nvptx64" : undefined,
  };
  const compiled = isIr(file) ? undefined : readSource(program, items, registry, plugins);
  const saved = job.request === undefined ? undefined : readSavedRequest(job.request);
  const request: Omit<KernelRequest, "bitcode" | "kernel"> = {
    facts: { compact: true },
    ...saved,
    tier: job.tier ?? saved?.tier ?? "tuned",
    candidate: job.candidate ?? saved?.candidate,
    cpu: (job.target ? undefined : job.cpu) ?? saved?.cpu,
    gpu: isForGpu ? (job.gpu ?? saved?.gpu ?? GPUS[0]) : undefined,
  };
  const signatures = saved ? [saved.kernel] : (compiled?.kernels ?? []);
  const kernel = job.kernel ?? saved?.kernel.name;
  return {
    items,
    names: [...registry.entries.keys()],
    compiled,
    verify: saved?.verify,
    openMachine() {
      if (uses("gpu")) return gpuMachine(request as KernelRequest);
      return uses("cpu") && !job.target ? cpuMachine(request as KernelRequest) : undefined;
    },
    openSession: (plain) => new Session(plain, { program, signatures, kernel, request, plugins }),
  };
}
