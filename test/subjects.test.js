/** Launch files, flags, .npy and .sim files become the right buffers, or a message that names the cause and the place. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { InputError } from "../dist/index.js";
import { Context } from "../dist/llvm/index.js";
import { saveBuffer } from "../dist/tools/subject/buffers.js";
import { compare } from "../dist/tools/subject/compare.js";
import { OpenLaunch, openLaunch, openProgram, readSubject } from "../dist/tools/subject/open.js";
import { ROOT, scratchFolder } from "./support/command.js";

const TYPES = ["uchar", "short", "int", "uint", "long", "ulong", "half", "float", "double", "float2", "float3", "Item"];
const SOURCE = `#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef struct { uchar tag; float at[2]; } Item;
${TYPES.map((type) => `kernel void of_${type}(global ${type}* x) {}`).join("\n")}
kernel void mixed(global int* x, local int* tile, long n, Item item) {}`;

const folder = scratchFolder({ "k.cl": SOURCE, "raw.bin": Uint8Array.of(1, 0, 2, 1), "odd.bin": Uint8Array.of(1) });
const program = await openProgram(join(folder, "k.cl"), {});
const npy = (name) => JSON.stringify(join(ROOT, "test/npy", `${name}.npy`));

function open(name, text, flags) {
  const path = join(scratchFolder({ [name]: text }), name);
  return new OpenLaunch(readSubject(path, flags), program);
}

function buffer(type, spec) {
  const text = `{"source": "k.cl", "kernel": "of_${type}", "global": [1],\n"args": {"x": ${spec}}}`;
  return open("launch.json", text).buffers[0];
}

const valuesOf = ({ contents }) => Array.from({ length: contents.count }, (_, index) => contents.get(index));
const refusal = (pattern) => (error) => error instanceof InputError && !assert.match(error.message, pattern);
const SIX = [0, 1, 2, 3, 4, 5];

const BUFFERS = [
  ["int", `{"length": 2}`, [0, 0]],
  ["float2", `{"length": 1, "fill": 1.5}`, [1.5, 1.5]],
  ["float3", `{"length": 1, "range": [1, 0.5]}`, [1, 1.5, 2, 2.5]],
  ["long", `{"length": 2, "range": [9007199254740993, -2]}`, [9007199254740993n, 9007199254740991n]],
  ["ulong", `[18446744073709551615, "0xff", 1]`, [2n ** 64n - 1n, 255n, 1n]],
  ["float", `["NaN", "-Infinity", -0, 100000000000000000000]`, [Number.NaN, -Infinity, -0, Math.fround(1e20)]],
  ["double", `[NaN, /* "NaN */ -Infinity, Infinity, 0]`, [Number.NaN, -Infinity, Infinity, 0]],
  ["half", "[0.1, 65504, 6e-8]", [0.0999755859375, 65504, 2 ** -24]],
  ["Item", `{"values": [7, 1.5, 2.5], /* a comment */ }`, [7, 1.5, 2.5]],
  ["short", JSON.stringify(join(folder, "raw.bin")), [1, 258]],
  ...["little", "big", "fortran", "half", "int64", "version2"].map((name) => ["float", npy(name), SIX]),
  ["int", npy("fortran3d"), Array.from({ length: 24 }, (_, index) => index)],
  ["float2", npy("complex"), SIX],
  ["float3", npy("little"), [0, 1, 2, 0, 3, 4, 5, 0]],
  ["Item", npy("struct"), [1, 2.5, 3.5, 4, 5.5, 6.5]],
];

for (const [type, spec, expected] of BUFFERS) {
  test(`${type}* from ${spec.replace(ROOT, "")}`, () => assert.deepEqual(valuesOf(buffer(type, spec)), expected));
}

const BAD_BUFFERS = [
  ["int", `{"lenght": 2}`, /launch\.json:2:16: args\.x\.lenght is not a known key; the keys are .*length, /],
  ["int", `{"length": 1.5}`, /args\.x\.length must be a whole number/],
  ["int", "{}", /launch\.json:2:10: int\* x: a buffer needs a length/],
  ["int", `{"length": 1e12}`, /4,000,000,000,000 bytes in one buffer, and the limit is 4 GiB/],
  ["int", `{"length": 1, "length": 2}`, /2:29: "length" is given twice/],
  ["int", `{"length": 1 "fill": 2}`, /2:28: not valid JSON: comma expected/],
  ["int", `${"[".repeat(1e5)}`, /nested more than 64 deep/],
  ["int", `{"length": 1, "fill": 1, "values": [1]}`, /only one of fill and values/],
  ["int", `{"length": 3, "values": [1]}`, /length is 3, but values holds 1 element/],
  ["int", `{"length": 3, "expect": [1]}`, /expect: it has 1 scalar, but the buffer has 3/],
  ["int", "[1, 2.5]", /value at 1 must be a whole number .*, not 2\.5/],
  ["uchar", `{"length": 300, "range": [0, 1]}`, /value at 256 must be a whole number from 0 to 255/],
  ["uchar", `{"length": 1, "random": [0, 257]}`, /from 0 to 255, not 256/],
  ["float", `{"length": 1, "random": [1, 1]}`, /low < high/],
  ["float", "[1e39]", /must be infinite or below/],
  ["float3", "[1, 2, 3]", /3 scalars do not make whole elements of 4/],
  ["float2", "[[1, 2]]", /args\.x\.values\[0\] must be a number/],
  ["short", JSON.stringify(join(folder, "odd.bin")), /odd\.bin: 1 byte .* whole elements of 2 bytes/],
  ["float", npy("strings"), /strings\.npy: its type "<U2" is not one that a kernel can take/],
  ["float", `"absent.npy"`, /cannot read .*absent\.npy: no such file/],
];

for (const [type, spec, message] of BAD_BUFFERS) {
  test(`refuses ${message}`, () => assert.throws(() => buffer(type, spec), refusal(message)));
}

test("a .npy file that is cut short or damaged anywhere is refused or read, and never crashes", () => {
  const whole = readFileSync(JSON.parse(npy("struct")));
  const read = (bytes) => buffer("Item", JSON.stringify(join(scratchFolder({ "x.npy": bytes }), "x.npy")));
  for (let at = 0; at < whole.length; at++) {
    assert.throws(() => read(whole.subarray(0, at)), InputError);
    try {
      read(Uint8Array.from(whole).fill(57, at, at + 1));
    } catch (error) {
      assert.ok(error instanceof InputError, error);
    }
  }
});

test("random values cover their range, leave out its end, and repeat", () => {
  const draw = (type, bounds) => valuesOf(buffer(type, `{"length": 4000, "random": ${bounds}}`));
  assert.deepEqual([...new Set(draw("int", "[-2, 2]"))].sort(), [-1, -2, 0, 1]);
  assert.deepEqual([...new Set(draw("half", "[1024, 1026]"))].sort(), [1024, 1025]);
  assert.ok(draw("ulong", "[0, 18446744073709551616]").some((value) => value > 2n ** 63n));
  const floats = draw("float", "[1, 3]");
  assert.ok(Math.abs(floats.reduce((sum, value) => sum + value) / floats.length - 2) < 0.05);
  assert.deepEqual(draw("float", "[1, 3]"), floats);
});

test("a saved .npy file reads back the same, and keeps its input's shape", () => {
  for (const [type, spec] of BUFFERS) {
    const [saved, path] = [buffer(type, spec), join(folder, "saved.npy")];
    saveBuffer(saved, path);
    const again = buffer(type, JSON.stringify(path));
    assert.deepEqual(valuesOf(again), valuesOf(saved));
    if (saved.shape && type === "float") assert.deepEqual(again.shape, [2, 3]);
  }
});

const COMPARISONS = [
  ["float", [100, 0.0009], [100, 0], {}, true],
  ["float", [100, 0.0011], [100, 0], {}, false],
  ["float", ["NaN", "Infinity", 1], ["NaN", "Infinity", 1.000001], {}, true],
  ["float", ["Infinity", 2], ["Infinity", 1], {}, false],
  ["float", ["NaN"], [1], { relative: 1e9 }, false],
  ["int", [1000001], [1000000], {}, false],
  ["int", [1, 2, 3, 9], [1, 2, 3, 4], { outliers: 0.25 }, true],
  ["int", [1, 2, 9, 9], [1, 2, 3, 4], { outliers: 0.25 }, false],
  ["float3", [1, 2, 3, 9], [1, 2, 3, 0], {}, true],
];

for (const [type, values, expect, tolerance, agrees] of COMPARISONS) {
  test(`${values} ${agrees ? "agrees with" : "differs from"} ${expect}`, () => {
    const { contents, expected } = buffer(type, JSON.stringify({ values, expect }));
    assert.equal(compare(contents, expected, { relative: 1e-5, outliers: 0, ...tolerance }).agrees, agrees);
  });
}

test("flags give a whole launch, or override a file's", () => {
  const arg = ["x=[1,2]", "x.output=true", "tile.length=4", "n=-9007199254740993", "item.tag=0x10", "item.at=[0.5,1]"];
  const launch = open("k.cl", SOURCE, { kernel: "mixed", global: [2], arg });
  assert.deepEqual(valuesOf(launch.outputs[0]), [1, 2]);
  const { x: _, ...others } = launch.args;
  assert.deepEqual(others, { tile: { length: 4 }, n: -9007199254740993n, item: { tag: 16, at: [0.5, 1] } });

  const text = `{"source": "k.cl", "kernel": "of_int", "global": [1], "args": {"x": {"length": 1, "fill": 3}}}`;
  const overridden = open("launch.json", text, { global: [2], arg: ["x.length=2"] });
  assert.deepEqual([overridden.subject.range.global, valuesOf(overridden.buffers[0])], [[2], [3, 3]]);
});

test("a launch file works as saved on Windows, with paths relative to itself", async () => {
  const launch = `\uFEFF{\r\n// größe\r\n"source": "é k.cl", "options": "-I 'my headers'", "global": [1],\r\n
    "args": {"x": {"file": "in.bin", "expect": [49]}}}`;
  const files = {
    "a b/launch.json": launch,
    "a b/é k.cl": `\uFEFF#include "n.h"\r\nkernel void k(global uchar* x) { *x *= N; }\r\n`,
    "a b/my headers/n.h": "#define N 7\n",
    "a b/in.bin": Uint8Array.of(7),
  };
  const opened = await openLaunch(join(scratchFolder(files), "a b/launch.json"));
  // The second launch starts from the same input.
  await opened.run();
  await opened.run();
  assert.deepEqual(valuesOf(opened.outputs[0]), [49]);
});

const sim = (kernel, rest) => open("k.sim", `k.cl # the source\r\n${kernel}\r\n1 1 1\r\n1 1 1\r\n${rest}`);

const SIM_BUFFERS = [
  ["of_int", "<size=12 range=5:-2:1>", [5, 3, 1]],
  ["of_float", "<size=8>\n1e1 # ten\n.5", [10, 0.5]],
  ["of_float2", "<size=8 fill=2 dump>", [2, 2]],
  ["of_Item", "<size=2 uchar hex>ff 0x10", [255, 16]],
];

for (const [kernel, text, expected] of SIM_BUFFERS) {
  test(`.sim ${JSON.stringify(text)}`, () => assert.deepEqual(valuesOf(sim(kernel, text).buffers[0]), expected));
}

test(".sim works as saved on Windows, with a space in its source's name", () => {
  const { subject, buffers } = open("k.sim", "\uFEFF# größe\r\nmy é.cl of_int\r\n1 1 1 1 1 1\r\n<size=4> 5\r\n");
  assert.deepEqual([basename(subject.source), valuesOf(buffers[0])], ["my é.cl", [5]]);
});

test("Latin-1 is harmless in a comment, and refused where it would change the program", async () => {
  const write = (text) => Buffer.from(text, "latin1");
  const files = {
    "comment.cl": write('// it\'s "é"\n/* é */ kernel void k() {}'),
    "string.cl": write('\nkernel void k() { printf("é"); }'),
    "including.cl": '#include "string.cl"',
  };
  const saved = scratchFolder(files);
  assert.equal((await openProgram(join(saved, "comment.cl"), {})).kernels.length, 1);
  for (const name of ["string.cl", "including.cl"]) {
    await assert.rejects(openProgram(join(saved, name), {}), refusal(/string\.cl:2: the text in quotes is not UTF-8/));
  }
});

test("IR may start with a byte order mark", () => {
  const context = new Context();
  assert.equal(context.parse("\uFEFFdefine void @f() {\r\n  ret void\r\n}").functions().length, 1);
});

const BAD_SIMS = [
  ["<size=8> 1", /k\.sim:5: int\* x: the file ends before the last of its values/],
  ["<size=4>\n1.5", /k\.sim:6: int\* x: expected a value of type int, not "1\.5"/],
  ["<size=4> 1\n2", /k\.sim:6: unexpected "2" after the last argument/],
  ["<size=8 range=0:1:5>", /does not give the 2 values/],
  ["<size=4 dumb>", /unexpected "dumb"/],
  ["<fill=0>", /size must be a whole number/],
  ["<size=4", /expected a header/],
];

for (const [text, message] of BAD_SIMS) {
  test(`.sim refuses ${JSON.stringify(text)}`, () => assert.throws(() => sim("of_int", text), refusal(message)));
}
