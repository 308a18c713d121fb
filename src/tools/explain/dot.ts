/** Control-flow graphs in Graphviz's DOT language. */
import type { Listing, ListingBlock } from "./listing.js";

const escapeText = (text: string) => text.replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;");

/** One graph, with a cluster for each function. */
export function toDot({ lines, functions }: Listing, title: string, withInstructions: boolean): string {
  const labelOf = ({ name, first, end }: ListingBlock) => {
    if (!withInstructions) return escapeText(name);
    const rows = [`${name}:`, ...lines.slice(first, end).map(({ text }) => text)];
    return rows.map((row) => `${escapeText(row)}\\l`).join("");
  };
  const clusters = functions.flatMap(({ name, blocks }, index) => {
    const ids = new Map(blocks.map((block, position) => [block.name, `f${index}b${position}`]));
    return [
      `  subgraph cluster${index} {`,
      `    label="${escapeText(name)}";`,
      ...blocks.flatMap((block) => [
        `    ${ids.get(block.name)} [label="${labelOf(block)}"];`,
        ...[...new Set(block.successors)].map((successor) => `    ${ids.get(block.name)} -> ${ids.get(successor)};`),
      ]),
      "  }",
    ];
  });
  return [`digraph "${escapeText(title)}" {`, '  node [shape=box, fontname="monospace"];', ...clusters, "}"].join("\n");
}
