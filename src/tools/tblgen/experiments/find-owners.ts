/**
 * Finds the statement that makes each generated line, by bisection: the generator runs on ever shorter beginnings of
 * the program, and a line belongs to the statement with which it first appears.
 */
import { present } from "../../../support/errors.js";
import { groupBy } from "../../../support/maps.js";
import type { Statement } from "../source/parse.js";
import { makesRecords, type Program } from "../source/program.js";
import { NONE } from "./align.js";
import { cutAfter, removeStatement } from "./edits.js";
import { squash, stemOf } from "./finding.js";
import type { Laboratory, Variant } from "./laboratory.js";
import { findMarkers, markAfter, withoutMarkers } from "./mark-text.js";

export interface Ownership {
  /** There is none for a line that the generator prints for the least input that it accepts. */
  statement?: Statement;
  /** The line stays when the statement goes, because later ones need it too. */
  isShared: boolean;
  /** For a line without a statement: the generator rejects an input without records, so those it insists on may matter. */
  needsRecords?: boolean;
}

interface Cut {
  /** In the list of cuts. */
  position: number;
  /** There is none if the generator rejects the shortened program. */
  variant?: Variant;
}

/** With more statements than this, bisecting them all would take many minutes. */
const MANY_STATEMENTS = 2000;
const BISECTIONS_AMONG_MANY = 100;

/** Lines whose owner is not among `wanted` are left out, as are those that no experiment settles. */
export async function findOwners(
  laboratory: Laboratory,
  program: Program,
  lines: number[],
  wanted?: Set<Statement>,
): Promise<Map<number, Ownership>> {
  const makers = program.statements.filter(makesRecords);
  const isWanted = (statement?: Statement) => !wanted || (statement !== undefined && wanted.has(statement));
  const isMany = lines.length > 1 && makers.filter(isWanted).length > MANY_STATEMENTS;
  const owners = isMany ? await findByName(laboratory, program, makers.filter(isWanted)) : new Map<number, Ownership>();
  let bisectionsLeft = isMany ? BISECTIONS_AMONG_MANY : Number.POSITIVE_INFINITY;

  const derive = (edits: Variant["edits"]) => laboratory.derive(laboratory.original, { edits, likeness: "loose" });

  /** Lines that are there as soon as the generator accepts the input at all, when its output is already whole. */
  const undecided: number[] = [];

  async function settle(statement: Statement | undefined, own: number[], before: Cut, after: Cut): Promise<void> {
    const without = statement && (await derive([...program.usersOf([statement])].map(removeStatement)));
    const isPartial = (after.variant?.lines.length ?? 0) < laboratory.original.lines.length;
    for (const line of own) {
      const isShared = without !== undefined && without.find(line) !== NONE;
      if (before.variant || (without && !isShared)) owners.set(line, { statement, isShared });
      else if (isPartial || !statement) owners.set(line, { isShared: false, needsRecords: statement !== undefined });
      else undecided.push(line);
    }
  }

  // Cut `n` keeps the first `n` makers. Cut -1 stands for no run at all, so what appears at cut 0 has no owner.
  const cuts = [...new Set([-1, ...makers.keys()].flatMap((n) => (isWanted(makers[n]) ? [n, n + 1] : [])))];
  if (cuts.at(-1) !== makers.length) cuts.push(makers.length);
  if (cuts[0] !== -1) cuts.unshift(-1);
  // The first cuts are around the likeliest owner, and then where the main file begins, since it makes most lines.
  const inMainFile = makers.filter(({ tokens }) => !tokens[0]?.file.includedAt);
  const [only] = lines.length === 1 ? lines : [];
  const guess = only === undefined ? undefined : guessOwner(program, inMainFile, laboratory.original.lines, only);
  const cutBefore = (statement?: Statement) => (statement ? cuts.indexOf(makers.indexOf(statement)) : -1);
  const preferred = [cutBefore(guess), cutBefore(guess) + 1, cutBefore(inMainFile[0])];

  /** The lines are there at `high`. At `low` they are not, or the generator rejects what is left. */
  async function bisect(low: Cut, high: Cut, sought: number[]): Promise<void> {
    if (sought.length === 0) return;
    if (high.position - low.position === 1) {
      const statement = makers[present(cuts[low.position])];
      return isWanted(statement) ? settle(statement, sought, low, high) : undefined;
    }
    if (bisectionsLeft-- <= 0) return;
    const position =
      preferred.find((each) => low.position < each && each < high.position) ?? (low.position + high.position) >> 1;
    const first = present(makers[present(cuts[position])]);
    const variant = await derive([removeStatement(first), ...cutAfter(first)]);
    const split = groupBy(sought, (line) => variant !== undefined && variant.find(line) !== NONE);
    const middle = { position, variant };
    await Promise.all([bisect(low, middle, split.get(true) ?? []), bisect(middle, high, split.get(false) ?? [])]);
  }

  const unsettled = lines.filter((line) => !owners.has(line));
  await bisect({ position: 0 }, { position: cuts.length - 1, variant: laboratory.original }, unsettled);
  if (undecided.length > 0 && !isMany) {
    const named = await findByName(laboratory, program, makers.filter(isWanted));
    for (const line of undecided) if (named.has(line)) owners.set(line, present(named.get(line)));
  }
  return owners;
}

/** The statement whose record was named last, up to a line. */
function guessOwner(program: Program, makers: Statement[], output: string[], line: number): Statement | undefined {
  const named = new Map(makers.flatMap((maker) => program.recordsOf(maker).map(({ name }) => [stemOf(name), maker])));
  for (let at = line; at >= 0; at--) {
    const word = output[at]?.match(/\w+/g)?.find((each) => named.has(each));
    if (word) return named.get(word);
  }
  return undefined;
}

/** In a table with a row for each record, one run that renames them all tells whose each row is. */
async function findByName(laboratory: Laboratory, program: Program, makers: Statement[]) {
  const namesOf = ({ declarations }: Statement) => declarations.flatMap(({ name }) => name.slice(0, 1));
  // A record that the generator looks up by its name, or that others refer to, must keep it.
  const words = laboratory.original.lines.flatMap((line) => line.match(/[\w.]+/g) ?? []);
  const printed = new Set(words.flatMap((word) => [word, word.replace(/^[^._]*[._]/, "")].map(squash)));
  const renamed = makers.filter((statement) => {
    const names = program.recordsOf(statement).map(({ name }) => name);
    const isPrinted = names.some((name) => printed.has(squash(stemOf(name))));
    return isPrinted && names.every((name) => program.occurrencesOf(name).length <= 1);
  });
  const edits = renamed.flatMap((statement, index) =>
    namesOf(statement).flatMap((name) => (name.kind === "word" ? [markAfter(name, index)] : [])),
  );
  const variant = await laboratory.derive(laboratory.original, { edits, likeness: "loose", clean: withoutMarkers });

  const owners = new Map<number, Ownership>();
  for (const line of laboratory.original.lines.keys()) {
    const [index, ...others] = findMarkers(variant?.lines[variant.find(line)] ?? "");
    if (index === undefined || others.length > 0) continue;
    owners.set(line, { statement: renamed[index], isShared: false });
  }
  return owners;
}
