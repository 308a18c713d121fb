/** Parses the format of a call to printf. Text is in Latin-1, one character a byte, so any encoding passes through. */
import { LIMITS } from "../support/limits.js";

export interface Conversion {
  /** As it was written: `%-8.3v4hlf`. */
  written: string;
  /** The flags, the width and the precision: `-8.3`. */
  style: string;
  /** 1, unless it has a vector specifier. */
  lanes: number;
  /** How many bits of an integer are shown. */
  bits: 8 | 16 | 32 | 64;
  letter: string;
  takes: "integer" | "float" | "string" | "pointer";
}

/**
 * What the runtime knows of a call. Its record starts with two 64-bit words: its size and the index of its format,
 * 32 bits each, then the work-item's linear id plus 1. Each lane of each conversion follows in 64 bits, as an integer,
 * a double, or the length of a string. The bytes of the strings come last.
 */
export type PrintfFormat = (string | Conversion)[];
export const PRINTF_HEADER_WORDS = 2;

const CONVERSION = /^%([-+ #0]*\d*(?:\.\d*)?)(?:v(2|3|4|8|16))?(hh|hl|h|ll|l|z)?([diouxXfFeEgGaAcsp])$/;
const BITS = { hh: 8, h: 16, hl: 32, l: 64, ll: 64, z: 64 } as const;

/** Gives the reason if the format is invalid. */
export function parsePrintfFormat(text: string): PrintfFormat | { problem: string } {
  const format: PrintfFormat = [];
  for (const [written] of text.matchAll(/[^%]+|%%|%[-+ #.*\dvhlz]*.?/gs)) {
    if (!written.startsWith("%") || written === "%%") {
      format.push(written === "%%" ? "%" : written);
      continue;
    }
    const [, style = "", lanes, length, letter] = CONVERSION.exec(written) ?? [];
    const isNumber = letter !== undefined && !"csp".includes(letter);
    if (!letter || (!isNumber && (lanes || length)) || (length === "hl" && !lanes)) {
      return { problem: `${JSON.stringify(written)} is not a conversion of OpenCL C's printf` };
    }
    if (style.match(/\d+/g)?.some((digits) => Number(digits) > LIMITS.printfField)) {
      return { problem: `${JSON.stringify(written)} has a width or a precision above ${LIMITS.printfField}` };
    }
    const takes = letter === "s" ? "string" : letter === "p" ? "pointer" : /[fega]/i.test(letter) ? "float" : "integer";
    const bits = length ? BITS[length as keyof typeof BITS] : 32;
    format.push({ written, style, lanes: Number(lanes ?? 1), bits, letter, takes });
  }
  return format;
}
