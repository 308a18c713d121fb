/** What the passes of the CPU's kernel pipeline share. */
import type { Interval } from "../analysis/intervals.js";
import type { Block } from "../analysis/shapes.js";
import type * as ir from "../llvm/index.js";
import type { KernelRequest, Remark } from "../opencl/artifact.js";
import type { Parameter, Size3 } from "../opencl/signature.js";
import type { PassState } from "./pass.js";

export interface Cpu {
  /** Bytes in a vector register. */
  vectorBytes: 16 | 32 | 64;
  vectorRegisters: number;
  hasFma: boolean;
}

export const DIMENSIONS = [0, 1, 2] as const;
export type Dimension = (typeof DIMENSIONS)[number];
export type PerDimension<T> = [T, T, T];
export const perDimension = <T>(make: (dimension: Dimension) => T): PerDimension<T> => [make(0), make(1), make(2)];

/** What one parameter of a body stands for. */
export type Input = { type: ir.Type; noalias: boolean } & (
  | { kind: "argument"; parameter: Parameter; bytes?: number }
  /** A `local` variable, at an offset in scratch memory. */
  | { kind: "variable"; offset: number; bytes: number }
  | { kind: "launch"; field: number }
  /** The ids of the block's first item, and the size of its group. */
  | { kind: "global" | "local" | "group" | "extent"; dimension: Dimension }
  /** `live` counts a masked block's items in each row; `frame` is its own memory; `starting` is false when it resumes. */
  | { kind: "arguments" | "live" | "frame" | "starting" }
);

/** A function that runs one block of work-items: a single item, until it is vectorised. */
export interface Body {
  func: ir.Func;
  /** The values that its parameters take, by index. */
  ranges: Map<number, Interval>;
  block: Block;
  /** Whether a block may be cut short by the end of a row. */
  masked: boolean;
  /** Whether a block is a whole row of its group or of the range, so that its place along the row is known. */
  spans: boolean;
  /** Whether the block is a whole work-group. */
  lockstep: boolean;
  /** Whether it returns at barriers, and must be called until it is done. */
  suspends: boolean;
  frameBytes: number;
}

/** Coordinates from `low` to `high`, both included: of groups when running by groups, else of items without offset. */
export type Box = PerDimension<Interval>;

/** What the passes on one kernel are given on any target. */
export interface OneKernel extends PassState {
  request: KernelRequest;
  /** The kernel as the front end gave it, until it is inlined. */
  kernel: ir.Func;
}

export interface KernelState extends OneKernel {
  cpu: Cpu;
  inputs: Input[];
  /** Whether the units of work are work-groups. If not, the global range is tiled with no regard to groups. */
  byGroups: boolean;
  /** The main body, and perhaps a plainer one for the edge: all that lies outside `interior`, or fills no whole block. */
  bodies: Body[];
  interior: Box | undefined;
  /** Whether the kernel's own vectors stay whole. It is only set for a kernel that is mostly wide vectors. */
  keepsVectors?: boolean;
  /** Whether `splitCoordinates` has left code to simplify. */
  hasCoordinates?: boolean;
  /** Whether `flattenBranches` has left selects to simplify, and dead blocks. */
  hasFlattened?: boolean;
  /** Whether `hoistRows` has added loops, which lack the structure of the others. */
  hasNewLoops?: boolean;
  /** What undoes the changes that only help vectors, should `chooseBlocks` take scalar code. No LLVM pass may run meanwhile. */
  scalarOperands: { user: ir.Instruction; index: number; value: ir.Value }[];
  /** Whether a loop has been marked by `markRowWalks`. */
  walksRows?: boolean;
  /** Whether the deepest loops all walk rows and carry no float, so that LLVM may vectorise them within a work-item. */
  mapsRows?: boolean;
  /** The global size that the code sees, if `unflattenLaunch` has changed it. */
  range?: Size3;
  tallies: Tally[];
  layout: Layout;
  candidates: number;
  scratchBytes: number;
  remarks: Remark[];
}

/** A thread's own copy of the start of a buffer. */
export interface Tally {
  parameter: Parameter;
  type: ir.Type;
  /** Where it lies in scratch memory. */
  offset: number;
}

/** How blocks lie in the launch. */
export interface Layout {
  /** The dimension along which a row's items run. */
  along: Dimension;
  /** The dimension from one row to the next. */
  across: Dimension;
  /** Whether to finish a column of blocks before the next, so that what its rows share stays in the cache. */
  byColumns: boolean;
}

export const ONE_ITEM: Block = { lanes: 1, vectors: 1, rows: 1 };
/**
 * Begins the name of a tool's probe, which is called once for each block of work-items that has an active lane. Its last
 * two arguments become the number of active lanes and of all lanes, and the others take the first lane's values.
 */
export const PROBE = "__glasscl_probe_";
/** Begins the name of a function that `outlineRetries` has made. */
export const RETRY = "glasscl.retry";
export const BARRIER = "glasscl.barrier";
