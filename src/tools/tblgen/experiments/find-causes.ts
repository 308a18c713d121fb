/** Finds the values that shaped the lines of one statement, by experiments on a program that has little else left. */
import { present } from "../../../support/errors.js";
import { groupBy } from "../../../support/maps.js";
import type { Flow, Hop } from "../source/flow.js";
import type { Statement } from "../source/parse.js";
import type { Program, TracedRecord } from "../source/program.js";
import { holdsRecords, type RecordField } from "../source/records.js";
import { spell } from "../source/values.js";
import { NONE } from "./align.js";
import { cutAfter, removeStatement } from "./edits.js";
import { EFFECTS_BY_STRENGTH, type Finding, squash, stemOf } from "./finding.js";
import type { Laboratory, Variant } from "./laboratory.js";
import { markText } from "./mark-text.js";
import { varyFields } from "./vary-fields.js";

/** A defm or a loop makes several records. A line goes to the one that it names, or else that was named last. */
export function chooseRecords(records: TracedRecord[], lines: number[], output: string[]): Map<number, TracedRecord> {
  const [first] = records;
  if (!first || records.length === 1) return new Map(first && lines.map((line) => [line, first]));
  const keys = records
    .map((record) => ({
      record,
      key: squash(record.name.startsWith("anonymous_") ? `${record.places.at(-1)}` : stemOf(record.name)),
    }))
    .sort((a, b) => b.key.length - a.key.length);
  const chosen = new Map<number, TracedRecord>();
  for (const line of lines) {
    let record: TracedRecord | undefined;
    for (let at = line; at >= 0 && !record; at--) {
      const text = squash(present(output[at]));
      record = chosen.get(at) ?? keys.find(({ key }) => text.includes(key))?.record;
    }
    chosen.set(line, record ?? first);
  }
  return chosen;
}

/** Some generators read a table from one def, as in `def ArgKind { int AnyFloat = 2; }`, and cannot run without it. */
export function makeTableFinder(program: Program): (line: string) => TracedRecord | undefined {
  const entries = [...program.records.values()].flatMap((record) =>
    present(record.path.at(-1)).body.flatMap(({ kind, name }) =>
      kind === "field" ? [[name.text, record] as const] : [],
    ),
  );
  const tables = new Map(entries);
  return (line) =>
    line
      .match(/[A-Za-z\d]+/g)
      ?.map((word) => tables.get(word))
      .find(Boolean);
}

/** Leaves out what follows the statement, and the other records of its kind. Runs are then several times quicker. */
function isolate(laboratory: Laboratory, program: Program, { statement, classes }: TracedRecord) {
  const earlier = program.statements.slice(0, statement.index);
  const isPeer = (other: Statement) => program.recordsOf(other).some((record) => record.classes[0] === classes[0]);
  const needed = program.closureOf([statement, ...earlier.filter((other) => !isPeer(other))]);
  const edits = [...earlier.filter((other) => !needed.has(other)).map(removeStatement), ...cutAfter(statement)];
  return laboratory.derive(laboratory.original, { edits, likeness: "loose" });
}

const lengthOf = (hop?: Hop): number => (hop ? 1 + lengthOf(hop.next) : 0);

/** Keeps what is worth saying about one line, strongest first. */
function sift(marked: Finding[], varied: Finding[], fields: Map<string, RecordField>): Finding[] {
  // Text that flows into several fields came by one that is known to matter here, or else as part of another record.
  const mattering = new Set(varied.filter(({ effect }) => effect !== "untested").map(({ cause }) => cause.field));
  const cost = ({ cause: { field, inflow } }: Finding) => {
    const value = fields.get(field);
    return (!value || mattering.has(field) ? 0 : holdsRecords(value) ? 1000 : 2000) + lengthOf(inflow?.hop);
  };
  const all = [...marked.toSorted((a, b) => cost(a) - cost(b)), ...varied];
  all.sort((a, b) => EFFECTS_BY_STRENGTH.indexOf(a.effect) - EFFECTS_BY_STRENGTH.indexOf(b.effect));

  const kept: Finding[] = [];
  for (const finding of all) {
    const { field, written, inflow } = finding.cause;
    const isWholeField = inflow?.isDirect && written.text === spell(inflow.value);
    const isKnown = kept.some(({ cause }) => {
      const isSameLine = cause.written.token.file === written.token.file && cause.written.line === written.line;
      if (marked.includes(finding)) return isSameLine && cause.written.text === written.text;
      // Text that is known to be copied says more than a change to the whole of the same field.
      if (cause.field === field && isWholeField) return true;
      const isInside =
        cause.inflow === inflow && written.line <= cause.written.line && cause.written.line <= written.lastLine;
      return cause.field === field && (isInside || isSameLine) && written.text.includes(cause.written.text);
    });
    if (!isKnown && (finding.effect !== "untested" || kept.every(({ effect }) => effect === "untested")))
      kept.push(finding);
  }
  return kept;
}

export async function findCauses(
  laboratory: Laboratory,
  program: Program,
  flow: Flow,
  record: TracedRecord,
  lines: number[],
): Promise<Map<number, Finding[]>> {
  const isolated = await isolate(laboratory, program, record);
  const inflows = flow.inflowsOf(record);
  const fields = record.fields();
  const baseOf = (line: number): Variant => (isolated && isolated.find(line) !== NONE ? isolated : laboratory.original);

  const causes = new Map<number, Finding[]>();
  for (const [base, own] of groupBy(lines, baseOf)) {
    const [marked, varied] = await Promise.all(
      [markText, varyFields].map(async (find) =>
        groupBy(await find(laboratory, base, program, record, inflows, own), ({ line }) => line),
      ),
    );
    for (const line of own) causes.set(line, sift(marked?.get(line) ?? [], varied?.get(line) ?? [], fields));
  }
  return causes;
}
