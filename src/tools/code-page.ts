/** A page about one kernel: its source in the first column, and beside it listings whose lines lead back to it. */
import { normalize } from "node:path";
import { entryOf } from "../support/maps.js";
import type { MachineInstruction } from "./asm/disassemble.js";
import { layoutGraph } from "./page/layout-graph.js";
import { type Card, type Link, type Listing, renderPage, spansOf, type Tone } from "./page/page.js";
import { lineKey, type SourceLine, type Sources } from "./sources.js";

export interface Row {
  text: string;
  /** The source lines that it comes from. */
  from?: readonly SourceLine[];
  margin?: string;
  heat?: number;
  tone?: Tone;
}

export type SourceNote = SourceLine & Omit<Row, "text" | "from"> & { cards: Card[] };

export interface Sheet extends Pick<Listing, "title" | "language"> {
  rows: Row[];
  /** Makes it a graph: for each row, the rows that it leads to. */
  successors?: number[][];
}

function toListing({ title, language, rows, successors }: Sheet): Listing {
  const has = (key: keyof Row) => rows.some((row) => row[key] !== undefined);
  return {
    title,
    language,
    lines: rows.map(({ text }) => text),
    margin: has("margin") ? rows.map(({ margin = "" }) => margin) : undefined,
    heat: has("heat") ? rows.map(({ heat = 0 }) => Number(heat.toFixed(3))) : undefined,
    tones: has("tone") ? rows.map(({ tone = null }) => tone) : undefined,
    graph: successors && layoutGraph(successors),
  };
}

export function assemblySheet<Instruction extends MachineInstruction>(
  instructions: Instruction[],
  measure: (instruction: Instruction) => Pick<Row, "margin" | "heat"> = () => ({}),
): Sheet {
  const rows = instructions.flatMap((instruction): Row[] => {
    const { label, text, location } = instruction;
    return [
      ...(label ? [{ text: `${label}:` }] : []),
      { text: `  ${text}`, from: location && [location], ...measure(instruction) },
    ];
  });
  return { title: "Assembly", language: "assembly", rows };
}

export interface CodePage {
  title: string;
  subtitle: string;
  sources: Sources;
  notes: SourceNote[];
  /** Those after the source's. */
  columns: Sheet[][];
  /** The line that is selected at first. */
  start?: SourceLine;
}

export function renderCodePage({ title, subtitle, sources, notes, columns, start }: CodePage): string {
  const files = new Set([normalize(sources.main)]);
  for (const { rows } of columns.flat())
    for (const { from = [] } of rows) for (const place of from) files.add(normalize(place.file));
  const noteOf = new Map(notes.map((note) => [lineKey(note), note]));
  const sourceSheets = [...files].map((name): Sheet => {
    const rows = sources.linesOf(name).map((text, index): Row => {
      const place = { file: name, line: index + 1 };
      return { ...noteOf.get(lineKey(place)), text, from: [place] };
    });
    return { title: name, language: "opencl", rows };
  });

  const sheets = [sourceSheets, ...columns].flat();
  const links = new Map<string, Link>();
  for (const [id, { rows }] of sheets.entries()) {
    const linesOf = new Map<string, number[]>();
    for (const [index, { from = [] }] of rows.entries()) {
      for (const key of from.map(lineKey)) entryOf(linesOf, key, () => []).push(index + 1);
    }
    for (const [key, lines] of linesOf)
      links.set(key, { spans: (links.get(key)?.spans ?? []).concat(spansOf(id, lines)) });
  }
  const cards = notes.flatMap((note) =>
    note.cards.map((card) => ({ spans: links.get(lineKey(note))?.spans ?? [], card })),
  );
  return renderPage({
    title,
    subtitle,
    hint: "Click a line or a block, in any column, to light up what belongs to it in the others.",
    listings: sheets.map(toListing),
    columns: [sourceSheets, ...columns].map((column) => column.map((sheet) => sheets.indexOf(sheet))),
    widths: [sourceSheets, ...columns].map(([first], index) => (first?.successors ? 3 : index === 0 ? 5 : 4)),
    hasShortCards: true,
    links: [...cards, ...[...links].flatMap(([key, link]) => (noteOf.get(key)?.cards.length ? [] : link))],
    start: start && [[...files].indexOf(normalize(start.file)), start.line],
  });
}
