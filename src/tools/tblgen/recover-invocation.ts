/** Finds the command that makes a generated file, in a Ninja build folder or in a log of `ninja -v` or `bazel build -s`. */
import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { split } from "shlex";
import { InputError } from "../../support/errors.js";
import { decodeText, readBytes } from "../../support/files.js";
import { findProgram, type Invocation, run } from "./invocation.js";

export interface Recovered extends Invocation {
  /** The file that it writes, as an absolute path. */
  generated: string;
}

const SEPARATORS = new Set(["&&", "||", "|", ";"]);
const SETTING = /^([A-Za-z_]\w*)=(.*)$/s;

/** What builds put before the program itself. */
const LAUNCHERS = /^(exec|env|-|-i|-E|.*\/(env|cmake)|cmake)$/;

function splitCommands(line: string): string[][] {
  const commands: string[][] = [[]];
  for (const word of split(line)) {
    if (!SEPARATORS.has(word)) commands.at(-1)?.push(word.replace(/;$/, ""));
    if (SEPARATORS.has(word) || word.endsWith(";")) commands.push([]);
  }
  return commands;
}

/** The generator runs in one line of shell. */
function findInShellLine(line: string, start: string, inherited: Record<string, string> = {}): Recovered[] {
  let folder = start;
  return splitCommands(line).flatMap((words) => {
    const position = words.findIndex((word) => !LAUNCHERS.test(word) && !SETTING.test(word));
    const settings = words
      .slice(0, position)
      .flatMap((word) => (SETTING.test(word) ? [SETTING.exec(word)?.slice(1) ?? []] : []));
    const environment = { ...inherited, ...Object.fromEntries(settings) };
    const [tool = "", ...rest] = words.slice(position);
    if (tool === "cd") folder = resolve(folder, rest[0] ?? "");
    if (/(^|\/)(ba)?sh$/.test(tool) && rest[0] === "-c") return findInShellLine(rest[1] ?? "", folder, environment);

    const redirection = rest.indexOf(">");
    const own = redirection < 0 ? rest : rest.slice(0, redirection);
    const flag = redirection < 0 ? rest.indexOf("-o") : redirection;
    const output = flag < 0 ? rest.find((word) => word.startsWith("-o="))?.slice(3) : rest[flag + 1];
    if (!output || !own.some((word) => word.endsWith(".td"))) return [];
    // Older CMake rules write a temporary file, and copy it if it differs.
    return [{ tool, arguments: own, folder, environment, generated: resolve(folder, output.replace(/\.tmp$/, "")) }];
  });
}

function findInLog(log: string, start: string): Recovered[] {
  let folder = start;
  const lines = stripVTControlCharacters(log)
    .replace(/\\\r?\n/g, " ")
    .split(/[\r\n]+/);
  return lines.flatMap((line) => {
    const entered = /^ninja: Entering directory [`'](.*)'/.exec(line)?.[1];
    if (entered) folder = resolve(start, entered);
    // Ninja numbers its commands, and Bazel puts each in parentheses.
    const command = line
      .trim()
      .replace(/^\[\d+\/\d+\] /, "")
      .replace(/^\((.*)\)$/, "$1");
    if (!/\.td\b/.test(command)) return [];
    try {
      return findInShellLine(command, folder);
    } catch {
      // A log also holds diagnostics, whose quotes need not match.
      return [];
    }
  });
}

function choose(found: Recovered[], generated: string | undefined, origin: string): Recovered {
  const all = [...new Map(found.map((each) => [each.generated, each])).values()];
  // People know Bazel's outputs by the link bazel-bin, which stands for bazel-out/CONFIGURATION/bin.
  const ending = `/${generated?.replace(/^(.*\/)?bazel-bin\/|^\.\//, "")}`;
  const exact = all.filter((each) => generated && each.generated === resolve(generated));
  const matching = exact.length > 0 ? exact : all.filter((each) => !generated || each.generated.endsWith(ending));
  const [only] = matching;
  if (only && matching.length === 1) return only;

  const list = (some: Recovered[]) =>
    some
      .slice(0, 20)
      .map((each) => `\n  ${each.generated}`)
      .join("");
  if (only) throw new InputError(`${origin} makes ${matching.length} such files; name one of them:${list(matching)}`);
  if (all.length > 0)
    throw new InputError(`no TableGen command in ${origin} makes ${generated}; they make:${list(all)}`);
  const advice = "a log must come from `ninja -v` or `bazel build -s`, in a build that really made the file";
  throw new InputError(`${origin} has no TableGen command; ${advice}`);
}

export function recoverFromLog(path: string, generated?: string): Recovered {
  const log = decodeText(readBytes(path), path);
  return choose(findInLog(log, dirname(resolve(path))), generated, path);
}

export async function recoverFromNinja(generated: string): Promise<Recovered> {
  const path = resolve(generated);
  let folder = dirname(path);
  for (; !existsSync(join(folder, "build.ninja")); folder = dirname(folder)) {
    if (folder !== dirname(folder)) continue;
    throw new InputError(`${generated} is not in a Ninja build folder; give --log, or the generator's own arguments`);
  }
  const tool = findProgram("ninja");
  let diagnostics = "";
  for (const target of [relative(folder, path), path]) {
    const outcome = await run({ tool, arguments: ["-t", "commands", target], folder });
    if (outcome.status === 0)
      return choose(findInLog(outcome.output.toString(), folder), path, join(folder, "build.ninja"));
    diagnostics ||= outcome.diagnostics.trim();
  }
  throw new InputError(`in ${folder}: ${diagnostics}`);
}
