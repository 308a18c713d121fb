/** Runs a launch, and sums up what came of it. */
import type { Remark, Tier } from "../opencl/artifact.js";
import type { DataType, ScalarName } from "../opencl/signature.js";
import type { RunReport } from "../runtime/device-kernel.js";
import { product } from "../support/sizes.js";
import { median } from "../support/statistics.js";
import { count, formatSeconds, paint } from "../support/terminal.js";
import { describeCode } from "./code-summary.js";
import { type Comparison, compare } from "./subject/compare.js";
import type { OpenLaunch } from "./subject/open.js";
import { convert, SCALARS, type Scalar, type Scalars } from "./subject/scalars.js";

export interface OutputSummary {
  name: string;
  type: string;
  length: number;
  /** The first scalars. */
  values: Scalar[];
  /** How many scalars follow those. */
  omitted: number;
  /** Over the scalars that are not NaN, where there are any and the elements are not structs. */
  least?: Scalar;
  greatest?: Scalar;
  nans: number;
  expect?: Comparison;
}

export interface RunResult {
  kernel: string;
  global: readonly number[];
  local: number[];
  tier: Tier;
  block: RunReport["block"];
  gpu?: string;
  threads: number;
  /** The median over the timed `launches`. */
  seconds: number;
  launches: number;
  remarks: Remark[];
  outputs: OutputSummary[];
  /** Whether every `expect` holds. */
  passed: boolean;
}

export interface RunSettings {
  /** Time the code of a hot kernel, not the first launch. */
  hot?: boolean;
  /** How many scalars of each output to give. */
  show?: number;
  signal?: AbortSignal;
}

const TIMED_MILLISECONDS = 200;
const LEAST_TIMED_LAUNCHES = 3;

/** The number with the fewest digits that stands for the same `float` or `half`. */
function shortest(value: Scalar, scalar: ScalarName): Scalar {
  if (!SCALARS[scalar].isFloat || scalar === "double" || !value || !Number.isFinite(value)) return value;
  const round = scalar === "float" ? Math.fround : (near: number) => Math.abs(near) < 65520 && convert(near, scalar);
  for (let digits = 1; ; digits++) {
    const near = Number(Number(value).toPrecision(digits));
    if (round(near) === value) return near;
  }
}

function nameOf(type: DataType): string {
  if (type.kind === "array") return `${nameOf(type.element)}[${type.length}]`;
  return "scalar" in type ? `${type.scalar}${type.kind === "vector" ? type.lanes : ""}` : type.name || type.kind;
}

function extremes(contents: Scalars): Pick<OutputSummary, "least" | "greatest" | "nans"> {
  let least: Scalar = Number.POSITIVE_INFINITY;
  let greatest: Scalar = Number.NEGATIVE_INFINITY;
  let nans = 0;
  contents.forEachUsed((value) => {
    if (value < least) least = value;
    if (value > greatest) greatest = value;
    if (Number.isNaN(value)) nans++;
  });
  const { element } = contents;
  if (least > greatest || !("scalar" in element)) return { nans };
  return { least: shortest(least, element.scalar), greatest: shortest(greatest, element.scalar), nans };
}

function summarise(launch: OpenLaunch, show: number): OutputSummary[] {
  return launch.outputs.map(({ name, contents, expected }) => {
    const brief = (value: Scalar, index: number) => shortest(value, contents.slot(index).scalar);
    const shown = Math.min(show, contents.count);
    const expect = expected && compare(contents, expected, launch.subject.tolerance);
    for (const example of expect?.examples ?? []) {
      example.actual = brief(example.actual, example.index);
      example.expected = brief(example.expected, example.index);
    }
    return {
      name,
      type: nameOf(contents.element),
      length: contents.length,
      values: Array.from({ length: shown }, (_, index) => brief(contents.get(index), index)),
      omitted: contents.count - shown,
      ...extremes(contents),
      expect,
    };
  });
}

/** Launches until there is a steady time for the code that the kernel has now. */
export function timeLaunches(launch: OpenLaunch, milliseconds: number): number[] {
  const times: number[] = [];
  const deadline = performance.now() + milliseconds;
  while (times.length < LEAST_TIMED_LAUNCHES || performance.now() < deadline) {
    times.push(launch.repeat().seconds);
  }
  return times;
}

export async function run(launch: OpenLaunch, { hot, show = 8, signal }: RunSettings = {}): Promise<RunResult> {
  const report = await (hot ? launch.runUntilHot(signal) : launch.run(signal));
  const times = hot ? timeLaunches(launch, TIMED_MILLISECONDS) : [report.seconds];
  if (hot) await launch.run(signal);
  const { global } = launch.subject.range;
  const outputs = summarise(launch, show);
  return {
    kernel: launch.kernel.name,
    global,
    local: report.local.slice(0, global.length),
    tier: report.tier,
    block: report.block,
    gpu: report.request.gpu,
    threads: report.threads,
    seconds: median(times),
    launches: times.length,
    remarks: report.remarks.filter(({ kind }) => kind === "scalar"),
    outputs,
    passed: outputs.every(({ expect }) => expect?.agrees ?? true),
  };
}

export function describeTime({ kernel, global, seconds, launches, tier, block, gpu, threads }: RunResult): string {
  const items = count(product(global), "work-item");
  const which = launches > 1 ? `median of ${launches} launches` : "first launch";
  const how = `${describeCode({ tier, block, gpu })}, ${count(threads, "thread")}`;
  return `${kernel}: ${items} in ${paint("bold", formatSeconds(seconds))} (${which}; ${how})`;
}

export function describeOutput({ name, type, length, values, omitted, least, greatest, nans, expect }: OutputSummary) {
  const notes = [omitted > 0 && least !== undefined && `from ${least} to ${greatest}`, nans > 0 && count(nans, "NaN")];
  const note = notes.some(Boolean) ? `  (${notes.filter(Boolean).join(", ")})` : "";
  const lines = [`${type} ${name}[${length}] = ${[...values, ...(omitted > 0 ? ["..."] : [])].join(", ")}${note}`];
  if (expect?.agrees) {
    lines.push(
      paint("green", `  as expected${expect.differing ? `, but for ${count(expect.differing, "outlier")}` : ""}`),
    );
  } else if (expect) {
    lines.push(paint("red", `  wrong in ${expect.differing} of ${count(expect.compared, "scalar")}`));
    for (const { index, actual, expected } of expect.examples)
      lines.push(`  at ${index}: ${actual}, expected ${expected}`);
  }
  return lines.join("\n");
}
