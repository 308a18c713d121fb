/** The kinds of value that an option can have: how each is read from text, checked and described. */
import { delimiter } from "node:path";

export interface OptionType<T> {
  /** Stands for the value in `--help`. A toggle has none. */
  placeholder?: string;
  isPath?: boolean;
  /** Completes "must be ...". */
  expected: string;
  /** The value is a list, to which each use of the flag adds. */
  repeats?: boolean;
  /** Reads a flag's or a variable's text. `accepts` judges the result. */
  parse(written: string): unknown;
  accepts(value: unknown): value is T;
}

const parseNumber = (written: string) => (written.trim() === "" ? Number.NaN : Number(written));

const TOGGLE_WORDS = new Map(Object.entries({ 1: true, true: true, on: true, 0: false, false: false, off: false }));

export const toggle: OptionType<boolean> = {
  expected: "true or false",
  parse: (written) => TOGGLE_WORDS.get(written.toLowerCase()),
  accepts: (value) => typeof value === "boolean",
};

export function text(placeholder: string): OptionType<string> {
  return { placeholder, expected: "a string", parse: String, accepts: (value) => typeof value === "string" };
}

export function matching(placeholder: string, pattern: RegExp, expected: string): OptionType<string> {
  const accepts = (value: unknown): value is string => typeof value === "string" && pattern.test(value);
  return { placeholder, expected, parse: String, accepts };
}

export function path(placeholder: string): OptionType<string> {
  return {
    placeholder,
    isPath: true,
    expected: "a path",
    parse: String,
    accepts: (value): value is string => typeof value === "string" && value !== "",
  };
}

export function paths(placeholder: string): OptionType<string[]> {
  return {
    placeholder,
    expected: `a list of paths, which in text are separated by "${delimiter}"`,
    isPath: true,
    repeats: true,
    parse: (written) => written.split(delimiter),
    accepts: (value): value is string[] => Array.isArray(value) && value.every(path(placeholder).accepts),
  };
}

export function choice<const T extends string>(choices: readonly T[]): OptionType<T> {
  return {
    placeholder: choices.join("|"),
    expected: `one of ${choices.join(", ")}`,
    parse: String,
    accepts: (value): value is T => choices.some((known) => known === value),
  };
}

export function integer(least: number, most: number): OptionType<number> {
  return {
    placeholder: "N",
    expected: `a whole number from ${least} to ${most}`,
    parse: parseNumber,
    accepts: (value): value is number => Number.isInteger(value) && Number(value) >= least && Number(value) <= most,
  };
}

export function positiveNumber(placeholder: string): OptionType<number> {
  return {
    placeholder,
    expected: "a number above 0",
    parse: parseNumber,
    accepts: (value): value is number => Number.isFinite(value) && Number(value) > 0,
  };
}

export const size: OptionType<number> = {
  placeholder: "BYTES",
  expected: "a number of bytes, which in text may end in K, M or G",
  parse(written) {
    const [, digits = "", unit = ""] = /^(\d+(?:\.\d+)?)([KMG]?)$/.exec(written.toUpperCase()) ?? [];
    return Math.floor(parseNumber(digits) * 1024 ** ["", "K", "M", "G"].indexOf(unit));
  },
  accepts: (value): value is number => Number.isSafeInteger(value) && Number(value) >= 0,
};
