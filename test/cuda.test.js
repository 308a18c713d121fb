/** The cuda device: on a mock of the driver that simulates PTX, or under `npm run gpu` on a GPU. */
import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compileSync, keepOnDevice } from "../dist/index.js";
import { asm, describeAssembly } from "../dist/tools/asm/asm.js";
import { profile } from "../dist/tools/profile/profile.js";
import { describeOutput, run } from "../dist/tools/run.js";
import { Sources } from "../dist/tools/sources.js";
import { compare } from "../dist/tools/subject/compare.js";
import { launchOf, openLaunch } from "../dist/tools/subject/open.js";
import { eventsOf, isReal, ON_A_GPU, ON_THE_MOCK } from "./cuda/driver.js";
import { glasscl, ROOT, scratchFolder } from "./support/command.js";
import { runScript } from "./support/library.js";
import { sequence } from "./support/tiers.js";

const onGpu = (source, options) =>
  compileSync(source, { device: "cuda", options: "-cl-std=CL3.0", timeout: 60, ...options });

/** Those that use nothing that the target refuses. */
const launchFiles = (folder) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith(".json") && !/^(image|pipe|enqueue)/.test(name))
    .map((name) => [name, join(ROOT, folder, name)]);

for (const [name, path] of launchFiles("test/cases")) {
  test(`the case ${name} passes`, async (t) => {
    for (const tier of isReal ? ["quick", "tuned"] : ["tuned"]) {
      const launch = await openLaunch(path, {}, { device: "cuda", tier, timeout: 60 });
      if (!isReal && launch.subject.range.global.reduce((a, b) => a * b) > 256)
        return t.skip("it is too long to simulate");
      const result = await run(launch);
      assert.ok(result.passed, result.outputs.map(describeOutput).join("\n"));
    }
  });
}

test("the workloads agree with the CPU", ON_A_GPU, async (t) => {
  // The size of a sub-group is not the CPU's.
  for (const [name, path] of launchFiles("bench/workloads").filter(([file]) => !file.startsWith("sub_group"))) {
    await t.test(name, async () => {
      const launches = [];
      const tuned = [undefined, "32x4x1", "32x2x2"].map((block) => ({ device: "cuda", tier: "tuned", block }));
      for (const options of [{ device: "cpu" }, { device: "cuda", tier: "quick" }, ...tuned]) {
        launches.push(Object.assign(await openLaunch(path, {}, options), { print() {} }));
        await launches.at(-1).run();
      }
      const [reference, ...others] = launches;
      for (const [index, { name, contents }] of others.flatMap(({ outputs }) => [...outputs.entries()])) {
        assert.ok(compare(contents, reference.outputs[index].contents, reference.subject.tolerance).agrees, name);
      }
    });
  }
});

/** OpenCL sets them no limit, and the GPU's instructions for them miss the one that the CPU's code is held to. */
const UNLIMITED = /^native_(sin|cos|log|log2|log10|powr|divide)$/;

for (const type of ["float", "double"]) {
  test(`math on ${type} is within its ULP limits`, ON_A_GPU, async () => {
    const { prepareSamples } = await import("./accuracy/sample.js");
    const { functions } = await (await prepareSamples(type, 600))({ device: "cuda" });
    const beyond = functions.filter(({ row, error }) => !(error <= row.limit || UNLIMITED.test(row.name)));
    assert.deepEqual(
      beyond.map(({ row }) => row.name),
      [],
    );
  });
}

const QUERIES = ["global_id", "local_id", "group_id", "global_size", "local_size", "num_groups", "global_offset"];

/** Each work-item works out the expressions, in each of the ranges. `x` is a number of its own. */
const AS_ON_THE_CPU = {
  "ids and sizes": {
    values: ["get_work_dim()", ...[...QUERIES, "enqueued_local_size"].map((name) => `get_${name}(x & 3)`)],
    ranges: [
      { global: [5, 3, 3], local: [2, 2, 2], offset: [7, 0, 2 ** 33] },
      { global: [1, 1, 70], local: [1, 1, 35] },
    ],
  },
  "sub-groups": {
    before: "__attribute__((intel_reqd_sub_group_size(32)))",
    values: [
      ...["get_sub_group_size()", "get_sub_group_id()", "sub_group_reduce_add((long)x << 32)", "sub_group_any(x > 45)"],
      ...[
        "sub_group_scan_exclusive_max((float)x)",
        "sub_group_scan_inclusive_add((char)x)",
        "sub_group_broadcast((double)x, 1)",
      ],
      ...[
        "sub_group_ballot(x & 1).x",
        "sub_group_shuffle_xor(x, 1)",
        "x % 3 ? sub_group_non_uniform_reduce_xor(x) : 0",
      ],
    ],
    ranges: [
      { global: [42], local: [42] },
      { global: [30, 3], local: [24, 3] },
    ],
  },
  "collectives and local memory": {
    body: "local int own[40]; own[get_local_id(0)] = x; a[get_local_id(0)] = -x; b[get_local_id(0)] = 3 * x; barrier(CLK_LOCAL_MEM_FENCE);",
    values: ["work_group_reduce_add(x / 3.0f)", "work_group_scan_exclusive_min(x)", "own[1] + a[2] + b[0].y"],
    ranges: [{ global: [43], local: [40] }],
  },
  "collectives in groups of any shape": {
    values: [
      ...["reduce_add", "scan_inclusive_add", "scan_exclusive_add"].map((name) => `work_group_${name}(x / 7.0f)`),
      ...["work_group_scan_inclusive_max((long)x)", "work_group_reduce_min(x / 3.0)", "work_group_broadcast(x, 1, 0)"],
      "work_group_any(x > 45) + 2 * work_group_all(x > -45)",
    ],
    ranges: [
      { global: [100], local: [84] },
      { global: [13, 5], local: [8, 4] },
      ...(isReal ? [{ global: [2047], local: [1024] }] : []),
    ],
  },
  "constants with vectors of three": {
    before: `constant uint3 rows[] = {(uint3)(1, 2, 3), (uint3)(4, 5, 6)};
      constant struct { char c; float3 v; constant char* name; short3 s[2]; } mixed[] = {{1, 2, "a", {3, 4}}, {5, 6, "b", {7, 8}}};
      constant struct __attribute__((packed)) { char c; char3 v; char d; } tight[] = {{1, 2, 3}, {4, 5, 6}};`,
    body: "int3 own[] = {(int3)(1, 2, 3), (int3)(4, 5, 6)};",
    values: ["rows[i].x", "mixed[i].v.z", "*mixed[i].name", "mixed[i].s[1].y", "tight[i].d", "own[i].y"],
    ranges: [{ global: [2] }],
  },
  "constants, variables, structs and generic pointers": {
    before: `constant int table[] = {3, 1, 4, 1}; constant char* constant names[] = {"ab", "cd"};
      global int cells[2] = {5, 9}; global int* chosen = &cells[1]; constant int* last = &table[2];`,
    body: 'int own; void* any = x & 1 ? (void*)a : x & 2 ? (void*)&own : (void*)out; printf("%s %d %v2hlf\\n", names[x & 1], x, pair.v);',
    values: [
      "(x & 1 ? table : in)[x & 2]",
      "*chosen + *last",
      "pair.c + pair.v[x & 1]",
      "!to_global(any) + 2 * !to_local(any) + 4 * !to_private(any)",
    ],
    ranges: [{ global: [6], local: [3] }],
  },
};

for (const [name, { before = "", body = "", values, ranges }] of Object.entries(AS_ON_THE_CPU)) {
  test(`${name} are as on the CPU`, () => {
    const program = onGpu(`typedef struct { char c; float2 v; } Pair; ${before}
      kernel void k(constant int* in, global double* out, local char* a, Pair pair, local int4* b) {
        int i = get_global_linear_id(), x = in[i]; ${body}
        ${values.map((value, index) => `out[i * ${values.length} + ${index}] = ${value};`).join("\n")}
      }`);
    for (const range of ranges) {
      const input = Int32Array.from(
        sequence(
          range.global.reduce((a, b) => a * b),
          (i) => ((i * 37) % 101) - 50,
        ),
      );
      const [expected, ...results] = [
        ["cpu", "scalar"],
        ["cuda", "quick"],
        ["cuda", "tuned"],
      ].map(([device, tier]) => {
        const result = { out: new Float64Array(input.length * values.length), printed: "" };
        program.print = (output) => {
          result.printed += output;
        };
        const args = { in: input, out: result.out, a: { length: 41 }, b: { length: 40 }, pair: { c: 2, v: [0.5, 8] } };
        program.kernel("k", { device, tier }).runSync(range, args);
        return result;
      });
      for (const result of results) assert.deepEqual(result, expected);
    }
  });
}

const adder = onGpu(`kernel void add(global const int* x, global int* y, int n) {
  for (int turn = 0; turn < n; turn++)
    y[get_global_id(0)] += x[get_global_id(0)];
}
kernel void wide(global int4* x, local int* room) { room[0] = 1; *x += room[get_local_id(0)]; }
kernel void last(global int* x) { if (get_global_id(1) == 65536) *x = get_group_id(1); }`);
const add = adder.kernel("add", { tier: "quick" });

test("arrays go to the GPU, and only those that may be written come back", ON_THE_MOCK, () => {
  const [x, y] = [Int32Array.of(1, 2, 3), Int32Array.of(10, 20)];
  const events = eventsOf(() => add.runSync({ global: [2] }, { x, y, n: 1 }));
  assert.deepEqual(events.sort(), ["download 8", "launch 1", "upload 12", "upload 8"]);
  assert.deepEqual([...y], [11, 22]);
});

test("arrays that overlap share memory on the GPU too", async () => {
  const all = Int32Array.of(1, 2, 3);
  await add.run({ global: [1], offset: [1] }, { x: all.subarray(0, 2), y: all, n: 2 });
  assert.deepEqual([...all], [1, 8, 3]);
});

test("an array stays on the device until it is read or released", () => {
  const both = Int32Array.of(1, 2, 10, 20, 0);
  const resident = keepOnDevice(both.subarray(0, 4));
  const launch = () =>
    add.runSync({ global: [2], local: [2] }, { x: both.subarray(0, 2), y: both.subarray(2, 4), n: 1 });
  launch();
  if (isReal) launch();
  else assert.deepEqual(eventsOf(launch), ["launch 1"]);
  assert.equal(both[2], 10);
  resident.read();
  assert.deepEqual([...both], [1, 2, 12, 24, 0]);

  assert.throws(() => keepOnDevice(both), /on the device already/);
  assert.throws(
    () => add.runSync({ global: [1] }, { x: both, y: null, n: 0 }),
    /"x" is only partly in memory that is kept/,
  );
  const misaligned = { x: both.subarray(1, 4), room: { length: 1 } };
  assert.throws(
    () => adder.kernel("wide").runSync({ global: [1] }, misaligned),
    /"x" starts at byte 4 .* multiple of 16/,
  );
  both[0] = 100;
  resident.write();
  launch();
  resident.release();
  assert.deepEqual([...both], [100, 2, 112, 26, 0]);
  assert.throws(() => resident.write(), /no longer on the device/);
});

test("local arguments may pass 48K, up to what the GPU has", () => {
  const x = new Int32Array(4);
  const launch = (bytes) => adder.kernel("wide", { tier: "quick" }).runSync({ global: [1] }, { x, room: { bytes } });
  launch(60_000);
  assert.deepEqual([...x], [1, 1, 1, 1]);
  assert.throws(() => launch(2 ** 20), /needs 1048576 bytes of local memory, and the GPU has \d+/);
});

test("a launch keeps to the limits of a block, and takes several grids if it must", () => {
  const args = { x: new Int32Array(1), y: new Int32Array(1), n: 0 };
  assert.throws(() => add.runSync({ global: [2048], local: [2048] }, args), /the limit is 1024/);
  assert.throws(() => add.runSync({ global: [1, 1, 65], local: [1, 1, 65] }, args), /65 deep, and the limit is 64/);
  const chosenFor = (global) => add.request({ global }, args, "tuned").facts.local.join();
  assert.deepEqual([[1, 1, 4096], [64], [800]].map(chosenFor), ["1,1,64", "32,1,1", "32,1,1"]);
  adder.kernel("last", { tier: "tuned" }).runSync({ global: [1, 65537], local: [1, 1] }, { x: args.x });
  assert.equal(args.x[0], 65536);
});

test("a hot kernel is specialised, and asm shows the very PTX that it loaded", async () => {
  const launch = launchOf(adder, "add", { global: [64] }, { x: new Int32Array(64), y: new Int32Array(64), n: 3 });
  const listing = describeAssembly(await asm(launch), new Sources(adder));
  const { tier, request, object } = await launch.run();
  assert.deepEqual([tier, request.facts.integers], ["tuned", { 2: 3n }]);
  assert.match(
    listing,
    /^\/\/ add: tuned PTX for sm_\d+\n.*\n\/\/ kernel\.cl:3 {2}y\[get_global_id\(0\)\] \+= .*?\n\s+[a-z]/s,
  );
  assert.equal(listing.replace(/^\/\/ (add:|kernel\.cl).*\n/gm, ""), Buffer.from(object).toString().trimEnd());
});

test("profile counts and times each block", async () => {
  const args = { x: new Int32Array(40).fill(1), y: new Int32Array(40), n: 3 };
  const result = await profile(launchOf(adder, "add", { global: [40], local: [40] }, args), { timestamps: true });
  const { executions, laneUse, share } = result.lines.find(({ line }) => line === 3);
  assert.deepEqual([executions, laneUse], [120, 40 / 64]);
  assert.ok(share > 0 && result.instructions.some((instruction) => instruction.share > 0));
  const body = result.blocks.find(({ name }) => name === "for.body");
  const spans = result.timestamps.spans.filter(({ block, start, end }) => block === body.id && end >= start);
  assert.deepEqual(spans.map(({ item, activeLanes }) => `${item[0]}+${activeLanes}`).sort(), [
    ...Array(3).fill("0+32"),
    ...Array(3).fill("32+8"),
  ]);
  assert.deepEqual(args.y, new Int32Array(40).fill(3));
});

test("a program binary runs where there is no compiler", () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "add.clbin"), adder.binary());
  const words = [
    "run",
    "add.clbin",
    "-k",
    "add",
    "--global",
    "2",
    "-a",
    "x=[1,2]",
    "-a",
    "y=[5,5]",
    "-a",
    "n=2",
    "--hot",
  ];
  const { stdout, stderr } = glasscl(words, { cwd, env: { GLASSCL_TOOLCHAIN: cwd, XDG_CACHE_HOME: cwd } });
  assert.match(stdout + stderr, /^int y\[2\] = 7, 9\n.*quick PTX/);
});

test("a fault or a timeout is the kernel's, and so is the GPU's refusal afterwards", () => {
  const source = "kernel void k(volatile global int* p, long at) { while (p[at] == 0); }";
  const attempt = (at, timeout) => {
    const { stdout } =
      runScript(`const kernel = glasscl.compileSync("${source}", { device: "cuda", timeout: ${timeout} }).kernel();
      for (const turn of [1, 2]) {
        try { kernel.runSync({ global: [1] }, { p: new Int32Array(1), at: ${at} }); } catch (error) { console.log(String(error)); }
      }`);
    return stdout;
  };
  assert.match(
    attempt(2 ** 44, 60),
    /^KernelError: kernel k faulted .*CUDA_ERROR_ILLEGAL_ADDRESS.*\n.*cannot be used again/,
  );
  assert.match(attempt(0, 0.05), /^KernelError: kernel\.cl:1: kernel k timed out .*\n.*still running kernel k/);
});

test("a call that fails says which, and why", ON_THE_MOCK, (t) => {
  t.after(() => delete process.env.MOCK_CUDA_FAIL);
  const launch = () =>
    adder.kernel("add", { tier: "scalar" }).runSync({ global: [1] }, { x: null, y: new Int32Array(2 ** 16), n: 0 });
  for (const [failure, message] of [
    ["cuModuleLoadDataEx 218", /^cannot load kernel add on the GPU: .*\(218\)\nwhat the assembler said$/],
    ["cuMemAlloc_v2 2", /^cannot allocate 262144 bytes on the GPU: .*out of memory \(CUDA_ERROR_OUT_OF_MEMORY\)$/],
    ...["cuMemcpyHtoD_v2", "cuLaunchKernel", "cuMemcpyDtoH_v2"].map((name) => [
      `${name} 1`,
      new RegExp(`^${name} failed`),
    ]),
  ]) {
    process.env.MOCK_CUDA_FAIL = failure;
    assert.throws(launch, { name: "InputError", message });
  }
});

test("the absence of a GPU is a clear error", () => {
  const env = { CUDA_VISIBLE_DEVICES: "", MOCK_CUDA_FAIL: "cuInit 100" };
  const { status, stderr } = glasscl(["run", "examples/saxpy.json", "--device", "cuda"], { env });
  assert.match(stderr, /the cuda device needs an NVIDIA GPU, and none can be used: cuInit failed/);
  assert.equal(status, 2);
});

test("a host program has the GPU as a second device, and a buffer moves only when it must", async () => {
  const { build, cl, device: cpu, info, out, platform, setArguments } = await import("./support/opencl-host.js");
  const gpu = out((place) => cl.GetDeviceIDs(platform, 4, 1, place));
  assert.equal(
    out((count) => cl.GetDeviceIDs(platform, 0xffffffff, 0, null, count)),
    2,
  );
  const imageSupport = (device) => info("GetDeviceInfo", device, 0x1016).readUInt32LE();
  assert.deepEqual([cpu, gpu].map(imageSupport), [1, 0]);

  const context = cl.CreateContext(null, 2, [cpu, gpu]);
  const [cpuQueue, gpuQueue] = [cpu, gpu].map((device) => cl.CreateCommandQueue(context, device, 0));
  const data = Int32Array.of(1, 2);
  const buffer = cl.CreateBuffer(context, 32, 8, data);
  const program = build(context, "kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }");
  const twice = setArguments(cl.CreateKernel(program, "twice"), buffer);
  const work = () => {
    for (const queue of [gpuQueue, gpuQueue, cpuQueue, gpuQueue]) {
      cl.EnqueueNDRangeKernel(queue, twice, 1, null, [2]);
      cl.Finish(queue);
    }
    cl.EnqueueReadBuffer(gpuQueue, buffer, 1, 0, 8, data);
  };
  if (isReal) work();
  else assert.equal(eventsOf(work).join(), "upload 8,launch 1,launch 1,download 8,upload 8,launch 1,download 8");
  assert.deepEqual([...data], [16, 32]);
});
