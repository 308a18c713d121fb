/** The sizes of a launch: checked, filled out to three dimensions, and given a local size if they have none. */

import type { KernelSignature, Size3 } from "../opencl/signature.js";
import { LIMITS } from "../support/limits.js";
import { show } from "./values.js";

/** One to three sizes for each. */
export interface Range {
  global: readonly number[];
  local?: readonly number[];
  offset?: readonly number[];
}

export interface Geometry {
  dimensions: number;
  global: Size3;
  local: Size3;
  offset: Size3;
  items: number;
  /** The sizes as text, which compares in one step. */
  keys: Record<keyof Range, string>;
}

/** Why a range cannot run. `part` is the one at fault. */
export interface Refusal {
  part: keyof Range;
  problem: string;
}

export interface GroupRules {
  /** Whether the local size must divide the global size, as it must before OpenCL C 2.0. */
  uniform: boolean;
  mostItems: number;
  /** Along the third dimension, where that has a limit of its own. */
  mostDeep?: number;
  /** The work-items that run together, where that is not `LANES`. */
  lanes?: number;
}

const LANES = 16;
const product = (sizes: Size3) => sizes[0] * sizes[1] * sizes[2];
const keyOf = (sizes: Size3) => `${sizes[0]},${sizes[1]},${sizes[2]}`;
const fillOut = (sizes: readonly number[], rest: number): Size3 => [
  sizes[0] ?? rest,
  sizes[1] ?? rest,
  sizes[2] ?? rest,
];

/**
 * A pure function of the launch, since results may depend on it. Rows are whole vectors where they can be, and a small
 * launch still has groups enough for several threads. A kernel that can see its groups gets equal ones.
 */
function chooseLocal(global: Size3, mustDivide: boolean, rules: GroupRules): Size3 {
  const { mostItems, mostDeep = mostItems, lanes = LANES } = rules;
  let room = Math.min(Math.max(Math.floor(product(global) / 16), lanes), 256, mostItems);
  const extent = (size: number, step: number) => {
    for (let tried = Math.floor(Math.min(room, size) / step) * step; tried > 0; tried -= step) {
      if (!mustDivide || size % tried === 0) return tried;
    }
    return undefined;
  };
  return global.map((size, dimension) => {
    if (dimension === 2) room = Math.min(room, mostDeep);
    const chosen = (dimension === 0 && size > room ? extent(size, lanes) : undefined) ?? extent(size, 1) ?? 1;
    room = Math.floor(room / chosen);
    return chosen;
  }) as Size3;
}

function checkSizes(range: Range, part: keyof Range, least: number): Refusal | undefined {
  const sizes: unknown = range[part];
  if (sizes === undefined && part !== "global") return undefined;
  const valid = (size: unknown) => Number.isSafeInteger(size) && Number(size) >= least;
  if (!Array.isArray(sizes) || sizes.length < 1 || sizes.length > 3 || ![...sizes].every(valid)) {
    return { part, problem: `${part} must be an array of 1 to 3 whole numbers from ${least} up, not ${show(sizes)}` };
  }
  if (sizes.length === range.global.length) return undefined;
  return { part, problem: `${part} ${show(sizes)} and global ${show(range.global)} differ in their dimensions` };
}

function checkLocal(local: Size3, geometry: Pick<Geometry, "dimensions" | "global">, rules: GroupRules) {
  const { dimensions, global } = geometry;
  const shown = (sizes: Size3) => `[${sizes.slice(0, dimensions).join(", ")}]`;
  if (product(local) > rules.mostItems) {
    return `local ${shown(local)} has ${product(local)} work-items, and the limit is ${rules.mostItems}`;
  }
  if (rules.mostDeep && local[2] > rules.mostDeep) {
    return `local ${shown(local)} is ${local[2]} deep, and the limit is ${rules.mostDeep}`;
  }
  if (rules.uniform && local.some((size, dimension) => (global[dimension] ?? 1) % size !== 0)) {
    return `global ${shown(global)} is not a multiple of local ${shown(local)}; a smaller last group needs -cl-std=CL2.0 or later`;
  }
  return undefined;
}

function resolveGeometry(range: Range, kernel: KernelSignature, rules: GroupRules): Geometry | Refusal {
  const refusal = checkSizes(range, "global", 0) ?? checkSizes(range, "local", 1) ?? checkSizes(range, "offset", 0);
  if (refusal) return refusal;
  const dimensions = range.global.length;
  const global = fillOut(range.global, 1);
  const offset = fillOut(range.offset ?? [], 0);
  const items = product(global);
  if (items > LIMITS.launchItems) {
    return { part: "global", problem: `global ${show(range.global)} has more than 2^53 work-items` };
  }
  if (!global.every((size, dimension) => Number.isSafeInteger(size + (offset[dimension] ?? 0)))) {
    return { part: "offset", problem: `offset ${show(range.offset)} gives ids past 2^53` };
  }

  const required = kernel.requiredLocalSize;
  const asked = range.local ? fillOut(range.local, 1) : required;
  if (required && asked?.some((size, dimension) => size !== required[dimension])) {
    return { part: "local", problem: `local must be ${show(required)}, as reqd_work_group_size says` };
  }
  const problem = asked && checkLocal(asked, { dimensions, global }, rules);
  if (problem) return { part: "local", problem };
  const local = asked ?? chooseLocal(global, kernel.observesGroups, rules);
  return {
    dimensions,
    global,
    local,
    offset,
    items,
    keys: { global: keyOf(global), local: keyOf(local), offset: keyOf(offset) },
  };
}

export function sameSizes(given: readonly number[] | undefined, kept: readonly number[] | undefined): boolean {
  if (!Array.isArray(given) || !kept) return given === kept;
  if (given.length !== kept.length) return false;
  for (let index = 0; index < kept.length; index++) if (given[index] !== kept[index]) return false;
  return true;
}

function hashSizes(sizes: readonly number[] | undefined, seed: number): number {
  let hash = seed;
  if (!Array.isArray(sizes) || sizes.length > 3) return hash;
  for (const size of sizes) if (typeof size === "number") hash = Math.imul(hash ^ size, 0x9e3779b1) >> 2;
  return hash;
}

const MOST_KEPT_GEOMETRIES = 1024;

/** Resolves one kernel's ranges. Most launches repeat a recent one, and checking costs more than a short launch. */
export class GeometryResolver {
  readonly #kept = new Map<number, { range: Range; geometry: Geometry }>();

  constructor(
    readonly kernel: KernelSignature,
    readonly rules: GroupRules,
  ) {}

  resolve(range: Range): Geometry | Refusal {
    const { global, local, offset } = range;
    const hash = hashSizes(offset, hashSizes(local, hashSizes(global, 1)));
    const kept = this.#kept.get(hash);
    if (
      kept &&
      sameSizes(global, kept.range.global) &&
      sameSizes(local, kept.range.local) &&
      sameSizes(offset, kept.range.offset)
    ) {
      return kept.geometry;
    }
    const geometry = resolveGeometry(range, this.kernel, this.rules);
    if ("problem" in geometry) return geometry;
    if (this.#kept.size === MOST_KEPT_GEOMETRIES) this.#kept.clear();
    this.#kept.set(hash, {
      range: { global: global.slice(), local: local?.slice(), offset: offset?.slice() },
      geometry,
    });
    return geometry;
  }
}
