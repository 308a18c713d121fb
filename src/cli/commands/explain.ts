/** `glasscl explain`: what the vectoriser did on each line and why, and the IR after each pass. */
import { join } from "node:path";
import type { Command } from "commander";
import { writeOutput } from "../../support/files.js";
import { toDot } from "../../tools/explain/dot.js";
import { explain } from "../../tools/explain/explain.js";
import { readListing } from "../../tools/explain/listing.js";
import { describeExplanation } from "../../tools/explain/report.js";
import { describeTimes, POINTS_HELP, type Snapshot, selectSnapshots } from "../../tools/explain/stages.js";
import type { Stage } from "../../tools/explain/trace-passes.js";
import { Sources } from "../../tools/sources.js";
import { printResult } from "../flags.js";
import { addSubject, collect, type SubjectFlags, withSubject } from "../subject.js";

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

function show(path: string, flags: Flags): Promise<void> {
  return withSubject(path, flags, async (launch, signal) => {
    const { html, dumpIr, dumpCfg, timePasses, output } = flags;
    const passes = html || dumpIr || dumpCfg ? "ir" : timePasses ? "times" : undefined;
    const explanation = await explain(launch, { passes, assembly: html !== undefined, signal });
    const { stages = [], assembly: _, ...summary } = explanation;
    const sources = new Sources(launch.program);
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
    printResult(flags, { ...summary, passes: times, dumps: printed }, () => {
      if (printed)
        return printed
          .map(({ text }) => text)
          .join("\n")
          .trimEnd();
      return [describeExplanation(explanation, sources), ...(times ? [describeTimes(times)] : [])].join("\n\n");
    });
  });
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
    .action(show);
}
