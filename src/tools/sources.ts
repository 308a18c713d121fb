/** The text of the files that source locations name. */
import { statSync } from "node:fs";
import { normalize, resolve } from "node:path";
import type { Program } from "../runtime/program.js";
import { readText } from "../support/files.js";

export interface SourceLine {
  file: string;
  line: number;
}

export const lineKey = ({ file, line }: SourceLine): string => `${normalize(file)}:${line}`;

export class Sources {
  /** The file that was compiled. */
  readonly main: string;
  readonly #texts = new Map<string, string>();
  readonly #lines = new Map<string, string[]>();
  readonly #directory: string;

  /** A program has the text that was compiled. Any other file is read as it is now. */
  constructor(program?: Program) {
    this.#directory = program?.request.directory ?? ".";
    this.main = program?.request.file ?? "";
    if (!program) return;
    const { request, artifact } = program;
    for (const [path, text] of Object.entries(artifact.headers)) this.#texts.set(path, text);
    for (const unit of [request, ...(request.linkWith ?? [])])
      this.#texts.set(resolve(unit.directory, unit.file), unit.source);
  }

  /** None for a file that cannot be found. */
  linesOf(file: string): string[] {
    let lines = this.#lines.get(file);
    if (!lines) {
      const path = resolve(this.#directory, file);
      const text = this.#texts.get(path) ?? (statSync(path, { throwIfNoEntry: false })?.isFile() ? readText(path) : "");
      lines = text.replace(/^\uFEFF/, "").split(/\r\n?|\n/);
      if (lines.at(-1) === "") lines.pop();
      this.#lines.set(file, lines);
    }
    return lines;
  }

  /** The line as a terminal may show it: without control characters. */
  textOf({ file, line }: SourceLine): string {
    return (this.linesOf(file)[line - 1] ?? "").replaceAll("\t", "    ").replace(/\p{Cc}/gu, "\uFFFD");
  }
}
