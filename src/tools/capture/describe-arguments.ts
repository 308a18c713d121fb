/** Turns arguments in their binary form back into what a launch file says. */
import {
  ADDRESSING_BITS,
  CHANNEL_ORDERS,
  type ChannelOrder,
  FILTER_BITS,
  IMAGE_FIELDS,
  IMAGE_SHAPES,
  type ImageDescriptor,
  type ImageShape,
  imageFieldOffset,
  packFormat,
  packSampler,
  pixelBytes,
  type Sampler,
} from "../../opencl/image.js";
import type { DataType } from "../../opencl/signature.js";
import type { ImageLayout } from "../../runtime/images.js";
import { present } from "../../support/errors.js";
import { SCALARS, scalarType } from "../subject/scalars.js";

/** Gives undefined where JSON would lose bits: a union, bytes with no host form, a NaN or a negative zero. */
function readValue(view: DataView, at: number, type: DataType): unknown {
  const whole = <Part>(parts: Part[]) => (parts.includes(undefined as Part) ? undefined : parts);
  const list = (element: DataType, length: number) =>
    whole(Array.from({ length }, (_, index) => readValue(view, at + index * element.size, element)));
  switch (type.kind) {
    case "scalar": {
      const value = SCALARS[type.scalar].read(view, at);
      if (Number.isNaN(value) || Object.is(value, -0)) return undefined;
      const isExact = typeof value === "bigint" ? Number.isSafeInteger(Number(value)) : Number.isFinite(value);
      return isExact ? Number(value) : String(value);
    }
    case "vector":
      return list(scalarType(type.scalar), type.lanes);
    case "array":
      return list(type.element, type.length);
    case "struct": {
      const values = whole(type.fields.map((field) => readValue(view, at + field.offset, field.type)));
      return values && Object.fromEntries(type.fields.map(({ name }, index) => [name, values[index]]));
    }
    default:
      return undefined;
  }
}

export function describeValue(view: DataView, at: number, type: DataType): unknown {
  return (
    readValue(view, at, type) ?? `bytes:${Buffer.from(view.buffer, view.byteOffset + at, type.size).toString("hex")}`
  );
}

const keysOf = <Table extends object>(table: Table) => Object.keys(table) as (keyof Table)[];

export function describeSampler(bits: number): Sampler {
  const all = [false, true].flatMap((normalized) =>
    keysOf(ADDRESSING_BITS).flatMap((addressing) =>
      keysOf(FILTER_BITS).map((filter) => ({ normalized, addressing, filter })),
    ),
  );
  return present(
    all.find((sampler) => packSampler(sampler) === bits),
    "a sampler with these bits",
  );
}

export function describeImageLayout(view: DataView, at: number, shape: ImageShape): ImageLayout {
  const fields = IMAGE_FIELDS.map((name, field) => [name, view.getInt32(at + imageFieldOffset(field), true)]);
  const { format: packed, width, height, slices, rowPitch, slicePitch } = Object.fromEntries(fields) as ImageDescriptor;
  const formats = keysOf(CHANNEL_ORDERS).flatMap((order: ChannelOrder) =>
    CHANNEL_ORDERS[order].types.map((type) => ({ order, type })),
  );
  const format = present(
    formats.find((known) => packFormat(known) === packed),
    "an image format with these bits",
  );
  const sizes = { width, height, depth: slices, layers: slices };
  return {
    ...Object.fromEntries(IMAGE_SHAPES[shape].sizes.map((name) => [name, sizes[name]])),
    width,
    ...format,
    rowPitch: rowPitch === width ? undefined : rowPitch * pixelBytes(format),
    slicePitch: slicePitch === rowPitch * height ? undefined : slicePitch * pixelBytes(format),
  };
}
