/** Colour, numbers and tables for people. Colour appears only on a terminal. */
import { stripVTControlCharacters, styleText } from "node:util";

type Style = Parameters<typeof styleText>[0];

export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  // Node's own check of the stream looks only at standard output.
  const options = { validateStream: false };
  return stream.isTTY && stream.hasColors() ? styleText(style, text, options) : text;
}

const TIME_UNITS = [
  ["s", 1],
  ["ms", 1e-3],
  ["µs", 1e-6],
] as const;

/** Three significant digits in the unit that suits them: `1.25 ms`. */
export function formatSeconds(seconds: number): string {
  const rounded = Number(seconds.toPrecision(3));
  const [unit, scale] = TIME_UNITS.find(([, least]) => rounded >= least) ?? ["ns", 1e-9];
  return `${Number((rounded / scale).toPrecision(3))} ${unit}`;
}

export const formatInteger = (amount: number | bigint): string => String(amount).replace(/\B(?=(\d{3})+$)/g, ",");

/** A share from 0 to 1, as a percentage. */
export const formatShare = (share: number, digits = 1): string => `${(100 * share).toFixed(digits)}%`;

/** `1 kernel`, `2,048 kernels`. */
export function count(amount: number | bigint, noun: string): string {
  return `${formatInteger(amount)} ${noun}${Number(amount) === 1 ? "" : "s"}`;
}

/** Lines up columns. `alignment` has an `l` or an `r` for each; the default is `l`. */
export function formatTable(rows: string[][], alignment = ""): string {
  const widthOf = (cell: string) => stripVTControlCharacters(cell).length;
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  }
  const pad = (cell: string, column: number) => {
    const padding = " ".repeat((widths[column] ?? 0) - widthOf(cell));
    return alignment[column] === "r" ? padding + cell : cell + padding;
  };
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}
