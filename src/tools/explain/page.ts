/** An explanation as a page: the source, the IR after each pass, the control-flow graphs and the assembly. */
import { present } from "../../support/errors.js";
import { count } from "../../support/terminal.js";
import { assemblySheet, renderCodePage, type Sheet, type SourceNote } from "../code-page.js";
import { describeCode } from "../code-summary.js";
import { lineKey, type Sources } from "../sources.js";
import { markDifferences } from "./differences.js";
import { type Explanation, KINDS, type LineExplanation } from "./explain.js";
import { type Listing, readListing } from "./listing.js";
import { describeColumns } from "./report.js";
import { selectSnapshots } from "./stages.js";

function noteLine({ file, line, remarks }: LineExplanation): SourceNote {
  const { kind } = present(remarks[0]);
  const cards = remarks.map((remark) => ({
    title: [lineKey({ file, line }), describeColumns(remark)].filter(Boolean).join(", "),
    badge: { text: remark.kind, tone: KINDS[remark.kind] },
    text: remark.reason,
  }));
  return { file, line, margin: kind, tone: KINDS[kind], cards };
}

function graphSheet(title: string, { lines }: Listing, { blocks }: Listing["functions"][number]): Sheet {
  const positions = new Map(blocks.map(({ name }, position) => [name, position]));
  return {
    title,
    language: "text",
    rows: blocks.map(({ name, first, end }) => ({
      text: name,
      margin: count(end - first, "instruction"),
      from: lines.slice(first, end).flatMap(({ source }) => source ?? []),
    })),
    successors: blocks.map(({ successors }) => [...new Set(successors)].flatMap((name) => positions.get(name) ?? [])),
  };
}

export function explanationPage(explanation: Explanation, sources: Sources): string {
  const { kernel, lines, stages = [], assembly = [] } = explanation;
  const [listings, graphs]: [Sheet[], Sheet[]] = [[], []];
  let before: Listing | undefined;
  const shapes = new Map<string, string>();
  for (const { title, ir } of selectSnapshots(stages, "all")) {
    const listing = readListing(ir);
    const rows = markDifferences((before ?? listing).lines, listing.lines);
    // A pass may change only what the listing leaves out: attributes and metadata.
    if (!before || rows.some(({ tone }) => tone)) listings.push({ title: `IR ${title}`, language: "llvm", rows });
    before = listing;

    // The passes name what they make from a kernel after it: `saxpy.item`, `saxpy.run`.
    for (const func of listing.functions.filter(({ name }) => name === kernel || name.startsWith(`${kernel}.`))) {
      const graph = graphSheet(`${title}: ${func.name}`, listing, func);
      const shape = JSON.stringify(graph.successors);
      if (shapes.get(func.name) !== shape) graphs.push(graph);
      shapes.set(func.name, shape);
    }
  }
  return renderCodePage({
    title: `How ${kernel} was compiled`,
    subtitle: describeCode(explanation),
    sources,
    notes: lines.map(noteLine),
    columns: [listings, graphs, [assemblySheet(assembly.flatMap(({ instructions }) => instructions))]],
    start: lines[0],
  });
}
