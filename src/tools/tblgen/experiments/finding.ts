/** What experiments find out about a generated line. */
import type { Inflow } from "../source/flow.js";
import type { Token } from "../source/tokens.js";

/**
 * - `copied`: a marker put into the value came out in the line.
 * - `changes`: with another value, the line changed or went.
 * - `suffices`: the line goes with the whole list, and stays when this element alone is kept.
 * - `resembles`: the line has the value's text, but the generator accepts no other value.
 * - `untested`: the generator accepts no other value, so it may matter.
 */
export const EFFECTS_BY_STRENGTH = ["copied", "changes", "suffices", "resembles", "untested"] as const;
export type Effect = (typeof EFFECTS_BY_STRENGTH)[number];

/** A stretch of source. It is shorter than its tokens where it is one line of a code block. */
export interface Written {
  token: Token;
  line: number;
  lastLine: number;
  text: string;
}

export interface Cause {
  /** The field of the owning record. Its name counts as the field `NAME`. */
  field: string;
  written: Written;
  /** How the value reaches the field. A record's own name has no such way. */
  inflow?: Inflow;
}

export interface Finding {
  line: number;
  cause: Cause;
  effect: Effect;
}

export function halves<Item>(items: Item[]): Item[][] {
  const middle = Math.ceil(items.length / 2);
  return [items.slice(0, middle), items.slice(middle)];
}

/** Generators change the case and the separators of names: `int_x86_add` gives `x86.add`, and `lhs` gives `getLhs`. */
export function squash(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");
}

/** The part of a record's name that generators print, without a prefix such as `Arith_`. */
export function stemOf(name: string): string {
  return name.slice(name.indexOf("_") + 1);
}
