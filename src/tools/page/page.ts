/**
 * The one kind of HTML page that glasscl writes: listings side by side, whose lines are linked. A tool describes its
 * page as data and writes no HTML. The page is one file that asks the network for nothing, and every string in the data
 * reaches the screen as text.
 */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../support/folders.js";

export interface Page {
  title: string;
  /** Such as the command that the page is about. */
  subtitle: string;
  /** Shown while no line is selected. */
  hint: string;
  listings: Listing[];
  /** Left to right. A column shows one of its listings at a time, at first the first, and a listing is in one column. */
  columns: number[][];
  /** How wide each column is beside the others. */
  widths?: number[];
  /** Leaves less room for cards. */
  hasShortCards?: boolean;
  links: Link[];
  /** The line that is selected at first. */
  start?: [listing: number, line: number];
}

export interface Listing {
  title: string;
  language: "opencl" | "cpp" | "llvm" | "assembly" | "tablegen" | "text";
  lines: string[];
  /** Short text beside each line's number, such as a count. */
  margin?: string[];
  /** From 0 to 1 for each line, drawn as a bar behind its number. */
  heat?: number[];
  tones?: (Tone | null)[];
  /** Draws each line as a node, with its margin beneath its text. */
  graph?: Graph;
}

/** In pixels, from `layoutGraph`. */
export interface Graph {
  width: number;
  height: number;
  nodes: [x: number, y: number][];
  /** Between lines, counted from 0. `path` is in SVG's syntax. */
  edges: { from: number; to: number; path: string }[];
}

export type Tone = "good" | "warning" | "bad" | "muted";

/** Lines count from 1, and `last` is included. */
export type Span = [listing: number, first: number, last: number];

/** Lines that belong together. Selecting one lights up those in the other columns, and shows the card. */
export interface Link {
  /** The first in each column is the one that is scrolled to. */
  spans: Span[];
  /** Drawn paler, and scrolled to only if no other link applies. */
  isWeak?: boolean;
  card?: Card;
}

export interface Card {
  title: string;
  badge?: { text: string; tone: Tone };
  code?: string;
  text?: string;
  /** Places to jump to. */
  places?: { span: Span; text: string }[];
}

/** Runs of consecutive lines. `lines` is in ascending order. */
export function spansOf(listing: number, lines: number[]): Span[] {
  const spans: Span[] = [];
  for (const line of lines) {
    const last = spans.at(-1);
    if (last && last[2] >= line - 1) last[2] = line;
    else spans.push([listing, line, line]);
  }
  return spans;
}

const readAsset = (name: string) => readFileSync(join(PACKAGE_ROOT, "src/tools/page/browser", name), "utf8");

/** The modules share one script element, so the imports between them are dropped. */
const MODULES = ["element.js", "highlight.js", "graph.js", "column.js", "viewer.js"];

export function renderPage(page: Page): string {
  const script = MODULES.map((name) => readAsset(name).replace(/^import .*\n/gm, "")).join("\n");
  const style = readAsset("style.css");
  const allow = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  // With no "<" in it, the data cannot close its element.
  const data = JSON.stringify(page).replaceAll("<", "\\u003c");
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${allow(script)}; style-src ${allow(style)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>glasscl</title>
<style>${style}</style>
<body>
<noscript>This page needs JavaScript. It makes no network request.</noscript>
<script type="application/json" id="page">${data}</script>
<script type="module">${script}</script>
</html>
`;
}
