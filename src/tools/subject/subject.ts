/** What every kind of subject comes down to: a source, a range, and a way to make a kernel's arguments. */
import type { KernelSignature } from "../../opencl/signature.js";
import type { Range } from "../../runtime/geometry.js";
import type { ImageLayout } from "../../runtime/images.js";
import type { Tolerance } from "./compare.js";
import type { Scalars } from "./scalars.js";

export interface BufferBinding {
  kind: "buffer";
  name: string;
  contents: Scalars;
  isOutput: boolean;
  /** The caller's own array, of which `contents` is a view. */
  given?: ArrayBufferView | ArrayBufferLike;
  expected?: Scalars;
  /** Present if the buffer holds an image's pixels. */
  image?: ImageLayout;
  /** From the .npy file that filled it. */
  shape?: number[];
  /** From a .sim file's `ro` or `wo`. */
  access?: "read_only" | "write_only";
  /** From a .sim file's `noinit`: its zeros are no values. */
  isUnset?: boolean;
  /** From a .sim file's `dump`. */
  dump?: "decimal" | "hex";
}

/** Anything but a buffer is in the form that the library takes, and the library checks it. */
export type Binding = BufferBinding | { kind: "other"; name: string; value: unknown };

export interface Subject {
  /** The source's path. */
  source: string;
  kernel?: string;
  /** Build options, with any relative folder made absolute. */
  options: string;
  range: Range;
  tolerance: Tolerance;
  /** Makes fresh arguments, the same each time. `reseed` selects other random values. */
  bind(signature: KernelSignature, reseed?: number): Binding[];
}

/** What flags add to a subject. With a `.cl` file they are the whole launch. */
export interface LaunchFlags {
  kernel?: string;
  global?: number[];
  local?: number[];
  offset?: number[];
  /** Each is `NAME=VALUE` or `NAME.KEY=VALUE`. */
  arg?: string[];
}
