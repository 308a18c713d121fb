/** Images and samplers as the host and the compiler see them. builtins/image/image.h is the device's side of this. */
import type { ScalarName } from "./signature.js";

/** OpenCL's code for each type of image, and the sizes that it has. `layers` is the length of an array. */
export const IMAGE_SHAPES = {
  image1d_t: { code: 0x10f4, sizes: ["width"] },
  image1d_buffer_t: { code: 0x10f6, sizes: ["width"] },
  image1d_array_t: { code: 0x10f5, sizes: ["width", "layers"] },
  image2d_t: { code: 0x10f1, sizes: ["width", "height"] },
  image2d_depth_t: { code: 0x10f1, sizes: ["width", "height"] },
  image2d_array_t: { code: 0x10f3, sizes: ["width", "height", "layers"] },
  image2d_array_depth_t: { code: 0x10f3, sizes: ["width", "height", "layers"] },
  image3d_t: { code: 0x10f2, sizes: ["width", "height", "depth"] },
} as const;
export type ImageShape = keyof typeof IMAGE_SHAPES;

export const IMAGE_ACCESSES = ["read_only", "write_only", "read_write"] as const;
export type ImageAccess = (typeof IMAGE_ACCESSES)[number];

/** A float holds every coordinate up to `side` with bits to spare, and an int counts `pixels`, padding included. */
export const IMAGE_LIMITS = { side: 2 ** 16, pixels: 2 ** 31 - 1 };

/** OpenCL's code for each channel type, and how a channel is held. */
export const CHANNEL_TYPES = {
  snorm_int8: { code: 0x10d0, scalar: "char", bytes: 1 },
  snorm_int16: { code: 0x10d1, scalar: "short", bytes: 2 },
  unorm_int8: { code: 0x10d2, scalar: "uchar", bytes: 1 },
  unorm_int16: { code: 0x10d3, scalar: "ushort", bytes: 2 },
  signed_int8: { code: 0x10d7, scalar: "char", bytes: 1 },
  signed_int16: { code: 0x10d8, scalar: "short", bytes: 2 },
  signed_int32: { code: 0x10d9, scalar: "int", bytes: 4 },
  unsigned_int8: { code: 0x10da, scalar: "uchar", bytes: 1 },
  unsigned_int16: { code: 0x10db, scalar: "ushort", bytes: 2 },
  unsigned_int32: { code: 0x10dc, scalar: "uint", bytes: 4 },
  half_float: { code: 0x10dd, scalar: "half", bytes: 2 },
  float: { code: 0x10de, scalar: "float", bytes: 4 },
} as const satisfies Record<string, { code: number; scalar: ScalarName; bytes: number }>;
export type ChannelType = keyof typeof CHANNEL_TYPES;

const ALL = Object.keys(CHANNEL_TYPES) as ChannelType[];
const BYTES = ALL.filter((type) => CHANNEL_TYPES[type].bytes === 1);
const FRACTIONS = ALL.filter((type) => !type.includes("signed"));

/** OpenCL's code for each channel order, what red, green, blue and alpha are read from, and the types it comes in. */
export const CHANNEL_ORDERS = {
  r: { code: 0x10b0, channels: 1, sources: "x001", types: ALL },
  a: { code: 0x10b1, channels: 1, sources: "000x", types: ALL },
  rg: { code: 0x10b2, channels: 2, sources: "xy01", types: ALL },
  ra: { code: 0x10b3, channels: 2, sources: "x00y", types: ALL },
  rgba: { code: 0x10b5, channels: 4, sources: "xyzw", types: ALL },
  bgra: { code: 0x10b6, channels: 4, sources: "zyxw", types: BYTES },
  argb: { code: 0x10b7, channels: 4, sources: "yzwx", types: BYTES },
  intensity: { code: 0x10b8, channels: 1, sources: "xxxx", types: FRACTIONS },
  luminance: { code: 0x10b9, channels: 1, sources: "xxx1", types: FRACTIONS },
  depth: { code: 0x10bd, channels: 1, sources: "x001", types: ["unorm_int16", "float"] as ChannelType[] },
  srgba: { code: 0x10c1, channels: 4, sources: "xyzw", types: ["unorm_int8"] as ChannelType[] },
  abgr: { code: 0x10c3, channels: 4, sources: "wzyx", types: BYTES },
};
export type ChannelOrder = keyof typeof CHANNEL_ORDERS;

export interface ImageFormat {
  order: ChannelOrder;
  type: ChannelType;
}

export const pixelBytes = ({ order, type }: ImageFormat): number =>
  CHANNEL_ORDERS[order].channels * CHANNEL_TYPES[type].bytes;

/** A format as the one integer that kernels are given. */
export function packFormat({ order, type }: ImageFormat): number {
  const { code, channels, sources } = CHANNEL_ORDERS[order];
  const packed = [...sources].reduce(
    (sum, source, component) => sum | ("xyzw01".indexOf(source) << (3 * component)),
    0,
  );
  const codes = (code - CHANNEL_ORDERS.r.code) | ((CHANNEL_TYPES[type].code - CHANNEL_TYPES.snorm_int8.code) << 5);
  return packed | (channels << 12) | (CHANNEL_TYPES[type].bytes << 15) | (codes << 18);
}

/**
 * In the argument block, an image's 64-bit address is followed by these, as 32-bit integers. Pitches count pixels.
 * `slices` is the depth or the number of layers. A size that the image lacks is 1.
 */
export const IMAGE_FIELDS = ["format", "width", "height", "slices", "rowPitch", "slicePitch"] as const;
export type ImageDescriptor = Record<(typeof IMAGE_FIELDS)[number], number>;

export const imageFieldOffset = (field: number): number => 8 + 4 * field;
export const IMAGE_ARGUMENT_BYTES = imageFieldOffset(IMAGE_FIELDS.length);

/** The `CLK_` bits of a sampler. In the argument block they stand as a 64-bit integer. */
export const ADDRESSING_BITS = { none: 0, clamp_to_edge: 2, clamp: 4, repeat: 6, mirrored_repeat: 8 } as const;
export const FILTER_BITS = { nearest: 0x10, linear: 0x20 } as const;

export interface Sampler {
  /** Whether coordinates run from 0 to 1. The default is false. */
  normalized?: boolean;
  /** What lies outside the image. The default is `clamp_to_edge`. */
  addressing?: keyof typeof ADDRESSING_BITS;
  /** The default is `nearest`. */
  filter?: keyof typeof FILTER_BITS;
}

export const packSampler = ({
  normalized = false,
  addressing = "clamp_to_edge",
  filter = "nearest",
}: Sampler): number => Number(normalized) | ADDRESSING_BITS[addressing] | FILTER_BITS[filter];
