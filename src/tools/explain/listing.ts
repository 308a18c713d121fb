/** Reads printed IR as the tools show it: each line with its source line, and each function with its blocks. */
import type { SourceLine } from "../sources.js";

export interface ListingLine {
  /** Without its metadata. */
  text: string;
  source?: SourceLine;
}

export interface ListingBlock {
  name: string;
  /** Its instructions are the lines from `first` to `end` - 1. */
  first: number;
  end: number;
  successors: string[];
}

export interface Listing {
  lines: ListingLine[];
  functions: { name: string; blocks: ListingBlock[] }[];
}

const NAME = String.raw`"[^"]*"|[-\w$.]+`;
const DEFINITION = new RegExp(`^define [^@]*@(${NAME})`);
const LABEL = new RegExp(`^(${NAME}):`);
const SUCCESSOR = new RegExp(`label %(${NAME})`, "g");
const ATTACHMENT = /,? ![\w.]+ !\d+/g;
const NOISE = /^(?:[!;]|attributes |source_filename |target |\s+#dbg_)/;

/** LLVM prints a quote, a backslash and each byte past ASCII as `\XX`. */
function unescapeText(printed: string): string {
  const bytes = printed.replace(/\\(\\|[\dA-F]{2})/g, (_, code) =>
    code === "\\" ? code : String.fromCharCode(Number.parseInt(code, 16)),
  );
  return Buffer.from(bytes, "latin1").toString();
}

function locationReader(printed: string[]): (id: string | undefined) => SourceLine | undefined {
  const nodes = new Map<string | undefined, string>();
  for (const line of printed) if (line.startsWith("!")) nodes.set(line.slice(1, line.indexOf(" ")), line);
  const follow = (node: string | undefined, field: RegExp) => nodes.get(field.exec(node ?? "")?.[1]);
  const files = new Map<string | undefined, string>();
  return (id) => {
    const node = nodes.get(id);
    const line = Number(/\bline: (\d+)/.exec(node ?? "")?.[1]);
    if (!line) return undefined;
    const scope = follow(node, /\bscope: !(\d+)/);
    if (!files.has(scope)) {
      files.set(scope, unescapeText(/filename: "([^"]*)"/.exec(follow(scope, /\bfile: !(\d+)/) ?? "")?.[1] ?? ""));
    }
    return { file: files.get(scope) ?? "", line };
  };
}

export function readListing(ir: string): Listing {
  const printed = ir.split("\n");
  const locate = locationReader(printed);
  const { lines, functions }: Listing = { lines: [], functions: [] };
  let blocks: ListingBlock[] | undefined;
  for (const line of printed) {
    if (NOISE.test(line) || (line === "" && (blocks || !lines.at(-1)?.text))) continue;
    const defined = DEFINITION.exec(line)?.[1];
    const label = blocks && LABEL.exec(line)?.[1];
    const isInstruction = blocks && !label && line !== "}";
    const text = label ? `${label}:` : line.replace(ATTACHMENT, "");
    if (blocks && (label || blocks.length === 0)) {
      const first = lines.length + (label ? 1 : 0);
      blocks.push({ name: label || "entry", first, end: first, successors: [] });
    }
    lines.push({ text, source: isInstruction ? locate(/!dbg !(\d+)/.exec(line)?.[1]) : undefined });

    const block = blocks?.at(-1);
    if (isInstruction && block) {
      block.end = lines.length;
      for (const [, name = ""] of line.matchAll(SUCCESSOR)) block.successors.push(name);
    } else if (defined) {
      blocks = [];
      functions.push({ name: unescapeText(defined.replaceAll('"', "")), blocks });
    } else if (line === "}") blocks = undefined;
  }
  return { lines, functions };
}
