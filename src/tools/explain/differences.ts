/** Marks what a pass changed in a listing. */
import diffSequences from "diff-sequences";
import { entryOf } from "../../support/maps.js";
import type { Row } from "../code-page.js";
import type { ListingLine } from "./listing.js";

/** Aligning two listings takes their length times their difference, so past this it is given up. */
const MOST_COMPARISONS = 2e7;

class TooDifferent extends Error {}

/** LLVM renumbers unnamed values and attribute groups whenever one comes or goes, which is no change. */
const essence = ({ text }: ListingLine) => text.replace(/[%#]\d+\b|^\d+:/g, "%");

export function markDifferences(before: ListingLine[], after: ListingLine[]): Row[] {
  const ids = new Map<string, number>();
  const idOf = (line: ListingLine) => entryOf(ids, essence(line), () => ids.size);
  const old = before.map(idOf);
  const known = ids.size;
  const current = after.map(idOf);

  const kept = ({ text, source }: ListingLine): Row => ({ text, from: source && [source] });
  const added = (line: ListingLine): Row => ({ ...kept(line), margin: "+", tone: "good" });
  const removed = (line: ListingLine): Row => ({ ...kept(line), margin: "−", tone: "bad" });
  const runs: Row[][] = [];
  let [oldDone, currentDone, comparisons] = [0, 0, 0];
  const isCommon = (oldIndex: number, currentIndex: number) => {
    if (++comparisons > MOST_COMPARISONS) throw new TooDifferent();
    return old[oldIndex] === current[currentIndex];
  };
  const onCommon = (length: number, oldStart: number, currentStart: number) => {
    runs.push(before.slice(oldDone, oldStart).map(removed), after.slice(currentDone, currentStart).map(added));
    [oldDone, currentDone] = [oldStart + length, currentStart + length];
    runs.push(after.slice(currentStart, currentDone).map(kept));
  };
  try {
    diffSequences.default(old.length, current.length, isCommon, onCommon);
  } catch (error) {
    if (!(error instanceof TooDifferent)) throw error;
    return after.map((line, index) => ((current[index] ?? 0) < known ? kept(line) : added(line)));
  }
  onCommon(0, old.length, current.length);
  return runs.flat();
}
