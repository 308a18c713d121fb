/**
 * What the compiler and the runtime agree on for NVIDIA GPUs. A kernel's entry point in PTX takes
 *
 * - its own parameters, of which a `local` pointer is a 64-bit offset into the launch's dynamic shared memory;
 * - the address of each service that it uses, in the order of `SERVICES`;
 * - the launch, as one array of 64-bit words.
 */
import type { KernelRequest } from "./artifact.js";
import type { Size3 } from "./signature.js";

/** Changes whenever that does, since a program binary's PTX may meet another release's runtime. */
export const PTX_CONVENTION = 2;

/** The index of each field of the launch. The first five have a word for each dimension. */
export const PTX_LAUNCH_FIELDS = {
  global: 0,
  local: 3,
  offset: 6,
  groups: 9,
  /** The group that is block 0 of this grid. A launch that is too large for one grid takes several. */
  firstGroup: 12,
  dimensions: 15,
  evenGroups: 16,
  /** The address of the profiler's memory, if the code has probes. */
  recorder: 17,
} as const;
export const PTX_LAUNCH_WORDS = 18;

export type PtxLaunch = Record<keyof typeof PTX_LAUNCH_FIELDS, readonly number[]>;

export const WARP_LANES = 32;

/** These hold for every architecture that code is made for. */
export const GPU_LIMITS = {
  groupItems: 1024,
  groupDepth: 64,
  grid: [2 ** 31 - 1, 65535, 65535] as Size3,
  declaredLocalBytes: 48 * 1024,
  /** What tuned code takes of that when it places local memory itself. The rest is room for padding. */
  placedLocalBytes: 40 * 1024,
  argumentBytes: 4096 - 8 * PTX_LAUNCH_WORDS,
};

/** That of the largest vector. */
export const LOCAL_ALIGNMENT = 128;

/** The widest access that a GPU has, and what the fact `aligned` promises. */
export const BUFFER_ALIGNMENT = 16;

/** Whether the code has variables in the place of its `local` parameters, and so needs no dynamic shared memory. */
export function placesLocalArguments({ kernel, facts }: KernelRequest): boolean {
  const sizes = kernel.parameters.map(({ kind }, index) =>
    kind === "local" ? (facts.localBytes?.[index] ?? Number.POSITIVE_INFINITY) + LOCAL_ALIGNMENT : 0,
  );
  return sizes.reduce((total, bytes) => total + bytes, kernel.localBytes) <= GPU_LIMITS.placedLocalBytes;
}
