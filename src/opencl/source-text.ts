/** The bytes of a source or a header, which glasscl keeps as text. */

import { statSync } from "node:fs";
import { InputError } from "../support/errors.js";
import { readBytes } from "../support/files.js";
import { LIMITS } from "../support/limits.js";

const COMMENT_OR_LITERAL = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|(["'])(?:(?!\1)[^\\\r\n]|\\[\s\S]){0,65536}(\1)?/g;

/** Passes on a file unless decoding it would change the program. Comments may be in any encoding. */
export function checkLiterals(bytes: Buffer, path: string): Buffer {
  const text = bytes.toString();
  if (!text.includes("\uFFFD") || bytes.includes(0) || bytes.equals(Buffer.from(text))) return bytes;
  for (const { 0: token, 2: isClosed, index } of text.matchAll(COMMENT_OR_LITERAL)) {
    if (!isClosed || !token.includes("\uFFFD")) continue;
    const line = text.slice(0, index).split(/\r\n?|\n/).length;
    throw new InputError(`${path}:${line}: the text in quotes is not UTF-8; save the file as UTF-8`);
  }
  return bytes;
}

/** To clang, a device such as /dev/null is empty. */
export function readHeader(path: string): string {
  return statSync(path).isFile() ? checkLiterals(readBytes(path, LIMITS.textBytes), path).toString() : "";
}
