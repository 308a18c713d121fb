/**
 * Runs clang on OpenCL C. It targets NVPTX whatever our own target is, because that keeps address spaces, passes
 * vectors as they are and lays structs out as 64-bit hosts do. Calling `-cc1` saves the driver's time.
 */

import { writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { ProgramRequest } from "../../opencl/artifact.js";
import { translateBuildOptions } from "../../opencl/build-options.js";
import { EXTENSIONS, FEATURES } from "../../opencl/features.js";
import { readHeader } from "../../opencl/source-text.js";
import { CompileError, InputError, InternalError } from "../../support/errors.js";
import { excess, formatBytes, LIMITS } from "../../support/limits.js";
import { Scratch } from "../../support/scratch.js";
import { finishClang } from "./clang-process.js";

/** The flags that programs and the built-in library share, and so what makes them link. */
export const LANGUAGE_FLAGS = [
  ...["-cc1", "-triple", "nvptx64--", "-x", "cl", "-disable-free", "-nostdsysteminc", "-finclude-default-header"],
  `-cl-ext=-all,${[...EXTENSIONS, ...FEATURES].map((name) => `+${name}`).join(",")}`,
  ...["-U__NVPTX__", "-U__PTX__", "-D__OPENCL_VERSION__=300", "-D__IMAGE_SUPPORT__=1"],
  // Kernels pun types freely, and must give the same result however hard they are optimised.
  "-relaxed-aliasing",
  // Passing a vector of which some lanes were never set must not make a kernel undefined.
  "-no-enable-noundef-analysis",
  "-cl-fp32-correctly-rounded-divide-sqrt",
];

const PROGRAM_FLAGS = [
  ...["-cl-std=CL1.2", "-ffp-contract=on", "-ferror-limit", "20", "-fbracket-depth", `${LIMITS.bracketDepth}`],
  "-faddress-space-map-mangling=no",
  // -O2 runs no pass here. It keeps the bodies of `inline` functions, and marks the lifetimes of variables.
  ...["-O2", "-disable-llvm-passes", "-disable-llvm-verifier"],
  ...["-cl-kernel-arg-info", "-debug-info-kind=standalone", "-dwarf-version=4", "-fdebug-compilation-dir=."],
  // These were warnings until lately, and kernels in the wild lean on that.
  ...["-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion"],
  // -H lists each included file among the diagnostics, after a dot for each level.
  "-H",
];
/** Clang's `NAN` has these bits, but is no constant expression, and so could not stand in a table. */
const PRELUDE = '#undef NAN\n#define NAN __builtin_nanf("0x3fffff")\n';
const INCLUDED_FILE = /^\.+ (.*)\n/gm;

/** The log has the warnings, or the errors if there is no bitcode. */
export function runClang(flags: string[], source: string): { bitcode?: Buffer; log: string } {
  const all = [...LANGUAGE_FLAGS.filter((flag) => flag !== "-cc1"), ...flags, "-emit-llvm-bc", "-o", "-", "-"];
  const { end, output, log } = finishClang(all, source);
  if (end === "exit status 0") return { bitcode: output, log };
  if (end === "exit status 1") return { log };
  // A trace is cut off at 256 frames.
  if (end === "SIGSEGV" && /^#?255 /m.test(log)) {
    const place = /^\d+\.\s+(.+?:\d+:\d+)/m.exec(log)?.[1];
    const problem = `the code is nested too deeply for clang's stack of ${formatBytes(LIMITS.parserStackBytes)}`;
    return { log: `${place ? `${place}: ` : ""}error: ${problem}` };
  }
  const diagnostics = log.replace(INCLUDED_FILE, "").trimEnd();
  throw new InternalError(`clang crashed (${end})\n${diagnostics}`);
}

/** Makes text that arrives on standard input go by a file's name. JSON's escapes for a path are C's. */
export function nameSource(source: string, file: string): string {
  return `#line 1 ${JSON.stringify(file)}\n${source.replace(/^\uFEFF/, "")}`;
}

/** Gives `run` the flags under which clang sees files that need not be on disk. */
export function withOverlay<T>(files: Record<string, string>, run: (flags: string[]) => T): T {
  if (Object.keys(files).length === 0) return run([]);
  using scratch = new Scratch("headers");
  const { folder } = scratch;
  const roots = Object.entries(files).map(([name, text], index) => {
    writeFileSync(join(folder, `${index}`), text);
    return { type: "file", name, "external-contents": join(folder, `${index}`) };
  });
  const overlay = join(folder, "overlay.json");
  writeFileSync(overlay, JSON.stringify({ version: 0, "use-external-names": false, roots }));
  return run(["-ivfsoverlay", overlay]);
}

function runOnProgram({ source, file, directory, options, headers: given = {} }: ProgramRequest, more: string[]) {
  const flags = [
    ...PROGRAM_FLAGS,
    ...more,
    `-iquote${dirname(resolve(directory, file))}`,
    ...translateBuildOptions(options, directory),
    `-I${resolve(directory)}`,
  ];
  const { bitcode, log } = withOverlay(given, (overlay) =>
    runClang([...flags, ...overlay], PRELUDE + nameSource(source, file)),
  );

  const headers: Record<string, string> = {};
  let bytes = 0;
  for (const [, escaped = ""] of log.matchAll(INCLUDED_FILE)) {
    const path = resolve("/", escaped.replace(/\\(.)/g, "$1"));
    if (path in headers) continue;
    headers[path] = given[path] ?? readHeader(path);
    bytes += Buffer.byteLength(headers[path]);
    const problem = excess("textBytes", bytes, "of headers");
    if (problem) throw new CompileError(`${file} includes ${problem}`);
  }
  return { bitcode, headers, log: log.replace(INCLUDED_FILE, "") };
}

const mayOverload = (texts: string[]) => texts.some((text) => text.includes("overloadable"));

/**
 * Compiles a user's program to unoptimised IR with full debug information. Clang's table of built-ins is several times
 * quicker than its header, but under it a program's own overload of a built-in hides all the others.
 */
export function parseProgram(request: ProgramRequest) {
  const quick = mayOverload([request.source, request.options])
    ? undefined
    : runOnProgram(request, ["-fdeclare-opencl-builtins"]);
  const { bitcode, headers, log } =
    quick && !mayOverload(Object.values(quick.headers)) ? quick : runOnProgram(request, []);
  if (!bitcode) throw new CompileError(log.trimEnd());
  return { bitcode, headers, log };
}

/** The files that a program includes, as far as clang gets with it. It need not compile. */
export function findHeaders(request: ProgramRequest): Record<string, string> {
  try {
    const units = [request, ...(request.linkWith ?? [])];
    return Object.assign({}, ...units.map((unit) => runOnProgram(unit, ["-fdeclare-opencl-builtins"]).headers));
  } catch (error) {
    // Its options are bad, or it crashes clang.
    if (error instanceof InputError || error instanceof InternalError) return {};
    throw error;
  }
}
