/** How a trace is put into words, in the terminal and on the page alike. */
import type { Trace, TraceCause, TraceLine } from "./trace.js";

export const EFFECTS: Record<TraceCause["effect"], string> = {
  copied: "a marker put into it comes out in this line",
  changes: "with it changed or dropped, this line changes or goes",
  suffices: "it is one of several elements that each bring this line about, and without them all the line goes",
  resembles: "this line has its text, but the generator accepts no change to it",
  untested: "the generator accepts no change to it, so it may matter",
};

/** What is known about where a line comes from, apart from its fields. */
export function describeOrigin(
  { kind, record, evidence, causes }: TraceLine,
  { records, causes: allCauses }: Trace,
): string {
  const name = records[record ?? -1]?.name;
  if (kind === "fixed") {
    const input = evidence === "confirmed" ? "an input without records" : "the least input that the generator accepts";
    return `Fixed text of the generator (${evidence}: it is printed even for ${input}).`;
  }
  if (kind === "untraced")
    return "Not traced: no experiment tied it to one record. In the map of a large input, --why tries harder.";
  const isFixed = causes?.length === 0;
  if (kind === "shared") {
    const what = isFixed ? "Fixed text of the generator, printed" : "Printed";
    return `${what} once for several records. ${name} is the first that needs it.`;
  }
  const proof = evidence === "confirmed" ? "confirmed: it goes with the record" : "inferred";
  if (isFixed) return `Fixed text that the generator prints for ${name} (${proof}). No field that is set changes it.`;
  if (causes?.every((index) => allCauses[index]?.effect === "untested")) {
    return `Made for ${name} (${proof}). It is fixed text of the generator, unless a field that cannot be varied shapes it.`;
  }
  return `Made for ${name} (${proof}).${causes ? "" : " Ask with --why for its fields."}`;
}

/** A value on one line of bounded length. */
export function abbreviate(value: string, length = 100): string {
  const line = value.replace(/\s+/g, " ").trim();
  return line.length > length ? `${line.slice(0, length - 1)}…` : line;
}

/** The places that a value passes, and then how the record inherits the first of them. */
export function describeSteps({ steps, through }: TraceCause) {
  const seen = new Set(steps.map(({ file, line }) => `${file}:${line}`));
  return [...steps, ...through.filter(({ file, line }) => !seen.has(`${file}:${line}`))].map((step) => ({
    ...step,
    description: `${step.description}${step.within ? `, in ${step.within}` : ""}`,
  }));
}
