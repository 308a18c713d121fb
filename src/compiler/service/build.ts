/** The compiler as the runtime sees it: a request is answered from the disk cache, or else by a child process. */

import { hostCpu } from "../../llvm/machine.js";
import type { KernelArtifact, KernelRequest, ProgramArtifact, ProgramRequest } from "../../opencl/artifact.js";
import { CompileError } from "../../support/errors.js";
import { contentKey } from "../../support/folders.js";
import { excess } from "../../support/limits.js";
import type { Options } from "../../support/options.js";
import type { Plugin } from "../plugins.js";
import { buildIdentity } from "./build-identity.js";
import type { Caps } from "./caps.js";
import { type CacheOptions, readCache, writeCache } from "./disk-cache.js";
import { headersAreCurrent, type Places, readsTheClock, surveyPlaces, unitsOf } from "./header-search.js";
import { type Pending, type Priority, ready, submit } from "./scheduler.js";

interface ProgramEntry {
  artifact: ProgramArtifact;
  places: Places;
}

function keyOf(...parts: unknown[]): string {
  const text = JSON.stringify(parts, (_, value) => (typeof value === "bigint" ? `${value}n` : value));
  return contentKey([buildIdentity(), text]);
}

export type BuildOptions = CacheOptions & Caps;

const capsOf = ({ compilerMemory, compilerTimeout }: Caps): Caps => ({ compilerMemory, compilerTimeout });

export function startProgramBuild(request: ProgramRequest, options: BuildOptions): Pending<ProgramArtifact> {
  for (const { source, file } of unitsOf(request)) {
    const problem = excess("textBytes", Buffer.byteLength(source), "of source");
    if (problem) throw new CompileError(`${file} has ${problem}`);
  }
  const key = keyOf("program", request);
  const entry = readCache<ProgramEntry>(options, key);
  if (entry && headersAreCurrent(request, entry.artifact.headers, entry.places)) return ready(entry.artifact);
  const started = Date.now();
  return submit({ task: "program", request, caps: capsOf(options) }, "foreground", (artifact) => {
    if (options.cacheSize === 0 || readsTheClock(request, artifact.headers)) return;
    const places = surveyPlaces(request, artifact.headers, started);
    if (places) writeCache(options, key, { artifact, places } satisfies ProgramEntry);
  });
}

const bitcodeKeys = new WeakMap<Uint8Array, string>();
let host: ReturnType<typeof hostCpu> | undefined;

/** The key of what is kept about a request: its `code`, or the `choice` among its candidates. */
export function kernelKey(kept: "code" | "choice", { bitcode, ...rest }: KernelRequest): string {
  const bitcodeKey = bitcodeKeys.get(bitcode) ?? contentKey([bitcode]);
  bitcodeKeys.set(bitcode, bitcodeKey);
  host ??= hostCpu();
  return keyOf(kept, bitcodeKey, host, rest);
}

export function startKernelBuild(
  request: KernelRequest,
  options: BuildOptions,
  priority: Priority,
): Pending<KernelArtifact> {
  const key = kernelKey("code", request);
  const artifact = readCache<KernelArtifact>(options, key);
  if (artifact) return ready(artifact);
  return submit({ task: "kernel", request, caps: capsOf(options) }, priority, (made) => writeCache(options, key, made));
}

interface TaskModule {
  task(input: never, settings: { plugins: Plugin[] }): unknown;
}

/** Runs the function `task` of a tool's module in the compiler's process, where LLVM may crash. Nothing is cached. */
export function startTask<Module extends TaskModule>(
  module: URL,
  input: Parameters<Module["task"]>[0],
  options: Caps & Pick<Options, "plugin">,
): Pending<ReturnType<Module["task"]>> {
  const request = { module: module.href, input, plugins: options.plugin };
  const pending = submit({ task: "tool", request, caps: capsOf(options) }, "foreground", () => {});
  return pending as Pending<ReturnType<Module["task"]>>;
}

export function runTask<Module extends TaskModule>(...inputs: Parameters<typeof startTask<Module>>) {
  return startTask<Module>(...inputs).promise();
}

export function buildKernel(request: KernelRequest, options: BuildOptions): Promise<KernelArtifact> {
  return startKernelBuild(request, options, "foreground").promise();
}
