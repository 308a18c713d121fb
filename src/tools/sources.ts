/** The text of the files that source locations name. */

import { statSync } from "node:fs";
import { normalize, resolve } from "node:path";
import { readText } from "../support/files.js";
import { entryOf } from "../support/maps.js";
import type { ProgramRecord } from "./host/record.js";

export interface SourceLine {
  file: string;
  line: number;
}

export const lineKey = ({ file, line }: SourceLine): string => `${normalize(file)}:${line}`;

const LINE_DIRECTIVE = /^\s*#\s*(?:line\s+)?(\d+)(?:\s+"((?:[^"\\]|\\.)*)")?/;

/** A directive that names a later line than this is not followed. */
const LAST_LINE = 1_000_000;

function splitLines(text: string): string[] {
  const lines = text.replace(/^\uFEFF/, "").split(/\r\n?|\n/);
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}

export class Sources {
  /** The file that was compiled. */
  readonly main: string;
  /** By absolute path. */
  readonly #lines = new Map<string, string[]>();
  readonly #directory: string;

  /** A program has the text that was compiled. Any other file is read as it is now. */
  constructor(program?: Pick<ProgramRecord, "request" | "artifact">) {
    this.#directory = program?.request.directory ?? ".";
    this.main = program?.request.file ?? "";
    if (!program) return;
    const { request, artifact } = program;
    for (const [path, text] of Object.entries(artifact.headers)) this.#add(path, text);
    for (const { file, source } of [request, ...(request.linkWith ?? [])]) this.#add(file, source);
    for (const [path, lines] of this.#lines)
      this.#lines.set(
        path,
        Array.from(lines, (line = "") => line),
      );
  }

  /** Puts each line where the compiler takes it to be, which `#line` changes. */
  #add(name: string, text: string): void {
    let [file, next] = [name, 1];
    for (const line of splitLines(text)) {
      const [, number, named] = LINE_DIRECTIVE.exec(line) ?? [];
      if (number && Number(number) <= LAST_LINE)
        [file, next] = [named?.replace(/\\(.)/g, "$1") ?? file, Number(number)];
      else entryOf(this.#lines, resolve(this.#directory, file), (): string[] => [])[next++ - 1] = line;
    }
  }

  /** None for a file that cannot be found. */
  linesOf(file: string): string[] {
    const path = resolve(this.#directory, file);
    const isThere = () => statSync(path, { throwIfNoEntry: false })?.isFile();
    return entryOf(this.#lines, path, () => (isThere() ? splitLines(readText(path)) : []));
  }

  /** The line as a terminal may show it: without control characters. */
  textOf({ file, line }: SourceLine): string {
    return (this.linesOf(file)[line - 1] ?? "").replaceAll("\t", "    ").replace(/\p{Cc}/gu, "\uFFFD");
  }
}
