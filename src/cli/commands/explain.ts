/** `glasscl explain`: what the vectoriser did on each line and why, and the IR after each pass. */
import { join } from "node:path";
import type { Command } from "commander";
import type { RunReport } from "../../runtime/device-kernel.js";
import { writeOutput } from "../../support/files.js";
import { toDot } from "../../tools/explain/dot.js";
import { explainRun } from "../../tools/explain/explain.js";
import { readListing } from "../../tools/explain/listing.js";
import { describeExplanation } from "../../tools/explain/report.js";
import { describeTimes, POINTS_HELP, type Snapshot, selectSnapshots } from "../../tools/explain/stages.js";
import type { Stage } from "../../tools/explain/trace-passes.js";
import type { ProgramRecord } from "../../tools/host/record.js";
import { hottestCode, mergeKernels } from "../../tools/host/summary.js";
import { Sources } from "../../tools/sources.js";
import { printResult } from "../flags.js";
import { addSubject, collect, type SubjectFlags, subjectAction, watchProgram, withSubject } from "../subject.js";

interface Flags extends SubjectFlags {
  html?: string;
  dumpIr?: string[];
  dumpCfg?: string[];
  instructions: boolean;
  timePasses?: boolean;
  output?: string;
}

function makeDumps(kernel: string, stages: Stage[], { dumpIr = [], dumpCfg = [], instructions }: Flags) {
  const at = (points: string[]) => points.flatMap((point) => selectSnapshots(stages, point));
  const nameOf = ({ position, title }: Snapshot) =>
    `${kernel}.${String(position).padStart(2, "0")}.${title.replace(/[^\w-]/g, "-")}`;
  return [
    ...at(dumpIr).map((snapshot) => ({ name: `${nameOf(snapshot)}.ll`, text: `; ${snapshot.title}\n${snapshot.ir}` })),
    ...at(dumpCfg).map((snapshot) => ({
      name: `${nameOf(snapshot)}.dot`,
      text: `${toDot(readListing(snapshot.ir), `${kernel} ${snapshot.title}`, instructions)}\n`,
    })),
  ];
}

/** Writes the files for one kernel, and gives what is to be printed. */
async function explainKernel(program: ProgramRecord, report: RunReport, flags: Flags) {
  const { html, dumpIr, dumpCfg, timePasses, output } = flags;
  const passes = html || dumpIr || dumpCfg ? "ir" : timePasses ? "times" : undefined;
  const explanation = await explainRun(program, report, { passes, assembly: html !== undefined });
  const { stages = [], assembly: _, ...summary } = explanation;
  const sources = new Sources(program);
  const dumps = makeDumps(summary.kernel, stages, flags);
  if (output) for (const { name, text } of dumps) writeOutput(join(output, name), text);
  if (html) {
    const { explanationPage } = await import("../../tools/explain/page.js");
    writeOutput(html, explanationPage(explanation, sources));
  }

  const printed = output || dumps.length === 0 ? undefined : dumps;
  const times = timePasses ? stages.map(({ pass, milliseconds }) => ({ pass, milliseconds })) : undefined;
  // Dumps are for other programs to read, so they have standard output to themselves.
  if (printed && times && !flags.json) console.error(describeTimes(times));
  const parts = printed?.map(({ text }) => text.trimEnd()) ?? [
    describeExplanation(explanation, sources),
    times ? describeTimes(times) : [],
  ];
  return { data: { ...summary, passes: times, dumps: printed }, text: parts.flat().join("\n\n") };
}

function file(path: string, flags: Flags): Promise<void> {
  return withSubject(path, flags, async (launch, signal) => {
    const { data, text } = await explainKernel(launch.program, await launch.runUntilHot(signal), flags);
    printResult(flags, data, () => text);
  });
}

/** The page is of the first kernel, which took the most time. */
async function program(words: string[], flags: Flags): Promise<void> {
  const kernels: Awaited<ReturnType<typeof explainKernel>>[] = [];
  for (const { codes, program } of mergeKernels(await watchProgram(words, flags))) {
    const html = kernels.length === 0 ? flags.html : undefined;
    kernels.push(await explainKernel(program, hottestCode(codes).report, { ...flags, html }));
  }
  printResult(flags, { kernels: kernels.map(({ data }) => data) }, () => kernels.map(({ text }) => text).join("\n\n"));
  if (flags.html && kernels.length > 1)
    console.error(`${flags.html} shows ${kernels[0]?.data.kernel}; --kernel chooses another`);
}

export function define(command: Command): void {
  addSubject(command)
    .description("Say what the vectoriser did on each line of a hot kernel and why, the costly lines first.")
    .option("--html <FILE>", "write a page with the source, the IR after each pass, the graphs and the assembly")
    .option("--dump-ir <POINT>", `print the IR at ${POINTS_HELP}`, collect)
    .option("--dump-cfg <POINT>", "print the control-flow graph at such a point, in Graphviz's DOT", collect)
    .option("--no-instructions", "leave the instructions out of the graph")
    .option("-o, --output <DIR>", "write each dump to a file in this folder")
    .option("--time-passes", "show how long each pass takes")
    .action(subjectAction({ file, program }));
}
