/** Image formats by their OpenCL codes, and a colour as one pixel of a format. */
import {
  CHANNEL_ORDERS,
  CHANNEL_TYPES,
  type ChannelOrder,
  type ChannelType,
  type ImageFormat,
  pixelBytes,
} from "../../opencl/image.js";
import { halfBits, writeValue } from "../../runtime/values.js";
import { uints } from "../query.js";
import { demand } from "../status.js";

/** The codes that OpenCL defines, supported or not. */
const [ORDER_CODES, TYPE_CODES] = [
  { first: 0x10b0, last: 0x10c3 },
  { first: 0x10d0, last: 0x10e0 },
];

export const FORMATS: ImageFormat[] = Object.entries(CHANNEL_ORDERS).flatMap(([order, { types }]) =>
  types.map((type) => ({ order: order as ChannelOrder, type })),
);

export function encodeFormat({ order, type }: ImageFormat): Uint8Array {
  return uints(CHANNEL_ORDERS[order].code, CHANNEL_TYPES[type].code);
}

export function decodeFormat(bytes: Buffer): ImageFormat {
  const defines = (codes: typeof ORDER_CODES, code: number) => code >= codes.first && code <= codes.last;
  const isDefined = defines(ORDER_CODES, bytes.readUInt32LE(0)) && defines(TYPE_CODES, bytes.readUInt32LE(4));
  demand(isDefined, "INVALID_IMAGE_FORMAT_DESCRIPTOR");
  const format = FORMATS.find((known) => bytes.equals(encodeFormat(known)));
  demand(format, "IMAGE_FORMAT_NOT_SUPPORTED");
  return format;
}

const clamp = (value: number, low: number, high: number) => Math.min(Math.max(value || 0, low), high);

/** To nearest, with ties to even. */
const round = (value: number) => value + 1.5 * 2 ** 52 - 1.5 * 2 ** 52;

const toSrgb = (value: number) => (value <= 0.0031308 ? 12.92 * value : 1.055 * value ** (1 / 2.4) - 0.055);

function convertChannel(type: ChannelType, colour: Buffer, component: number, isSrgb: boolean): number {
  const real = colour.readFloatLE(4 * component);
  const unsignedMost = 2 ** (8 * CHANNEL_TYPES[type].bytes) - 1;
  const signedMost = (unsignedMost - 1) / 2;
  if (type.startsWith("unorm")) return round(Math.fround(clamp(isSrgb ? toSrgb(real) : real, 0, 1) * unsignedMost));
  if (type.startsWith("snorm")) return round(Math.fround(clamp(real, -1, 1) * signedMost));
  if (type.startsWith("unsigned")) return Math.min(colour.readUInt32LE(4 * component), unsignedMost);
  if (type.startsWith("signed")) return clamp(colour.readInt32LE(4 * component), -signedMost - 1, signedMost);
  return type === "half_float" ? halfBits(real) : real;
}

/** `colour` has red, green, blue and alpha, as floats or integers according to the format. */
export function encodePixel(format: ImageFormat, colour: Buffer): Uint8Array {
  const { channels, sources } = CHANNEL_ORDERS[format.order];
  const { scalar, bytes } = CHANNEL_TYPES[format.type];
  const pixel = new DataView(new ArrayBuffer(pixelBytes(format)));
  for (const [channel, name] of [..."xyzw".slice(0, channels)].entries()) {
    const component = sources.indexOf(name);
    const value = convertChannel(format.type, colour, component, format.order === "srgba" && component < 3);
    writeValue(
      pixel,
      channel * bytes,
      { kind: "scalar", scalar: scalar === "half" ? "ushort" : scalar, size: bytes },
      value,
    );
  }
  return new Uint8Array(pixel.buffer);
}
