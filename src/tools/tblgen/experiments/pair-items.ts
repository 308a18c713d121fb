/**
 * Pairs the items of two sequences in order. Generated code repeats itself so much that a shortest diff pairs one
 * record's text with another's, so items that occur once on each side are paired first, and then the gaps between them.
 */
import diffSequences from "diff-sequences";
import { present } from "../../../support/errors.js";

/** A stretch of lines, and what it is compared by. */
export interface Item {
  start: number;
  end: number;
  key: string;
}

export type Pair = [Item, Item];

/** Past this many cells a gap without a unique item is left unpaired, since its diff takes quadratic time. */
const LARGEST_DIFF = 4_000_000;

export const rekey = (items: Item[], keyOf: (key: string) => string): Item[] =>
  items.map(({ start, end, key }) => ({ start, end, key: keyOf(key) }));

/** The items that occur exactly once on each side, in the order of the left, wherever they are on the right. */
export function pairUnique(left: Item[], right: Item[]): Pair[] {
  const [ours, theirs] = [left, right].map((items) => {
    const unique = new Map<string, Item | undefined>();
    for (const item of items) unique.set(item.key, unique.has(item.key) ? undefined : item);
    return unique;
  });
  const pairs: Pair[] = [];
  for (const [key, item] of present(ours)) {
    const counterpart = item && theirs?.get(key);
    if (item && counterpart) pairs.push([item, counterpart]);
  }
  return pairs;
}

/** A longest common subsequence. */
function pairCommon(left: Item[], right: Item[]): Pair[] {
  const pairs: Pair[] = [];
  const isCommon = (x: number, y: number) => left[x]?.key === right[y]?.key;
  diffSequences.default(left.length, right.length, isCommon, (length, x, y) => {
    for (let offset = 0; offset < length; offset++) pairs.push([present(left[x + offset]), present(right[y + offset])]);
  });
  return pairs;
}

/** Each of `loosenings` makes the keys coarser, for a gap where the finer ones find no unique item. */
export function pairInOrder(
  left: Item[],
  right: Item[],
  loosenings: ((key: string) => string)[],
  pairs: Pair[] = [],
): Pair[] {
  const shorter = Math.min(left.length, right.length);
  let [head, tail] = [0, 0];
  const pairIfEqual = (at: number) => {
    const [a, b] = [present(left.at(at)), present(right.at(at))];
    return a.key === b.key && pairs.push([a, b]);
  };
  while (head < shorter && pairIfEqual(head)) head++;
  while (head + tail < shorter && pairIfEqual(-1 - tail)) tail++;
  if (head + tail === shorter) return pairs;
  const [a, b] = [left.slice(head, left.length - tail), right.slice(head, right.length - tail)];

  const unique = pairUnique(a, b);
  const [loosen, ...looser] = loosenings;
  if (unique.length === 0 && loosen) return pairInOrder(rekey(a, loosen), rekey(b, loosen), looser, pairs);
  const inRightOrder = unique.map(([, item]) => item).sort((x, y) => x.start - y.start);
  const isDiffed = unique.length === 0 && a.length * b.length <= LARGEST_DIFF;
  const anchors = isDiffed
    ? pairCommon(a, b)
    : pairCommon(
        unique.map(([item]) => item),
        inRightOrder,
      );
  if (anchors.length === 0) return pairs;

  let [aNext, bNext] = [0, 0];
  for (const anchor of anchors) {
    const [aEnd, bEnd] = [a.indexOf(anchor[0], aNext), b.indexOf(anchor[1], bNext)];
    if (aEnd > aNext && bEnd > bNext) pairInOrder(a.slice(aNext, aEnd), b.slice(bNext, bEnd), loosenings, pairs);
    pairs.push(anchor);
    [aNext, bNext] = [aEnd + 1, bEnd + 1];
  }
  return pairInOrder(a.slice(aNext), b.slice(bNext), loosenings, pairs);
}

/** What is in no pair, on each side. */
export function findUnpaired(left: Item[], right: Item[], pairs: Pair[]): [Item[], Item[]] {
  const without = (items: Item[], side: 0 | 1) => {
    const paired = new Set(pairs.map((pair) => pair[side].start));
    return items.filter(({ start }) => !paired.has(start));
  };
  return [without(left, 0), without(right, 1)];
}
