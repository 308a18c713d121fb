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

/** The sources have one type, and no result is longer than a source. A source is only built if it is used. */
export function permute(
  builder: ir.Builder,
  type: ir.Type,
  source: (index: number) => ir.Value,
  results: readonly Pick[][],
): ir.Value[] {
  const length = ir.laneCount(type);
  const sourcesOf = (picks: readonly Pick[]) => [
    ...new Set(picks.filter((pick) => pick !== NONE).map((pick) => Math.floor(pick / length))),
  ];

  const shuffle = (first: ir.Value, second: ir.Value | undefined, lanes: number[]) =>
    lanes.length === length && lanes.every((lane, index) => lane === NONE || lane === index)
      ? first
      : builder.shuffle(first, second, lanes);

  const direct = (picks: readonly Pick[], [first, second]: number[]): ir.Value => {
    if (first === undefined) return ir.poison(ir.vectorType(ir.elementType(type), picks.length));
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
