/** The compiler as the runtime sees it: a request is answered from the disk cache, or else by a child process. */
import { hostCpu } from "../../llvm/machine.js";
import type { KernelArtifact, KernelRequest, ProgramArtifact, ProgramRequest } from "../../opencl/artifact.js";
import { contentKey } from "../../support/folders.js";
import type { Plugin } from "../plugins.js";
import { buildIdentity } from "./build-identity.js";
import { type CacheOptions, readCache, writeCache } from "./disk-cache.js";
import { findAbsentHeaders, headersAreCurrent, readsTheClock } from "./header-search.js";
import { type Pending, type Priority, ready, submit } from "./scheduler.js";

interface ProgramEntry {
  artifact: ProgramArtifact;
  absent: string[];
}

function keyOf(...parts: unknown[]): string {
  const text = JSON.stringify(parts, (_, value) => (typeof value === "bigint" ? `${value}n` : value));
  return contentKey([buildIdentity(), text]);
}

export function startProgramBuild(request: ProgramRequest, cache: CacheOptions): Pending<ProgramArtifact> {
  const key = keyOf("program", request);
  const entry = readCache<ProgramEntry>(cache, key);
  if (entry && headersAreCurrent(request, entry.artifact.headers, entry.absent)) return ready(entry.artifact);
  return submit({ task: "program", request }, "foreground", (artifact) => {
    if (readsTheClock(request, artifact.headers)) return;
    writeCache(cache, key, { artifact, absent: findAbsentHeaders(request, artifact.headers) } satisfies ProgramEntry);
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
  cache: CacheOptions,
  priority: Priority,
): Pending<KernelArtifact> {
  const key = kernelKey("code", request);
  const artifact = readCache<KernelArtifact>(cache, key);
  if (artifact) return ready(artifact);
  return submit({ task: "kernel", request }, priority, (made) => writeCache(cache, key, made));
}

interface TaskModule {
  task(input: never, settings: { plugins: Plugin[] }): unknown;
}

/** Runs the function `task` of a tool's module in the compiler's process, where LLVM may crash. Nothing is cached. */
export function startTask<Module extends TaskModule>(
  module: URL,
  input: Parameters<Module["task"]>[0],
  plugins?: string[],
): Pending<ReturnType<Module["task"]>> {
  const pending = submit({ task: "tool", request: { module: module.href, input, plugins } }, "foreground", () => {});
  return pending as Pending<ReturnType<Module["task"]>>;
}

export function runTask<Module extends TaskModule>(...inputs: Parameters<typeof startTask<Module>>) {
  return startTask<Module>(...inputs).promise();
}

export function buildKernel(request: KernelRequest, cache: CacheOptions): Promise<KernelArtifact> {
  return startKernelBuild(request, cache, "foreground").promise();
}
