/** What the checker reports. It is plain data, and the form of `--json`. */
import type { Frame, MemoryObject } from "./tables.js";

/** Each kind of finding, with the check that it belongs to. */
export const KINDS = {
  "out-of-bounds": "memory",
  "null-pointer": "memory",
  misaligned: "memory",
  "read-only": "memory",
  "write-only": "memory",
  "image-coordinates": "memory",
  race: "races",
  divergence: "barriers",
  "async-copy": "barriers",
  uninitialized: "uninitialized",
  unordered: "order",
  api: "api",
} as const;
export type Kind = keyof typeof KINDS;
export type CheckName = (typeof KINDS)[Kind];
export const CHECKS = [...new Set(Object.values(KINDS))];

/** Host programs probe with calls that fail, so those are reported only on request. */
export const DEFAULT_CHECKS = CHECKS.filter((name) => name !== "api");

/** The ids have as many dimensions as the launch. */
export interface WorkItem {
  global: number[];
  group: number[];
  local: number[];
}

export interface SourceFrame extends Frame {
  /** The source line, and the one before it if that is only a comment. */
  text: string;
  comment?: string;
}

/** One side of a finding. */
export interface Side {
  message: string;
  /** The place, then each call on the way out to the kernel. A host's command has none. */
  stack: SourceFrame[];
  item?: WorkItem;
}

export interface Finding extends Side {
  kind: Kind;
  /** A finding about a host's call that runs no kernel has none. */
  kernel?: string;
  /** How often it happened. All else is about the first time. */
  count: number;
  /** `index` and `length` count elements, and `offset` and `bytes` count bytes. */
  variable?: {
    name: string;
    space: MemoryObject["space"];
    index: number;
    length: number;
    offset: number;
    bytes: number;
  };
  /** The other side of a race or a divergence, or where an uninitialised value came from. */
  other?: Side;
  hint?: string;
}

const placeOf = (side: Side | undefined) =>
  side && (side.stack.map(({ file, line, column }) => `${file}:${line}:${column}`).join() || side.message);

/** Findings with one key are repeats of each other. */
function keyOf(finding: Finding): string {
  const other = finding.kind === "uninitialized" ? undefined : finding.other;
  return JSON.stringify([
    finding.kind,
    finding.kernel,
    finding.stack[0]?.text,
    [placeOf(finding), placeOf(other)].sort(),
  ]);
}

/** Findings in the order in which they first came, with repeats folded into a count. */
export class Findings {
  readonly #known = new Map<string, Finding>();

  add(finding: Finding): void {
    const known = this.#known.get(keyOf(finding));
    if (known) known.count += finding.count;
    else this.#known.set(keyOf(finding), { ...finding });
  }

  get all(): Finding[] {
    return [...this.#known.values()];
  }
}
