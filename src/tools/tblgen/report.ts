/** A trace as text for the terminal. */
import { basename } from "node:path";
import { present } from "../../support/errors.js";
import { groupBy } from "../../support/maps.js";
import { count, formatTable, paint } from "../../support/terminal.js";
import type { Place, Trace, TraceCause } from "./trace.js";
import { abbreviate, describeOrigin, describeSteps, EFFECTS } from "./wording.js";

const indent = (text: string, depth: number) => text.replace(/^/gm, " ".repeat(depth));

function formatPlace({ file, line, lastLine }: Place): string {
  return paint("cyan", `${basename(file)}:${line}${lastLine > line ? `-${lastLine}` : ""}`);
}

function formatSteps(steps: (Place & { description: string })[]): string {
  return formatTable(steps.map((step) => [formatPlace(step), step.description]));
}

function formatCause(cause: TraceCause): string {
  const { field, value, effect, evidence } = cause;
  const verdict = `${paint(evidence === "confirmed" ? "green" : "yellow", evidence)}: ${EFFECTS[effect]}`;
  return `${paint("bold", field)} ← ${abbreviate(value)}\n${indent(`${verdict}\n${formatSteps(describeSteps(cause))}`, 4)}`;
}

function formatFiles(places: Place[]): string[] {
  const files = [...new Set(places.map(({ file }) => file))];
  return files.length > 0 ? [paint("dim", `Files:\n${indent(files.join("\n"), 2)}`)] : [];
}

export function reportWhy(trace: Trace): string {
  const line = present(trace.lines[0]);
  const record = trace.records[line.record ?? -1];
  const causes = (line.causes ?? []).map((index) => present(trace.causes[index]));
  const madeBy = record?.madeBy.length ? `\n${indent(formatSteps(record.madeBy), 4)}` : "";
  return [
    `${paint("bold", `Line ${line.line}:`)} ${line.text.trim()}`,
    describeOrigin(line, trace) + madeBy,
    ...causes.map(formatCause),
    ...formatFiles([...(record?.madeBy ?? []), ...causes.flatMap(describeSteps)]),
  ].join("\n\n");
}

export function reportWhat(trace: Trace, subject: string): string {
  if (trace.lines.length === 0) return `No generated line comes from ${subject}.`;
  const width = String(trace.generatedLines).length;
  const rows = trace.lines.flatMap(({ line, text, causes = [], kind, evidence }, position) => {
    const own = causes.map((index) => present(trace.causes[index]));
    const isInferred = own.length > 0 ? own.every((cause) => cause.evidence === "inferred") : evidence === "inferred";
    const notes = [...groupBy(own, ({ field }) => field).keys(), ...(kind === "shared" ? ["shared"] : [])];
    const note = notes.length > 0 ? paint("dim", `  ← ${notes.join(", ")}`) : "";
    const row = `${paint("cyan", String(line).padStart(width))}${isInferred ? paint("yellow", "?") : " "} ${text}${note}`;
    return position > 0 && trace.lines[position - 1]?.line !== line - 1 ? ["", row] : [row];
  });
  const total = `${count(trace.lines.length, "line")} of ${trace.generatedLines.toLocaleString("en")}`;
  return `${rows.join("\n")}\n\n${total} from ${subject}. Each is confirmed by experiment, unless it is marked ?.`;
}
