/** Sets a buffer against the values that were expected of it. */
import { SCALARS, type Scalar, type Scalars } from "./scalars.js";

export interface Tolerance {
  /** How far a float may be off, as a share of the largest finite expected magnitude. */
  relative: number;
  /** The share of scalars that may differ. */
  outliers: number;
}

export const DEFAULT_TOLERANCE: Tolerance = { relative: 1e-5, outliers: 0 };

export interface Comparison {
  agrees: boolean;
  compared: number;
  differing: number;
  /** The first few that differ. */
  examples: { index: number; actual: Scalar; expected: Scalar }[];
}

const EXAMPLES = 5;

/** Both have the same element type and length. A NaN equals a NaN. */
export function compare(actual: Scalars, expected: Scalars, { relative, outliers }: Tolerance): Comparison {
  const compared = expected.length * expected.slots.filter((slot) => !slot.isPadding).length;
  const examples: Comparison["examples"] = [];
  if (Buffer.compare(actual.bytes, expected.bytes) === 0) return { agrees: true, compared, differing: 0, examples };

  let largest = 0;
  expected.forEachUsed((value, { scalar }) => {
    if (SCALARS[scalar].isFloat && Number.isFinite(value)) largest = Math.max(largest, Math.abs(Number(value)));
  });

  let differing = 0;
  for (let index = 0; index < expected.count; index++) {
    const got = actual.get(index);
    const wanted = expected.get(index);
    if (got === wanted || Object.is(got, wanted)) continue;
    const { scalar, isPadding } = expected.slot(index);
    if (isPadding || (SCALARS[scalar].isFloat && Math.abs(Number(got) - Number(wanted)) <= relative * largest))
      continue;
    if (differing++ < EXAMPLES) examples.push({ index, actual: got, expected: wanted });
  }
  return { agrees: differing <= outliers * compared, compared, differing, examples };
}
