/**
 * Generated source, as a tree of text. Whatever keeps a kernel legal (a bound on an index, a barrier after a write) is
 * plain text inside a node, and each node lists only replacements that are as legal as itself.
 */

export type Part = string | number | Node;

export interface Node {
  parts: Part[];
  /** What may stand here instead, the simplest first. */
  simpler?: Part[][];
  /** Marks an expression in whose place any value of this type would be legal. */
  valueType?: string;
  /** Names that must not be mentioned once this node has gone. */
  binds?: string[];
}

export function code(text: TemplateStringsArray, ...values: (Part | Part[])[]): Node {
  return { parts: text.flatMap((piece, index) => [piece, values[index] ?? []].flat()) };
}

export function joined(parts: Part[], separator = ", "): Node {
  return { parts: parts.flatMap((part, index) => (index > 0 ? [separator, part] : [part])) };
}

/** A statement that may be dropped, or give way to one of its `bodies`. */
export function statement(text: Node, { binds, bodies = [] }: { binds?: string[]; bodies?: Node[] } = {}): Node {
  return { parts: ["\n", text, "\n"], simpler: [[], ...bodies.map((body) => [body])], binds };
}

export function print(part: Part): string {
  return typeof part === "object" ? part.parts.map(print).join("") : String(part);
}

/** A node and all below it, parents first. */
export function nodesOf(part: Part): Node[] {
  return typeof part === "object" ? [part, ...part.parts.flatMap(nodesOf)] : [];
}

export function mentions(text: string, name: string): boolean {
  return new RegExp(`\\b${name}\\b`).test(text);
}

/** Indents by braces, and drops empty lines. */
export function layOut(text: string): string {
  let depth = 0;
  const lines = text.split("\n").flatMap((untrimmed) => {
    const line = untrimmed.trim();
    if (line.startsWith("}")) depth--;
    const indented = `${"  ".repeat(depth)}${line}\n`;
    if (line.endsWith("{")) depth++;
    return line ? [indented] : [];
  });
  return lines.join("");
}
