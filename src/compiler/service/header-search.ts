/**
 * Whether a cached program would still include the same text. Its headers must be unchanged, and no new file may have
 * appeared that the search would now find first.
 */

import { existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { ProgramRequest } from "../../opencl/artifact.js";
import { includeFolders } from "../../opencl/build-options.js";
import { readHeader } from "../../opencl/source-text.js";

type Headers = Record<string, string>;

export const unitsOf = (request: ProgramRequest) => [request, ...(request.linkWith ?? [])];

const NAMED_HEADER = /include(?:_next)?\s*\(?\s*["<]([^">\n]+)[">]/g;

/** Where a header of a program could have been looked for, if only by `__has_include`. */
export interface Places {
  absent: string[];
  present: string[];
}

/** Gives undefined if a file has changed since the compilation `started`, since clang may have seen it either way. */
export function surveyPlaces(request: ProgramRequest, headers: Headers, started: number): Places | undefined {
  const places: Places = { absent: [], present: [] };
  for (const path of unitsOf(request).flatMap((unit) => placesOf(unit, headers))) {
    const status = existsSync(path) ? statSync(path, { throwIfNoEntry: false }) : undefined;
    if (status?.isFile() && status.ctimeMs > started + 1) return undefined;
    places[status ? "present" : "absent"].push(path);
  }
  return places;
}

function placesOf({ source, file, directory, options }: ProgramRequest, headers: Headers): string[] {
  const paths = Object.keys(headers);
  const folders = new Set([
    resolve(directory),
    ...[resolve(directory, file), ...paths].map((path) => dirname(path)),
    ...includeFolders(options, directory),
  ]);
  const texts = [source, ...Object.values(headers)];
  const names = new Set(texts.flatMap((text) => Array.from(text.matchAll(NAMED_HEADER), ([, name = ""]) => name)));
  // A name that a macro made is known only by the file that it found.
  for (const folder of folders) {
    for (const path of paths) if (path.startsWith(`${folder}/`)) names.add(path.slice(folder.length + 1));
  }
  return [...new Set([...paths, ...[...folders].flatMap((folder) => [...names].map((name) => resolve(folder, name)))])];
}

export function headersAreCurrent(request: ProgramRequest, headers: Headers, { absent, present }: Places): boolean {
  const given: Headers = Object.assign({}, ...unitsOf(request).map((unit) => unit.headers));
  const textOf = (path: string) => {
    try {
      return given[path] ?? readHeader(path);
    } catch {
      return undefined;
    }
  };
  if (absent.some(existsSync) || !present.every((path) => path in headers || existsSync(path))) return false;
  return Object.entries(headers).every(([path, text]) => textOf(path) === text);
}

export function readsTheClock(request: ProgramRequest, headers: Headers): boolean {
  const texts = unitsOf(request).flatMap(({ source, options }) => [source, options]);
  return [...texts, ...Object.values(headers)].some((text) => /\b__(DATE|TIME|TIMESTAMP)__\b/.test(text));
}
