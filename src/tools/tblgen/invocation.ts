/** A generator's command line: which tool it means, what it reads, and how to run it. */
import { spawn } from "node:child_process";
import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { join as joinWords } from "shlex";
import { CompileError, InputError } from "../../support/errors.js";
import { LLVM_MAJOR, surveyToolchain } from "../../support/toolchain.js";
import type { SourceRequest } from "./source/tokens.js";

export interface Invocation {
  tool: string;
  arguments: string[];
  /** Where it runs. */
  folder: string;
  /** Variables that the build sets for it. */
  environment?: Record<string, string>;
}

export interface Outcome {
  status: number | null;
  output: Buffer;
  diagnostics: string;
}

const TOOL_PACKAGES = new Map([
  ["mlir-tblgen", `mlir-${LLVM_MAJOR}-tools`],
  ["llvm-tblgen", `llvm-${LLVM_MAJOR}`],
  ["clang-tblgen", `clang-tools-${LLVM_MAJOR}`],
  ["lldb", `lldb-${LLVM_MAJOR}`],
  ["gdb", "gdb"],
  ["ninja", "ninja-build"],
]);

/** By the first folder of an included file. */
const HEADER_PACKAGES = new Map([
  ["mlir", `libmlir-${LLVM_MAJOR}-dev`],
  ["llvm", `llvm-${LLVM_MAJOR}-dev`],
  ["clang", `libclang-${LLVM_MAJOR}-dev`],
]);

/** A path is taken as it is. A name is looked for in the toolchain and then on `PATH`, where an older LLVM may be. */
export function findProgram(name: string, folder = process.cwd()): string {
  const folders = [join(surveyToolchain().prefix, "bin"), ...(process.env.PATH ?? "").split(delimiter)];
  const found = (name.includes("/") ? [folder] : folders).map((each) => resolve(each, name)).find(existsSync);
  if (found) return found;
  const provider = TOOL_PACKAGES.get(basename(name).replace(/-\d+$/, ""));
  const remedy = provider ? `; Debian's package ${provider} provides ${basename(name)}` : "";
  throw new InputError(`cannot find ${name}${name.includes("/") ? ` in ${folder}` : ""}${remedy}`);
}

/** The `llvm-tblgen` that best understands what the tool understands: one built beside it, or else the toolchain's. */
export function findRecordPrinter({ tool }: Invocation): string {
  const sibling = join(dirname(realpathSync(tool)), "llvm-tblgen");
  return existsSync(sibling) ? sibling : findProgram("llvm-tblgen");
}

/** Without `--tool`, the back end tells: `llvm-tblgen` if it has one of that name, and otherwise `mlir-tblgen`. */
export async function chooseTool(words: string[]): Promise<string> {
  const backEnd = words.map((word) => /^--?(gen-[\w-]+)/.exec(word)?.[1]).find(Boolean);
  const llvmTool = findProgram("llvm-tblgen");
  const { output } = await run({ tool: llvmTool, arguments: ["--help"], folder: process.cwd() });
  return !backEnd || output.includes(`--${backEnd} `) ? llvmTool : findProgram("mlir-tblgen");
}

export function describeInvocation({ tool, arguments: words, folder, environment = {} }: Invocation): string {
  const settings = Object.entries(environment).map(([name, value]) => `${name}=${value}`);
  const command = joinWords([...(settings.length > 0 ? ["env", ...settings] : []), tool, ...words]);
  return folder === process.cwd() ? command : `${joinWords(["cd", folder])} && ${command}`;
}

/** What a command line says, apart from the files that it writes. */
export interface Arguments extends SourceRequest {
  /** The back end and its options, `-I` and `-D` among them. */
  options: string[];
  output?: string;
}

export function readArguments({ arguments: words, folder }: Invocation): Arguments {
  const values: Record<string, string[]> = { I: [], D: [], o: [], d: [] };
  const options: string[] = [];
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, letter, attached] = /^--?([IDod])(?:=|$)(.*)/s.exec(word) ?? /^-([ID])(.+)/s.exec(word) ?? [];
    if (letter) values[letter]?.push(attached || (rest.shift() ?? ""));
    else if (!/^--?write-if-changed/.test(word)) options.push(word);
  }
  const position = options.findLastIndex(
    (word) => !word.startsWith("-") && statSync(resolve(folder, word), { throwIfNoEntry: false })?.isFile(),
  );
  const [input] = position < 0 ? [] : options.splice(position, 1);
  if (!input) {
    const named = options.find((word) => word.endsWith(".td"));
    throw new InputError(
      named ? `cannot find ${resolve(folder, named)}` : "name the .td file that the generator reads",
    );
  }
  const { I: includeFolders = [], D: macros = [], o: [output] = [] } = values;
  return {
    input,
    includeFolders,
    macros,
    folder,
    output,
    options: [...options, ...sourceOptions(includeFolders, macros)],
  };
}

export function sourceOptions(includeFolders: string[], macros: string[]): string[] {
  return [...includeFolders.flatMap((path) => ["-I", path]), ...macros.flatMap((macro) => ["-D", macro])];
}

export function run({ tool, arguments: words, folder, environment }: Invocation, timeout?: number): Promise<Outcome> {
  return new Promise((settle, fail) => {
    // A generator that is fed an experiment may crash, and symbolising its stack would take far longer than the run.
    const env = { ...process.env, ...environment, LLVM_DISABLE_SYMBOLIZATION: "1" };
    const child = spawn(tool, words, { cwd: folder, env, timeout, stdio: ["ignore", "pipe", "pipe"] });
    const output: Buffer[] = [];
    const diagnostics: Buffer[] = [];
    child.stdout.on("data", (chunk) => output.push(chunk));
    child.stderr.on("data", (chunk) => diagnostics.push(chunk));
    child.on("error", (cause) => fail(new InputError(`cannot run ${tool}: ${cause.message}`, { cause })));
    child.on("close", (status) =>
      settle({ status, output: Buffer.concat(output), diagnostics: Buffer.concat(diagnostics).toString() }),
    );
  });
}

function adviseOnInclude(invocation: Invocation, missing: string): string[] {
  const absent = readArguments(invocation).includeFolders.filter(
    (path) => !existsSync(resolve(invocation.folder, path)),
  );
  const installed = join(surveyToolchain().prefix, "include");
  const provider = HEADER_PACKAGES.get(missing.split("/")[0] ?? "");
  const advice = absent.map((path) => `the include folder ${path} does not exist`);
  if (provider) advice.push(`Debian's package ${provider} provides ${missing.split("/")[0]}/, in ${installed}`);
  if (existsSync(join(installed, missing))) advice.push(`add -I ${installed}`);
  return advice;
}

/** Runs it, and fails with the tool's own diagnostic. */
export async function runOrFail(invocation: Invocation): Promise<Outcome> {
  const outcome = await run(invocation);
  if (outcome.status === 0) return outcome;
  const missing = /could not find include file '(.+)'/i.exec(outcome.diagnostics)?.[1];
  const notes = missing ? adviseOnInclude(invocation, missing) : [];
  if (outcome.status === null) notes.push(`${invocation.tool} crashed; --debug runs it under a debugger`);
  const diagnostics =
    outcome.diagnostics.trimEnd().replace(/^error: /, "") || `${invocation.tool} failed, and did not say why`;
  throw new CompileError([diagnostics, ...notes.map((note) => `note: ${note}`)].join("\n"));
}
