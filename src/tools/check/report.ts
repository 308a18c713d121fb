/** Writes findings as a compiler writes errors. */
import { count, paint } from "../../support/terminal.js";
import type { Finding, Side, SourceFrame, WorkItem } from "./finding.js";

/** Generated kernels have lines far longer than a terminal's. */
const SHOWN = { before: 100, after: 60 };

const printable = (text: string) => text.replaceAll("\t", "    ").replace(/\p{Cc}/gu, "\uFFFD");

type Paint = typeof paint;

function quote({ line, column, text }: SourceFrame, colour: Paint): string[] {
  if (!text) return [];
  // Columns count bytes.
  const bytes = Buffer.from(text);
  const at = column > 0 ? column - 1 : text.search(/\S|$/);
  const [head, tail] = [printable(bytes.toString("utf8", 0, at)), printable(bytes.toString("utf8", at))];
  const before = head.length > SHOWN.before ? `...${head.slice(-SHOWN.before)}` : head;
  const after = tail.length > SHOWN.after + SHOWN.before - before.length ? `${tail.slice(0, SHOWN.after)}...` : tail;
  const margin = String(line).padStart(5);
  const indent = " ".repeat([...before].length);
  return [`${margin} | ${before}${after}`, `${" ".repeat(margin.length)} | ${indent}${colour("green", "^")}`];
}

const tuple = (ids: number[]) => (ids.length > 1 ? `(${ids.join(", ")})` : `${ids[0]}`);

function describeItem({ global, group, local }: WorkItem): string {
  return `work-item ${tuple(global)} (local id ${tuple(local)} in group ${tuple(group)})`;
}

function describeSide({ message, stack }: Side, label: string, colour: Paint, suffix = ""): string[] {
  const entry = (frame: SourceFrame | undefined, heading: string) => [
    `${colour("bold", frame ? `${printable(frame.file)}:${frame.line}:${Math.max(frame.column, 1)}:` : "glasscl:")} ${heading}`,
    ...(frame ? quote(frame, colour) : []),
  ];
  const calls = stack
    .slice(1)
    .flatMap((frame, index) =>
      entry(frame, `${colour("cyan", "note:")} in ${stack[index]?.function}, called from ${frame.function}`),
    );
  return [...entry(stack[0], `${label} ${message}${suffix}`), ...calls];
}

function describeFinding(finding: Finding, colour: Paint): string {
  const { kind, kernel, item, other, hint } = finding;
  const where = [
    ...(kernel && finding.stack.length > 0 ? [`kernel ${kernel}`] : []),
    ...(item ? [describeItem(item)] : []),
    ...(finding.count > 1 ? [`the first of ${count(finding.count, "time")}`] : []),
  ];
  return [
    ...describeSide(finding, colour("red", "error:"), colour, ` [${kind}]`),
    ...(where.length > 0 ? [`  ${where.join(", ")}`] : []),
    ...(other ? describeSide(other, colour("cyan", "note:"), colour) : []),
    ...(other?.item ? [`  ${describeItem(other.item)}`] : []),
    ...(hint ? [`  ${colour("cyan", "hint:")} ${hint}`] : []),
  ].join("\n");
}

/** `isPlain` is for text that does not go to standard output. */
export function describeFindings(findings: Finding[], isPlain = false): string {
  return findings.map((finding) => describeFinding(finding, isPlain ? (_, text) => text : paint)).join("\n\n");
}
