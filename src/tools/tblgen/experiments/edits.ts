/** Changes to the sources, for a scratch copy. None moves a line, since generators print line numbers. */
import type { Statement } from "../source/parse.js";
import { endOf, type SourceFile, type Token } from "../source/tokens.js";
import { firstOf, lastOf, type Value } from "../source/values.js";

export interface Edit {
  file: SourceFile;
  start: number;
  end: number;
  text: string;
}

export function replace(value: Value, text: string): Edit {
  const { file, start } = firstOf(value);
  const end = endOf(lastOf(value));
  return { file, start, end, text: text + file.text.slice(start, end).replace(/[^\n]+/g, "") };
}

export function insert(file: SourceFile, at: number, text: string): Edit {
  return { file, start: at, end: at, text };
}

/** Something must stay, because `let ... in` may stand before it. */
export function removeStatement({ tokens }: Statement): Edit {
  return replace(tokens, 'assert 1, "";');
}

/** Drops all that follows a statement. What is left is valid, because TableGen defines every name before its use. */
export function cutAfter({ tokens, blocks }: Statement): Edit[] {
  const cut = (token: Token, closers: string): Edit[] => {
    const { file, conditions } = token;
    const text = `${closers}\n${"#endif\n".repeat(conditions)}`;
    return [
      { file, start: endOf(token), end: file.text.length, text },
      ...(file.includedAt ? cut(file.includedAt, "") : []),
    ];
  };
  return cut(lastOf(tokens), "}".repeat(blocks));
}

/** Where edits overlap, the one that starts first wins, and then the longer. */
export function applyEdits(text: string, edits: Edit[]): string {
  let result = "";
  let done = 0;
  const isInsertion = ({ start, end }: Edit) => Number(start === end);
  for (const edit of edits.toSorted((a, b) => a.start - b.start || isInsertion(b) - isInsertion(a) || b.end - a.end)) {
    if (edit.start >= done) result += text.slice(done, edit.start) + edit.text;
    done = Math.max(done, edit.end);
  }
  return result + text.slice(done);
}
