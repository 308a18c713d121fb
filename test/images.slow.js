/** `npm run test:images`: every sampler on every shape agrees with Intel's CPU runtime. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { measure } from "../dist/bench/measure.js";
import { findOrInstall, PEERS } from "../dist/bench/peers.js";
import { IMAGE_SHAPES } from "../dist/opencl/image.js";
import { scratchFolder } from "./support/command.js";
import { coordinatesFor, SAMPLERS, samplingKernel } from "./support/image-model.js";

const intel = findOrInstall(PEERS.intel);

async function assertAgrees(source, launch) {
  const folder = scratchFolder({ "k.cl": source, "k.json": JSON.stringify({ source: "k.cl", ...launch }) });
  const { verdict } = await measure(join(folder, "k.json"), { intel }, { seconds: 0.001, rounds: 1 });
  assert.equal(verdict, "right");
}

for (const shape of ["image1d_t", "image1d_array_t", "image2d_t", "image2d_array_t", "image3d_t"]) {
  test(`every sampler on ${shape}`, () => {
    const size = Object.fromEntries(IMAGE_SHAPES[shape].sizes.map((name, axis) => [name, [5, 3, 4][axis]]));
    const coordinates = coordinatesFor(150);
    const args = {
      image: { image: size, random: [0, 1] },
      coordinates: coordinates.flat(),
      results: { length: SAMPLERS.length * coordinates.length },
      ...Object.fromEntries(SAMPLERS.map((sampler, index) => [`s${index}`, sampler])),
    };
    return assertAgrees(samplingKernel(shape), { global: [coordinates.length], args });
  });
}

/** For each channel type: its functions' suffix, the channels to read, and the colours to write. */
const TYPES = {
  snorm_int8: ["f", [-128, 128], [-1, 1.5]],
  snorm_int16: ["f", [-32768, 32768], [-1, 1.5]],
  unorm_int8: ["f", [0, 256], [-0.5, 1.5]],
  unorm_int16: ["f", [0, 65536], [-0.5, 1.5]],
  signed_int8: ["i", [-128, 128], [-200, 200]],
  signed_int16: ["i", [-32768, 32768], [-50000, 50000]],
  signed_int32: ["i", [-2e9, 2e9], [-2e9, 2e9]],
  unsigned_int8: ["ui", [0, 256], [0, 400]],
  unsigned_int16: ["ui", [0, 65536], [0, 100000]],
  unsigned_int32: ["ui", [0, 4e9], [0, 4e9]],
  half_float: ["f", [-9, 9], [-9, 9]],
  float: ["f", [-9, 9], [-9, 9]],
};

for (const [type, [suffix, channels, colours]] of Object.entries(TYPES)) {
  test(`the required orders of ${type}, with a border`, () => {
    const orders = ["r", "rg", "rgba", ...(type === "unorm_int8" ? ["bgra"] : [])];
    const colour = { f: "float4", i: "int4", ui: "uint4" }[suffix];
    const source = `kernel void k(global ${colour}* read, global ${colour}* colours, sampler_t sampler,
                    ${orders.map((order) => `read_only image2d_t in_${order}, write_only image2d_t out_${order}`)}) {
      int i = get_global_id(0);
      ${orders
        .map(
          (order, n) => `read[${n * 64} + i] = read_image${suffix}(in_${order}, sampler, (int2)(i - 1, i % 3));
      write_image${suffix}(out_${order}, (int2)(i % 32, i / 32), colours[i]);`,
        )
        .join("\n")}
    }`;
    const images = orders.flatMap((order) => [
      [`in_${order}`, { image: { width: 60, height: 2, order, type }, random: channels }],
      [`out_${order}`, { image: { width: 32, height: 2, order, type } }],
    ]);
    const buffers = { read: { length: orders.length * 64 }, colours: { length: 64, random: colours } };
    const args = { ...buffers, sampler: { addressing: "clamp" }, ...Object.fromEntries(images) };
    return assertAgrees(source, { global: [64], args });
  });
}
