/** What the vectoriser did on each line of a hot kernel, and on request what each pass did. */
import { runTask } from "../../compiler/service/build.js";
import type { Remark } from "../../opencl/artifact.js";
import type { RunReport } from "../../runtime/device-kernel.js";
import { entryOf } from "../../support/maps.js";
import { sum } from "../../support/statistics.js";
import { disassemble, type MachineFunction } from "../asm/disassemble.js";
import { type CodeSummary, summariseCode } from "../code-summary.js";
import type { ProgramRecord } from "../host/record.js";
import type { Tone } from "../page/page.js";
import { lineKey, type SourceLine } from "../sources.js";
import type { OpenLaunch } from "../subject/open.js";
import type { Stage } from "./trace-passes.js";

/** The costliest come first. */
export const KINDS: Record<Remark["kind"], Tone> = {
  scalar: "bad",
  serial: "bad",
  scatter: "bad",
  gather: "bad",
  shuffled: "warning",
  masked: "warning",
  contiguous: "good",
  uniform: "good",
};

const rankOf = (kind: Remark["kind"]) => Object.keys(KINDS).indexOf(kind);

export interface LineRemark extends Pick<Remark, "kind" | "reason"> {
  /** The columns of the accesses, calls or branches that it is about. */
  columns: number[];
}

export interface LineExplanation extends SourceLine {
  /** The costliest first. */
  remarks: LineRemark[];
}

export interface Explanation extends CodeSummary {
  /** The costliest first. */
  lines: LineExplanation[];
  stages?: Stage[];
  assembly?: MachineFunction[];
}

export interface ExplainSettings {
  /** Compile again, to give each pass's time, or its time and its IR. */
  passes?: "times" | "ir";
  assembly?: boolean;
  signal?: AbortSignal;
}

/** Unrolling repeats a remark. One that has no line of its own takes the kernel's. */
function groupByLine(remarks: Remark[], kernel: Remark["location"] & {}): LineExplanation[] {
  const lines = new Map<string, LineExplanation>();
  for (const { kind, reason, location } of remarks.toSorted((a, b) => rankOf(a.kind) - rankOf(b.kind))) {
    const { file, line, column } = location?.line ? location : kernel;
    const explained = entryOf(lines, lineKey({ file, line }), (): LineExplanation => ({ file, line, remarks: [] }));
    const known = explained.remarks.find((remark) => remark.kind === kind && remark.reason === reason);
    if (!known) explained.remarks.push({ kind, reason, columns: [column] });
    else known.columns = [...new Set([...known.columns, column])].sort((a, b) => a - b);
  }
  const worst = ({ remarks: [first] }: LineExplanation) => rankOf(first?.kind ?? "uniform");
  const sites = ({ remarks: all }: LineExplanation) =>
    sum(all.map(({ kind, columns }) => (kind === all[0]?.kind ? columns.length : 0)));
  return [...lines.values()].sort((a, b) => worst(a) - worst(b) || sites(b) - sites(a) || a.line - b.line);
}

export async function explainRun(
  { request, artifact, options }: ProgramRecord,
  report: RunReport,
  { passes, assembly }: ExplainSettings = {},
): Promise<Explanation> {
  const input = { program: { ...request, headers: artifact.headers }, kernel: report.request, withIr: passes === "ir" };
  const task = new URL("trace-passes.js", import.meta.url);
  return {
    ...summariseCode(report),
    lines: groupByLine(report.remarks, report.request.kernel.location),
    stages: passes && (await runTask<typeof import("./trace-passes.js")>(task, input, options)),
    assembly: assembly ? disassemble(report.object) : undefined,
  };
}

/** Launches until the kernel is hot, and explains the code that it then has. */
export async function explain(launch: OpenLaunch, settings: ExplainSettings = {}): Promise<Explanation> {
  return explainRun(launch.program, await launch.runUntilHot(settings.signal), settings);
}
