/** Reads OpenCL build options. Only what is listed here reaches clang, so a user's words never become other flags. */

import { resolve } from "node:path";
import { join, split } from "shlex";
import { CompileError } from "../support/errors.js";
import { excess } from "../support/limits.js";
import { LANGUAGE_VERSIONS } from "./features.js";

/**
 * Each option without a value, and the flags that it gives to clang. Most only permit a less exact result, and give
 * none. Even relaxed math keeps infinities and NaNs, which programs that ask for it go on using.
 */
const SWITCHES: Record<string, string[]> = {
  "-cl-denorms-are-zero": [],
  "-cl-fast-relaxed-math": ["-cl-unsafe-math-optimizations", "-ffp-contract=fast", "-D__FAST_RELAXED_MATH__=1"],
  "-cl-finite-math-only": [],
  "-cl-fp32-correctly-rounded-divide-sqrt": [],
  "-cl-kernel-arg-info": [],
  "-cl-mad-enable": [],
  "-cl-no-signed-zeros": [],
  "-cl-no-subgroup-ifp": [],
  "-cl-opt-disable": [],
  "-cl-single-precision-constant": ["-cl-single-precision-constant"],
  "-cl-strict-aliasing": [],
  "-cl-uniform-work-group-size": ["-cl-uniform-work-group-size"],
  "-cl-unsafe-math-optimizations": [],
  "-g": [],
  "-w": ["-w"],
  "-Werror": ["-Werror"],
  ...Object.fromEntries(LANGUAGE_VERSIONS.map((version) => [`-cl-std=${version}`, [`-cl-std=${version}`]])),
};

/** Each option whose value follows it, in the same word or the next. */
const VALUED: Record<string, { expected: string; pattern: RegExp }> = {
  "-D": { expected: "NAME or NAME=VALUE, on one line", pattern: /^[A-Za-z_]\w*(\([\w\s,.]*\))?(=[^\0\r\n]*)?$/ },
  "-U": { expected: "a macro's name", pattern: /^[A-Za-z_]\w*$/ },
  "-I": { expected: "a folder", pattern: /^[^\0]+$/ },
};

function splitWords(options: string): string[] {
  const problem = excess("optionBytes", Buffer.byteLength(options), "of build options");
  if (problem) throw new CompileError(`there are ${problem}`);
  try {
    return split(options);
  } catch (cause) {
    throw new CompileError(`the build options end inside a quotation or after a backslash: ${options}`, { cause });
  }
}

export const hasBuildOption = (options: string, name: string): boolean => splitWords(options).includes(name);

/** The absolute paths of the folders that the options add to the search for headers. */
export function includeFolders(options: string, directory: string): string[] {
  return translateBuildOptions(options, directory).flatMap((flag) => (flag.startsWith("-I") ? [flag.slice(2)] : []));
}

/** The same options, with each relative folder made absolute. */
export function anchorBuildOptions(options: string, directory: string): string {
  const anchored: string[] = [];
  const words = splitWords(options).values();
  for (const word of words) {
    const folder = word.startsWith("-I") && (word.slice(2) || words.next().value);
    anchored.push(...(folder ? ["-I", resolve(directory, folder)] : [word]));
  }
  return join(anchored);
}

/** Gives clang's flags for the options, which are split into words as a shell would split them. */
export function translateBuildOptions(options: string, directory: string): string[] {
  const words = splitWords(options).values();
  const flags: string[] = [];
  for (const word of words) {
    const name = word.slice(0, 2);
    const valued = VALUED[name];
    if (valued) {
      const value = word.slice(2) || words.next().value || "";
      if (!valued.pattern.test(value)) {
        throw new CompileError(`the build option ${name} takes ${valued.expected}, not ${JSON.stringify(value)}`);
      }
      // Joined, a value cannot be taken for a flag or for a response file.
      flags.push(name + (name === "-I" ? resolve(directory, value) : value));
    } else if (Object.hasOwn(SWITCHES, word)) {
      flags.push(...(SWITCHES[word] ?? []));
    } else {
      const known = [...Object.keys(VALUED), ...Object.keys(SWITCHES)].join(" ");
      throw new CompileError(`unknown build option ${JSON.stringify(word)}; the options are ${known}`);
    }
  }
  return flags;
}
