/** A profile as a page: heat maps of the source, the control-flow graph and the assembly. */
import { count, formatSeconds, formatShare } from "../../support/terminal.js";
import { assemblySheet, renderCodePage, type Sheet, type SourceNote } from "../code-page.js";
import { lineKey, type Sources } from "../sources.js";
import type { BlockProfile, LineProfile } from "./attribute.js";
import { describeHeading } from "./report.js";
import type { Profile } from "./summarise.js";

const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** The hottest of its kind fills its bar. */
function heatScale(rows: { share: number }[]): (share: number) => number {
  const most = rows.reduce((greatest, { share }) => Math.max(greatest, share), 0);
  return (share) => share / (most || 1);
}

function noteLine(line: LineProfile, heat: number, sources: Sources): SourceNote {
  const { share, seconds, executions, laneUse } = line;
  const lanes = laneUse === undefined ? "" : `, with ${formatShare(laneUse, 0)} of the lanes active`;
  const card = {
    title: lineKey(line),
    badge: { text: formatShare(share), tone: share >= 0.1 ? "bad" : "muted" } as const,
    code: sources.textOf(line).trim(),
    text: `${share > 0 ? formatSeconds(seconds) : "No time"} in ${count(executions, "execution")}${lanes}.`,
  };
  const margin = `${share > 0 ? formatShare(share) : ""} ${brief.format(executions).padStart(5)}`;
  return {
    file: line.file,
    line: line.line,
    margin,
    heat,
    tone: executions === 0 ? "muted" : undefined,
    cards: [card],
  };
}

function graphSheet(name: string, blocks: BlockProfile[], heatOf: (share: number) => number): Sheet {
  const positions = new Map(blocks.map(({ id }, position) => [id, position]));
  return {
    title: `Blocks of ${name}`,
    language: "text",
    rows: blocks.map(({ name: text, lines, share, executions }) => ({
      text,
      from: lines,
      margin: `${share > 0 ? `${formatShare(share)} · ` : ""}${brief.format(executions)}×`,
      heat: heatOf(share),
      tone: executions === 0 ? "muted" : undefined,
    })),
    successors: blocks.map(({ successors }) => successors.flatMap((id) => positions.get(id) ?? [])),
  };
}

export function profilePage(profile: Profile, sources: Sources): string {
  const { kernel, lines, blocks, instructions } = profile;
  const [lineHeat, blockHeat, instructionHeat] = [heatScale(lines), heatScale(blocks), heatScale(instructions)];
  const functions = new Map<string, BlockProfile[]>([[kernel, []]]);
  for (const block of blocks) functions.get(block.function)?.push(block) ?? functions.set(block.function, [block]);
  const assembly = assemblySheet(instructions, ({ share }) => ({
    margin: share > 0 ? formatShare(share) : "",
    heat: instructionHeat(share),
  }));
  return renderCodePage({
    title: `Profile of ${kernel}`,
    subtitle: describeHeading(profile),
    sources,
    notes: lines.map((line) => noteLine(line, lineHeat(line.share), sources)),
    columns: [[...functions].map(([name, own]) => graphSheet(name, own, blockHeat)), [assembly]],
    start: lines.find(({ share }) => lineHeat(share) === 1),
  });
}
