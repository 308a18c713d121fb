/** Sets the buffers that one code left against those that the scalar code left, bit for bit. */
import { present } from "../../support/errors.js";
import { count } from "../../support/terminal.js";
import type { Scalars } from "../subject/scalars.js";

/** The contents of the output buffers, by name. */
export type Results = Map<string, Scalars>;

/** Any NaN equals any other, but 0 is not -0. Padding may hold anything. */
export function findDifference(actual: Results, expected: Results): string | undefined {
  for (const [name, got] of actual) {
    const wanted = present(expected.get(name));
    if (Buffer.compare(got.bytes, wanted.bytes) === 0) continue;
    const differing: number[] = [];
    for (let index = 0; index < wanted.count; index++) {
      if (!Object.is(got.get(index), wanted.get(index)) && !wanted.slot(index).isPadding) differing.push(index);
    }
    const [first] = differing;
    if (first === undefined) continue;
    const show = (scalars: Scalars) => (Object.is(scalars.get(first), -0) ? "-0" : scalars.get(first));
    const share = `${differing.length} of ${count(wanted.count, "scalar")}`;
    return `${name} differs in ${share}; at ${first} it has ${show(got)}, and the scalar code gave ${show(wanted)}`;
  }
  return undefined;
}
