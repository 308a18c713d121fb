/** Picks points of the pipeline by name, and says how long its passes took. */
import { InputError } from "../../support/errors.js";
import { sum } from "../../support/statistics.js";
import { suggest } from "../../support/suggest.js";
import { formatShare, formatTable, paint } from "../../support/terminal.js";
import type { Stage } from "./trace-passes.js";

export interface Snapshot {
  /** Such as `after inline`. */
  title: string;
  /** Its place in the pipeline: how many passes have run. */
  position: number;
  ir: string;
}

const ALIASES: Record<string, string> = {
  "before-link": "before:link-builtins",
  "after-link": "after:link-builtins",
  "after-codegen": "after:generate-code",
};

export const POINTS_HELP = `${Object.keys(ALIASES).join(", ")}, before:PASS, after:PASS, PASS (both) or all`;

/** `all` is the IR after each pass that changed it. */
export function selectSnapshots(stages: Stage[], point: string): Snapshot[] {
  const snapshot = (side: string, index: number): Snapshot[] => {
    const position = side === "before" ? index : index + 1;
    const ir = stages.slice(0, position).findLast((stage) => stage.ir !== undefined)?.ir;
    return ir === undefined ? [] : [{ title: `${side} ${stages[index]?.pass}`, position, ir }];
  };
  if (point === "all") return stages.flatMap(({ ir }, index) => (ir === undefined ? [] : snapshot("after", index)));

  const [, side, pass] =
    /^(?:(before|after):)?(.*)$/s.exec(Object.hasOwn(ALIASES, point) ? `${ALIASES[point]}` : point) ?? [];
  const sides = side ? [side] : ["before", "after"];
  const found = stages.flatMap((stage, index) =>
    stage.pass === pass ? sides.flatMap((each) => snapshot(each, index)) : [],
  );
  if (found.length > 0) return found;
  const passes = stages.map((stage) => stage.pass);
  throw new InputError(
    `there is no IR at "${point}"; give ${POINTS_HELP}. The passes that ran are ${passes.join(", ")}${suggest(pass ?? point, passes)}`,
  );
}

export function describeTimes(stages: Stage[]): string {
  const total = sum(stages.map(({ milliseconds }) => milliseconds));
  const rows = [...stages, { pass: "total", milliseconds: total }].map(({ pass, milliseconds }) => [
    milliseconds.toFixed(2),
    formatShare(milliseconds / total),
    pass,
  ]);
  return formatTable([["ms", "share", "pass"].map((text) => paint("bold", text)), ...rows], "rr");
}
