/**
 * Finds the values that decide whether a generated line is there, and what shape it has. A single value is overridden
 * with a `let`, the elements of a list or a dag are dropped, and numbers are changed.
 */
import { present } from "../../../support/errors.js";
import { type Inflow, ownTokens } from "../source/flow.js";
import { makesRecords, type Program, type TracedRecord } from "../source/program.js";
import { holdsRecords, type RecordField } from "../source/records.js";
import { lastLineOf, type Token } from "../source/tokens.js";
import { findElements, firstOf, lastOf, spell, type Value } from "../source/values.js";
import { NONE } from "./align.js";
import { type Edit, insert, replace } from "./edits.js";
import { type Cause, type Finding, halves } from "./finding.js";
import type { Laboratory, Variant } from "./laboratory.js";
import { FORMAT_FIELD } from "./mark-text.js";

interface Probe {
  cause: Cause;
  edit: Edit;
}

/** A field that holds one number or text. */
interface Single {
  main: Cause;
  substitutes: string[];
}

/** A group this small is tried one by one, without halving it first. */
const SMALL_GROUP = 4;

const otherNumber = (written: string) => String(Number(written) === 1 ? 0 : Number(written) + 1);

/** Values to try in place of a field's own, until the generator accepts one. */
function findSubstitutes({ type, value }: RecordField): string[] {
  if (type === "bit" || type === "int") return [otherNumber(value)];
  if (type.startsWith("bits")) return [value.includes("1") ? "0" : "1"];
  return type === "code" ? ["?", '""'] : ['"zq"', "?"];
}

function override({ path }: TracedRecord, field: string, value: string): Edit {
  const { last } = present(path.at(-1));
  const setting = `let ${field} = ${value};`;
  return last.text === ";" ? replace([last], `{ ${setting} }`) : insert(last.file, last.start, setting);
}

function causeOf(field: string, inflow: Inflow, value: Value = inflow.value): Cause {
  const token = firstOf(value);
  return {
    field,
    inflow,
    written: { token, line: token.line, lastLine: lastLineOf(lastOf(value)), text: spell(value) },
  };
}

/** Of the values that make up a field, the one that says most about it: the record's own, or else the longest. */
function chooseMain(record: TracedRecord, direct: Inflow[]): Inflow | undefined {
  const isLiteral = ({ kind, text }: Token) =>
    ["string", "code", "number"].includes(kind) || /^(true|false|\[|\()$/.test(text);
  const literal = direct.filter((inflow) => ownTokens(inflow).some(isLiteral));
  return (
    literal.findLast(({ value }) => record.statement.tokens.includes(firstOf(value))) ??
    literal.toSorted((a, b) => spell(b.value).length - spell(a.value).length)[0] ??
    direct.findLast(({ value }) => value.length > 0)
  );
}

export async function varyFields(
  laboratory: Laboratory,
  base: Variant,
  program: Program,
  record: TracedRecord,
  inflows: Map<string, Inflow[]>,
  lines: number[],
): Promise<Finding[]> {
  const findings: Finding[] = [];
  const values = record.fields();
  const report = (cause: Cause, lost: number[], effect: Finding["effect"] = "changes") => {
    for (const line of lost) findings.push({ line, cause, effect });
  };

  /** The lines that the edits change, or nothing if the generator rejects them. */
  async function findLosses(from: Variant | undefined, edits: Edit[], sought: number[]) {
    const variant = from && (await laboratory.derive(from, { edits, likeness: "strict" }));
    return variant && sought.filter((line) => from.find(line) !== NONE && variant.find(line) === NONE);
  }

  // A format must mention every operand, so an operand can be dropped only once the format is gone.
  const hasFormat = (values.get(FORMAT_FIELD)?.value ?? "?") !== "?";
  const withoutFormat = hasFormat
    ? laboratory.derive(base, { edits: [override(record, FORMAT_FIELD, "?")], likeness: "strict" })
    : undefined;

  /** A line that goes with the format cannot be judged without it, so it counts as unchanged. */
  async function tryProbes(probes: Probe[], sought: number[]): Promise<number[] | undefined> {
    const edits = probes.map(({ edit }) => edit);
    const relaxed = await withoutFormat;
    const judged = sought.filter((line) => relaxed && relaxed.find(line) !== NONE);
    if (judged.length === sought.length) return findLosses(relaxed, edits, sought);
    const lost = await findLosses(base, edits, sought);
    return lost ?? (relaxed && (judged.length > 0 ? findLosses(relaxed, edits, judged) : []));
  }

  /** Gives the lines that the probes change, or nothing if the generator accepts none of them. */
  async function testGroup(probes: Probe[], sought: number[]): Promise<number[] | undefined> {
    const lost = await tryProbes(probes, sought);
    if (probes.length === 1) report(present(probes[0]).cause, lost ?? []);
    if (probes.length === 1 || lost?.length === 0) return lost;

    const isWorthHalving = probes.length > SMALL_GROUP && (lost ?? sought).length < probes.length;
    const parts = isWorthHalving ? halves(probes) : probes.map((probe) => [probe]);
    const results = await Promise.all(parts.map((part) => testGroup(part, lost ?? sought)));
    if (!lost) return results.some(Boolean) ? results.flatMap((each) => each ?? []) : undefined;

    const explained = new Set(results.flat());
    await findSufficient(
      probes,
      probes,
      lost.filter((line) => !explained.has(line)),
    );
    return lost;
  }

  /** The lines go with all of `group` but with no part of it alone, so several of its elements each keep them. */
  async function findSufficient(group: Probe[], kept: Probe[], sought: number[]): Promise<void> {
    if (sought.length === 0) return;
    if (kept.length === 1) return report(present(kept[0]).cause, sought, "suffices");
    await Promise.all(
      halves(kept).map(async (half) => {
        const lost = await tryProbes(
          group.filter((probe) => !half.includes(probe)),
          sought,
        );
        if (lost)
          await findSufficient(
            group,
            half,
            sought.filter((line) => !lost.includes(line)),
          );
      }),
    );
  }

  async function varyElements(main: Cause, direct: Inflow[]): Promise<void> {
    const probes = direct.flatMap((inflow) =>
      findElements(inflow.value).map(({ value, extent }) => ({
        cause: causeOf(main.field, inflow, value),
        edit:
          value.length === 1 && firstOf(value).kind === "number"
            ? replace(value, otherNumber(spell(value)))
            : replace(extent, ""),
      })),
    );
    if (probes.length > 0 && !(await testGroup(probes, lines))) report(main, lines, "untested");
  }

  async function varyValue({ main, substitutes }: Single): Promise<void> {
    for (const substitute of substitutes) {
      const lost = await findLosses(base, [override(record, main.field, substitute)], lines);
      if (lost) return report(main, lost);
    }
    report(main, lines, "untested");
  }

  /** Most lines depend on none of these fields, which one run can show. */
  async function varyValues(singles: Single[]): Promise<void> {
    const edits = singles.map(({ main, substitutes }) => override(record, main.field, present(substitutes[0])));
    if (lines.length === 1 && edits.length > 2 && (await findLosses(base, edits, lines))?.length === 0) return;
    await Promise.all(singles.map(varyValue));
  }

  async function varyFormat(main: Cause): Promise<void> {
    const variant = await withoutFormat;
    report(
      main,
      lines.filter((line) => !variant || variant.find(line) === NONE),
      variant ? "changes" : "untested",
    );
  }

  /** Numbers that a def gives to the records that this one refers to, such as the values of an enum's cases. */
  async function varyNumbers(): Promise<void> {
    const probes = new Map<Token, Probe>();
    for (const [field, value] of values) {
      const all = (holdsRecords(value) && inflows.get(field)) || [];
      for (const inflow of all.filter(({ isDirect, value }) => !isDirect && value.length === 1)) {
        const token = firstOf(inflow.value);
        const statement = token.kind === "number" && !probes.has(token) && program.statementAt(token);
        if (!statement || !makesRecords(statement)) continue;
        probes.set(token, { cause: causeOf(field, inflow), edit: replace([token], otherNumber(token.text)) });
      }
    }
    const withDigits = lines.filter((line) => /\d/.test(present(laboratory.original.lines[line])));
    if (probes.size > 0 && withDigits.length > 0) await testGroup([...probes.values()], withDigits);
  }

  const singles: Single[] = [];
  const experiments: (Promise<unknown> | undefined)[] = [withoutFormat, varyNumbers()];
  for (const [field, value] of values) {
    const direct = inflows.get(field)?.filter(({ isDirect }) => isDirect) ?? [];
    const inflow = chooseMain(record, direct);
    // A field that nobody sets says only that the generator has a default.
    if (!inflow || /^(\?|""|\[\])$/.test(value.value) || (value.value === "0" && isDefault(direct))) continue;
    const main = causeOf(field, inflow);
    if (field === FORMAT_FIELD) experiments.push(varyFormat(main));
    else if (/^(list|dag)/.test(value.type)) experiments.push(varyElements(main, direct));
    else if (!holdsRecords(value)) singles.push({ main, substitutes: findSubstitutes(value) });
  }
  await Promise.all([...experiments, varyValues(singles)]);
  return findings;
}

/** Whether the value is the one that a class declares the field with. */
function isDefault([root, ...others]: Inflow[]): boolean {
  return others.length === 0 && root?.descent.length !== 0 && root?.hop.description.startsWith("field") === true;
}
