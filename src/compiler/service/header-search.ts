/**
 * Whether a cached program would still include the same text. Its headers must be unchanged, and no new file may have
 * appeared that the search would now find first.
 */
import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { ProgramRequest } from "../../opencl/artifact.js";
import { translateBuildOptions } from "../../opencl/build-options.js";

type Headers = Record<string, string>;

const unitsOf = (request: ProgramRequest) => [request, ...(request.linkWith ?? [])];

const NAMED_HEADER = /include(?:_next)?\s*\(?\s*["<]([^">\n]+)[">]/g;

/** Each place where a header of the program could have been looked for, and is not. */
export function findAbsentHeaders(request: ProgramRequest, headers: Headers): string[] {
  return unitsOf(request).flatMap((unit) => findAbsentInUnit(unit, headers));
}

function findAbsentInUnit({ source, file, directory, options }: ProgramRequest, headers: Headers): string[] {
  const paths = Object.keys(headers);
  const folders = new Set([
    resolve(directory),
    ...[resolve(directory, file), ...paths].map((path) => dirname(path)),
    ...translateBuildOptions(options, directory).flatMap((flag) => (flag.startsWith("-I") ? [flag.slice(2)] : [])),
  ]);
  const texts = [source, ...Object.values(headers)];
  const names = new Set(texts.flatMap((text) => Array.from(text.matchAll(NAMED_HEADER), ([, name = ""]) => name)));
  // A name that a macro made is known only by the file that it found.
  for (const folder of folders) {
    for (const path of paths) if (path.startsWith(`${folder}/`)) names.add(path.slice(folder.length + 1));
  }
  const places = new Set([...folders].flatMap((folder) => [...names].map((name) => resolve(folder, name))));
  return [...places].filter((path) => !existsSync(path));
}

export function headersAreCurrent(request: ProgramRequest, headers: Headers, absent: string[]): boolean {
  const given: Headers = Object.assign({}, ...unitsOf(request).map((unit) => unit.headers));
  const textOf = (path: string) => {
    try {
      return given[path] ?? readFileSync(path, "utf8");
    } catch {
      return undefined;
    }
  };
  return !absent.some(existsSync) && Object.entries(headers).every(([path, text]) => textOf(path) === text);
}

export function readsTheClock(request: ProgramRequest, headers: Headers): boolean {
  const texts = unitsOf(request).flatMap(({ source, options }) => [source, options]);
  return [...texts, ...Object.values(headers)].some((text) => /\b__(DATE|TIME|TIMESTAMP)__\b/.test(text));
}
