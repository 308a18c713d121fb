/** Edits that need no syntax tree, and so serve too for a source that does not compile or that crashes clang. */
import { type Edit, remove } from "./edits.js";
import type { Syntax } from "./syntax.js";

const QUALIFIERS = /^(__)?(const|restrict|volatile|static|inline|private|unsigned|signed)(__)?$/;

/** Directives, attributes and qualifiers. */
export function trimmings({ tokens, brackets }: Syntax): Edit[] {
  return tokens.flatMap((token, index) => {
    if (token.text.startsWith("#") || QUALIFIERS.test(token.text)) return [remove(token)];
    const last = token.text === "__attribute__" && tokens[brackets.get(index + 1) ?? -1];
    return last ? [remove({ start: token.start, end: last.end })] : [];
  });
}

/** What ends in a semicolon or a block, at one depth of braces. */
export function clauses({ tokens, hasErrors }: Syntax, level: number): Edit[] | undefined {
  if (!hasErrors) return undefined;
  const edits: Edit[] = [];
  let [depth, parentheses] = [0, 0];
  let start: number | undefined;
  for (const token of tokens) {
    if (token.text === "}") depth--;
    if (depth === level) start ??= token.start;
    if (depth < level) start = undefined;
    parentheses += Number(token.text === "(") - Number(token.text === ")");
    if (depth === level && start !== undefined && parentheses <= 0 && /^[;}#]/.test(token.text)) {
      edits.push(remove({ start, end: token.end }));
      start = undefined;
    }
    if (token.text === "{") depth++;
  }
  return edits.length > 0 ? edits : undefined;
}

/** What brackets hold, the brackets themselves, and last of all single tokens. */
export function fragments({ tokens, brackets, hasErrors }: Syntax, level: number): Edit[] | undefined {
  if (!hasErrors || level > 2) return undefined;
  if (level === 2) return tokens.map((token) => remove(token));
  return [...brackets].flatMap(([first, last]) => {
    const [open, close] = [tokens[first], tokens[last]];
    if (!open || !close) return [];
    return [level === 0 ? remove({ start: open.end, end: close.start }) : remove(open, close)];
  });
}
