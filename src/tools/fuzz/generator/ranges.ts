/** The sizes of a launch, and the ids by which a kernel finds its place in it. */
import { product } from "../../../support/sizes.js";
import { code } from "../tree.js";
import { type Dice, times } from "./dice.js";
import { GROUP_UNIFORM, type Level, type Scope, UNIFORM, VARYING } from "./draft.js";
import { extentOf, type Index, rowMajor, size } from "./indices.js";
import { typeOf } from "./types.js";

export interface Sizes {
  global: number[];
  local?: number[];
  offset?: number[];
}

/** By the number of dimensions. */
const GROUP_SHAPES = [
  "1 2 3 7 8 16 16 24 32 32 33 64 64 64 100 128 256 256 1024",
  "1x1 1x8 1x64 2x2 3x5 4x4 4x16 8x8 8x8 16x1 16x4 16x16 16x16 17x3 32x2 32x8 64x1 32x32",
  "1x1x1 1x1x8 2x3x4 4x4x4 8x2x2 8x8x2 16x2x2 5x1x3 32x1x2",
].map((shapes) => shapes.split(" ").map((shape) => shape.split("x").map(Number)));

interface Wanted {
  /** The kernel uses the local size, so it must be given. */
  grouped: boolean;
  /** The last group in a dimension may be smaller. */
  ragged: boolean;
  mostRows: number;
}

export function chooseSizes(dice: Dice, { grouped, ragged, mostRows }: Wanted): Sizes {
  const shapes = GROUP_SHAPES[dice.pick([0, 0, 0, 1, 1, 1, 2])] ?? [];
  const local = dice.pick(shapes);
  const width = dice.oneOf(
    () => dice.between(1, 70),
    () => dice.between(100, local.length === 3 ? 130 : 400),
    () => dice.pick(local.length === 1 ? [64, 256, 1024, 2048] : [16, 64, 128]),
  );
  const wanted = [width, dice.between(1, local.length === 2 ? mostRows : 6), dice.between(1, 4)];
  const isGiven = grouped || ragged || dice.chance(0.5);
  const global = local.map((extent, dimension) => {
    const items = wanted[dimension] ?? 1;
    return isGiven && !ragged
      ? Math.max(Math.ceil(items / extent), dimension ? 1 : dice.between(1, 2)) * extent
      : items;
  });
  const far = [2 ** 31 - 9, 2 ** 32 - 21, 2 ** 40];
  const someOffset = () => dice.pick(dice.chance(0.15) ? far : [0, 1, 3, 16, 37, 250]);
  const offset = dice.chance(0.25) ? times(local.length, someOffset) : undefined;
  return { global, local: isGiven ? local : undefined, offset };
}

/** Declares the ids, and brings them into `scope`. Those of groups need the local size to be given. */
export function declareIds(scope: Scope, { global, local, offset }: Sizes, grouped: boolean): void {
  const { dice, draft } = scope;
  const type = draft.traits.indexType;
  const declare = (name: string, value: Index["text"], low: number, extent: number, level: Level): Index => {
    draft.kernelScope.set(name, code`const ${type} ${name} = ${value};`);
    return { text: name, type, low, high: low + extent - 1, level };
  };
  const isWhole = local?.every((extent, dimension) => (global[dimension] ?? 1) % extent === 0);
  const [items, groups]: [Index[], Index[]] = [[], []];

  for (const [dimension, extent] of global.entries()) {
    const axis = "xyz".charAt(dimension);
    const get = (what: string) => `get_${what}(${dimension})`;
    const first = offset?.[dimension] ?? 0;
    const groupSize = local?.[dimension];
    if (groupSize && grouped) {
      items.push(declare(`local_${axis}`, get("local_id"), 0, groupSize, VARYING));
      groups.push(declare(`group_${axis}`, get("group_id"), 0, Math.ceil(extent / groupSize), GROUP_UNIFORM));
    }
    const stride = dice.pick([groupSize, get("local_size")].map(String));
    const [value, low] = dice.oneOf<[string, number]>(
      first < 1000 && (() => [get("global_id"), first]),
      first < 1000 && (() => [get("global_id"), first]),
      first > 0 && (() => [`${get("global_id")} - ${get("global_offset")}`, 0]),
      grouped && isWhole === true && (() => [`group_${axis} * ${stride} + local_${axis}`, 0]),
    );
    scope.ids.push(declare(axis, value, low, extent, VARYING));
    scope.indices.push(declare(`size_${axis}`, get("global_size"), extent, 1, UNIFORM));
  }

  const query = (what: string, level: Level) => ({
    type: typeOf("ulong"),
    level,
    access: () => `(ulong)get_${what}(${dice.between(0, global.length)})`,
  });
  scope.places.push(query("global_id", VARYING));
  if (grouped) scope.places.push(query(dice.pick(["local_size", "num_groups"]), GROUP_UNIFORM));
  scope.indices.push(...groups, ...items, ...scope.ids, ...scope.ids.slice(0, 1));
  if (!local || !grouped || !isWhole) return;

  const flatten = (name: string, ids: Index[]) => {
    const flat = ids.reduceRight((row, column) => rowMajor(row, size(scope, extentOf(column)), column));
    return ids.length === 1 ? flat : declare(name, flat.text, 0, extentOf(flat), flat.level);
  };
  scope.group = { ids: items, item: flatten("item", items), number: flatten("group", groups), size: product(local) };
  scope.indices.push(scope.group.item);
}
