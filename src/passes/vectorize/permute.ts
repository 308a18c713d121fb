/**
 * Builds vectors from the elements of others, with shuffles of two vectors at a time. Where a result draws on more than
 * two sources, each half of the sources first packs what is wanted of it; so a transposition of n vectors takes
 * n log n shuffles.
 */
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";

/** An element of the sources laid end to end, or `NONE` for a lane that does not matter. */
export type Pick = number;
export const NONE = -1;

/** What AVX2's cheap shuffles stay within. */
export const HALF_BYTES = 16;

type Source = (index: number) => ir.Value;

/** The sources have one type, and no result is longer than a source. A source is only built if it is used. */
export const permute = (builder: ir.Builder, type: ir.Type, source: Source, results: readonly Pick[][]): ir.Value[] =>
  permuteCopies(builder, type, source, results, 1);

/** The same, with picks for the sources' and the results' lower halves. The upper halves are treated alike. */
export const permuteHalves = (
  builder: ir.Builder,
  type: ir.Type,
  source: Source,
  results: readonly Pick[][],
): ir.Value[] => permuteCopies(builder, type, source, results, 2);

function permuteCopies(
  builder: ir.Builder,
  type: ir.Type,
  source: Source,
  results: readonly Pick[][],
  copies: 1 | 2,
): ir.Value[] {
  const length = ir.laneCount(type) / copies;
  const inHalf = (half: number) => (lane: number) =>
    lane === NONE ? NONE : lane + length * (half + Number(lane >= length));
  const sourcesOf = (picks: readonly Pick[]) => [
    ...new Set(picks.filter((pick) => pick !== NONE).map((pick) => Math.floor(pick / length))),
  ];

  const shuffle = (first: ir.Value, second: ir.Value | undefined, lanes: number[]) =>
    lanes.length === length && lanes.every((lane, index) => lane === NONE || lane === index)
      ? first
      : builder.shuffle(first, second, copies === 1 ? lanes : [...lanes.map(inHalf(0)), ...lanes.map(inHalf(1))]);

  const direct = (picks: readonly Pick[], [first, second]: number[]): ir.Value => {
    if (first === undefined) return ir.poison(ir.vectorType(ir.elementType(type), copies * picks.length));
    const lanes = picks.map((pick) =>
      pick === NONE ? NONE : (pick % length) + (Math.floor(pick / length) === first ? 0 : length),
    );
    return shuffle(source(first), second === undefined ? undefined : source(second), lanes);
  };

  const solve = (wanted: readonly Pick[][]): ir.Value[] => {
    const used = wanted.map(sourcesOf);
    const all = [...new Set(used.filter((list) => list.length > 2).flat())].sort((a, b) => a - b);
    const middle = (all[all.length >> 1] ?? 0) * length;
    const packs: [Pick[][], Pick[][]] = [[], []];
    const placed = wanted.map((picks, index) =>
      present(used[index]).length <= 2
        ? []
        : packs.map((side, upper) => {
            const elements = [...new Set(picks.filter((pick) => pick !== NONE && Number(pick >= middle) === upper))];
            if ((side.at(-1)?.length ?? length) + elements.length > length && elements.length > 0) side.push([]);
            side.at(-1)?.push(...elements);
            return elements.length > 0 ? side.length - 1 : undefined;
          }),
    );
    const padded = (picks: Pick[]) => [...picks, ...new Array<Pick>(length - picks.length).fill(NONE)];
    const built = packs.map((side) => (side.length > 0 ? solve(side.map(padded)) : []));
    return wanted.map((picks, index) => {
      const halves = present(placed[index]).flatMap((pack, upper) =>
        pack === undefined
          ? []
          : [{ upper, picks: present(packs[upper]?.[pack]), value: present(built[upper]?.[pack]) }],
      );
      const [first, second] = halves;
      if (!first) return direct(picks, present(used[index]));
      const laneOf = (pick: Pick) =>
        Number(pick >= middle) === first.upper
          ? first.picks.indexOf(pick)
          : length + present(second).picks.indexOf(pick);
      return shuffle(
        first.value,
        second?.value,
        picks.map((pick) => (pick === NONE ? NONE : laneOf(pick))),
      );
    });
  };
  return solve(results);
}

/** A vector with more lanes, of which the new ones do not matter. */
export function lengthen(builder: ir.Builder, vector: ir.Value, length: number): ir.Value {
  const before = ir.laneCount(ir.typeOf(vector));
  return before === length
    ? vector
    : builder.shuffle(
        vector,
        undefined,
        Array.from({ length }, (_, lane) => (lane < before ? lane : NONE)),
      );
}

export const slice = (builder: ir.Builder, vector: ir.Value, first: number, length: number): ir.Value =>
  length === ir.laneCount(ir.typeOf(vector))
    ? vector
    : builder.shuffle(
        vector,
        undefined,
        Array.from({ length }, (_, lane) => first + lane),
      );

/** Joins vectors of one type, whose number is a power of two. */
export function concatenate(builder: ir.Builder, vectors: readonly ir.Value[]): ir.Value {
  if (vectors.length === 1) return present(vectors[0]);
  const [low, high] = [vectors.slice(0, vectors.length / 2), vectors.slice(vectors.length / 2)].map((half) =>
    concatenate(builder, half),
  );
  const length = 2 * ir.laneCount(ir.typeOf(present(low)));
  return builder.shuffle(
    present(low),
    high,
    Array.from({ length }, (_, lane) => lane),
  );
}
