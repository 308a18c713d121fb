/** Turns what was measured of one kernel, over any number of launches and codes, into its profile. */

import { findSymbol } from "../../llvm/jit.js";
import type { RunReport } from "../../runtime/device-kernel.js";
import { entryOf } from "../../support/maps.js";
import { sum } from "../../support/statistics.js";
import { disassemble } from "../asm/disassemble.js";
import { type CodeSummary, summariseCode } from "../code-summary.js";
import { hottestCode } from "../host/summary.js";
import {
  type BlockProfile,
  chargeInstructions,
  chargeSource,
  type InstructionProfile,
  type LineProfile,
  spreadCycles,
} from "./attribute.js";
import type { Hits, ProbeResults, Span } from "./recorder.js";
import type { SourceBlock } from "./source-blocks.js";

export interface Profile extends CodeSummary {
  threads: number;
  /** How many launches the times and the counts cover. */
  launches: number;
  seconds: number;
  samples: number;
  /** The share of the time that fell on instructions that have no line, and went to a neighbour's. */
  borrowedShare: number;
  lines: LineProfile[];
  blocks: BlockProfile[];
  /** Those of the hottest code, with their shares of that code's time. */
  instructions: InstructionProfile[];
  /**
   * In the order of their starts, which count from the first; threads count from 0. If it is not complete, it has the
   * first spans and a few of each later block.
   */
  timestamps?: { isComplete: boolean; spans: Span[] };
}

/** One of the codes that a kernel ran as. */
export interface SampledCode {
  report: RunReport;
  launches: number;
  seconds: number;
  hits: Hits;
}

/** The codes that ran in a launch, each with its own part of the time. Only the first counts as launched. */
export function codesOf(report: RunReport): Omit<SampledCode, "hits">[] {
  const children = (report.children ?? []).map((child) => ({
    report: child,
    launches: 0,
    seconds: child.seconds,
  }));
  return [{ report, launches: 1, seconds: report.seconds - sum(children.map((child) => child.seconds)) }, ...children];
}

const instructionsOf = (object: Uint8Array) => disassemble(object).flatMap(({ instructions }) => instructions);

function charge({ report: { object, artifact }, hits }: SampledCode) {
  const entry = findSymbol(object, artifact.entry).offset;
  const [code, hitsAt] = [instructionsOf(object), (offset: number) => hits.get(offset - entry) ?? 0];
  return { instructions: chargeInstructions(code, hitsAt), samples: sum(code.map(({ offset }) => hitsAt(offset))) };
}

function mergeSpans(probed: ProbeResults[]): Profile["timestamps"] {
  const all = probed.flatMap(({ spans }) => spans).sort((a, b) => a.start - b.start);
  const origin = all[0]?.start;
  if (origin === undefined) return undefined;
  const threads = new Map<number, number>();
  const spans = all.map((span) => {
    const thread = entryOf(threads, span.thread, () => threads.size);
    return { ...span, thread, start: span.start - origin, end: span.end - origin };
  });
  return { isComplete: probed.every(({ hasAllSpans }) => hasAllSpans), spans };
}

/** Each place's share of all the time, and the hottest code's instructions. */
function chargeSamples(codes: SampledCode[], hottest: SampledCode) {
  const charged = new Map(
    codes.filter((code) => code === hottest || code.hits.size > 0).map((code) => [code, charge(code)]),
  );
  // Code that ran too briefly for a sample is taken to spend its time as the rest does.
  const sampledSeconds = sum([...charged].map(([code, { samples }]) => (samples > 0 ? code.seconds : 0))) || 1;
  const weighted = [...charged].flatMap(([code, { instructions }]) =>
    instructions.map((instruction) => ({ ...instruction, share: (instruction.share * code.seconds) / sampledSeconds })),
  );
  const samples = sum([...charged.values()].map((each) => each.samples));
  return { weighted, instructions: charged.get(hottest)?.instructions ?? [], samples };
}

export function summariseProfile(survey: SourceBlock[], codes: SampledCode[], probed: ProbeResults[]): Profile {
  const hottest = hottestCode(codes.filter(({ launches }) => launches > 0));
  const seconds = sum(codes.map((code) => code.seconds));
  const cycles = survey.map(({ id }) => sum(probed.map((each) => each.cycles[id] ?? 0)));
  const { request, object } = hottest.report;
  const { weighted, instructions, samples } = request.gpu
    ? { ...spreadCycles(survey, cycles, instructionsOf(object)), samples: 0 }
    : chargeSamples(codes, hottest);
  const counts = survey.map(({ id }) => ({
    executions: sum(probed.map((each) => each.counts[id]?.executions ?? 0)),
    lanes: sum(probed.map((each) => each.counts[id]?.lanes ?? 0)),
  }));
  return {
    ...summariseCode(hottest.report),
    threads: hottest.report.threads,
    launches: sum(codes.map(({ launches }) => launches)),
    seconds,
    samples,
    borrowedShare: sum(weighted.map(({ share, isBorrowed }) => (isBorrowed ? share : 0))),
    ...chargeSource(survey, counts, weighted, seconds),
    instructions,
    timestamps: mergeSpans(probed),
  };
}
