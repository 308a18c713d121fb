/** An explanation for the terminal. */
import { paint } from "../../support/terminal.js";
import { describeCode } from "../code-summary.js";
import { lineKey, type Sources } from "../sources.js";
import { type Explanation, KINDS, type LineRemark } from "./explain.js";

const COLOURS = { bad: "red", warning: "yellow", good: "green", muted: "dim" } as const;
const KIND_WIDTH = Math.max(...Object.keys(KINDS).map(({ length }) => length));

export function describeColumns({ columns }: LineRemark): string {
  const known = columns.filter((column) => column > 0);
  return known.length > 0 ? `column${known.length > 1 ? "s" : ""} ${known.join(", ")}` : "";
}

export function describeExplanation(explanation: Explanation, sources: Sources): string {
  const { kernel, tier, lines } = explanation;
  const paragraphs = lines.map((line) => {
    const remarks = line.remarks.map((remark) => {
      const kind = paint(COLOURS[KINDS[remark.kind]], remark.kind.padEnd(KIND_WIDTH));
      const columns = describeColumns(remark);
      return `  ${kind}  ${remark.reason}${columns && paint("dim", ` (${columns})`)}`;
    });
    return [`${paint("cyan", lineKey(line))}: ${sources.textOf(line).trim()}`, ...remarks].join("\n");
  });
  if (explanation.gpu) paragraphs.push("Code for a GPU does not go through the vectoriser.");
  else if (tier === "scalar" && lines.length === 0) paragraphs.push("The scalar tier does not run the vectoriser.");
  else if (explanation.block.lanes > 1) {
    paragraphs.push(paint("dim", "What other lines compute is done on whole vectors, or once for all work-items."));
  }
  return [`${paint("bold", kernel)}: ${describeCode(explanation)}`, ...paragraphs].join("\n\n");
}
