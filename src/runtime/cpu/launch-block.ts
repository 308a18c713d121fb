/** A launch's sizes as its code reads them, and what they come to in units and in memory. */
import { type KernelArtifact, LAUNCH_FIELDS } from "../../opencl/artifact.js";
import type { Size3 } from "../../opencl/signature.js";
import { excess, LIMITS } from "../../support/limits.js";
import { badLaunch } from "../arguments.js";
import type { Geometry } from "../geometry.js";
import type { Launch } from "../launch.js";
import { writeUint64 } from "../values.js";

const START: Size3 = [0, 0, 0];

const countTiles = (size: Size3, tile: Size3, origin = START): number =>
  Math.ceil((size[0] - origin[0]) / tile[0]) *
  Math.ceil((size[1] - origin[1]) / tile[1]) *
  Math.ceil((size[2] - origin[2]) / tile[2]);

/** Writes all but `itemArea`, and gives the number of units. */
export function writeLaunchBlock(view: DataView, at: number, artifact: KernelArtifact, geometry: Geometry): number {
  const { global, local, offset } = geometry;
  writeUint64(view, at + 8 * LAUNCH_FIELDS.dimensions, geometry.dimensions);
  for (let axis = 0 as 0 | 1 | 2, place = at; axis < 3; axis++, place += 8) {
    writeUint64(view, place + 8 * LAUNCH_FIELDS.global, global[axis]);
    writeUint64(view, place + 8 * LAUNCH_FIELDS.local, local[axis]);
    writeUint64(view, place + 8 * LAUNCH_FIELDS.offset, offset[axis]);
    writeUint64(view, place + 8 * LAUNCH_FIELDS.groups, Math.ceil(global[axis] / local[axis]));
  }
  const { unit, origin, range = global } = artifact;
  return countTiles(range, unit === "group" ? local : unit, origin);
}

/** The bytes in which a group's work-items keep what is not on the stack. */
export function itemAreaOf({ frames }: KernelArtifact, { geometry: { local }, arguments: block }: Launch): number {
  let area = 0;
  for (const { bytes, each } of frames) area = Math.max(area, each ? bytes * countTiles(local, each) : bytes);
  if (area <= LIMITS.groupPrivateBytes) return area;
  const problem = excess("groupPrivateBytes", area, "of private memory");
  throw badLaunch(block.signature, `a group of [${local.join(", ")}] needs ${problem}; give a smaller local size`);
}
