/**
 * The fixed limits on what glasscl takes, as docs/limits.md lists them. Each is far above real use, and is there so that
 * a mistake is refused before it can cost much. The caps that a user may change are in the table of options.
 */
import { formatInteger } from "./terminal.js";

const [MiB, GiB] = [2 ** 20, 2 ** 30];

export const LIMITS = {
  /** Of a source, of all its headers together, and of a launch file, a .sim file or a file of IR. */
  textBytes: 64 * MiB,
  optionBytes: 2 ** 18,
  /** The most that Node reads at once. */
  dataBytes: 2 * GiB - 1,
  /** The most that one typed array holds in Node 20. */
  bufferBytes: 4 * GiB,
  /** Scalars in one element of a buffer that a file describes. */
  elementScalars: 2 ** 22,

  bracketDepth: 2048,
  /** Clang's stack, which bounds what nests without brackets: chains of operators, or of `else if`. */
  parserStackBytes: 256 * MiB,
  callDepth: 1024,
  /** Of a parameter's type, a launch file, a .npy header, a mangled name or a pipeline. */
  nesting: 64,
  /** In a parameter's type, counting those of its members. An array counts once. */
  typeMembers: 2 ** 16,
  /** Of one kernel, once every call is inlined. */
  instructions: 100_000_000,

  argumentBytes: MiB,
  /** A program's variables and constants together. */
  variableBytes: GiB,
  /** Of one work-item. */
  privateBytes: 256 * MiB,
  /** Of a variable. It is a page. */
  alignmentBytes: 4096,
  localBytes: 64 * MiB,
  /** Of all a group's work-items together, which a kernel with barriers keeps at once. */
  groupPrivateBytes: 4 * GiB,
  groupItems: 8192,
  launchItems: Number.MAX_SAFE_INTEGER,

  /** A width or a precision. */
  printfField: 65536,
  /** The text of one launch. */
  printedBytes: GiB,
  /** What one launch enqueues. */
  deviceQueueBytes: 64 * MiB,
  /** Enqueued commands that are not complete, and events, among all the descendants of one launch. */
  deviceCommands: 2 ** 20,
} as const;

/** `64 MiB` for a round number, and else every digit. */
export function formatBytes(bytes: number): string {
  if (bytes > 0 && bytes % GiB === 0) return `${formatInteger(bytes / GiB)} GiB`;
  return bytes > 0 && bytes % MiB === 0 ? `${bytes / MiB} MiB` : `${formatInteger(bytes)} bytes`;
}

/** `1 GiB of local memory, and the limit is 64 MiB`, or undefined within the limit. */
export function excess(limit: keyof typeof LIMITS, amount: number, what: string): string | undefined {
  if (amount <= LIMITS[limit]) return undefined;
  const format = limit.endsWith("Bytes") ? formatBytes : formatInteger;
  return `${format(amount)} ${what}, and the limit is ${format(LIMITS[limit])}`;
}
