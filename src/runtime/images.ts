/** Checks the images and samplers that the library is given, and puts them in their binary form. */
import {
  ADDRESSING_BITS,
  CHANNEL_ORDERS,
  CHANNEL_TYPES,
  FILTER_BITS,
  IMAGE_LIMITS,
  IMAGE_SHAPES,
  type ImageDescriptor,
  type ImageFormat,
  type ImageShape,
  packFormat,
  packSampler,
  pixelBytes,
} from "../opencl/image.js";
import { mismatch, ValueError } from "./values.js";

/** An image's sizes, of which it has those of its type, and its format. */
export interface ImageLayout extends Partial<ImageFormat> {
  width: number;
  height?: number;
  depth?: number;
  layers?: number;
  /** Bytes from one row to the next, if rows are padded. */
  rowPitch?: number;
  /** Bytes from one slice or layer to the next, if they are padded. */
  slicePitch?: number;
}

/** Its pixels are used in place. The default order is `rgba`, and the default type `float`. */
export interface Image extends ImageLayout {
  data: ArrayBufferView | ArrayBufferLike;
}

type Fields = Record<string, unknown>;

const wrongField = (name: string, expected: string, value: unknown) => mismatch(expected, value, `.${name}`);

function fieldsOf(value: unknown, expected: string, names: readonly string[]): Fields {
  if (typeof value !== "object" || value === null || Array.isArray(value) || ArrayBuffer.isView(value)) {
    throw mismatch(expected, value);
  }
  for (const name in value) {
    if (!names.includes(name)) throw new ValueError(`has no field "${name}"; its fields are ${names.join(", ")}`);
  }
  return value as Fields;
}

function choice<Name extends string>(fields: Fields, name: string, names: readonly Name[]): Name | undefined {
  const value = fields[name];
  if (value === undefined || names.includes(value as Name)) return value as Name | undefined;
  throw wrongField(name, `one of ${names.join(", ")}`, value);
}

const namesOf = <Table extends object>(table: Table) => Object.keys(table) as (keyof Table & string)[];

function formatOf(shape: ImageShape, fields: Fields): ImageFormat {
  const holdsDepth = shape.includes("depth");
  const orders = namesOf(CHANNEL_ORDERS).filter((order) => (order === "depth") === holdsDepth);
  const order = choice(fields, "order", orders) ?? (holdsDepth ? "depth" : "rgba");
  const { types } = CHANNEL_ORDERS[order];
  const type = choice(fields, "type", types) ?? "float";
  if (!types.includes(type)) throw wrongField("type", `one of ${types.join(", ")}`, undefined);
  return { order, type };
}

/** Checks a layout for an image of this shape. `bytes` is how much memory it reaches. It may also have `others`. */
export function describeImage(shape: ImageShape, value: unknown, others: readonly string[] = []) {
  const sizes: readonly string[] = IMAGE_SHAPES[shape].sizes;
  const names = [...others, ...sizes, "order", "type", "rowPitch", "slicePitch"];
  const fields = fieldsOf(value, `an image, as { ${[...others, ...sizes].join(", ")} }`, names);
  const format = formatOf(shape, fields);

  const size = (name: string) => {
    const given = sizes.includes(name) ? fields[name] : 1;
    const most = shape === "image1d_buffer_t" ? IMAGE_LIMITS.pixels : IMAGE_LIMITS.side;
    if (typeof given === "number" && Number.isInteger(given) && given >= 1 && given <= most) return given;
    throw wrongField(name, `a whole number from 1 to ${most}`, given);
  };
  const pixel = pixelBytes(format);
  const pitch = (name: string, least: number) => {
    const given = fields[name] ?? least * pixel;
    if (typeof given === "number" && given % pixel === 0 && given >= least * pixel) return given / pixel;
    throw wrongField(name, `a number of bytes that is a multiple of ${pixel}, and at least ${least * pixel}`, given);
  };

  const [width, height, slices] = [size("width"), size("height"), size("depth") * size("layers")];
  const rowPitch = pitch("rowPitch", width);
  const slicePitch = pitch("slicePitch", rowPitch * height);
  if (slicePitch * slices > IMAGE_LIMITS.pixels) {
    throw new ValueError(`spans ${slicePitch * slices} pixels, and the limit is ${IMAGE_LIMITS.pixels}`);
  }
  const descriptor: ImageDescriptor = { format: packFormat(format), width, height, slices, rowPitch, slicePitch };
  const bytes = ((slices - 1) * slicePitch + (height - 1) * rowPitch + width) * pixel;
  return { descriptor, format, bytes, scalar: CHANNEL_TYPES[format.type].scalar };
}

export function samplerBits(value: unknown): number {
  const names = ["normalized", "addressing", "filter"];
  const fields = fieldsOf(value, `a sampler, as { ${names.join(", ")} }`, names);
  const { normalized = false } = fields;
  if (typeof normalized !== "boolean") throw wrongField("normalized", "true or false", normalized);
  const addressing = choice(fields, "addressing", namesOf(ADDRESSING_BITS));
  if (addressing?.endsWith("repeat") && !normalized) {
    throw wrongField("normalized", `true where the addressing is ${addressing}`, normalized);
  }
  return packSampler({ normalized, addressing, filter: choice(fields, "filter", namesOf(FILTER_BITS)) });
}
