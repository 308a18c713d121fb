/** What the reducer asks of clang: a source without its directives, and its syntax tree. */
import { spawnSync } from "node:child_process";
import { dirname, resolve } from "node:path";
import { LANGUAGE_FLAGS, withOverlay } from "../../../compiler/frontend/clang.js";
import type { ProgramRequest } from "../../../opencl/artifact.js";
import { translateBuildOptions } from "../../../opencl/build-options.js";
import { findToolchain } from "../../../support/toolchain.js";

/** The source may be one that hangs clang, or one whose tree is too large to be worth its memory. */
const LIMITS = { timeout: 30_000, maxBuffer: 400 * 2 ** 20, killSignal: "SIGKILL" } as const;

function runClang(flags: string[], input: string) {
  const stdio = ["pipe", "pipe", "ignore"] as const;
  return spawnSync(findToolchain().clang, [...flags, "-"], {
    ...LIMITS,
    input,
    stdio: [...stdio],
    encoding: "utf8",
    cwd: "/",
  });
}

/** The language's own macros, such as `CLK_LOCAL_MEM_FENCE`, stay as they are, since other platforms have other values. */
export function preprocess({ source, file, directory, options, headers = {} }: ProgramRequest): string | undefined {
  const flags = [
    ...LANGUAGE_FLAGS.filter((flag) => flag !== "-finclude-default-header"),
    ...["-cl-std=CL1.2", "-E", "-P", `-iquote${dirname(resolve(directory, file))}`],
    ...translateBuildOptions(options, directory),
    `-I${resolve(directory)}`,
  ];
  const { status, stdout } = withOverlay(headers, (overlay) => runClang([...flags, ...overlay], source));
  return status === 0 ? stdout : undefined;
}

/** Clang counts bytes, so each character is made one. */
export function dumpSyntaxTree(source: string, options: string): { json?: string; hasErrors: boolean } {
  const flags = [...LANGUAGE_FLAGS, "-cl-std=CL1.2", "-fdeclare-opencl-builtins", "-ast-dump=json", "-w"];
  const ascii = source.replace(/[\u0080-\uffff]/g, "_");
  const { status, stdout } = runClang([...flags, ...translateBuildOptions(options, process.cwd())], ascii);
  return { json: status === 0 || status === 1 ? stdout : undefined, hasErrors: status !== 0 };
}
