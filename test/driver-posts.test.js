// Calls that the stub posts without waiting must give what a round trip would, and a running kernel holds up no call.
import assert from "node:assert/strict";
import { test } from "node:test";
import { attempt, build, cl, device, info, intsAt, out, setArguments, words } from "./support/opencl-host.js";

const context = cl.CreateContext(null, 1, [device]);
const stranger = cl.CreateContext(null, 1, [device]);
const queue = cl.CreateCommandQueue(context, device, 2);
const program = build(
  context,
  `kernel void add(global int* data, int amount, local int* spare) { data[get_global_id(0)] += amount; }
   kernel void look(read_only image2d_t image) {}
   kernel void spin(volatile global int* flag) { flag[1] = 1; while (*flag == 0) {} }`,
);

const ints = (...values) => Int32Array.from(values);
const newBuffer = (owner = context, count = 4) => cl.CreateBuffer(owner, 32, 4 * count, new Int32Array(count));
const newImage = (flags, type = 0x10f1, order = 0x10b5) =>
  cl.CreateImage(context, flags, ints(order, 0x10de), [type, 1, 1, 1, 0, 0, 0, 0, 0]);
const launch = (kernel, ...rest) => attempt.EnqueueNDRangeKernel(queue, kernel, 1, null, [4], ...rest).status;
const setObject = (kernel, handle) => attempt.SetKernelArg(kernel, 0, 8, [handle]).status;
const statusOf = (event) => info("GetEventInfo", event, 0x11d3).readInt32LE();
const marker = (...waitList) =>
  out((event) => cl.EnqueueMarkerWithWaitList(queue, waitList.length, waitList.length && waitList, event));

/** Each of its calls has been made often enough to have a permit. */
function warmKernel(buffer = newBuffer()) {
  const kernel = cl.CreateKernel(program, "add");
  for (let round = 0; round < 3; round++) {
    cl.SetKernelArg(setArguments(kernel, buffer, ints(0)), 2, 16, null);
    assert.deepEqual([launch(kernel), launch(kernel, [2]), launch(kernel, null, 1, [marker()])], [0, 0, 0]);
  }
  return kernel;
}

function released(kind, handle) {
  // Until its commands are over, an object lives on.
  cl.Finish(queue);
  cl[`Release${kind}`](handle);
  return handle;
}

/** Each differs in one thing from calls that have a permit. */
const NEAR_MISSES = {
  "another local size": [-54, (kernel) => launch(kernel, [3])],
  "another number of dimensions": [-53, (kernel) => attempt.EnqueueNDRangeKernel(queue, kernel, 0, null, [4]).status],
  "a released kernel": [-48, (kernel) => launch(released("Kernel", kernel))],
  "a kernel without arguments": [-52, () => launch(cl.CreateKernel(program, "add"))],
  "a count without a wait list": [-57, (kernel) => launch(kernel, null, 1, null)],
  "a buffer in a wait list": [-57, (kernel) => launch(kernel, null, 1, [newBuffer()])],
  "another context's event": [-34, (kernel) => launch(kernel, null, 1, [cl.CreateUserEvent(stranger)])],
  "a released event": [-57, (kernel) => launch(kernel, null, 1, [released("Event", cl.CreateUserEvent(context))])],
  "another context's buffer": [-34, (kernel) => setObject(kernel, newBuffer(stranger)) || launch(kernel)],
  "too much local memory": [-5, (kernel) => attempt.SetKernelArg(kernel, 2, 2 ** 40, null).status || launch(kernel)],
  "a released buffer": [-38, (kernel) => setObject(kernel, released("MemObject", newBuffer()))],
  "an image for a buffer": [-38, (kernel) => setObject(kernel, newImage(0))],
  "a number for a buffer": [-38, (kernel) => setObject(kernel, 0) || setObject(kernel, 64)],
  "no value": [-50, (kernel) => attempt.SetKernelArg(kernel, 1, 4, null).status],
  "a size that is right in its low half": [
    -51,
    (kernel) => attempt.SetKernelArg(kernel, 1, 2 ** 32 + 4, ints(0)).status,
  ],
  "one release too many": [-48, (kernel) => attempt.ReleaseKernel(released("Kernel", kernel)).status],
};
for (const [name, [status, call]] of Object.entries(NEAR_MISSES)) {
  test(`no permit covers ${name}`, () => assert.deepEqual([call(warmKernel()), call(warmKernel())], [status, status]));
}

test("a permit for one image covers no image of another shape or access", () => {
  const kernel = cl.CreateKernel(program, "look");
  const depthImage = newImage(4, 0x10f1, 0x10bd);
  const images = [newImage(4), newImage(4), newImage(2), newImage(4, 0x10f2), depthImage];
  assert.deepEqual(
    images.map((image) => setObject(kernel, image)),
    [0, 0, -50, -50, -50],
  );
});

test("a launch that was refused for its local memory is refused again after a smaller one", () => {
  const kernel = warmKernel();
  const statuses = [2 ** 40, 16, 2 ** 40, 16, 2 ** 40].map(
    (bytes) => attempt.SetKernelArg(kernel, 2, bytes, null).status || launch(kernel),
  );
  assert.deepEqual(statuses, [-5, 0, -5, 0, -5]);
});

test("a launch on a buffer that has gone fails its event", () => {
  const buffer = newBuffer();
  const kernel = warmKernel(buffer);
  cl.Finish(queue);
  cl.ReleaseMemObject(buffer);
  const event = out((place) => assert.equal(launch(kernel, null, 0, null, place), 0));
  assert.deepEqual([attempt.Finish(queue).status, statusOf(event)], [-5, -5]);
});

test("a stream longer than the ring keeps its arguments, events and counts", () => {
  const buffers = [newBuffer(), newBuffer(), newBuffer()];
  const [kernel, place] = [warmKernel(), words(0)];
  const gate = cl.CreateUserEvent(context);
  let last = marker(gate);
  for (let amount = 1; amount <= 9000; amount++) {
    assert.equal(launch(setArguments(kernel, buffers[amount % 3], ints(amount)), null, 1, [last], place), 0);
    cl.ReleaseEvent(last);
    [last] = place;
    if (amount === 4000) cl.SetUserEventStatus(gate, 0);
  }
  for (const change of ["Retain", "Retain", "Retain", "Release"]) cl[`${change}Event`](last);
  assert.equal(info("GetEventInfo", last, 0x11d2).readInt32LE(), 3);
  const sums = buffers.map((buffer) => intsAt(cl.EnqueueMapBuffer(queue, buffer, 1, 1, 0, 4), 1)[0]);
  assert.deepEqual(sums, [13504500, 13498500, 13501500]);
  const times = [0, 1, 2, 3].map((moment) => info("GetEventProfilingInfo", last, 0x1280 + moment).readBigUInt64LE());
  assert.deepEqual(
    times,
    times.toSorted((a, b) => Number(a - b)),
  );
});

test("while a kernel runs, the host can poll, enqueue, build and use another queue", () => {
  const [buffer, other, result] = [newBuffer(), newBuffer(), ints(0)];
  const flags = intsAt(cl.EnqueueMapBuffer(queue, buffer, 1, 3, 0, 8), 2);
  const spin = setArguments(cl.CreateKernel(program, "spin"), buffer);
  const event = out((place) => launch(spin, null, 0, null, place));
  while (Atomics.load(flags, 1) === 0);
  assert.equal(statusOf(event), 1);
  setArguments(spin, other);
  const kernel = cl.CreateKernel(build(context, "kernel void triple(global int* data) { *data *= 3; }"), "triple");
  cl.EnqueueTask(queue, setArguments(kernel, other));
  cl.EnqueueWriteBuffer(cl.CreateCommandQueue(context, device), other, 1, 0, 4, ints(5));
  Atomics.store(flags, 0, 1);
  cl.EnqueueReadBuffer(queue, other, 1, 0, 4, result);
  assert.deepEqual([result[0], statusOf(event)], [15, 0]);
});
