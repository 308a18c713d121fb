/** Sequences of statements. */
import { code, type Node } from "../tree.js";
import { observe } from "./buffers.js";
import { pickLevel, pickType, type Scope } from "./draft.js";
import { expression } from "./expressions.js";

const MOST_DEPTH = 4;

export function observation(scope: Scope): Node {
  const type = pickType(scope);
  return observe(scope, expression(scope, type, pickLevel(scope)), type);
}

/** What a statement brings into this scope stays out of the one around it. */
export function nested(outer: Scope, changes: Partial<Scope> = {}): Scope {
  const { places, indices, depth } = { ...outer, ...changes };
  return { ...outer, ...changes, places: [...places], indices: [...indices], depth: depth + 1, epilogue: [] };
}

/** Up to `count` statements, while the kernel's budget lasts. A kind of statement that is not legal here declines. */
export function statements(scope: Scope, count: number): Node[] {
  const { dice, draft } = scope;
  const made: Node[] = [];
  for (let tries = 0; tries < 4 * count && made.length < count; tries++) {
    if (draft.statementsLeft <= 0 || scope.depth > MOST_DEPTH) break;
    draft.statementsLeft--;
    const next = dice.pick(draft.traits.statements)(scope);
    if (next) made.push(next);
    else draft.statementsLeft++;
  }
  return made;
}

/** The inside of a pair of braces. It always has an effect. */
export function block(outer: Scope, changes: Partial<Scope> = {}, count = outer.dice.between(1, 3)): Node {
  const scope = nested(outer, changes);
  const made = statements(scope, count);
  return code`${made.length > 0 ? made : observation(scope)}${scope.epilogue}`;
}
