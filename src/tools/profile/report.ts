/** A profile for the terminal: the annotated source, hottest first. */
import { basename } from "node:path";
import { count, formatInteger, formatSeconds, formatShare, formatTable, paint } from "../../support/terminal.js";
import { describeCode } from "../code-summary.js";
import type { SourceLine, Sources } from "../sources.js";
import type { LineProfile, Measures } from "./attribute.js";
import type { Profile } from "./summarise.js";

const HEADINGS = ["time", "", "executions", "lanes"];
const LONGEST_SOURCE = 90;

export function describeHeading(profile: Profile): string {
  const { seconds, launches, threads, samples } = profile;
  const method = profile.gpu ? "shares are of the cycles that warps spent" : count(samples, "sample");
  return `${formatSeconds(seconds)} ${launches > 1 ? `in ${formatInteger(launches)} launches` : "a launch"} (${describeCode(profile)}, ${count(threads, "thread")}); ${method}`;
}

function cellsOf({ share, seconds, executions, laneUse }: Measures): string[] {
  const percent = formatShare(share);
  const lanes = laneUse === undefined ? "" : formatShare(laneUse, 0);
  return [
    share >= 0.1 ? paint(["bold", "red"], percent) : share > 0 ? percent : paint("dim", percent),
    share > 0 ? formatSeconds(seconds) : "",
    formatInteger(executions),
    (laneUse ?? 1) < 0.5 ? paint("yellow", lanes) : lanes,
  ];
}

function hottestFirst<Row extends Measures>(
  rows: Row[],
  top: number,
  noun: string,
  cells: (row: Row) => string[],
  headings: string[],
) {
  const sorted = rows.toSorted((a, b) => b.share - a.share || b.executions - a.executions);
  const table = [[...HEADINGS, ...headings].map((text) => paint("bold", text))];
  for (const row of sorted.slice(0, top)) table.push([...cellsOf(row), ...cells(row)]);
  const rest =
    rows.length > top ? [paint("dim", `and ${count(rows.length - top, `more ${noun}`)}; --top shows more`)] : [];
  return [formatTable(table, "rrrr"), ...rest].join("\n");
}

const shortPlace = ({ file, line }: SourceLine) => `${basename(file)}:${line}`;

/** `k.cl:3-5`. */
function describeLines([first, ...rest]: SourceLine[]): string {
  const last = rest.findLast(({ file }) => file === first?.file);
  return first ? `${shortPlace(first)}${last ? `-${last.line}` : ""}` : "";
}

export function describeProfile(profile: Profile, sources: Sources, top: number): string {
  const { kernel, lines, blocks, timestamps } = profile;
  const brief = (text: string) => (text.length > LONGEST_SOURCE ? `${text.slice(0, LONGEST_SOURCE - 3)}...` : text);
  const lineCells = (line: SourceLine) => [paint("cyan", shortPlace(line)), brief(sources.textOf(line).trim())];
  const saysSomething = (line: LineProfile) => line.share > 0 || sources.textOf(line).trim() !== "}";
  const parts = [
    `${paint("bold", kernel)}: ${describeHeading(profile)}`,
    hottestFirst(lines.filter(saysSomething), top, "line", lineCells, ["line", ""]),
    hottestFirst(
      blocks.filter((block) => block.lines.length > 0),
      top,
      "block",
      (block) => [`${block.function === kernel ? "" : `${block.function}: `}${block.name}`, describeLines(block.lines)],
      ["block", ""],
    ),
  ];
  if (timestamps) {
    const extent = timestamps.isComplete ? "all of them" : "the first ones, and a few of each later block";
    parts.push(`timestamps: ${count(timestamps.spans.length, "span")} (${extent}); --trace or --json gives them`);
  }
  return parts.join("\n\n");
}
