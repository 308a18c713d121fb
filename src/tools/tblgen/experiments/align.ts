/**
 * Says which line of one output became which line of another. Whole blocks, such as functions, are paired first, and
 * lines only within a pair, so that a `}` in one function is never taken for a `}` in another.
 */
import { present } from "../../../support/errors.js";
import { findUnpaired, type Item, type Pair, pairInOrder, pairUnique, rekey } from "./pair-items.js";

export const NONE = -1;

/** Generators number these in order of first use, so a change anywhere may renumber them everywhere. */
const COUNTERS = /(__mlir_ods_local_[a-z_]+_constraint_\w*?|GeneratedConvert|anonymous_|static_dag_matcher_)\d+\b/g;

export function withoutCounters(text: string): string {
  return text.replace(COUNTERS, "$1");
}

const withoutLayout = (line: string) => line.replace(/\s+|,\s*$/g, "");
const withoutNumbers = (line: string) => withoutLayout(line).replace(/=?\b\d+\b/g, "");

/** How far two lines may differ and still be the same, nearest first. */
const LIKENESS = {
  strict: [withoutLayout],
  /** Indices and offsets shift when a record goes, though the line stays. */
  loose: [withoutLayout, withoutNumbers],
};

export type Likeness = keyof typeof LIKENESS;

/** Blocks that have this share of their lines in common are one block, changed. */
const LEAST_SIMILARITY = 0.5;
const MOST_COMPARISONS = 250_000;

/** A block starts in the first column, after a closing brace there, or after other text there and a blank line. */
function findBlocks(lines: string[]): Item[] {
  const starts = [0];
  let last = "";
  for (const [index, line] of lines.entries()) {
    if (line === "") continue;
    const isOutermost = line[0] !== " " && last[0] !== " ";
    if (isOutermost && index > 0 && (last[0] === "}" || lines[index - 1] === "")) starts.push(index);
    last = line;
  }
  return starts.map((start, position) => {
    const end = starts[position + 1] ?? lines.length;
    return { start, end, key: lines.slice(start, end).join("\n") };
  });
}

/** One output is compared with many. */
const knownBlocks = new WeakMap<string[], Item[]>();

function blocksOf(lines: string[]): Item[] {
  const blocks = knownBlocks.get(lines) ?? findBlocks(lines);
  knownBlocks.set(lines, blocks);
  return blocks;
}

function pairSimilar(before: string[], after: string[], [left, right]: [Item[], Item[]]): Pair[] {
  if (left.length * right.length > MOST_COMPARISONS) return [];
  const wordyLines = (lines: string[], { start, end }: Item) =>
    new Set(lines.slice(start, end).filter((line) => /\w/.test(line)));
  const candidates = right.map((block) => ({ block, lines: wordyLines(after, block) }));
  const known = new Set(candidates.flatMap(({ lines }) => [...lines]));
  const related = left.filter(
    ({ start, end }) => known.size > 0 && before.slice(start, end).some((line) => known.has(line)),
  );
  const scored = related.flatMap((block) => {
    const lines = wordyLines(before, block);
    return candidates.flatMap((other) => {
      let common = 0;
      for (const line of lines) common += Number(other.lines.has(line));
      const similarity = (2 * common) / (lines.size + other.lines.size);
      const isContained = common > 1 && common >= LEAST_SIMILARITY * Math.min(lines.size, other.lines.size);
      return similarity >= LEAST_SIMILARITY || isContained
        ? [{ pair: [block, other.block] satisfies Pair, similarity }]
        : [];
    });
  });
  const taken = new Set<Item>();
  const isFree = (pair: Pair) => !pair.some((block) => taken.has(block)) && pair.every((block) => taken.add(block));
  return scored
    .sort((a, b) => b.similarity - a.similarity)
    .map(({ pair }) => pair)
    .filter(isFree);
}

/**
 * The blocks that are the same and unique on both sides, and the repeated ones beside them. A repeated block belongs to
 * the one before it, unless it opens a brace, as `namespace mlir {` does.
 */
function pairIdentical(left: Item[], right: Item[]): Pair[] {
  const pairs = pairUnique(left, right);
  const taken = new Set(pairs.flat());
  const positions = new Map([...left.entries(), ...right.entries()].map(([position, block]) => [block, position]));
  for (const step of [1, -1]) {
    for (const [a, b] of pairs) {
      const [x, y] = [left[present(positions.get(a)) + step], right[present(positions.get(b)) + step]];
      if (!x || !y || taken.has(x) || taken.has(y) || x.key.trimEnd() !== y.key.trimEnd()) continue;
      if (step === 1 && x.key.trimEnd().endsWith("{")) continue;
      pairs.push([x, y]);
      taken.add(x).add(y);
    }
  }
  return pairs;
}

/** By their whole text wherever they are, then in order by their text or their first line, and then by similarity. */
function pairBlocks(before: string[], after: string[]): Pair[] {
  const [left, right] = [blocksOf(before), blocksOf(after)];
  const identical = pairIdentical(left, right);
  const counterparts = new Map(identical);
  const originals = new Map(identical.map(([a, b]) => [b, a]));
  // A block that has its counterpart gets a key that no loosening can make equal to any other's.
  const pin = (block: Item, original?: Item) => (original ? { ...block, key: `\0${original.start}` } : block);
  const headingOf = (key: string) => (key[0] === "\0" ? key : withoutNumbers(key.split("\n", 1).join()));
  const ordered = pairInOrder(
    left.map((block) => pin(block, counterparts.has(block) ? block : undefined)),
    right.map((block) => pin(block, originals.get(block))),
    [headingOf],
  );
  const pairs = [...identical, ...ordered.filter(([{ key }]) => key[0] !== "\0")];
  return [...pairs, ...pairSimilar(before, after, findUnpaired(left, right, pairs))];
}

/** For each line of `before`, the index of its counterpart in `after`, or `NONE`. */
export function align(before: string[], after: string[], likeness: Likeness): Int32Array {
  const counterparts = new Int32Array(before.length).fill(NONE);
  const loosenings = LIKENESS[likeness];
  const linesOf = (lines: string[], { start, end }: Item) =>
    lines.slice(start, end).map((key, offset) => ({ start: start + offset, end: start + offset + 1, key }));

  for (const [a, b] of pairBlocks(before, after)) {
    let same = 0;
    const shorter = Math.min(a.end - a.start, b.end - b.start);
    while (same < shorter && before[a.start + same] === after[b.start + same]) same++;
    if (same === shorter) {
      for (let offset = 0; offset < same; offset++) counterparts[a.start + offset] = b.start + offset;
      continue;
    }
    const [left, right] = [linesOf(before, a), linesOf(after, b)];
    const pairs = pairInOrder(left, right, loosenings);
    // What is left may only have moved, as a row of a sorted table does.
    const [lost, gained] = findUnpaired(left, right, pairs);
    const loosest = present(loosenings.at(-1));
    const moved = gained.length > 0 ? pairUnique(rekey(lost, loosest), rekey(gained, loosest)) : [];
    for (const [x, y] of [...pairs, ...moved]) counterparts[x.start] = y.start;
  }
  return counterparts;
}
