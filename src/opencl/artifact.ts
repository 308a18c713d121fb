/**
 * What passes between the compiler and the runtime. The compiler is two functions, and their requests and results
 * survive `v8.serialize`:
 *
 *   compileProgram: source and build options  ->  ProgramArtifact (portable IR and signatures)
 *   compileKernel:  portable IR, a tier and launch facts  ->  KernelArtifact (object code for this CPU)
 */
import { TIERS } from "../support/options.js";
import type { ImageDescriptor } from "./image.js";
import type { PrintfFormat } from "./printf-format.js";
import type { KernelSignature, Size3, SourceLocation } from "./signature.js";

export interface ProgramRequest {
  source: string;
  /** The name under which diagnostics and line tables show the source. */
  file: string;
  /** The folder against which `file`, `#include "..."` and a relative `-I` are resolved. */
  directory: string;
  /** OpenCL build options, as one string. */
  options: string;
  /** The text of files by absolute path, which stand in for what is on disk, if anything is. */
  headers?: Record<string, string>;
  /** The kind of device. The default is a CPU. */
  target?: "nvptx64";
  /** More translation units of the same program. */
  linkWith?: ProgramRequest[];
  /** Only check the source, which may call functions that it does not define. The artifact has no code or kernels. */
  syntaxOnly?: boolean;
  /** The absolute paths of plug-ins, for the compiler's process to load. */
  plugins?: string[];
}

/** The block of memory that holds a program's variables, as it is before the first launch. The rest of it is zeros. */
export interface ProgramVariables {
  size: number;
  /** Where each variable stands. */
  places: { name: string; at: number; bytes: number; elementBytes: number }[];
  contents: { at: number; bytes: Uint8Array }[];
  /** Each place that holds the address of another place in the block. */
  addresses: { at: number; of: number }[];
}

export interface ProgramTables {
  /** The format of each call to printf. */
  printf: PrintfFormat[];
  /** The kernels that `enqueue_kernel` starts. */
  blocks: KernelSignature[];
  variables?: ProgramVariables;
}

export interface ProgramArtifact extends ProgramTables {
  /** Portable IR: built-ins are linked in, and nothing is known of the launch. */
  bitcode: Uint8Array;
  kernels: KernelSignature[];
  /** Warnings. */
  log: string;
  /** The text of each file that the source included, by absolute path. */
  headers: Record<string, string>;
  /** Unspecialised PTX by kernel, which a program binary brings to a machine that has no compiler. */
  shipped?: Record<string, KernelArtifact>;
}

export { TIERS };
export type Tier = (typeof TIERS)[number];

/** Ids and buffer sizes below this keep every index exact in 32 bits, with room for the lanes of a block. */
export const COMPACT_LIMIT = 2 ** 31 - 2 ** 28;

/** A table of this size fits in a few vector registers. */
export const SMALL_TABLE_BYTES = 1024;

/** What the code may assume. It must be run only on launches of which every stated fact holds. */
export interface LaunchFacts {
  /** Every buffer's size in bytes, and offset + global size in each dimension, is below `COMPACT_LIMIT`. */
  compact: boolean;
  dimensions?: number;
  global?: Size3;
  local?: Size3;
  offset?: Size3;
  /** The global size is a multiple of the local size. */
  evenGroups?: boolean;
  /** Values of integer scalar parameters, by parameter index. */
  integers?: Record<number, bigint>;
  /** The same for the integers in vector and struct parameters, each with its offset and size in bytes. */
  members?: Record<number, { offset: number; size: number; value: bigint }[]>;
  /** Sizes in bytes of `local` pointer parameters, by parameter index. */
  localBytes?: Record<number, number>;
  /** Sizes in bytes of read-only buffers of at most `SMALL_TABLE_BYTES`, by parameter index. */
  tableBytes?: Record<number, number>;
  /** Fields of the descriptors of image parameters, by parameter index. Every tier's launches state the format. */
  images?: Record<number, Partial<ImageDescriptor>>;
  /** The bits of sampler parameters, by parameter index. Every tier's launches state them. */
  samplers?: Record<number, number>;
  /** No buffer that the kernel writes overlaps another buffer argument. */
  disjoint?: boolean;
  /** On a GPU, every buffer argument is a multiple of 16. */
  aligned?: boolean;
}

export interface KernelRequest {
  bitcode: Uint8Array;
  kernel: KernelSignature;
  tier: Tier;
  facts: LaunchFacts;
  /** Which of the tuned tier's candidates to make, from 0 (the cost model's choice) to `candidates` - 1. */
  candidate?: number;
  /** `LANESxVECTORSxROWS`: the block for the tuned tier to take, if the kernel and the launch allow it. */
  block?: string;
  /** An LLVM CPU name, such as `x86-64-v3`, in place of the host's. */
  cpu?: string;
  /** An NVIDIA architecture, such as `sm_90`. The program must be for that target, and the code is PTX. */
  gpu?: string;
  /** More kernels for the same PTX, of whose launches the facts must hold too. */
  others?: KernelSignature[];
  /** Verify the IR and its source locations after every pass. */
  verify?: boolean;
  /** Tell a debugger of the code. At the scalar tier, keep variables where it can read them. */
  debug?: boolean;
  /** Below the tuned tier, generate code without optimising it, in time that is linear in its size. */
  hasty?: boolean;
  /** As in `ProgramRequest`. */
  plugins?: string[];
  /** Also return the final IR or the assembly as `text`. */
  emit?: "llvm" | "asm";
}

/** Something that the vectoriser did or declined to do. */
export interface Remark {
  /** `scalar` says why the whole kernel was not vectorised; the others are about one access, call or branch. */
  kind: "scalar" | "uniform" | "contiguous" | "shuffled" | "gather" | "scatter" | "masked" | "serial";
  reason: string;
  location?: SourceLocation;
}

/**
 * The 64-bit fields of the launch block, by index. Sizes past `dimensions` are 1, and offsets 0. `itemArea` is the
 * byte offset in scratch memory of the artifact's `frames`.
 */
export const LAUNCH_FIELDS = { dimensions: 0, global: 1, local: 4, offset: 7, groups: 10, itemArea: 13 } as const;
export const LAUNCH_FIELD_COUNT = 14;

/** Values of `begin` that, with an `end` of 0, run no units. */
export const BRACKETS = { open: 1, close: 2 } as const;

/** Alignment of scratch memory, and of each area in it. */
export const SCRATCH_ALIGNMENT = 128;

/**
 * Code for one kernel. Its entry point is
 *
 *   void entry(const uint64_t* launch, const void* arguments, void* scratch, uint64_t begin, uint64_t end)
 *
 * and runs the units `begin` to `end` - 1. A launch has ceil((global - origin) / unit) units in each dimension, which may run
 * in any order on any thread. Each thread needs scratch memory of its own, in any state: first `scratchBytes`, then
 * the `local` arguments and the item area wherever the launch says they are.
 */
export interface KernelArtifact {
  /** A relocatable object with line tables. It may call `memcpy`, `memmove` and `memset`, and little else. For a GPU, PTX. */
  object: Uint8Array;
  entry: string;
  /** The work-items in one unit: a work-group, or, where groups make no difference, a tile of the global range. */
  unit: "group" | Size3;
  /** Where the grid of tiles starts: at 0, or less than a tile before it. */
  origin: Size3;
  /** The size that the tiles cover in place of the global size, where the code gives a flat launch more dimensions. */
  range?: Size3;
  scratchBytes: number;
  /** Whether each thread must call the entry point with `BRACKETS.open` before its first unit, and `close` after its last. */
  bracketed?: boolean;
  /** The item area must have room for any one of these: `bytes` once, or for `each` so many work-items of a group. */
  frames: { bytes: number; each?: Size3 }[];
  /**
   * Work-items that run together, as lanes × vectors × rows. All are 1 in scalar code. On a GPU each thread runs vectors ×
   * rows of them, and a block of threads takes one tile, or that many groups.
   */
  block: { lanes: number; vectors: number; rows: number };
  /** How many candidates the tuned tier has for these facts. They give the same bits; the runtime keeps the fastest. */
  candidates: number;
  /** The processor time that the compiler's process took to make it. */
  compileSeconds?: number;
  remarks: Remark[];
  text?: string;
}
