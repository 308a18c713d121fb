/**
 * Reads a `.td` file and what it includes into one stream of tokens, as TableGen's lexer and preprocessor do. The real
 * tool has accepted the input by now, so nothing here reports a syntax error.
 */
import { readFileSync, statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { InputError, present } from "../../../support/errors.js";

/** One inclusion of a file. */
export interface SourceFile {
  /** As the generator spells it, in its diagnostics and its output. */
  path: string;
  text: string;
  /** The string after `include`. The main file has none. */
  includedAt?: Token;
}

const KINDS = ["code", "string", "number", "word", "label", "operator", "mark"] as const;

export interface Token {
  /** A label is the `$lhs` of a dag, an operator is `!strconcat`, and a mark is punctuation. */
  kind: (typeof KINDS)[number];
  text: string;
  file: SourceFile;
  start: number;
  line: number;
  /** How many `#ifdef`s of its file are open around it. */
  conditions: number;
}

/** The preprocessor's view of a generator's arguments. */
export interface SourceRequest {
  input: string;
  includeFolders: string[];
  macros: string[];
  folder: string;
}

const SKIPPED = String.raw`(?:\s|//.*)*`;
const DIRECTIVE = String.raw`(?<=^[ \t]*)#(ifdef|ifndef|define|else|endif)\b[ \t]*(\w*)`;
const PATTERNS: Record<Token["kind"], string> = {
  code: String.raw`\[\{[^]*?\}\]`,
  string: String.raw`"(?:[^"\\\n]|\\.)*"`,
  number: String.raw`(?:0x[\da-fA-F]+|0b[01]+|\d+)\b`,
  word: String.raw`\w+`,
  label: String.raw`\$\w+`,
  operator: String.raw`!\w+`,
  mark: String.raw`/\*|\.\.\.|\S`,
};
const TOKEN = `(${SKIPPED})(?:${DIRECTIVE}|${KINDS.map((kind) => `(${PATTERNS[kind]})`).join("|")}|(?![^]))`;
const FIRST_KIND_GROUP = 4;

export function endOf(token: Token): number {
  return token.start + token.text.length;
}

export function lastLineOf(token: Token): number {
  return token.line + countBreaks(token.text, 0, token.text.length);
}

function countBreaks(text: string, start: number, end: number): number {
  let breaks = 0;
  for (let at = start; at < end; at++) if (text.charCodeAt(at) === 10) breaks++;
  return breaks;
}

/** Block comments nest. */
function endOfComment(text: string, start: number): number {
  const edges = /\/\*|\*\//g;
  edges.lastIndex = start;
  for (let depth = 1; depth > 0; ) {
    const edge = edges.exec(text);
    if (!edge) return text.length;
    depth += edge[0] === "/*" ? 1 : -1;
  }
  return edges.lastIndex;
}

export function readTokens(request: SourceRequest): Token[] {
  const tokens: Token[] = [];
  const macros = new Set(request.macros);
  const isFile = (path: string) => statSync(resolve(request.folder, path), { throwIfNoEntry: false })?.isFile();

  function include(at: Token): void {
    const name = at.text.slice(1, -1);
    const folders = isAbsolute(name) ? [] : request.includeFolders;
    const path = [name, ...folders.map((folder) => `${folder.replace(/\/$/, "")}/${name}`)].find(isFile);
    if (!path) throw new InputError(`${at.file.path}:${at.line}: cannot find ${name} in the -I folders`);
    read(path, at);
  }

  function read(path: string, includedAt?: Token): void {
    const text = readFileSync(resolve(request.folder, path), "utf8");
    const file = { path, text, includedAt };
    const pattern = new RegExp(TOKEN, "my");
    const conditions: boolean[] = [];
    let line = 1;
    let counted = 0;

    while (pattern.lastIndex < text.length) {
      const isLive = !conditions.includes(false);
      if (!isLive) {
        // What is switched off need not be TableGen, so only directives count there.
        const next = new RegExp(DIRECTIVE, "gm");
        next.lastIndex = pattern.lastIndex;
        pattern.lastIndex = next.exec(text)?.index ?? text.length;
      }
      const match = present(pattern.exec(text) ?? undefined, "a token");
      const [whole, skipped = "", directive, macro = ""] = match;
      if (directive === "endif") conditions.pop();
      else if (directive === "else") conditions.push(!conditions.pop());
      else if (directive?.startsWith("if")) conditions.push(macros.has(macro) === (directive === "ifdef"));
      else if (directive && isLive) macros.add(macro);

      const kind = KINDS.find((_, index) => match[FIRST_KIND_GROUP + index] !== undefined);
      if (!kind) continue;
      const start = match.index + skipped.length;
      line += countBreaks(text, counted, start);
      counted = start;
      const token = { kind, text: whole.slice(skipped.length), file, start, line, conditions: conditions.length };
      if (token.text === "/*") pattern.lastIndex = endOfComment(text, pattern.lastIndex);
      else if (kind === "string" && tokens.at(-1)?.text === "include") {
        tokens.pop();
        include(token);
      } else tokens.push(token);
    }
  }

  read(request.input);
  return tokens;
}
