/**
 * Turns the records that printf leaves into text. It comes work-item by work-item, each in the order of its calls,
 * so the output is the same at every tier and on any number of threads.
 */

import koffi from "koffi";
import { type Conversion, PRINTF_HEADER_WORDS, type PrintfFormat } from "../opencl/printf-format.js";
import { present } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";

let snprintf: ((...values: unknown[]) => number) | undefined;
/** Room for the widest field, the longest precision and the digits of the largest double. */
const field = Buffer.allocUnsafe(2 ** 17);

/** JavaScript rounds ties and spells exponents in other ways than C. */
function formatInC(format: string, type: string, value: unknown): string {
  snprintf ??= koffi.load(null).func("int snprintf(void *, size_t, const char *, ...)");
  return field.toString("latin1", 0, snprintf(field, field.length, format, type, value));
}

function pad(text: string, style: string): string {
  const width = Number(/^[-+ #0]*(\d*)/.exec(style)?.[1]);
  return style.includes("-") ? text.padEnd(width) : text.padStart(width);
}

function formatWord({ style, bits, letter, takes }: Conversion, records: Buffer, at: number): string {
  if (takes === "float") {
    const value = records.readDoubleLE(at);
    // The sign of a NaN may differ between tiers.
    return formatInC(`%${style}${letter}`, "double", Number.isNaN(value) ? Number.NaN : value);
  }
  if (letter === "c") return pad(records.toString("latin1", at, at + 1), style);
  if (letter === "p") return pad(`0x${records.readBigUInt64LE(at).toString(16)}`, style);
  const isSigned = letter === "d" || letter === "i";
  const value =
    bits === 64
      ? records[isSigned ? "readBigInt64LE" : "readBigUInt64LE"](at)
      : records[isSigned ? "readIntLE" : "readUIntLE"](at, bits / 8);
  if (style === "" && (isSigned || letter === "u")) return String(value);
  return formatInC(`%${style}l${letter}`, isSigned ? "int64_t" : "uint64_t", value);
}

/** The size of a record without its strings. */
const fixedBytesOf = (format: PrintfFormat): number =>
  8 * format.reduce((words, piece) => words + (typeof piece === "string" ? 0 : piece.lanes), PRINTF_HEADER_WORDS);

function formatRecord(format: PrintfFormat, records: Buffer, start: number): string {
  let at = start + 8 * PRINTF_HEADER_WORDS;
  let stringAt = start + fixedBytesOf(format);
  let text = "";
  for (const piece of format) {
    if (typeof piece === "string") {
      text += piece;
    } else if (piece.takes === "string") {
      const length = records.readUInt32LE(at);
      const precision = piece.style.split(".")[1] ?? length;
      text += pad(records.toString("latin1", stringAt, stringAt + Math.min(length, Number(precision))), piece.style);
      stringAt += length;
      at += 8;
    } else {
      for (let lane = 0; lane < piece.lanes; lane++, at += 8)
        text += (lane ? "," : "") + formatWord(piece, records, at);
    }
  }
  return text;
}

/** Output is handed on in pieces of about this many bytes, since a few records can make a great deal of it. */
const PIECE_BYTES = 2 ** 20;

/** Where each call's record starts, in the order of the work-items. There may be tens of millions. */
function orderCalls(formats: PrintfFormat[], records: Buffer): Uint32Array {
  const starts = new Uint32Array(records.length / (8 * PRINTF_HEADER_WORDS));
  const itemAt = (start: number) => records.readUIntLE(start + 8, 6);
  let [count, lastItem, isSorted] = [0, 0, true];
  const leastBytes = formats.map(fixedBytesOf);
  for (let start = 0, bytes = 0; start < records.length; start += bytes) {
    // A launch that was stopped may have written any part of a record.
    bytes = records.readUInt32LE(start);
    const least = leastBytes[records.readUInt32LE(start + 4)];
    const isRecord = least !== undefined && bytes >= least && bytes % 8 === 0 && start + bytes <= records.length;
    if (!isRecord) bytes = 8;
    if (!isRecord || itemAt(start) === 0) continue;
    starts[count++] = start;
    isSorted &&= itemAt(start) >= lastItem;
    lastItem = itemAt(start);
  }
  const calls = starts.subarray(0, count);
  return isSorted ? calls : calls.sort((first, second) => itemAt(first) - itemAt(second) || first - second);
}

/** Gives the number of calls that are left out because the text has reached its limit. */
export function printRecords(formats: PrintfFormat[], records: Buffer, print: (output: Buffer) => void): number {
  if (records.length === 0) return 0;
  const calls = orderCalls(formats, records);
  let [text, printed, left] = ["", 0, calls.length];
  for (const start of calls) {
    const more = formatRecord(present(formats[records.readUInt32LE(start + 4)], "a format"), records, start);
    printed += more.length;
    if (printed > LIMITS.printedBytes) break;
    text += more;
    left--;
    if (text.length < PIECE_BYTES) continue;
    print(Buffer.from(text, "latin1"));
    text = "";
  }
  if (text) print(Buffer.from(text, "latin1"));
  return left;
}
