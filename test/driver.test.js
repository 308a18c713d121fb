// The OpenCL host API, used as a host program would use it. Numbers are OpenCL's own codes.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { attempt, build, cl, device, info, intsAt, out, setArguments, words } from "./support/opencl-host.js";

const [READ_ONLY, USE_HOST_PTR, COPY_HOST_PTR, HOST_NO_ACCESS] = [4, 8, 32, 512];
const [MAP_READ, MAP_WRITE] = [1, 2];
const [OUT_OF_ORDER, PROFILING] = [1, 2];

const context = cl.CreateContext(null, 1, [device]);
const queue = cl.CreateCommandQueue(context, device, PROFILING);
const program = build(
  context,
  `kernel void add(global int* data, int amount) { data[get_global_id(0)] += amount; }
   kernel void gather(read_only image2d_t image, sampler_t sampler, global float4* out) {
     out[get_global_id(0)] = read_imagef(image, sampler, (int2)(get_global_id(0), 1));
   }`,
  '-D "GREETING=two words"',
);
const add = cl.CreateKernel(program, "add");

const ints = (...values) => Int32Array.from(values);
const bufferOf = (data) => cl.CreateBuffer(context, COPY_HOST_PTR, data.byteLength, data);
const launch = (kernel, size, ...events) => cl.EnqueueNDRangeKernel(queue, kernel, 1, null, [size], null, ...events);
const statusOf = (event) => info("GetEventInfo", event, 0x11d3).readInt32LE();

function read(buffer, count, Type = Int32Array) {
  const data = new Type(count);
  cl.EnqueueReadBuffer(queue, buffer, 1, 0, data.byteLength, data);
  return [...data];
}

/** Callbacks reach JavaScript through the event loop, which nothing else would keep turning. */
function calledBack(register) {
  const timer = setInterval(() => {}, 1000);
  return new Promise(register).finally(() => clearInterval(timer));
}

test("a launch keeps the arguments that it was enqueued with", () => {
  const buffer = bufferOf(ints(0, 1, 2));
  for (let amount = 1; amount <= 1000; amount++) launch(setArguments(add, buffer, ints(amount)), 3);
  assert.deepEqual(read(buffer, 3), [500500, 500501, 500502]);
});

test("sub-buffers, rectangles, copies and fills touch only their own bytes", () => {
  const buffer = bufferOf(new Int32Array(64));
  launch(setArguments(add, cl.CreateSubBuffer(buffer, 0, 0x1220, [128, 8]), ints(5)), 2);
  cl.EnqueueWriteBufferRect(queue, buffer, 0, [4, 1, 0], [0, 0, 0], [8, 2, 1], 16, 0, 0, 0, ints(1, 2, 3, 4));
  cl.EnqueueCopyBufferRect(queue, buffer, buffer, [4, 1, 0], [12, 1, 0], [4, 2, 1], 16, 0, 16, 0);
  cl.EnqueueFillBuffer(queue, buffer, ints(8, 9), 8, 240, 16);
  const written = { 5: 1, 6: 2, 7: 1, 9: 3, 10: 4, 11: 3, 32: 5, 33: 5, 60: 8, 61: 9, 62: 8, 63: 9 };
  assert.deepEqual(read(buffer, 64), Object.assign(Array(64).fill(0), written));
});

test("a mapping of an ordinary buffer is the buffer itself", () => {
  const buffer = bufferOf(ints(1, 2));
  const address = cl.EnqueueMapBuffer(queue, buffer, 1, MAP_READ, 0, 8);
  launch(setArguments(add, buffer, ints(1)), 2);
  cl.Finish(queue);
  assert.deepEqual([...intsAt(address, 2)], [2, 3]);
  cl.EnqueueUnmapMemObject(queue, buffer, address);
  assert.equal(attempt.EnqueueUnmapMemObject(queue, buffer, address).status, -30);
});

test("the host's own memory is kept in step by mapping and unmapping", () => {
  const data = ints(1, 2);
  const buffer = cl.CreateBuffer(context, USE_HOST_PTR, 8, data);
  launch(setArguments(add, buffer, ints(10)), 2);
  const address = cl.EnqueueMapBuffer(queue, buffer, 1, MAP_WRITE, 4, 4);
  assert.equal(data[1], 12);
  intsAt(address, 1)[0] = 7;
  cl.EnqueueUnmapMemObject(queue, buffer, address);
  assert.deepEqual(read(buffer, 2), [11, 7]);
});

test("pointers in shared virtual memory mean the same to the host and the kernel", () => {
  const [node, value] = [cl.SVMAlloc(context, 1, 8), cl.SVMAlloc(context, 1, 64)];
  cl.EnqueueSVMMemcpy(queue, 0, node, [value + 4], 8);
  cl.EnqueueSVMMemFill(queue, value, ints(3), 4, 64);
  const source = "kernel void follow(global ulong* node) { *(global int*)*node *= 5; }";
  const follow = cl.CreateKernel(build(context, source), "follow");
  cl.SetKernelArgSVMPointer(follow, 0, node);
  launch(follow, 1);
  cl.EnqueueSVMMap(queue, 1, MAP_READ, value, 64);
  assert.deepEqual([...intsAt(value, 3)], [3, 15, 3]);
  cl.EnqueueSVMFree(queue, 2, [node, value]);
  cl.Finish(queue);
  assert.equal(attempt.SetKernelArgSVMPointer(follow, 0, node).status, -50);
});

test("images take padded rows, fills and samplers", () => {
  const pixels = Uint8Array.of(...Array(12).fill(9), 255, 0, 51, 255, 0, 0, 0, 0, 9, 9, 9, 9);
  const bgra = Uint32Array.of(0x10b6, 0x10d2);
  const image = cl.CreateImage(context, READ_ONLY | COPY_HOST_PTR, bgra, [0x10f1, 2, 2, 0, 0, 12, 0, 0, 0], pixels);
  cl.EnqueueFillImage(queue, image, Float32Array.of(2, 0, 0, 0.2), [1, 1, 0], [1, 1, 1]);
  const result = cl.CreateBuffer(context, 0, 48);
  launch(
    setArguments(cl.CreateKernel(program, "gather"), image, cl.CreateSampler(context, 0, 0x1132, 0x1140), result),
    3,
  );
  const got = read(result, 12, Float32Array).map((channel) => Math.round(255 * channel));
  assert.deepEqual(got, [51, 0, 255, 255, 255, 0, 0, 51, 0, 0, 0, 0]);
});

test("layers of a one-dimensional array are counted along y", () => {
  const format = Uint32Array.of(0x10b0, 0x10d9);
  const array = cl.CreateImage(
    context,
    COPY_HOST_PTR,
    format,
    [0x10f5, 2, 0, 0, 3, 0, 0, 0, 0],
    ints(1, 2, 3, 4, 5, 6),
  );
  const plane = cl.CreateImage(context, 0, format, [0x10f1, 1, 2, 0, 0, 0, 0, 0, 0]);
  cl.EnqueueCopyImage(queue, array, plane, [1, 1, 0], [0, 0, 0], [1, 2, 1]);
  const column = ints(0, 0);
  cl.EnqueueReadImage(queue, plane, 1, [0, 0, 0], [1, 2, 1], 0, 0, column);
  assert.deepEqual([...column], [4, 6]);
});

test("pipes carry packets between kernels, and kernels enqueue kernels", () => {
  const source = `
    kernel void put(write_only pipe int to) { int value = get_global_id(0); write_pipe(to, &value); }
    kernel void take(read_only pipe int from, global int* sum, queue_t queue) {
      int value;
      if (read_pipe(from, &value) == 0) enqueue_kernel(queue, 0, ndrange_1D(1), ^{ atomic_add(sum, value); });
    }`;
  const built = build(context, source, "-cl-std=CL2.0");
  const [pipe, sum] = [cl.CreatePipe(context, 0, 4, 16), bufferOf(ints(0))];
  const onDevice = cl.CreateCommandQueueWithProperties(context, device, [0x1093, 1 | 4 | 8, 0]);
  launch(setArguments(cl.CreateKernel(built, "put"), pipe), 10);
  launch(setArguments(cl.CreateKernel(built, "take"), pipe, sum, onDevice), 16);
  assert.deepEqual(read(sum, 1), [45]);
});

test("an out-of-order queue passes a command that waits, up to a barrier", () => {
  const loose = cl.CreateCommandQueue(context, device, OUT_OF_ORDER);
  const [gate, buffer, late] = [cl.CreateUserEvent(context), bufferOf(ints(1)), ints(0)];
  const waiting = out((event) => cl.EnqueueReadBuffer(loose, buffer, 0, 0, 4, late, 1, [gate], event));
  cl.EnqueueWriteBuffer(loose, buffer, 1, 0, 4, ints(2));
  cl.EnqueueBarrierWithWaitList(loose);
  cl.EnqueueWriteBuffer(loose, buffer, 0, 0, 4, ints(3));
  assert.equal(statusOf(waiting), 3);
  cl.SetUserEventStatus(gate, 0);
  cl.Finish(loose);
  assert.deepEqual([late[0], read(buffer, 1)[0]], [2, 3]);
});

test("a failed user event fails what waits for it", () => {
  const [gate, buffer] = [cl.CreateUserEvent(context), bufferOf(ints(1))];
  const event = out((place) => launch(setArguments(add, buffer, ints(1)), 1, 1, [gate], place));
  cl.SetUserEventStatus(gate, -1);
  assert.equal(attempt.WaitForEvents(1, [event]).status, -14);
  assert.deepEqual(read(buffer, 1), [1]);
});

test("a read and its callback happen while the host is in no call", async () => {
  const [buffer, data] = [bufferOf(ints(4)), ints(0)];
  const gate = cl.CreateUserEvent(context);
  const event = out((place) => cl.EnqueueReadBuffer(queue, buffer, 0, 0, 4, data, 1, [gate], place));
  const seen = await calledBack((resolve) => {
    cl.SetEventCallback(event, 0, (which, status, given) => resolve([statusOf(which), status, given, data[0]]), -2);
    cl.ReleaseEvent(event);
    cl.SetUserEventStatus(gate, 0);
  });
  assert.deepEqual(seen, [0, 0, -2, 4]);
});

test("a released buffer lives until its commands are over", async () => {
  const [gate, buffer, data] = [cl.CreateUserEvent(context), bufferOf(ints(6)), ints(0)];
  cl.EnqueueReadBuffer(queue, buffer, 0, 0, 4, data, 1, [gate]);
  await calledBack((resolve) => {
    cl.SetMemObjectDestructorCallback(buffer, (_memory, _data) => resolve());
    cl.ReleaseMemObject(buffer);
    bufferOf(ints(7));
    cl.SetUserEventStatus(gate, 0);
  });
  assert.deepEqual([data[0], attempt.RetainMemObject(buffer).status], [6, -38]);
});

test("profiling times are in order, on the host's clock", () => {
  const before = process.hrtime.bigint() - 1_000_000n;
  const event = out((place) => launch(setArguments(add, bufferOf(ints(0)), ints(1)), 1, 0, null, place));
  cl.WaitForEvents(1, [event]);
  const times = [0, 1, 2, 3].map((moment) => info("GetEventProfilingInfo", event, 0x1280 + moment).readBigUInt64LE());
  const all = [before, ...times, process.hrtime.bigint() + 1_000_000n];
  assert.deepEqual(
    all,
    all.toSorted((a, b) => Number(a - b)),
  );
});

function binaryOf(built) {
  const binary = Buffer.alloc(Number(info("GetProgramInfo", built, 0x1165).readBigUInt64LE()));
  cl.GetProgramInfo(built, 0x1166, 8, words(binary));
  return binary;
}

function reload(built) {
  const binary = binaryOf(built);
  return cl.CreateProgramWithBinary(context, 1, [device], [binary.length], [binary]);
}

test("a binary that is damaged anywhere, cut short, or another platform's is refused", () => {
  const binary = binaryOf(program);
  const foreign = [
    "poclbin\0",
    "\x7fELF\x02\x01\x01",
    "BC\xc0\xde",
    "\x03\x02\x23\x07",
    ".version 8.0\n",
    "glasscl program 99\n",
  ];
  const refused = foreign.map((start) => Buffer.concat([Buffer.from(start, "latin1"), binary.subarray(start.length)]));
  refused.push(Buffer.concat([binary, Buffer.of(0)]));
  for (let at = 1; at < binary.length; at += at < 100 ? 1 : 101) {
    const flipped = Buffer.from(binary);
    flipped[at] ^= 1 << (at % 8);
    refused.push(flipped, binary.subarray(0, at));
  }
  for (const bytes of refused) {
    const each = ints(0);
    const { status, result } = attempt.CreateProgramWithBinary(context, 1, [device], [bytes.length], [bytes], each);
    assert.deepEqual([status, each[0], result], [-42, -42, 0]);
  }
});

test("objects and libraries compile apart, survive as binaries, and link", () => {
  const create = (source) => cl.CreateProgramWithSource(context, 1, [source]);
  const helper = create('#include "lib/factor.h"\nint scale(int x) { return FACTOR * x; }');
  const main = create("int scale(int x); kernel void apply(global int* data) { *data = scale(*data) + EXTRA; }");
  cl.CompileProgram(helper, 0, null, "", 1, [create("#define FACTOR 7")], ["lib/factor.h"]);
  cl.CompileProgram(main, 0, null, "-D EXTRA=1");
  const library = cl.LinkProgram(context, 0, null, "-create-library", 1, [reload(helper)]);
  const linked = reload(cl.LinkProgram(context, 0, null, null, 2, [main, reload(library)]));
  cl.BuildProgram(linked);
  const buffer = bufferOf(ints(6));
  launch(setArguments(cl.CreateKernel(linked, "apply"), buffer), 1);
  assert.deepEqual(read(buffer, 1), [43]);

  const { status, result } = attempt.LinkProgram(context, 0, null, null, 1, [main]);
  assert.equal(status, -17);
  assert.match(info("GetProgramBuildInfo", result, device, 0x1183).toString(), /scale/);
});

test("source without a file has a stable name, and honours #line", () => {
  const failing = cl.CreateProgramWithSource(context, 2, ["int a = one;\n", '#line 40 "mine.cl"\nint b = two;']);
  assert.equal(attempt.BuildProgram(failing).status, -11);
  const log = info("GetProgramBuildInfo", failing, device, 0x1183).toString();
  assert.match(log, /program-[0-9a-f]{8}\.cl:1:.*mine\.cl:40:/s);
});

for (const type of ["float4", "uchar16", "long", "half3", "double"]) {
  test(`a kernel's attributes include vec_type_hint(${type})`, () => {
    const source = `#pragma OPENCL EXTENSION cl_khr_fp16 : enable
      kernel __attribute__((work_group_size_hint(4, 2, 1), vec_type_hint(${type}))) void f() {}`;
    const attributes = info("GetKernelInfo", cl.CreateKernel(build(context, source), "f"), 0x1195);
    assert.equal(attributes.toString(), `work_group_size_hint(4,2,1) vec_type_hint(${type})\0`);
  });
}

const small = bufferOf(new Int32Array(64));
const REFUSALS = [
  [-34, "CreateBuffer", queue, 0, 4],
  [-61, "CreateBuffer", context, 0, 2n ** 63n],
  [-37, "CreateBuffer", context, COPY_HOST_PTR, 4],
  [-13, "CreateSubBuffer", small, 0, 0x1220, [4, 4]],
  [-30, "EnqueueReadBuffer", queue, small, 1, -4, 8, ints(0, 0)],
  [-59, "EnqueueReadBuffer", queue, cl.CreateBuffer(context, HOST_NO_ACCESS, 4), 1, 0, 4, ints(0)],
  [-34, "EnqueueReadBuffer", queue, cl.CreateBuffer(cl.CreateContext(null, 1, [device]), 0, 4), 1, 0, 4, ints(0)],
  [-57, "EnqueueReadBuffer", queue, small, 1, 0, 4, ints(0), 1, [small]],
  [-8, "EnqueueCopyBuffer", queue, small, small, 0, 4, 8],
  [-46, "CreateKernel", program, "subtract"],
  [-49, "SetKernelArg", add, 2, 4, ints(0)],
  [-51, "SetKernelArg", add, 1, 8, ints(0, 0)],
  [-38, "SetKernelArg", add, 0, 8, [context]],
  [-52, "EnqueueNDRangeKernel", queue, cl.CreateKernel(program, "add"), 1, null, [1]],
  [
    -54,
    "EnqueueNDRangeKernel",
    queue,
    setArguments(cl.CreateKernel(program, "add"), small, ints(0)),
    1,
    null,
    [3],
    [2],
  ],
  [-59, "BuildProgram", program],
  [-43, "BuildProgram", cl.CreateProgramWithSource(context, 1, [""]), 0, null, "--what"],
  [-42, "CreateProgramWithBinary", context, 1, [device], [4], [ints(1)]],
  [-59, "CreateProgramWithIL", context, ints(1), 4],
];
for (const [status, name, ...values] of REFUSALS) {
  test(`cl${name} refuses with ${status}`, () => assert.equal(attempt[name](...values).status, status));
}

test("many threads call at once", async () => {
  const code = `import(${JSON.stringify(new URL("support/opencl-host.js", import.meta.url))}).then(({ cl, device, setArguments }) => {
    const { parentPort, workerData: { context, program, amount } } = require("node:worker_threads");
    const [queue, data] = [cl.CreateCommandQueue(context, device), new Int32Array(1)];
    const buffer = cl.CreateBuffer(context, 32, 4, data);
    const kernel = setArguments(cl.CreateKernel(program, "add"), buffer, Int32Array.of(amount));
    for (let i = 0; i < 300; i++) {
      cl.EnqueueNDRangeKernel(queue, kernel, 1, null, [1]);
      cl.EnqueueReadBuffer(queue, buffer, 1, 0, 4, data);
    }
    parentPort.postMessage(data[0]);
  })`;
  const start = (amount) =>
    new Promise((resolve, reject) => {
      new Worker(code, { eval: true, workerData: { context, program, amount } })
        .on("message", resolve)
        .on("error", reject);
    });
  assert.deepEqual(await Promise.all([1, 2, 3].map(start)), [300, 600, 900]);
});
