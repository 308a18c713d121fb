/**
 * Loads several neighbouring elements for each lane, from addresses that follow no pattern:
 *
 *   p[4 * i], p[4 * i + 1], p[4 * i + 2]   ->   a short vector for each lane, and a transposition
 *
 * A gather takes as long for wide elements as for narrow ones, so a row that fits one is gathered whole.
 */
import type { AccessGroup } from "../../analysis/access-groups.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { inChunks, powerOfTwoAbove } from "../../support/sizes.js";
import { gatherSmall, pieceOf } from "./gather-small.js";
import { anyLane, firstLane, isFull } from "./mask.js";
import { concatenate, HALF_BYTES, lengthen, permute, permuteHalves, slice } from "./permute.js";
import type { IndexedSite, Sites } from "./sites.js";
import type { Widener } from "./widener.js";
import { loadVector } from "./windows.js";

/** Gives a vector for each member of the group. */
export function loadRows(
  widener: Widener,
  sites: Sites,
  { members, type }: AccessGroup,
  site: IndexedSite,
  running: ir.Value,
): ir.Value[] {
  const { builder, cpu } = widener;
  const { lanes } = widener.block;
  const size = builder.module.sizeOf(type);
  const count = present(members.at(-1)).offset / size + 1;
  const pitch = powerOfTwoAbove(count);
  const hasMasks = cpu.vectorBytes === 64;

  const gatherWhole = () => {
    const [pointers, words] = [sites.pointers(site), widener.wideType(builder.context.int(8 * size * count))];
    const rows = builder.intrinsic(
      "masked.gather",
      [pointers, running, ir.poison(words)],
      [words, ir.typeOf(pointers)],
    );
    const elements = builder.cast("bitcast", rows, ir.vectorType(type, lanes * count));
    return members.map(({ offset }) => builder.shuffle(elements, undefined, placesOf(offset)));
  };
  const placesOf = (offset: number) => widener.eachLane((lane) => lane * pitch + offset / size);

  const loadRow = (pointer: ir.Value) => {
    if (!hasMasks || count === pitch)
      return lengthen(builder, builder.load(ir.vectorType(type, count), pointer, 1), pitch);
    const wanted = Array.from({ length: pitch }, (_, element) => Number(element < count));
    return loadVector(
      builder,
      ir.vectorType(type, pitch),
      pointer,
      widener.constants(builder.context.i1, wanted),
      ir.zero,
    );
  };
  const loadEach = () => {
    // Idle lanes load what a running one does.
    const borrowed = () => builder.splat(builder.extractElement(site.index, firstLane(builder, running)), lanes);
    const index = isFull(running) ? site.index : builder.select(running, site.index, borrowed());
    const rows = widener.eachLane((lane) => loadRow(sites.at(site, builder.extractElement(index, builder.i32(lane)))));
    const perHalf = lanes / 2;
    if (cpu.vectorBytes === 2 * HALF_BYTES && size === 4 && perHalf * size === HALF_BYTES) {
      // Each half of a register takes four of the lanes, so that no shuffle crosses.
      const quarters = (half: ir.Value[]) =>
        pitch < perHalf
          ? inChunks(half, perHalf / pitch).map((few) => concatenate(builder, few))
          : half.flatMap((row) =>
              Array.from({ length: pitch / perHalf }, (_, at) => slice(builder, row, at * perHalf, perHalf)),
            );
      const [lower = [], upper = []] = inChunks(rows, perHalf).map(quarters);
      const source = (at: number) => concatenate(builder, [present(lower[at]), present(upper[at])]);
      const picks = members.map(({ offset }) => placesOf(offset).slice(0, perHalf));
      return permuteHalves(builder, widener.wideType(type), source, picks);
    }
    const joined = inChunks(rows, Math.max(1, lanes / pitch)).map((few) => concatenate(builder, few));
    const picks = members.map(({ offset }) => placesOf(offset));
    return permute(builder, ir.typeOf(present(joined[0])), (row) => present(joined[row]), picks);
  };

  const words = gatherSmall(widener, site, size * count, running);
  if (words) return members.map(({ offset }) => pieceOf(widener, words, offset, type));
  if (hasMasks && [4, 8].includes(size * count)) return gatherWhole();
  return ir.buildChoice(builder, anyLane(builder, running), loadEach, () =>
    members.map(() => ir.poison(widener.wideType(type))),
  );
}
