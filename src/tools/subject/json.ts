/** JSON as people write it: comments, trailing commas and NaN are allowed, and a 64-bit integer stays exact as a `bigint`. */

import { type JSONPath, printParseErrorCode, visit } from "jsonc-parser";
import { InputError } from "../../support/errors.js";
import { LIMITS } from "../../support/limits.js";

const SYNTAX = { allowTrailingComma: true };

/** Python writes these words bare. Each becomes a zero of the same length, for the parser to pass over. */
const NOT_FINITE = /^(?:NaN|-?Infinity)/;
const STRING_COMMENT_OR_WORD = /"[^"\\]*(?:\\.[^"\\]*)*"?|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|NaN|-?Infinity/g;
const maskWords = (text: string) =>
  text.replace(STRING_COMMENT_OR_WORD, (token) => (NOT_FINITE.test(token) ? "0".padEnd(token.length) : token));

/** `origin` names the text in an error. */
export function parseJson(text: string, origin: string): unknown {
  const root: unknown[] = [];
  const open: (unknown[] | Record<string, unknown>)[] = [];
  let key = "";
  const fail = (problem: string, line: number, column: number) => {
    throw new InputError(`${origin}:${line + 1}:${column + 1}: ${problem}`);
  };
  const add = (value: unknown) => {
    const parent = open.at(-1) ?? root;
    if (Array.isArray(parent)) parent.push(value);
    else Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
  };
  const begin = (make: () => (typeof open)[number]) => (_at: number, _length: number, line: number, column: number) => {
    const container = make();
    add(container);
    if (open.push(container) > LIMITS.nesting) fail(`nested more than ${LIMITS.nesting} deep`, line, column);
  };

  const visitor: Parameters<typeof visit>[1] = {
    onObjectBegin: begin(() => ({})),
    onArrayBegin: begin(() => []),
    onObjectEnd: () => open.pop(),
    onArrayEnd: () => open.pop(),
    onObjectProperty(name, _at, _length, line, column) {
      if (Object.hasOwn(open.at(-1) ?? root, name)) fail(`"${name}" is given twice`, line, column);
      key = name;
    },
    onLiteralValue(value, at, length) {
      const word = value === 0 && NOT_FINITE.exec(text.slice(at, at + "-Infinity".length));
      if (word) return add(Number(word[0]));
      const literal = typeof value === "number" && !Number.isSafeInteger(value) ? text.slice(at, at + length) : "";
      add(/^-?\d{1,40}$/.test(literal) ? BigInt(literal) : value);
    },
    onError(code, at, length, line, column) {
      const words = printParseErrorCode(code).replace(/(?<=[a-z])(?=[A-Z])/g, " ");
      fail(
        `not valid JSON: ${words.toLowerCase()}${length > 0 ? ` at ${text.slice(at, at + Math.min(length, 20))}` : ""}`,
        line,
        column,
      );
    },
  };
  visit(maskWords(text), visitor, SYNTAX);
  return root[0];
}

/** `:line:column` of the last key on `path` that the text has, or nothing. */
export function locateInJson(text: string, path: JSONPath): string {
  let found = "";
  const onObjectProperty = (
    name: string,
    _at: number,
    _length: number,
    line: number,
    column: number,
    parents: () => JSONPath,
  ) => {
    if ([...parents(), name].every((step, depth) => step === path[depth])) found = `:${line + 1}:${column + 1}`;
  };
  visit(maskWords(text), { onObjectProperty }, SYNTAX);
  return found;
}
