/** Images: making them, and asking about them. */
import {
  IMAGE_LIMITS,
  IMAGE_SHAPES,
  type ImageDescriptor,
  type ImageFormat,
  type ImageShape,
  packFormat,
  pixelBytes,
} from "../../opencl/image.js";
import { creator, type Entries, object, type ParameterType, procedure, uint, word } from "../entry.js";
import { kinOf } from "../handles.js";
import type { Channel, Placement, Region } from "../link/channel.js";
import { findObject } from "../objects.js";
import { first, handles, query, words } from "../query.js";
import { session } from "../session.js";
import { demand, refuse } from "../status.js";
import { ClBuffer } from "./buffer.js";
import { type Context, context } from "./context.js";
import { decodeFormat, encodeFormat, FORMATS } from "./image-format.js";
import {
  checkFlags,
  checkHostPointer,
  copyThroughHost,
  inheritFlags,
  MEMORY_FLAG,
  Memory,
  type MemorySettings,
  memoryProperties,
} from "./memory.js";

/** Hosts try the largest sizes that they are told of, so these are a GPU's, well within what kernels can address. */
export const IMAGE_SIZE_LIMITS = { side: 16384, side3d: 2048, layers: 2048, buffer: 2 ** 27 };

export type Pitches = Omit<Placement, "address">;

/** A `cl_image_desc`. A size that the image's type lacks may be anything. */
interface Description extends Pitches {
  type: number;
  width: number;
  height: number;
  depth: number;
  layers: number;
  buffer?: ClBuffer;
}

function findShape(type: number, format: ImageFormat): ImageShape | undefined {
  const shapes = Object.keys(IMAGE_SHAPES) as ImageShape[];
  const holdsDepth = format.order === "depth";
  return shapes.find((shape) => IMAGE_SHAPES[shape].code === type && shape.includes("depth") === holdsDepth);
}

const isImageType = (type: number) => Object.values(IMAGE_SHAPES).some(({ code }) => code === type);

/** Pitches for a region in the host's memory, where 0 asks for no padding. */
export function resolvePitches([bytes, rows]: Region, given: Pitches): Pitches | undefined {
  const rowPitch = given.rowPitch || bytes;
  const slicePitch = given.slicePitch || rowPitch * rows;
  return rowPitch >= bytes && slicePitch >= rowPitch * rows ? { rowPitch, slicePitch } : undefined;
}

export class Image extends Memory {
  readonly pixelBytes: number;

  constructor(
    settings: MemorySettings,
    readonly shape: ImageShape,
    readonly format: ImageFormat,
    /** Width, height and slices, in pixels. Layers are slices, also those of a one-dimensional array. */
    readonly size: Region,
    readonly pitches: Pitches,
    /** Those of the host's memory that it stands for, if any, or else its own. */
    readonly hostPitches: Pitches,
  ) {
    super(settings);
    this.pixelBytes = pixelBytes(format);
  }

  /** An image of depths has the type of any other, but fits other parameters. */
  override get kin(): number {
    return kinOf(this.context, `${this.shape} ${this.access}`);
  }

  get descriptor(): ImageDescriptor {
    const [width, height, slices] = this.size;
    const [rowPitch, slicePitch] = [this.pitches.rowPitch / this.pixelBytes, this.pitches.slicePitch / this.pixelBytes];
    return { format: packFormat(this.format), width, height, slices, rowPitch, slicePitch };
  }

  has(size: "height" | "depth" | "layers"): boolean {
    return IMAGE_SHAPES[this.shape].sizes.some((name) => name === size);
  }

  get hasSlices(): boolean {
    return this.has("depth") || this.has("layers");
  }
}

function measure(shape: ImageShape, description: Description): Region {
  const size = { width: 1, height: 1, depth: 1, layers: 1 };
  const { side, side3d, layers, buffer } = IMAGE_SIZE_LIMITS;
  for (const name of IMAGE_SHAPES[shape].sizes) {
    const most =
      name === "layers" ? layers : shape === "image3d_t" ? side3d : shape === "image1d_buffer_t" ? buffer : side;
    demand(description[name] >= 1 && description[name] <= most, "INVALID_IMAGE_SIZE");
    size[name] = description[name];
  }
  return [size.width, size.height, size.depth * size.layers];
}

function createImage(
  owner: Context,
  propertyList: number[],
  [given, format, description, hostAddress]: [number, ImageFormat, Description, number],
): Image {
  const { type, buffer } = description;
  checkFlags(given);
  const flags = buffer ? inheritFlags(given, buffer.flags) : given || MEMORY_FLAG.readWrite;
  checkHostPointer(given, hostAddress);
  demand(isImageType(type), "INVALID_IMAGE_DESCRIPTOR");
  const shape = findShape(type, format) ?? refuse("IMAGE_FORMAT_NOT_SUPPORTED");
  demand(shape === "image2d_t" || (shape === "image1d_buffer_t") === !!buffer, "INVALID_IMAGE_DESCRIPTOR");

  const size = measure(shape, description);
  const pixel = pixelBytes(format);
  const region: Region = [size[0] * pixel, size[1], size[2]];
  const outside = resolvePitches(region, { ...description, slicePitch: size[2] > 1 ? description.slicePitch : 0 });
  demand(outside && outside.rowPitch % pixel === 0, "INVALID_IMAGE_DESCRIPTOR");
  demand(hostAddress || buffer || !(description.rowPitch || description.slicePitch), "INVALID_IMAGE_DESCRIPTOR");
  const pitches = buffer ? outside : { rowPitch: region[0], slicePitch: region[0] * region[1] };
  const bytes = pitches.slicePitch * size[2];
  demand(bytes <= (buffer?.bytes ?? session.device.mostAllocationBytes), "INVALID_IMAGE_SIZE");
  demand(bytes / pixel <= IMAGE_LIMITS.pixels, "INVALID_IMAGE_SIZE");

  const within = buffer && { parent: buffer, offset: 0 };
  const settings = {
    context: owner,
    type,
    flags,
    bytes,
    propertyList,
    hostAddress: buffer?.hostAddress ?? hostAddress,
    within,
  };
  const image = new Image(settings, shape, format, size, pitches, flags & MEMORY_FLAG.useHost ? outside : pitches);
  if (hostAddress)
    copyThroughHost("write", { address: image.use(), ...pitches }, { address: hostAddress, ...outside }, region);
  return image;
}

const format: ParameterType<ImageFormat> = {
  decode: (call, position) =>
    decodeFormat(call.read(call.word(position) || refuse("INVALID_IMAGE_FORMAT_DESCRIPTOR"), 8)),
};

const description: ParameterType<Description> = {
  decode(call: Channel, position) {
    const bytes = call.read(call.word(position) || refuse("INVALID_IMAGE_DESCRIPTOR"), 72);
    const at = (index: number) => Number(bytes.readBigUInt64LE(8 * index));
    demand(at(7) === 0, "INVALID_IMAGE_DESCRIPTOR");
    const buffer = at(8) ? findObject(at(8), ClBuffer, "INVALID_IMAGE_DESCRIPTOR") : undefined;
    const sizes = { width: at(1), height: at(2), depth: at(3), layers: at(4) };
    return { type: bytes.readUInt32LE(0), ...sizes, rowPitch: at(5), slicePitch: at(6), buffer };
  },
};

export const image = object(Image);

export const IMAGE_ENTRIES: Entries = {
  clCreateImage: creator([context, word, format, description, word], ([owner, ...rest]) =>
    createImage(owner, [], rest),
  ),
  clCreateImageWithProperties: creator(
    [context, memoryProperties, word, format, description, word],
    ([owner, { list }, ...rest]) => createImage(owner, list, rest),
  ),
  clCreateImage2D: creator([context, word, format, word, word, word, word], (values) => {
    const [owner, flags, chosen, width, height, rowPitch, hostAddress] = values;
    const described = {
      type: IMAGE_SHAPES.image2d_t.code,
      width,
      height,
      depth: 1,
      layers: 1,
      rowPitch,
      slicePitch: 0,
    };
    return createImage(owner, [], [flags, chosen, described, hostAddress]);
  }),
  clCreateImage3D: creator([context, word, format, word, word, word, word, word, word], (values) => {
    const [owner, flags, chosen, width, height, depth, rowPitch, slicePitch, hostAddress] = values;
    const described = { type: IMAGE_SHAPES.image3d_t.code, width, height, depth, layers: 1, rowPitch, slicePitch };
    return createImage(owner, [], [flags, chosen, described, hostAddress]);
  }),
  clGetSupportedImageFormats: procedure([context, word, uint, uint, word, word], (values, call) => {
    const [, flags, type, room, address, countAddress] = values;
    const KERNEL_READ_AND_WRITE = 1 << 12;
    checkFlags(flags & ~KERNEL_READ_AND_WRITE);
    demand(isImageType(type) && (room > 0 || address === 0), "INVALID_VALUE");
    const formats = FORMATS.filter((known) => findShape(type, known));
    call.write(address, Buffer.concat(formats.slice(0, room).map(encodeFormat)));
    call.writeInteger(countAddress, formats.length, 4);
  }),
  clGetImageInfo: query([image], first, {
    FORMAT: [0x1110, (target) => encodeFormat(target.format)],
    ELEMENT_SIZE: [0x1111, (target) => words(target.pixelBytes)],
    ROW_PITCH: [0x1112, ({ hostPitches }) => words(hostPitches.rowPitch)],
    SLICE_PITCH: [0x1113, ({ hostPitches, hasSlices }) => words(hasSlices ? hostPitches.slicePitch : 0)],
    WIDTH: [0x1114, ({ size }) => words(size[0])],
    HEIGHT: [0x1115, (target) => words(target.has("height") ? target.size[1] : 0)],
    DEPTH: [0x1116, (target) => words(target.has("depth") ? target.size[2] : 0)],
    ARRAY_SIZE: [0x1117, (target) => words(target.has("layers") ? target.size[2] : 0)],
    BUFFER: [0x1118, ({ parent }) => handles(parent)],
    NUM_MIP_LEVELS: [0x1119, 0],
    NUM_SAMPLES: [0x111a, 0],
  }),
};
