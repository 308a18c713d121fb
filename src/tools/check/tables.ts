/** What instrumenting a kernel is asked for, and the plain data that it gives beside the code. */
import type { ProgramVariables } from "../../opencl/artifact.js";
import type { KernelSignature, SourceLocation } from "../../opencl/signature.js";
import type { Scope } from "./layout.js";

/** Accesses are always checked. */
export interface Instrumentation {
  races: boolean;
  barriers: boolean;
  uninitialized: boolean;
  /** Run only the first work-group and the last. */
  quick: boolean;
  /** Whether a pointer argument may point into the middle of its buffer. */
  interior: boolean;
}

/** Whether the kernel runs on one thread, a group at a time, and tells the checker of each work-item's course. */
export const followsItems = ({ races, barriers, uninitialized }: Instrumentation): boolean =>
  races || barriers || uninitialized;

export interface InstrumentRequest {
  bitcode: Uint8Array;
  kernel: KernelSignature;
  variables: ProgramVariables["places"];
  wanted: Instrumentation;
  verify: boolean;
}

export interface Frame extends SourceLocation {
  function: string;
}

/** A place in the source where something is checked. A function that is called twice has its sites twice. */
export interface Site {
  /** The place itself, then each call on the way out to the kernel. */
  stack: Frame[];
  action: "read" | "write" | "update" | "branch" | "address" | "output" | "barrier" | "end" | "copy" | "declare";
  scope?: Scope;
  /** Whether an async copy does it. */
  isAsync?: boolean;
  alignment?: number;
  /** Of a declared variable or an output. */
  name?: string;
}

/** Something that a pointer can come from. */
export interface MemoryObject {
  name: string;
  space: "global" | "constant" | "local" | "private";
  /** Its index among the kernel's parameters. */
  parameter?: number;
  /** Its offset among the program's variables. */
  variableAt?: number;
  /** Absent if only the launch knows. */
  bytes?: number;
  elementBytes: number;
  /** The lengths of an array, outermost first. A variable that is no array has none, and a buffer has no list. */
  lengths?: number[];
  isAccessed: boolean;
  isWritten: boolean;
  /** Every access starts and ends at a multiple of this many bytes. */
  grain: number;
}

/** The first two objects. A pointer is loose if it was read from memory, until its address shows what it points into. */
export const [NULL_OBJECT, LOOSE_OBJECT] = [0, 1];

export interface InstrumentedKernel {
  bitcode: Uint8Array;
  /** With the checker's state as a service. */
  kernel: KernelSignature;
  /** The first one stands for no site. */
  sites: Site[];
  objects: MemoryObject[];
  /** Whether work-items may synchronise through atomics. */
  releases: boolean;
}
