/** The commands on images. Each comes down to a copy or a fill of rows of bytes. */
import { libc } from "../../support/libc.js";
import { command, transfer } from "../enqueue.js";
import { type Entries, uint, word } from "../entry.js";
import type { Placement, Region } from "../link/channel.js";
import { fillMemory } from "../link/heap.js";
import { demand, refuse } from "../status.js";
import { buffer, type ClBuffer, demandNoOverlap, span, triple } from "./buffer.js";
import { type Image, image, type Pitches, resolvePitches } from "./image.js";
import { encodePixel } from "./image-format.js";
import { deviceCopy, hostTransfer, mapRegion } from "./memory.js";

/** Part of an image: its extent in bytes, where it stands, and where it stands in the host's memory if mapped. */
function locate(target: Image, origin: Region, pixels: Region) {
  // The host counts the layers of a one-dimensional array along y.
  const order = ([x, y, z]: Region): Region => (target.shape === "image1d_array_t" ? [x, z, y] : [x, y, z]);
  const [[x, y, z], [width, rows, slices]] = [order(origin), order(pixels)];
  const { size, pixelBytes } = target;
  demand(
    pixels.every(Boolean) && x + width <= size[0] && y + rows <= size[1] && z + slices <= size[2],
    "INVALID_VALUE",
  );
  const place = (base: number, { rowPitch, slicePitch }: Pitches): Placement => ({
    address: base + x * pixelBytes + y * rowPitch + z * slicePitch,
    rowPitch,
    slicePitch,
  });
  const region: Region = [width * pixelBytes, rows, slices];
  const mapped = place(target.hostAddress || target.address, target.hostPitches);
  return { region, inside: place(target.address, target.pitches), mapped };
}

/** A region without padding, in a buffer. */
function packed(target: ClBuffer, offset: number, [bytes, rows, slices]: Region): Placement {
  return { ...span(target, offset, bytes * rows * slices), rowPitch: bytes, slicePitch: bytes * rows };
}

function imageTransfer(type: number, kind: "read" | "write") {
  return command(type, [image, uint, triple, triple, word, word, word], (values) => {
    const [target, blocking, origin, pixels, rowPitch, slicePitch, address] = values;
    const { region, inside } = locate(target, origin, pixels);
    const pitches = resolvePitches(region, { rowPitch, slicePitch }) ?? refuse("INVALID_VALUE");
    return hostTransfer(kind, target, blocking, [inside, { address, ...pitches }], region);
  });
}

function fillRows(
  { address, rowPitch, slicePitch }: Placement,
  [bytes, rows, slices]: Region,
  pixel: Uint8Array,
): void {
  fillMemory(address, bytes, pixel);
  for (let row = 1; row < rows * slices; row++) {
    libc.memmove(address + (row % rows) * rowPitch + Math.floor(row / rows) * slicePitch, address, bytes);
  }
}

export const IMAGE_COMMAND_ENTRIES: Entries = {
  clEnqueueReadImage: imageTransfer(0x11f6, "read"),
  clEnqueueWriteImage: imageTransfer(0x11f7, "write"),
  clEnqueueCopyImage: command(
    0x11f8,
    [image, image, triple, triple, triple],
    ([from, to, fromOrigin, toOrigin, pixels]) => {
      demand(from.format === to.format, "IMAGE_FORMAT_MISMATCH");
      const [source, target] = [locate(from, fromOrigin, pixels), locate(to, toOrigin, pixels)];
      // Rows of one image may be layers of the other.
      const asSource = ({ inside, region }: typeof target) =>
        region[1] === source.region[1]
          ? inside
          : { ...inside, rowPitch: inside.slicePitch, slicePitch: inside.rowPitch };
      demandNoOverlap(asSource(target), source.inside, source.region);
      return deviceCopy([from, to], asSource(target), source.inside, source.region);
    },
  ),
  clEnqueueCopyImageToBuffer: command(
    0x11f9,
    [image, buffer, triple, triple, word],
    ([from, to, origin, pixels, offset]) => {
      const { region, inside } = locate(from, origin, pixels);
      return deviceCopy([from, to], packed(to, offset, region), inside, region);
    },
  ),
  clEnqueueCopyBufferToImage: command(
    0x11fa,
    [buffer, image, word, triple, triple],
    ([from, to, offset, origin, pixels]) => {
      const { region, inside } = locate(to, origin, pixels);
      return deviceCopy([from, to], inside, packed(from, offset, region), region);
    },
  ),
  clEnqueueFillImage: command(0x1208, [image, word, triple, triple], ([target, colour, origin, pixels], call) => {
    demand(colour, "INVALID_VALUE");
    const { region, inside } = locate(target, origin, pixels);
    const pixel = encodePixel(target.format, call.read(colour, target.format.order === "depth" ? 4 : 16));
    const run = () => {
      target.use();
      transfer({ kind: "fill", bytes: region[0] * region[1] * region[2], to: { ...inside, region } }, () =>
        fillRows(inside, region, pixel),
      );
    };
    return { uses: [target], run };
  }),
  clEnqueueMapImage: command(
    0x11fc,
    [image, uint, word, triple, triple, word, word],
    ([target, blocking, flags, origin, pixels, rowPitchAddress, slicePitchAddress], call) => {
      demand(rowPitchAddress && (slicePitchAddress || !target.hasSlices), "INVALID_VALUE");
      const { region, inside, mapped } = locate(target, origin, pixels);
      call.writeInteger(rowPitchAddress, mapped.rowPitch, 8);
      call.writeInteger(slicePitchAddress, target.hasSlices ? mapped.slicePitch : 0, 8);
      return mapRegion(target, blocking, flags, [inside, mapped], region);
    },
    "object",
  ),
};
