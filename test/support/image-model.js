/** The OpenCL specification's rules for images, in plain arithmetic, and a kernel that tries every sampler. */
import { IMAGE_SHAPES } from "../../dist/opencl/image.js";

const always = () => true;
const ofBytes = (_, bytes) => bytes === 1;
const ofFractions = (type) => !type.includes("signed");

/** The components in memory, the colour that they make, and the channel types that the order comes in. */
export const ORDERS = {
  r: { memory: "r", colour: (r) => [r, 0, 0, 1], fits: always },
  a: { memory: "a", colour: (a) => [0, 0, 0, a], fits: always },
  rg: { memory: "rg", colour: (r, g) => [r, g, 0, 1], fits: always },
  ra: { memory: "ra", colour: (r, a) => [r, 0, 0, a], fits: always },
  rgba: { memory: "rgba", colour: (r, g, b, a) => [r, g, b, a], fits: always },
  bgra: { memory: "bgra", colour: (b, g, r, a) => [r, g, b, a], fits: ofBytes },
  argb: { memory: "argb", colour: (a, r, g, b) => [r, g, b, a], fits: ofBytes },
  abgr: { memory: "abgr", colour: (a, b, g, r) => [r, g, b, a], fits: ofBytes },
  intensity: { memory: "r", colour: (i) => [i, i, i, i], fits: ofFractions },
  luminance: { memory: "r", colour: (l) => [l, l, l, 1], fits: ofFractions },
};

/** Every sampler whose reads outside the image are defined. */
export const SAMPLERS = ["nearest", "linear"].flatMap((filter) => [
  ...["clamp", "clamp_to_edge"].map((addressing) => ({ filter, addressing, normalized: false })),
  ...["clamp", "clamp_to_edge", "repeat", "mirrored_repeat"].map((addressing) => ({
    filter,
    addressing,
    normalized: true,
  })),
]);

const clamp = (i, size) => Math.min(Math.max(i, 0), size - 1);
const rint = (x) => x + 2 ** 52 * 1.5 - 2 ** 52 * 1.5;

/** The pixels that a coordinate touches along one axis, each with its weight. */
function taps(s, size, { normalized, addressing, filter }) {
  const wrapped = { repeat: s - Math.floor(s), mirrored_repeat: Math.abs(s - 2 * rint(s / 2)) }[addressing] ?? s;
  const u = normalized ? wrapped * size : s;
  const low = Math.floor(u - 0.5);
  const weighted =
    filter === "nearest"
      ? [[Math.floor(u), 1]]
      : [
          [low, 1 - (u - 0.5 - low)],
          [low + 1, u - 0.5 - low],
        ];
  if (addressing === "clamp") return weighted.filter(([i]) => i >= 0 && i < size);
  return weighted.map(([i, weight]) => [addressing === "repeat" ? (i + size) % size : clamp(i, size), weight]);
}

/** What a sampler reads from an image of one channel. `size` has the image's sizes in the order of the coordinates. */
export function sampleModel(size, pixelAt, sampler, coordinates) {
  const along = Object.fromEntries(
    Object.entries(size).map(([name, length], axis) => [
      name,
      name === "layers" ? [[clamp(rint(coordinates[axis]), length), 1]] : taps(coordinates[axis], length, sampler),
    ]),
  );
  let sum = 0;
  for (const [x, a] of along.width) {
    for (const [y, b] of along.height ?? [[0, 1]]) {
      for (const [z, c] of along.depth ?? along.layers ?? [[0, 1]]) sum += a * b * c * pixelAt(x, y, z);
    }
  }
  return sum;
}

/** Sixteenths, with which every filter's result is exact. They lie near the unit square, or all over a small image. */
export function coordinatesFor(count) {
  return Array.from({ length: count }, (_, i) =>
    [7, 11, 13, 0].map((step) => (i % 3 === 0 ? ((i * step) % 151) - 40 : ((i * step) % 29) - 6) / 16),
  );
}

export function samplingKernel(shape) {
  const at = ["x", "xy", "xyzw"][IMAGE_SHAPES[shape].sizes.length - 1];
  return `kernel void k(read_only ${shape} image, global float4* coordinates, global float* results,
                        ${SAMPLERS.map((_, index) => `sampler_t s${index}`)}) {
    size_t i = get_global_id(0), count = get_global_size(0);
    ${SAMPLERS.map((_, index) => `results[${index} * count + i] = read_imagef(image, s${index}, coordinates[i].${at}).x;`).join("\n")}
  }`;
}
