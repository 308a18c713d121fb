/** The order in which a source and its launch are reduced. */
import { dropOptions, EARLY_LAUNCH_REDUCTIONS, LATE_LAUNCH_REDUCTIONS } from "./launch-reductions.js";
import { type Judge, search } from "./search.js";
import { editing, once } from "./source/edits.js";
import { calls, expressions, initialisers, loopParts, standIns } from "./source/expressions.js";
import { functions, unsetVariables, variables } from "./source/inlining.js";
import { declarations, declarators, leftovers, parameters, statementsIn, unwrappings } from "./source/statements.js";
import { clauses, fragments, trimmings } from "./source/text.js";
import { castVariables, unusedResults, vectorTypes } from "./source/types.js";
import type { Reduction, Source } from "./specimen.js";

const unused = editing(once(declarations));
const SINGLY = true;

const statements = editing(statementsIn("all"));
const dropCalls = [unused, editing(once(calls)), unused];

/** These take much for few tests. What the kernel stops calling needs no work, so the kernel comes first. */
const COARSE = [unused, editing(clauses), editing(statementsIn("kernels")), ...dropCalls, statements, ...dropCalls];

const FINE = [
  editing(once(unwrappings), SINGLY),
  editing(once(initialisers)),
  unused,
  editing(once(expressions), SINGLY),
  unused,
  editing(once(parameters)),
  editing(once(functions), SINGLY),
  editing(once(variables), SINGLY),
  statements,
];

const FINISHING = [
  editing(once(trimmings)),
  editing(once(declarators)),
  editing(once(loopParts)),
  editing(once(vectorTypes)),
  editing(once(castVariables)),
  editing(once(unusedResults)),
  editing(once(standIns), SINGLY),
  editing(once(leftovers)),
  editing(once(unsetVariables)),
  editing(clauses),
  editing(fragments),
  dropOptions,
  ...LATE_LAUNCH_REDUCTIONS,
];

/** `plainer` are whole other forms of the source, the best first, of which one may keep the failure. */
export async function shrinkSource(start: Source, plainer: Source[], outer: Judge<Source>): Promise<void> {
  let best = start;
  const judge: Judge<Source> = {
    ...outer,
    accept(candidate) {
      best = candidate;
      return outer.accept(candidate);
    },
  };
  const sweep = async (reductions: Reduction[]) => {
    const before = best;
    for (const reduction of reductions) {
      for (let level = 0; ; level++) {
        const choices = reduction(best, level);
        if (!choices) break;
        await search(choices, judge);
      }
    }
    return best !== before;
  };

  for (const candidate of plainer) if (best === start && (await judge.test(candidate))) await judge.accept(candidate);
  await sweep([dropOptions, ...EARLY_LAUNCH_REDUCTIONS, ...COARSE]);
  while ((await sweep(FINE)) || (await sweep(FINISHING)));
}
