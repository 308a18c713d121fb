/** A value is a run of tokens. It is never evaluated: only its brackets and commas are understood. */
import { present } from "../../../support/errors.js";
import { endOf, type Token } from "./tokens.js";

export type Value = Token[];

export interface Argument {
  /** Given when it is passed as `name = value`. */
  name?: string;
  value: Value;
}

const NESTING = new Map(Object.entries({ "(": 1, "[": 1, "{": 1, "<": 1, ")": -1, "]": -1, "}": -1, ">": -1 }));

/** The index of the first token from `start` that is one of `stops` outside all brackets, or closes an outer bracket. */
export function findEnd(tokens: Token[], start: number, ...stops: string[]): number {
  let depth = 0;
  for (let at = start; at < tokens.length; at++) {
    const { text } = present(tokens[at]);
    if (depth === 0 && stops.includes(text)) return at;
    depth += NESTING.get(text) ?? 0;
    if (depth < 0) return at;
  }
  return tokens.length;
}

/** The `[start, end)` of each item of the comma-separated list that begins at `start`. */
export function findItems(tokens: Token[], start: number): [number, number][] {
  const items: [number, number][] = [];
  for (let at = start; ; ) {
    const end = findEnd(tokens, at, ",");
    if (end > at) items.push([at, end]);
    if (tokens[end]?.text !== ",") return items;
    at = end + 1;
  }
}

/** The template arguments that begin at `start`, just after the `<`. */
export function readArguments(tokens: Token[], start: number): Argument[] {
  return findItems(tokens, start).map(([from, to]) =>
    tokens[from + 1]?.text === "="
      ? { name: tokens[from]?.text, value: tokens.slice(from + 2, to) }
      : { value: tokens.slice(from, to) },
  );
}

export function firstOf(value: Value): Token {
  return present(value[0], "the first token of a value");
}

export function lastOf(value: Value): Token {
  return present(value.at(-1), "the last token of a value");
}

/** The value as it is written. */
export function spell(value: Value): string {
  return firstOf(value).file.text.slice(firstOf(value).start, endOf(lastOf(value)));
}

export interface Element {
  value: Value;
  /** The value and a comma beside it: what goes when the element is dropped. */
  extent: Value;
}

/** The elements of the outermost lists and dags in a value. Template arguments are not looked into. */
export function findElements(value: Value): Element[] {
  const elements: Element[] = [];
  for (let at = 0; at < value.length; at++) {
    const { text } = present(value[at]);
    const before = value[at - 1];
    const isList = text === "[" && before?.kind !== "word";
    const isDag = text === "(" && before?.kind !== "operator" && before?.text !== ">";
    if (!isList && !isDag && text !== "<") continue;

    const close = findEnd(value, at + 1);
    const afterOperator = value[at + 2]?.text === "<" ? findEnd(value, at + 3) + 1 : at + 2;
    const items = text === "<" ? [] : findItems(value, isDag ? afterOperator : at + 1);
    for (const [from, to] of items) {
      const hasComma = value[to]?.text === ",";
      const start = !hasComma && value[from - 1]?.text === "," ? from - 1 : from;
      elements.push({ value: value.slice(from, to), extent: value.slice(start, hasComma ? to + 1 : to) });
    }
    at = close;
  }
  return elements;
}
