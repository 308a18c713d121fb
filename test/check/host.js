/** A host program with one mistake for each kind that only a host can make, beside the same done right. */
import { attempt, build, cl, device, intsAt, out, platform, setArguments } from "../support/opencl-host.js";

const [READ_WRITE, READ_ONLY, OUT_OF_ORDER, MAP_WRITE] = [1, 4, 1, 2];
const context = cl.CreateContext([0x1084, platform, 0], 1, [device]);
const [first, second, loose] = [0, 0, OUT_OF_ORDER].map((flags) => cl.CreateCommandQueue(context, device, flags));
const program = build(
  context,
  `kernel void fill(global int* to, int start) { to[start + 2 * get_global_id(0)] = 1; }
   kernel void copy(global int* to, global const int* from) {
     to[get_global_id(0)] = from[get_global_id(0)];
   }`,
);
const buffer = (flags = READ_WRITE) => cl.CreateBuffer(context, flags, 32);
const waitList = (events) => [events.length, events.length > 0 ? events : null];

function launch(queue, name, items, values, ...events) {
  const kernel = setArguments(cl.CreateKernel(program, name), ...values);
  return out((event) => cl.EnqueueNDRangeKernel(queue, kernel, 1, null, [items], null, ...waitList(events), event));
}
const fill = (queue, to, start, ...events) => launch(queue, "fill", 4, [to, Int32Array.of(start)], ...events);
const read = (queue, from, ...events) =>
  cl.EnqueueReadBuffer(queue, from, 1, 0, 32, new Int32Array(8), ...waitList(events));
const write = (queue, to, offset, bytes) => cl.EnqueueWriteBuffer(queue, to, 0, offset, bytes, new Int32Array(8));

const SCENES = {
  right() {
    const [a, b, c] = [buffer(), buffer(), buffer()];
    read(second, a, fill(first, a, 0), fill(second, a, 1));
    launch(loose, "copy", 8, [b, a]);
    cl.EnqueueBarrierWithWaitList(loose);
    const last = fill(loose, b, 0);
    cl.WaitForEvents(1, [last]);
    write(first, b, 0, 32);
    cl.Finish(first);

    const gate = cl.CreateUserEvent(context);
    fill(second, b, 0, gate);
    read(first, b);
    cl.SetUserEventStatus(gate, 0);
    cl.Finish(second);

    const mapped = cl.EnqueueMapBuffer(first, c, 1, MAP_WRITE, 0, 16);
    intsAt(mapped, 4).fill(3);
    cl.EnqueueUnmapMemObject(first, c, mapped);
    cl.EnqueueCopyBuffer(first, c, c, 0, 16, 16);
    launch(first, "copy", 8, [a, c]);

    const shared = cl.SVMAlloc(context, READ_WRITE, 64);
    const kernel = setArguments(cl.CreateKernel(program, "fill"), 0, Int32Array.of(-8));
    cl.SetKernelArgSVMPointer(kernel, 0, shared + 32);
    cl.EnqueueNDRangeKernel(first, kernel, 1, null, [8]);
  },
  wrong() {
    const [a, b, c, d] = [buffer(), buffer(), buffer(), buffer()];
    fill(first, a, 0);
    read(second, a);
    write(loose, b, 0, 20);
    write(loose, b, 16, 4);
    cl.Finish(loose);
    cl.EnqueueCopyBuffer(first, b, c, 0, 0, 32);
    launch(first, "copy", 8, [d, c]);
    fill(first, buffer(READ_ONLY), 0);
    attempt.CreateBuffer(context, READ_WRITE, 0);
  },
};

SCENES[process.argv[2]]();
for (const queue of [first, second, loose]) cl.Finish(queue);
