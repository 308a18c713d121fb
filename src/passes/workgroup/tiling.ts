/** How a launch is cut into units of work, and a group into blocks. */
import type { Block } from "../../analysis/shapes.js";
import type { Size3 } from "../../opencl/signature.js";
import { roundUp } from "../../support/sizes.js";
import { type Box, type Layout, type PerDimension, perDimension } from "../kernel-state.js";

/** A row of at most this many items can be one block, in which its ends are constants and need no edge. */
export const SHORT_ROW = 128;

/** The work-items that a block covers in each dimension. */
export const blockExtent = ({ lanes, vectors, rows }: Block, { along, across }: Layout): Size3 =>
  perDimension((dimension) => (dimension === along ? lanes * vectors : 1) * (dimension === across ? rows : 1));

/**
 * Where the grid of tiles starts: at or before 0, so that a tile begins at the first item of the interior. Along a row
 * that is the first whole vector, which keeps accesses aligned.
 */
export function gridOrigin(block: Block, layout: Layout, interior: Box | undefined): PerDimension<number> {
  const extent = blockExtent(block, layout);
  return perDimension((dimension) => {
    const first = roundUp(Number(interior?.[dimension].low ?? 0), dimension === layout.along ? block.lanes : 1);
    return first - roundUp(first, extent[dimension]);
  });
}
