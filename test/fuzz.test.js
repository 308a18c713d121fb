// A short run of the fuzzer, and proof that its judge and its shrinker work.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runCampaign } from "../dist/tools/fuzz/campaign.js";
import { generate } from "../dist/tools/fuzz/generator/generate.js";
import { judge } from "../dist/tools/fuzz/judge.js";
import { findDifference } from "../dist/tools/reduce/results.js";
import { Scalars, scalarType } from "../dist/tools/subject/scalars.js";
import { glasscl, scratchFolder } from "./support/command.js";

const campaign = (more) => ({ options: {}, out: scratchFolder(), shrinkSeconds: 0, failures: 3, ...more });

for (const [cpu, seed, count] of [
  [undefined, 1, 12],
  [process.arch === "x64" ? "x86-64-v2" : undefined, 101, 4],
]) {
  test(`${count} random kernels give the same bits at every tier, for ${cpu ?? "this CPU"}`, async () => {
    const tally = await runCampaign(campaign({ seed, count, options: { cpu } }), () => {});
    assert.deepEqual(tally.findings, []);
    assert.equal(tally.kernels, count);
    assert.ok((tally.blocks.quick["1×1×1"] ?? 0) < count / 2, "most of them are vectorised");
  });
}

test("a seed always gives the same kernel, and the kernels have every feature", () => {
  const texts = Array.from({ length: 300 }, (_, seed) => {
    const generated = generate(seed);
    return generated.source() + JSON.stringify(generated.launch());
  });
  assert.ok(texts[7].startsWith(generate(7).source()));
  assert.equal(new Set(texts).size, texts.length);
  const features = [
    ...["barrier(", "goto ", "switch (", "continue;", "do {", ") return;", "union {", "typedef struct", "function"],
    ...["constant ", "  local ", "atomic_cmpxchg", "clamp(", "vload", "16)(", "double", "half", "(ushort)(", "_MEM_"],
    ...["int2 at", "uchar4 pixel", "uchar* pixel", " + 0.5f;", "as_int((uint)(", "} while (as_", "15ul & ", " * 0.7f"],
    ...['"same"', '"offset"', "CL2.0", "reqd_work_group_size", '"local":[1024]', '"local":[16,16]', ":null"],
  ];
  assert.deepEqual(
    features.filter((feature) => !texts.some((text) => text.includes(feature))),
    [],
  );
});

test("any NaN equals any other, but 0 is not -0", () => {
  const floats = (...bits) =>
    new Map([["y", new Scalars(scalarType("float"), new Uint8Array(Uint32Array.from(bits).buffer))]]);
  assert.equal(findDifference(floats(0x7fc00000, 1), floats(0xffc00001, 1)), undefined);
  assert.match(findDifference(floats(1, 0x80000000), floats(1, 0)), /y differs in 1 of 2 .* at 1 it has -0/);
});

function launchOf(body, args) {
  const source = `kernel void k(global int* x, global int* y) { int i = get_global_id(0); ${body} }`;
  const launch = JSON.stringify({ source: "k.cl", global: [3], args });
  return join(scratchFolder({ "k.cl": source, "k.json": launch }), "k.json");
}

for (const step of ["+ 1", "- 1"]) {
  test(`an access at i ${step} meets a guard page`, async () => {
    const path = launchOf(`y[i] = x[i ${step}];`, { x: { length: 3 }, y: { length: 3 } });
    assert.match((await judge(path, { options: {} })).failure.kind, /touched invalid memory/);
  });
}

test("the guarded taps of a stencil stay masked at the start of their buffer", async () => {
  const source = `kernel void k(uint height, uint width, uint reach, global const float* in, global float* weight, global float* out) {
    const uint x = get_global_id(0) - get_global_offset(0);
    const uint y = get_group_id(1) * 4 + get_local_id(1), z = get_group_id(2) * get_local_size(2) + get_local_id(2);
    if (x >= width || y >= height || z >= 4) return;
    float sum = 0;
    for (int v = -(int)reach; v < (int)(reach + 1); v++)
      for (int u = -(int)reach; u < (int)(reach + 1); u++)
        if ((int)x + u >= 0 && (int)x + u < (int)width && (int)y + v >= 0 && (int)y + v < 4)
          sum += in[(uint)((int)y + v) * width + (uint)((int)x + u)] * weight[0];
    out[(z * height + y) * width + x] = sum;
  }`;
  const args = {
    ...{ height: 4, width: 105, reach: 1 },
    ...{ in: { length: 420, random: [-1, 1] }, weight: { length: 1, fill: 2 }, out: { length: 1680, output: true } },
  };
  const launch = JSON.stringify({ source: "k.cl", global: [116, 4, 4], local: [4, 4, 4], offset: [16, 0, 37], args });
  const path = join(scratchFolder({ "k.cl": source, "k.json": launch }), "k.json");
  assert.equal((await judge(path, { options: {} })).failure, undefined);
});

test("a launch file binds one buffer to two arguments", () => {
  const run = (args) => glasscl(["run", launchOf("x[i] = 1; y[i] += x[i];", args)]);
  assert.equal(run({ x: { length: 3, expect: [2, 2, 2] }, y: { same: "x" } }).status, 0);
  assert.match(run({ x: { length: 3 }, y: { same: "z" } }).stderr, /names a buffer that comes earlier/);
});

test("a failing kernel is shrunk, and saved as a case that glasscl run replays", async () => {
  // It never writes its outputs, so it differs on any kernel that stores something new.
  const peer = ({ outputs }) => new Map(outputs.map(({ name, contents }) => [name, contents]));
  const seed = 3;
  const { findings } = await runCampaign(campaign({ seed, count: 1, peer, shrinkSeconds: 60 }), () => {});
  assert.deepEqual(
    findings.map(({ variant, kind }) => [variant, kind]),
    [["peer", "wrong result"]],
  );
  const [{ path }] = findings;
  assert.ok(readFileSync(path.replace(/json$/, "cl"), "utf8").length < generate(seed, true).source().length / 3);
  const { status, stdout } = glasscl(["run", path, "--tier", "quick"]);
  assert.equal(status, 0);
  assert.match(stdout, /as expected/);
});
