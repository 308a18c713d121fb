/** Saves a build, with its headers, so that it compiles again wherever the folder is moved. */
import { dirname, join, relative, resolve } from "node:path";
import * as shell from "shlex";
import { findHeaders } from "../../compiler/frontend/clang.js";
import { encodeProgramBinary } from "../../compiler/service/program-binary.js";
import type { ProgramRequest } from "../../opencl/artifact.js";
import { anchorBuildOptions, includeFolders } from "../../opencl/build-options.js";
import type { ObservedBuild } from "../../runtime/observer.js";
import { CompileError } from "../../support/errors.js";
import { writeOutput } from "../../support/files.js";
import { contentKey } from "../../support/folders.js";

/** A launch file's keys for a build. Paths are relative to the capture's folder. */
export interface SavedBuild {
  source: string;
  options?: string;
}

const isWithin = (folder: string, path: string) => !/^\.\.(\/|$)/.test(relative(folder, path));

function commonFolder(paths: string[]): string {
  let folder = dirname(paths[0] ?? "/");
  while (!paths.every((path) => isWithin(folder, path))) folder = dirname(folder);
  return folder;
}

/** The options' own words, and the folders that are searched for headers. The host's own folder comes last. */
function splitOptions({ options, directory }: ProgramRequest): { words: string[]; folders: string[] } | undefined {
  try {
    const all = shell.split(anchorBuildOptions(options, directory));
    const words = all.filter((word, index) => word !== "-I" && all[index - 1] !== "-I");
    return { words, folders: [...new Set([...includeFolders(options, directory), directory])] };
  } catch (error) {
    if (error instanceof CompileError) return undefined;
    throw error;
  }
}

export function saveBuild(folder: string, { request, program, log }: ObservedBuild): SavedBuild {
  const headers = program?.artifact.headers ?? findHeaders(request);
  const { source, file, directory, options, linkWith } = request;
  const own = join(
    "builds",
    `${file.replace(/\.cl$/, "")}-${contentKey([JSON.stringify([request, headers])]).slice(0, 6)}`,
  );
  const units = [request, ...(linkWith ?? [])].map(
    (unit) => [resolve(unit.directory, unit.file), unit.source] as const,
  );
  const files = [...units, ...Object.entries(headers)];
  const split = splitOptions(request);
  const folders = split?.folders.filter((each) => Object.keys(headers).some((path) => isWithin(each, path))) ?? [];
  const root = commonFolder([...files.map(([path]) => path), ...folders]);
  const move = (path: string) => join(own, relative(root, path));
  for (const [path, text] of files) writeOutput(join(folder, move(path)), text);

  // Options that cannot be read are why the build failed, and stay as they were.
  const folderOptions = split
    ? shell.join([...split.words, ...folders.flatMap((each) => ["-I", move(each)])])
    : options;
  const saved = { source: move(resolve(directory, file)), options: folderOptions || undefined };
  const command = shell.join([
    "glasscl",
    "compile",
    saved.source,
    ...(folderOptions ? ["--options", folderOptions] : []),
  ]);
  const outcome = `${program ? "Built" : "FAILED"} with the options: ${options}\nAgain, in the capture's folder: ${command}\n`;
  writeOutput(join(folder, `${own}.log`), outcome, log && `\n${log.trimEnd()}\n`);

  // No one file stands for several units, and a header that is named from the root cannot be moved.
  const isRooted = [source, ...Object.values(headers)].some((text) => /#\s*include\s*["<]\//.test(text));
  if (!program || !(linkWith?.length || isRooted)) return saved;
  writeOutput(join(folder, `${own}.clbin`), encodeProgramBinary(program));
  return { source: `${own}.clbin` };
}
