/** Images and samplers give, at each tier, exactly what a model of the specification gives. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { allocate, compileSync, InputError } from "../dist/index.js";
import { CHANNEL_TYPES, IMAGE_SHAPES } from "../dist/opencl/image.js";
import { halfBits } from "../dist/runtime/values.js";
import { coordinatesFor, ORDERS, SAMPLERS, sampleModel, samplingKernel } from "./support/image-model.js";

const CL3 = { options: "-cl-std=CL3.0" };

/** Runs the kernel at each tier on fresh arguments, which `check` is then given. */
function atEachTier(source, range, makeArguments, check) {
  const program = compileSync(source, CL3);
  for (const tier of ["scalar", "quick", "tuned"]) {
    const args = makeArguments();
    const { block, remarks } = program.kernel(undefined, { tier }).runSync(range, args);
    check(args, tier);
    if (tier !== "scalar") assert.ok(block.lanes > 1, `${tier}: ${JSON.stringify(remarks)}`);
  }
}

/** An array that ends at a guard page. */
function guarded(Type, values) {
  const array = new Type(allocate(values.length * Type.BYTES_PER_ELEMENT, { alignment: 1 }));
  array.set(values);
  return array;
}

const sequence = (length, at) => Array.from({ length }, (_, index) => at(index));
const cyclic = (list, index) => list[index % list.length];
const fraction = (highest) => (x) => Math.fround(Math.max(x, -highest) * Math.fround(1 / highest));

/** For each channel type: its array, channels to read with their meaning, and colours to write with their channels. */
const integers = (Type, suffix, low, high) => {
  const [least, most] = suffix === "i" ? [-(2 ** 31), 2 ** 31 - 1] : [0, 2 ** 32 - 1];
  const writes = [least, most, low, high, 5, 100, 0].map((x) => [x, Math.min(Math.max(x, low), high)]);
  return { Type, suffix, channels: [low, high, 0, 1, 77, high - 1, 3], meaning: (x) => x, writes };
};
const normalised = (Type, low, high) => ({
  Type,
  suffix: "f",
  channels: [low, high, 0, 1, 77, high - 1, low + 1],
  meaning: fraction(high),
  writes: [
    [1, high],
    [Infinity, high],
    [-9, low],
    [-1, low && -high],
    [Number.NaN, 0],
    [0.5, (high + 1) / 2],
    [0.25, (high + 1) / 4],
  ],
});
const HALVES = [0, 1, -2.5, 65504, 2 ** -24, -Infinity, 0.333251953125];
const FLOATS = [-0, 1, -2.5, 2 ** 127, 2 ** -149, -Infinity, Number.NaN];
const TYPES = {
  snorm_int8: normalised(Int8Array, -128, 127),
  snorm_int16: normalised(Int16Array, -32768, 32767),
  unorm_int8: normalised(Uint8Array, 0, 255),
  unorm_int16: normalised(Uint16Array, 0, 65535),
  signed_int8: integers(Int8Array, "i", -128, 127),
  signed_int16: integers(Int16Array, "i", -32768, 32767),
  signed_int32: integers(Int32Array, "i", -(2 ** 31), 2 ** 31 - 1),
  unsigned_int8: integers(Uint8Array, "ui", 0, 255),
  unsigned_int16: integers(Uint16Array, "ui", 0, 65535),
  unsigned_int32: integers(Uint32Array, "ui", 0, 2 ** 32 - 1),
  half_float: {
    Type: Uint16Array,
    suffix: "f",
    channels: HALVES.map(halfBits),
    meaning: (bits) => HALVES.find((x) => halfBits(x) === bits),
    writes: [0, 1, -2.5, 1e6, 2 ** -24, 2049, 1 / 3].map((x) => [x, halfBits(x)]),
  },
  float: { Type: Float32Array, suffix: "f", channels: FLOATS, meaning: (x) => x, writes: FLOATS.map((x) => [x, x]) },
};
const COLOURS = { f: ["float4", Float32Array], i: ["int4", Int32Array], ui: ["uint4", Uint32Array] };

test("the ends of a normalised channel read as exactly -1 and 1", () => {
  for (const high of [127, 255, 32767, 65535]) assert.equal(fraction(high)(high), 1);
});

for (const [type, { Type, suffix, channels, meaning, writes }] of Object.entries(TYPES)) {
  test(`every order reads and writes ${type}, with a border and nothing written outside`, () => {
    const width = 19;
    const items = width + 2;
    const orders = Object.entries(ORDERS).filter(([, { fits }]) => fits(type, CHANNEL_TYPES[type].bytes));
    const [colour, Colours] = COLOURS[suffix];
    const source = `
      constant sampler_t bordered = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
      kernel void k(global ${colour}* read, global ${colour}* colours,
                    ${orders.map(([order]) => `read_only image2d_t in_${order}, write_only image2d_t out_${order}`)}) {
        int i = get_global_id(0);
        ${orders
          .map(
            ([order], n) => `read[${n * items} + i] = read_image${suffix}(in_${order}, bordered, (int2)(i - 1, 0));
        write_image${suffix}(out_${order}, (int2)(i - 1, 0), colours[i]);`,
          )
          .join("\n")}
      }`;
    const image = (order, values) => ({ data: guarded(Type, values), width, height: 1, order, type });
    const makeArguments = () => ({
      read: new Colours(orders.length * items * 4),
      colours: Colours.from(sequence(items * 4, (at) => cyclic(writes, at)[0])),
      ...Object.fromEntries(
        orders.flatMap(([order, { memory }]) => [
          [
            `in_${order}`,
            image(
              order,
              sequence(width * memory.length, (at) => cyclic(channels, at)),
            ),
          ],
          [
            `out_${order}`,
            image(
              order,
              sequence(width * memory.length, () => 9),
            ),
          ],
        ]),
      ),
    });
    atEachTier(source, { global: [items] }, makeArguments, (args, tier) => {
      for (const [n, [order, { memory, colour: toColour }]] of orders.entries()) {
        const channelAt = (x, c) => (x < 0 || x >= width ? 0 : meaning(cyclic(channels, x * memory.length + c)));
        const read = sequence(items, (i) => toColour(...sequence(memory.length, (c) => channelAt(i - 1, c)))).flat();
        assert.deepEqual([...args.read.subarray(n * items * 4, (n + 1) * items * 4)], read, `${tier} reads ${order}`);
        const written = sequence(width, (x) =>
          [...memory].map((c) => cyclic(writes, (x + 1) * 4 + "rgba".indexOf(c))[1]),
        );
        assert.deepEqual([...args[`out_${order}`].data], written.flat(), `${tier} writes ${order}`);
      }
    });
  });
}

for (const shape of ["image1d_t", "image1d_array_t", "image2d_t", "image2d_array_t", "image3d_t"]) {
  test(`every sampler reads a padded ${shape}`, () => {
    const { sizes } = IMAGE_SHAPES[shape];
    const size = Object.fromEntries(sizes.map((name, axis) => [name, [5, 3, 4][axis]]));
    const [rowPitch, slicePitch] = [7, 7 * (size.height ?? 1) + 14];
    const last = size.width + rowPitch * ((size.height ?? 1) - 1) + slicePitch * ((size.depth ?? size.layers ?? 1) - 1);
    const pixels = sequence(last, (at) => (at * 37) % 64);
    const coordinates = coordinatesFor(150);
    const pixelAt = (x, y, z) => pixels[x + y * rowPitch + z * slicePitch];
    const makeArguments = () => ({
      image: {
        data: guarded(Float32Array, pixels),
        ...size,
        order: "r",
        rowPitch: rowPitch * 4,
        slicePitch: slicePitch * 4,
      },
      coordinates: Float32Array.from(coordinates.flat()),
      results: new Float32Array(SAMPLERS.length * coordinates.length),
      ...Object.fromEntries(SAMPLERS.map((sampler, index) => [`s${index}`, sampler])),
    });
    atEachTier(samplingKernel(shape), { global: [coordinates.length] }, makeArguments, ({ results }, tier) => {
      for (const [index, sampler] of SAMPLERS.entries()) {
        assert.deepEqual(
          [...results.subarray(index * coordinates.length, (index + 1) * coordinates.length)],
          coordinates.map((at) => sampleModel(size, pixelAt, sampler, at)),
          `${tier}: ${JSON.stringify(sampler)}`,
        );
      }
    });
  });
}

test("coordinates that are huge, infinite or NaN touch nothing outside the image", () => {
  const wild = [Number.NaN, Infinity, -Infinity, 3e9, -3e9, 1e30];
  const coordinates = wild.flatMap((x) => wild.map((y) => [x, y, x, 0]));
  const makeArguments = () => ({
    image: { data: guarded(Float32Array, [8]), width: 1, height: 1, depth: 1, order: "r" },
    coordinates: Float32Array.from(coordinates.flat()),
    results: new Float32Array(SAMPLERS.length * coordinates.length),
    ...Object.fromEntries(SAMPLERS.map((sampler, index) => [`s${index}`, sampler])),
  });
  atEachTier(samplingKernel("image3d_t"), { global: [coordinates.length] }, makeArguments, ({ results }) =>
    assert.deepEqual([...new Set(results)].sort(), [0, 8]),
  );
});

test("every shape can be queried, and read and written in one kernel", () => {
  const source = `
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    void bump(read_write image3d_t image, int4 at) { write_imagei(image, at, read_imagei(image, at) + 1); }
    kernel void k(read_write image1d_buffer_t line, read_write image1d_array_t rows, read_write image3d_t volume,
                  read_write image2d_array_depth_t depths, global int* facts) {
      int i = get_global_id(0);
      write_imageh(line, i, read_imageh(line, i) * 2);
      write_imageui(rows, (int2)(i % 4, i / 4), read_imageui(rows, (int2)(i % 4, i / 4)) + i);
      bump(volume, (int4)(i % 2, i / 2 % 3, i / 6, 0));
      write_imagef(depths, (int4)(i % 3, i / 3 % 2, i / 6, 0), -read_imagef(depths, (int4)(i % 3, i / 3 % 2, i / 6, 0)));
      if (i == 0) vstore16((int16)(get_image_width(line), (int)get_image_array_size(rows), get_image_dim(volume),
        get_image_depth(volume), get_image_height(volume), get_image_dim(depths), (int)get_image_array_size(depths),
        get_image_channel_order(line) == CLK_R, get_image_channel_order(depths) == CLK_DEPTH,
        get_image_channel_data_type(rows) == CLK_UNSIGNED_INT8, get_image_channel_data_type(volume) == CLK_SIGNED_INT16,
        get_image_channel_data_type(line) == CLK_FLOAT), 0, facts);
    }`;
  const ramp = (Type) =>
    guarded(
      Type,
      sequence(24, (i) => i + 1),
    );
  const makeArguments = () => ({
    line: { data: ramp(Float32Array), width: 24, order: "r" },
    rows: { data: ramp(Uint8Array), width: 4, layers: 6, order: "r", type: "unsigned_int8" },
    volume: { data: ramp(Int16Array), width: 2, height: 3, depth: 4, order: "r", type: "signed_int16" },
    depths: { data: ramp(Float32Array), width: 3, height: 2, layers: 4 },
    facts: new Int32Array(16),
  });
  atEachTier(source, { global: [24] }, makeArguments, ({ line, rows, volume, depths, facts }) => {
    assert.deepEqual(
      [...line.data],
      sequence(24, (i) => 2 * i + 2),
    );
    assert.deepEqual(
      [...rows.data],
      sequence(24, (i) => 2 * i + 1),
    );
    assert.deepEqual(
      [...volume.data],
      sequence(24, (i) => i + 2),
    );
    assert.deepEqual(
      [...depths.data],
      sequence(24, (i) => -i - 1),
    );
    assert.deepEqual([...facts], [24, 6, 2, 3, 4, 0, 4, 3, 3, 2, 4, 1, 1, 1, 1, 1]);
  });
});

const COPY = `kernel void copy(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(to, at, read_imagef(from, sampler, at));
}`;

test("sRGB reads as linear light, and every byte survives a round trip", () => {
  const kernel = compileSync(COPY).kernel();
  const size = { width: 256, height: 1 };
  const bytes = { ...size, order: "srgba", type: "unorm_int8" };
  const from = { ...bytes, data: Uint8Array.from(sequence(1024, (at) => at >> 2)) };
  const [light, back] = [
    { ...size, data: new Float32Array(1024) },
    { ...bytes, data: new Uint8Array(1024) },
  ];
  kernel.runSync({ global: [256, 1] }, { from, sampler: {}, to: light });
  kernel.runSync({ global: [256, 1] }, { from: light, sampler: {}, to: back });
  assert.deepEqual(back.data, from.data);
  assert.deepEqual([...light.data.subarray(0, 4), ...light.data.subarray(1020)], [0, 0, 0, 0, 1, 1, 1, 1]);
  for (const [at, value] of light.data.entries()) {
    const x = (at >> 2) / 255;
    const linear = at % 4 === 3 ? x : x <= 0.04045 ? x / 12.92 : ((x + 0.055) / 1.055) ** 2.4;
    assert.ok(Math.abs(value - linear) <= 1e-5 * linear, `${value} for ${linear}`);
  }
});

test("a hot kernel follows changes of format, sampler and size", async () => {
  const kernel = compileSync(COPY).kernel();
  const copy = (from, sampler) => {
    const to = { data: new Float32Array(4), width: 4, height: 1, order: "r" };
    const report = kernel.runSync({ global: [4, 1] }, { from: { height: 1, order: "r", ...from }, sampler, to });
    return { report, values: [...to.data] };
  };
  const floats = { data: Float32Array.of(1, 2, 3), width: 3 };
  while (!copy(floats, {}).report.settled) await kernel.waitForCompiler();
  assert.equal(copy(floats, {}).report.request.facts.images[0].width, 3);
  assert.deepEqual(copy(floats, {}).values, [1, 2, 3, 3]);
  assert.deepEqual(copy(floats, { addressing: "clamp" }).values, [1, 2, 3, 0]);
  assert.deepEqual(copy({ ...floats, width: 2 }, {}).values, [1, 2, 2, 2]);
  assert.deepEqual(copy({ data: Uint8Array.of(0, 255, 0), width: 3, type: "unorm_int8" }, {}).values, [0, 1, 0, 0]);
});

const GOOD = { data: new Float32Array(16), width: 2, height: 2 };
const REFUSALS = [
  [{ from: GOOD.data }, /"from" must be an image, as { data, width, height }, not a Float32Array/],
  [{ from: { ...GOOD, height: undefined } }, /"from.height" must be a whole number from 1 to 65536/],
  [{ from: { ...GOOD, depth: 1 } }, /"from" has no field "depth"/],
  [{ from: { ...GOOD, height: 3 } }, /"from.data" has 64 bytes, but .* needs 96/],
  [{ from: { ...GOOD, data: new Uint8Array(64) } }, /"from.data" must be a Float32Array/],
  [{ from: { ...GOOD, order: "rgb" } }, /"from.order" must be one of r, a, rg/],
  [{ from: { ...GOOD, order: "bgra" } }, /"from.type" must be one of snorm_int8/],
  [{ from: { ...GOOD, rowPitch: 40 } }, /"from.rowPitch" must be .* a multiple of 16, and at least 32/],
  [{ from: { ...GOOD, width: 65536, height: 65536 } }, /spans 4294967296 pixels/],
  [{ sampler: 16 }, /"sampler" must be a sampler/],
  [{ sampler: { filter: "cubic" } }, /"sampler.filter" must be one of nearest, linear/],
  [{ sampler: { addressing: "repeat" } }, /"sampler.normalized" must be true where the addressing is repeat/],
];

test("a bad image or sampler is named, beside the kernel's signature", () => {
  const kernel = compileSync(COPY).kernel();
  for (const [change, message] of REFUSALS) {
    const launch = () => kernel.runSync({ global: [2, 2] }, { from: GOOD, sampler: {}, to: GOOD, ...change });
    assert.throws(launch, InputError);
    assert.throws(launch, message);
    assert.throws(launch, /copy\(read_only image2d_t from, sampler_t sampler, write_only image2d_t to\)/);
  }
});
