/** Atomics whose outcome does not depend on their order: each counter sees only operations that commute. */
import { code, type Node, type Part, statement } from "../tree.js";
import { addOutput, observe, outputOf, ownIndex } from "./buffers.js";
import { times } from "./dice.js";
import { inKernel, pickLevel, type Scope, VARYING } from "./draft.js";
import { condition, expression } from "./expressions.js";
import { fill, readBack, sharedMemory, wholeGroup } from "./groups.js";
import { subscript } from "./indices.js";
import { INT, type Type, typeOf, UINT } from "./types.js";

const COMMUTING = [["add", "sub", "inc", "dec"], ["add"], ["inc"], ["min"], ["max"], ["and"], ["or"], ["xor"]];
const COUNTERS = [INT, INT, UINT, UINT, typeOf("ulong")];
const LENGTHS = [1, 2, 5, 16, 64, 256];

const prefixOf = ({ bits }: Type) => (bits === 64 ? "atom" : "atomic");

function atomic(scope: Scope, operation: string, target: Part, type: Type): Node {
  const isUnary = operation === "inc" || operation === "dec";
  const operand = isUnary ? "" : code`, ${expression(scope, type, pickLevel(scope), 1)}`;
  return code`${prefixOf(type)}_${operation}(&${target}${operand})`;
}

/** Updates of counters, on which work-items collide. */
function updates(scope: Scope, at: (index: Part) => Node, type: Type, length: number): Node {
  const { dice, draft } = scope;
  const target = () => at(subscript(scope, pickLevel(scope), length));
  const operations = dice.pick(COMMUTING);
  const commuting = () => code`${atomic(scope, dice.pick(operations), target(), type)};`;
  // Which work-item and which statement draw a ticket is open, but each is drawn once, and all go into one total.
  const total = outputOf(scope, UINT, 1);
  const ticket = () =>
    code`atomic_add(${total}, rotate((uint)${atomic(scope, "inc", target(), type)} * 2654435761u, 7u));`;
  const retried = () => {
    const [old, seen] = [draft.name("old"), draft.name("seen")];
    const added = code`${old} ^ ${expression(scope, type, VARYING, 0)}`;
    return code`for (${type.name} ${old} = 0, ${seen};; ${old} = ${seen}) {
      ${seen} = ${prefixOf(type)}_cmpxchg(&${target()}, ${old}, ${added});
      if (${seen} == ${old}) break;
    }`;
  };
  const update = dice.chance(0.75) ? dice.pick([commuting, commuting, commuting, commuting, ticket]) : retried;
  const made = times(dice.between(1, 2), () =>
    statement(dice.chance(0.4) ? code`if ${condition(scope, pickLevel(scope))} {\n${update()}\n}` : update()),
  );
  return code`${made}`;
}

/** A spin lock, which work-items that ran in step would wait on for ever. */
function locked(scope: Scope): Node {
  const [lock, total] = [addOutput(scope, "int", { length: 1 }), outputOf(scope, UINT, 1)];
  return statement(code`while (atomic_cmpxchg(${lock}, 0, 1) != 0);
    *(volatile global uint*)${total} += ${expression(scope, UINT, VARYING, 0)};
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(${lock}, 0);`);
}

export function globalAtomics(scope: Scope): Node | undefined {
  if (!inKernel(scope)) return undefined;
  const { dice } = scope;
  const type = dice.pick(COUNTERS);
  if (!scope.draft.traits.portable && scope.repeats === 1 && dice.chance(0.08)) return locked(scope);
  if (dice.chance(0.8)) {
    const length = dice.pick(LENGTHS);
    const name = outputOf(scope, type, length);
    return updates(scope, (index) => code`${name}[${index}]`, type, length);
  }
  // On a work-item's own element, the old value is certain too.
  const own = ownIndex(scope);
  const target = code`${outputOf(scope, type, own.high + 1)}[${own.text}]`;
  const old = scope.draft.name("old");
  const update = atomic(scope, dice.pick(["xchg", ...COMMUTING.flat()]), target, type);
  return statement(code`${type.name} ${old} = ${update};${observe(scope, old, type)}`);
}

export function groupAtomics(scope: Scope): Node | undefined {
  const group = wholeGroup(scope);
  if (!group) return undefined;
  const [type, length] = [scope.dice.pick(COUNTERS), scope.dice.pick(LENGTHS)];
  const shared = sharedMemory(scope, group, type, length);
  const cleared = fill(scope, group, shared, length, () => scope.dice.pick([0, 0, 1000]));
  const counted = updates(scope, shared.at, type, length);
  const body = readBack(scope, group, shared, type, length);
  return statement(code`${cleared}${counted}${shared.barrier}${body}`, { binds: [shared.name], bodies: [body] });
}
