/** Runs a generator under gdb or lldb, stopped in its back end, once the input is parsed. */
import { spawnSync } from "node:child_process";
import { basename, join } from "node:path";
import { Scratch } from "../../support/scratch.js";
import { LLVM_MAJOR } from "../../support/toolchain.js";
import { findProgram, type Invocation, readArguments, run } from "./invocation.js";

/** One of these is a back end's first call into TableGen, so its caller is the back end, whatever that is named. */
const FIRST_CALLS = ["llvm::emitSourceFileHeader", "llvm::RecordKeeper::getAllDerivedDefinitions"];

/** Where a program without any symbols can be stopped. */
const START = "__libc_start_main";

interface Debugger {
  commandFlag: string;
  /** These stand before the program and its arguments. */
  programFlags: string[];
  /** Prints what is known about `main`, without asking a symbol server. */
  lookUpMain: string[];
  hasLines: RegExp;
  hasName: RegExp;
  stopAt(functions: string[]): string[];
}

export const DEBUGGERS = {
  gdb: {
    commandFlag: "-ex",
    programFlags: ["--quiet", "--args"],
    lookUpMain: ["-batch", "-iex", "set debuginfod enabled off", "-ex", "info line main"],
    hasLines: /^Line \d+ of/m,
    hasName: /<main>/,
    stopAt: (functions) => ["set breakpoint pending on", ...functions.map((name) => `break ${name}`), "run", "disable"],
  },
  lldb: {
    commandFlag: "-o",
    programFlags: ["--"],
    lookUpMain: ["--batch", "-o", "image lookup -v -n main"],
    hasLines: /LineEntry:/,
    hasName: /Summary: .*`main/,
    stopAt: (functions) => [`breakpoint set -n ${functions.join(" -n ")}`, "run", "breakpoint delete --force"],
  },
} satisfies Record<string, Debugger>;

export type DebuggerName = keyof typeof DEBUGGERS;

function adviseOnSymbols(tool: string, hasNames: boolean): string {
  const name = basename(tool);
  return `${tool} has no debug symbols${hasNames ? ", only the names of its functions" : ": it is stripped"}.
To get them:
  Bazel   Generators are built in the host (exec) configuration, which -c dbg does not reach. Add
          --host_compilation_mode=dbg, or --host_copt=-g --strip=never. Or build the tool as the target,
          \`bazel build -c dbg @llvm-project//mlir:mlir-tblgen\`, and pass that file as --tool.
  CMake   Configure with -DCMAKE_BUILD_TYPE=Debug (or RelWithDebInfo) and -DLLVM_OPTIMIZED_TABLEGEN=OFF: when that is
          on, generators are built for release under NATIVE/. LLVM_TABLEGEN, MLIR_TABLEGEN and LLVM_NATIVE_TOOL_DIR
          name ready-made tools, so unset them. Then \`ninja ${name}\`, and do not strip it on install.
  Debian  Install mlir-${LLVM_MAJOR}-tools-dbgsym or llvm-${LLVM_MAJOR}-dbgsym, from the debian-debug archive.
--why and --what need no symbols.`;
}

/** Gives the debugger's exit status. The generator writes to a scratch file, not to the build's own. */
export async function debug(invocation: Invocation, name: DebuggerName): Promise<number> {
  const { commandFlag, programFlags, lookUpMain, hasLines, hasName, stopAt }: Debugger = DEBUGGERS[name];
  const { tool, folder, environment } = invocation;
  const { options, input, output = "output.inc" } = readArguments(invocation);
  const program = findProgram(name);
  const lookUp = await run({
    tool: program,
    arguments: [...lookUpMain, tool],
    folder,
    environment: { DEBUGINFOD_URLS: "" },
  });
  const known = lookUp.output.toString();
  const hasNames = hasLines.test(known) || hasName.test(known);
  if (!hasLines.test(known)) console.error(`${adviseOnSymbols(tool, hasNames)}\n`);

  const commands = hasNames ? [...stopAt(FIRST_CALLS), "up"] : stopAt([START]);
  using scratch = new Scratch("tblgen");
  const generator = [tool, ...options, input, "-o", join(scratch.folder, basename(output))];
  const words = [...commands.flatMap((command) => [commandFlag, command]), ...programFlags, ...generator];
  // Ctrl-C is meant for the debugger.
  const ignore = () => {};
  process.on("SIGINT", ignore);
  const { status } = spawnSync(program, words, {
    cwd: folder,
    env: { ...process.env, ...environment },
    stdio: "inherit",
  });
  process.off("SIGINT", ignore);
  return status ?? 1;
}
