/**
 * Finds the text that is copied into generated lines. Each string, name or line of code that resembles one of the lines
 * gets a marker of its own, all in one run, and the markers come out where the text goes:
 *
 *   def AddOp : Op<"addzq0qz"> { let arguments = (ins I32:$lhszq1qz); }   →   ::mlir::Value getLhszq1qz();
 */
import { present } from "../../../support/errors.js";
import { groupBy, memoize } from "../../../support/maps.js";
import { type Inflow, ownTokens } from "../source/flow.js";
import type { Program, TracedRecord } from "../source/program.js";
import { endOf, type Token } from "../source/tokens.js";
import { NONE } from "./align.js";
import { type Edit, insert } from "./edits.js";
import { type Cause, type Effect, type Finding, halves, squash, stemOf, type Written } from "./finding.js";
import type { Laboratory, Variant } from "./laboratory.js";

/** Letters and digits alone, so that it passes for part of an identifier in any case. */
const MARKER = /_?zq_?(\d+)_?qz/gi;

const markAt = (token: Token, offset: number, id: number) => insert(token.file, offset, `zq${id}qz`);

export const markAfter = (token: Token, id: number): Edit => markAt(token, endOf(token), id);
export const withoutMarkers = (line: string) => line.replace(MARKER, "");
export const findMarkers = (line: string) => [...new Set([...line.matchAll(MARKER)].map(([, id]) => Number(id)))];

/** The field whose text is a language of MLIR's, where only the keywords in backquotes are free. */
export const FORMAT_FIELD = "assemblyFormat";

/** Text this short is in most lines by chance. */
const SHORTEST_TELLING_TEXT = 4;

interface Site {
  /** What a line has if it comes from here, squashed. */
  key: string;
  /** One for each field that the text flows into. */
  causes: Cause[];
  mark(id: number): Edit[];
}

/** A literal's longest stretch of plain text on one of its lines, and where that ends. */
interface Fragment {
  key: string;
  end: number;
  written: Written;
}

function findFragments(token: Token, pattern: RegExp): Fragment[] {
  const fragments: Fragment[] = [];
  let start = token.start;
  for (const [offset, text] of token.text.split("\n").entries()) {
    const line = token.line + offset;
    const written = { token, line, lastLine: line, text: text.trim() };
    const found = [...text.matchAll(pattern)].flatMap(({ 0: whole, 1: plain, index }) =>
      plain ? [{ key: squash(plain), end: start + index + whole.length, written }] : [],
    );
    fragments.push(...found.sort((a, b) => b.key.length - a.key.length).slice(0, pattern === KEYWORDS ? undefined : 1));
    start += text.length + 1;
  }
  return fragments;
}

/** Placeholders and escapes are replaced on the way, so they end a stretch. */
const PLAIN_TEXT = /\$\w+|\\.|([\p{L}\p{N}](?:[^$\\]*[\p{L}\p{N}])?)/gu;
const KEYWORDS = /`(\w+)(?=`)|`?`[^`\w]*`/g;
const plainTextOf = memoize((token: Token) => findFragments(token, PLAIN_TEXT));

const wholeToken = (token: Token): Written => ({ token, line: token.line, lastLine: token.line, text: token.text });

function findSites(program: Program, record: TracedRecord, inflows: Map<string, Inflow[]>): Site[] {
  const sites = new Map<unknown, Site>();
  const add = (identity: unknown, key: string, cause: Cause, mark: Site["mark"]) => {
    const site = sites.get(identity) ?? { key, causes: [], mark };
    if (!site.causes.some(({ field }) => field === cause.field)) site.causes.push(cause);
    sites.set(identity, site);
  };
  const addName = (name: Token, cause: Omit<Cause, "written">) => {
    const mark = (id: number) => program.occurrencesOf(name.text).map((token) => markAfter(token, id));
    add(name.text, squash(stemOf(name.text)), { ...cause, written: wholeToken(name) }, mark);
  };

  const uses = [...inflows].flatMap(([field, each]) =>
    each.flatMap((inflow) => ownTokens(inflow).map((token) => ({ field, inflow, token }))),
  );
  const tokens = [...new Set(uses.map(({ token }) => token))];
  const labels = new Set(tokens.filter(({ kind }) => kind === "label").map(({ text }) => text.slice(1)));
  /** Formats, code and traits refer to `$lhs` too, so it is renamed in all of them. */
  const markLabel = (label: Token, id: number) => {
    const name = label.text.slice(1);
    const mentions = new RegExp(`\\$${name}\\b|^"${name}(?="$)`, "g");
    return tokens.flatMap((token) =>
      [...token.text.matchAll(mentions)].map(({ 0: text, index }) =>
        markAt(token, token.start + index + text.length, id),
      ),
    );
  };

  for (const { name } of record.path) {
    for (const part of name) if (part.kind === "word" && part.text !== "NAME") addName(part, { field: "NAME" });
  }
  for (const { field, inflow, token } of uses) {
    const named = token.kind === "word" && program.records.get(token.text);
    if (named && named.classes.length > 1) addName(token, { field, inflow });
    if (token.kind === "label") {
      add(token.text, squash(token.text), { field, inflow, written: wholeToken(token) }, (id) => markLabel(token, id));
    }
    if ((token.kind !== "string" && token.kind !== "code") || labels.has(token.text.slice(1, -1))) continue;
    const isFormat = inflow.hop.field === FORMAT_FIELD || (field === FORMAT_FIELD && inflow.isDirect);
    for (const fragment of isFormat ? findFragments(token, KEYWORDS) : plainTextOf(token)) {
      add(fragment, fragment.key, { field, inflow, written: fragment.written }, (id) => [
        markAt(token, fragment.end, id),
      ]);
    }
  }
  return [...sites.values()].filter(({ key }) => key !== "");
}

/** Each finding comes once for every field that its text flows into. */
export async function markText(
  laboratory: Laboratory,
  base: Variant,
  program: Program,
  record: TracedRecord,
  inflows: Map<string, Inflow[]>,
  lines: number[],
): Promise<Finding[]> {
  const findings: Finding[] = [];
  const squashed = memoize((line: number) => squash(present(laboratory.original.lines[line])));
  const report = ({ causes }: Site, line: number, effect: Effect) =>
    findings.push(...causes.map((cause) => ({ line, cause, effect })));
  const resembling = (sites: Site[], sought: number[]) => {
    const text = sought.map(squashed).join("\n");
    return sites.filter(({ key }) => text.includes(key));
  };

  /** Some markers break the input or change its meaning. The lines that they spoil are tried again with fewer. */
  async function test(sites: Site[], sought: number[]): Promise<void> {
    const [only] = sites;
    if (!only) return;
    const edits = sites.flatMap((site, id) => site.mark(id));
    const variant = await laboratory.derive(base, { edits, likeness: "loose", clean: withoutMarkers });
    const split = groupBy(sought, (line) => variant !== undefined && variant.find(line) !== NONE);
    for (const line of split.get(true) ?? []) {
      for (const id of findMarkers(variant?.lines[variant.find(line)] ?? "")) {
        const site = sites[id];
        if (site) report(site, line, "copied");
      }
    }

    const spoilt = split.get(false) ?? [];
    const suspects = resembling(sites, spoilt);
    if (sites.length === 1) {
      const likely = spoilt.filter(
        (line) => only.key.length >= SHORTEST_TELLING_TEXT && squashed(line).includes(only.key),
      );
      if (!variant) for (const line of likely) report(only, line, "resembles");
      return;
    }
    const byField = [...groupBy(suspects, ({ causes }) => causes[0]?.field).values()];
    // A field whose markers change what is printed, as those of traits do, is not worth a search for a whole record.
    if (variant && suspects.length === sites.length && byField.length === 1 && spoilt.length < lines.length / 2) return;
    const parts =
      byField.length > 1
        ? halves(byField).map((half) => half.flat())
        : suspects.length < sites.length
          ? [suspects]
          : halves(suspects);
    await Promise.all(parts.map((part) => test(part, spoilt)));
  }

  await test(resembling(findSites(program, record, inflows), lines), lines);
  return findings;
}
