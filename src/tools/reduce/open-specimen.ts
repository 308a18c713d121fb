/** From the file that the user names to a specimen that needs no other file but headers. */

import { dirname, extname, resolve } from "node:path";
import { join as joinWords } from "shlex";
import { openBuiltinLibrary } from "../../compiler/frontend/builtin-library.js";
import type { ProgramRequest } from "../../opencl/artifact.js";
import { anchorBuildOptions } from "../../opencl/build-options.js";
import { InputError } from "../../support/errors.js";
import { readBytes } from "../../support/files.js";
import { LIMITS } from "../../support/limits.js";
import { formOf, isIr, type Job } from "../opt/job.js";
import { describeFailure, errorOf } from "../sandbox/failure.js";
import { readProgram } from "../subject/read-program.js";
import type { Binding, LaunchFlags, Subject } from "../subject/subject.js";
import type { Laboratory } from "./laboratory.js";
import { preprocess } from "./source/clang.js";
import { layOut } from "./source/tokens.js";
import type { Launch, Source, Specimen } from "./specimen.js";

export interface Opened {
  specimen: Specimen;
  /** Other forms of a source that are easier to reduce, the best first. */
  plainer(current: Source): Source[];
  needsPlugins: boolean;
  /** The user's files that it was made from. */
  inputs: string[];
}

export const hasLaunch = (path: string, { global }: LaunchFlags): boolean =>
  !isIr(path) && (global !== undefined || /\.(json|sim)$/i.test(path));

function argumentsOf(bindings: Binding[]): Launch["args"] {
  const entries = bindings.map((binding): [string, Launch["args"][string]] => {
    if (binding.kind !== "buffer") return [binding.name, { value: binding.value }];
    const { name, contents, image, isOutput } = binding;
    const first = bindings.find((other) => other.kind === "buffer" && other.contents === contents);
    return [name, first === binding ? { contents, image, isOutput } : { value: { same: first?.name } }];
  });
  return Object.fromEntries(entries);
}

function openSource(request: ProgramRequest, launch?: Launch): Pick<Opened, "specimen" | "plainer"> {
  if (request.linkWith?.length) throw new InputError(`${request.file} has several translation units; reduce takes one`);
  const { file, directory } = request;
  const expanded = preprocess(request);
  // A program binary's headers are in no folder.
  const source = request.headers && expanded !== undefined ? expanded : request.source;
  const folders = /#\s*include/.test(source) ? ["-I", dirname(resolve(directory, file)), "-I", directory] : [];
  const options = `${anchorBuildOptions(request.options, directory)} ${joinWords(folders)}`.trim();
  const forms = [...(expanded === undefined ? [] : [expanded]), source];
  return {
    specimen: { source, options, launch },
    plainer: (current) => forms.map((form) => ({ ...current, source: layOut(form), isTidy: true })),
  };
}

async function openLaunch(laboratory: Laboratory, subject: Subject, job: Job): Promise<Omit<Opened, "inputs">> {
  const { source, kernel, range, tolerance } = subject;
  const options = `${subject.options} ${job.options ?? ""}`.trim();
  const { result, failure } = await laboratory.launches.call("survey", { source, options, kernel, plugin: job.plugin });
  if (failure?.kind === "refusal") throw errorOf(failure);
  if (failure) {
    const command = joinWords(["glasscl", "reduce", source, ...(options ? ["--options", options] : [])]);
    throw new InputError(`${describeFailure(failure)}\nThat comes before any launch, so reduce the source: ${command}`);
  }
  const { signature, needsPlugins } = result;
  const sizes = {
    global: [...range.global],
    local: range.local && [...range.local],
    offset: range.offset && [...range.offset],
  };
  const launch: Launch = { kernel: signature.name, ...sizes, tolerance, args: argumentsOf(subject.bind(signature)) };
  return { ...openSource(readProgram(source, options), launch), needsPlugins };
}

/** IR takes the output's form, text or bitcode, at once. */
async function openIr(laboratory: Laboratory, file: string): Promise<Specimen> {
  if (extname(file) === extname(laboratory.name)) return { ir: readBytes(file, LIMITS.textBytes) };
  const { result, failure } = await laboratory.opt.call("optimise", {
    file,
    passes: [],
    emit: formOf(laboratory.name),
  });
  if (failure) throw errorOf(failure);
  return { ir: Buffer.from(result.output ?? "") };
}

export async function openSpecimen(laboratory: Laboratory, job: Job, flags: LaunchFlags): Promise<Opened> {
  const { file } = job;
  const common = { needsPlugins: false, inputs: [file] };
  if (isIr(file)) return { ...common, specimen: await openIr(laboratory, file), plainer: () => [] };
  // Its first build takes seconds, which must not pass for a hang.
  openBuiltinLibrary();
  if (!hasLaunch(file, flags)) return { ...common, ...openSource(readProgram(file, job.options ?? "")) };
  const subject = (await import("../subject/open.js")).readSubject(file, flags);
  return { ...(await openLaunch(laboratory, subject, job)), inputs: [file, subject.source] };
}
