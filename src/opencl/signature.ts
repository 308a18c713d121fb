/** What a kernel takes, as the runtime and the tools need to know it. All of it is plain, serialisable data. */
import type { ImageAccess, ImageShape } from "./image.js";

export type ScalarName =
  "bool" | "char" | "uchar" | "short" | "ushort" | "int" | "uint" | "long" | "ulong" | "half" | "float" | "double";

export interface SourceLocation {
  file: string;
  line: number;
  column: number;
}

export interface Field {
  name: string;
  offset: number;
  type: DataType;
}

/** A type with its layout. `size` is in bytes and includes padding, so a `float3` has 16. */
export type DataType = { size: number } & (
  | { kind: "scalar"; scalar: ScalarName }
  | { kind: "vector"; scalar: ScalarName; lanes: number }
  | { kind: "array"; element: DataType; length: number }
  | { kind: "struct" | "union"; name: string; fields: Field[] }
  /** Bytes that have no host form: `void`, an incomplete struct, a pointer held in a struct. */
  | { kind: "opaque"; name: string }
);

/** A `queue_t` is passed by value: 1 is the default queue, and 0 is none. */
export const QUEUE_TYPE = { kind: "opaque", name: "queue_t", size: 8 } as const;

/**
 * A kernel's arguments travel in one block of bytes, aligned to 128. At `offset` in it stands a value's own bytes, a
 * buffer's 64-bit address, or for a `local` pointer a 64-bit byte offset into the thread's scratch memory.
 * An image is a buffer of its pixels, whose address is followed by a descriptor; image.ts has that, and samplers.
 * A pipe is a buffer that is laid out as pipe-layout.ts says, and whose `element` is its packet.
 */
export type Parameter = {
  name: string;
  /** The type as the source spells it, without qualifiers: `float4*`. */
  typeName: string;
  qualifiers: ("const" | "restrict" | "volatile")[];
  offset: number;
} & (
  | { kind: "value"; type: DataType }
  | {
      kind: "buffer";
      space: "global" | "constant";
      element: DataType;
      written: boolean;
      /** The kernel is known never to read it. */
      unread?: boolean;
      image?: ImageParameter;
      pipe?: "read" | "write";
    }
  | { kind: "sampler" }
  | { kind: "local"; element: DataType }
);

export interface ImageParameter {
  shape: ImageShape;
  access: ImageAccess;
}

export interface KernelSignature {
  name: string;
  location: SourceLocation;
  parameters: Parameter[];
  /** Size of the argument block. */
  argumentBytes: number;
  /** From `reqd_work_group_size`. */
  requiredLocalSize?: Size3;
  /** Its attributes about work-groups, as source text without spaces. */
  attributes?: string[];
  /** Bytes of `local` variables that the kernel declares. */
  localBytes: number;
  /** Whether the kernel can tell how items are grouped: by a local or group id or size, a barrier or local memory. */
  observesGroups: boolean;
  /** Set if the kernel uses sub-groups. At every tier, this many work-items along x must run in lockstep. */
  subGroupSize?: number;
  /** For each service that the kernel uses, where its 64-bit address stands in the argument block. */
  services?: Partial<Record<Service, number>>;
}

/** Memory that the runtime gives a kernel besides its arguments. `tool` is for a tool that has instrumented it. */
export const SERVICES = ["printf", "variables", "queue", "tool"] as const;
export type Service = (typeof SERVICES)[number];

/** The undefined global that stands for a service in portable IR. */
export const serviceSymbol = (service: Service): string => `__glasscl_service_${service}`;

export type Size3 = [x: number, y: number, z: number];

/** The primitives by which a kernel can tell how its work-items are grouped. */
export const GROUP_PRIMITIVE = /^__glasscl_(local_id|group_id|local_size|enqueued_local_size|num_groups|barrier)$/;
