/** Covers the elements that some vectors' lanes use with few windows: runs of memory of one length. */
import { present } from "../../support/errors.js";
import { NONE, type Pick } from "./permute.js";

/** For each vector and lane, the number of its element. A lane that does not matter has none. */
export type Elements = readonly (readonly (number | undefined)[])[];

export function spanOf(elements: Elements): [first: number, last: number] {
  const used = elements.flat().filter((element) => element !== undefined);
  return used.length > 0 ? [Math.min(...used), Math.max(...used)] : [0, 0];
}

export class WindowPlan {
  /** The first element of each window, in order. */
  readonly starts: number[] = [];
  /** For each vector and lane, its place in the windows laid end to end. */
  readonly picks: Pick[][];
  /** Whether the windows lie within the span of the elements. */
  readonly staysInside: boolean;
  /** Whether two lanes use one element. */
  readonly hasShared: boolean;

  /** With `onGrid`, each window starts at a multiple of its length. */
  constructor(
    elements: Elements,
    readonly length: number,
    onGrid = false,
  ) {
    const used = elements.flat().filter((element) => element !== undefined);
    const [first, last] = spanOf(elements);
    const places = new Map<number | undefined, Pick>();
    for (const element of [...new Set(used)].sort((a, b) => a - b)) {
      if (element >= (this.starts.at(-1) ?? Number.NEGATIVE_INFINITY) + length)
        this.starts.push(onGrid ? element - (element % length) : Math.max(first, Math.min(element, last + 1 - length)));
      places.set(element, (this.starts.length - 1) * length + element - present(this.starts.at(-1)));
    }
    this.picks = elements.map((lanes) => lanes.map((element) => places.get(element) ?? NONE));
    this.staysInside = last - first + 1 >= length;
    this.hasShared = places.size < used.length;
  }

  /** The inverse of the picks: for each element of each window, the last lane that uses it, in vectors of a window's length. */
  sources(): Pick[][] {
    const { length } = this;
    const sources = this.starts.map(() => new Array<Pick>(length).fill(NONE));
    for (const [vector, picks] of this.picks.entries()) {
      for (const [lane, pick] of picks.entries())
        if (pick !== NONE) present(sources[Math.floor(pick / length)])[pick % length] = vector * length + lane;
    }
    return sources;
  }
}
