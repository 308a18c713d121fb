/** Times what an OpenCL platform costs around its kernels, as a host program sees it. Prints microseconds, as JSON. */
import { present } from "../support/errors.js";
import { median } from "../support/statistics.js";
import { openDevice, words } from "../tools/platform/opencl-session.js";

const LARGE_BYTES = 64 * 2 ** 20;
const STREAM_LAUNCHES = 10_000;
const [WARM_MILLISECONDS, TIMED_MILLISECONDS] = [500, 300];
const MAP_READ_WRITE = 3;

const { cl, context, queue, build } = openDevice(present(process.argv[2], "the loader"));
const [small, large] = [4096, LARGE_BYTES].map((bytes) => cl.clCreateBuffer(context, 1, bytes, null));
const [memory, otherMemory] = [Buffer.alloc(LARGE_BYTES, 1), Buffer.alloc(LARGE_BYTES, 2)];
const empty = build("kernel void empty() {}", "", "empty");
const add = build("kernel void add(global int* data, int amount) { data[get_global_id(0)] += amount; }", "", "add");
cl.clSetKernelArg(add, 0, 8, words([present(small)]));
const [left, right] = [4096, 4096].map((bytes) => words([cl.clCreateBuffer(context, 1, bytes, null)]));
const steps = ["+", "^", "*"].map((operator) => {
  const body = `to[get_global_id(0)] = from[get_global_id(0)] ${operator} amount;`;
  return build(`kernel void turn(global uint* to, global uint* from, uint amount) { ${body} }`, "", "turn");
});
const stepItems = [1024, 512, 256, 128].map((items) => words([items]));
const [amount, fewItems, moreItems] = [new Int32Array(1), words([64]), words([1024])];

const ACTIONS: Record<string, () => void> = {
  "empty launch of 64 items, and clFinish"() {
    cl.clEnqueueNDRangeKernel(queue, empty, 1, null, fewItems, null, 0, null, null);
    cl.clFinish(queue);
  },
  "10,000 launches of 1,024 items, each with a new argument"() {
    for (let launch = 0; launch < STREAM_LAUNCHES; launch++) {
      amount[0] = launch;
      cl.clSetKernelArg(add, 1, 4, amount);
      cl.clEnqueueNDRangeKernel(queue, add, 1, null, moreItems, null, 0, null, null);
    }
    cl.clFinish(queue);
  },
  "10,000 launches of three kernels in turn, with new arguments, sizes and events"() {
    let [event, previous] = [words([0]), words([0])];
    for (let launch = 0; launch < STREAM_LAUNCHES; launch++) {
      const [kernel, items] = [steps[launch % steps.length], stepItems[launch % stepItems.length]];
      amount[0] = launch;
      cl.clSetKernelArg(kernel, 0, 8, launch % 2 ? left : right);
      cl.clSetKernelArg(kernel, 1, 8, launch % 2 ? right : left);
      cl.clSetKernelArg(kernel, 2, 4, amount);
      cl.clEnqueueNDRangeKernel(queue, kernel, 1, null, items, null, launch && 1, launch ? previous : null, event);
      if (launch) cl.clReleaseEvent(previous[0]);
      [event, previous] = [previous, event];
    }
    cl.clReleaseEvent(previous[0]);
    cl.clFinish(queue);
  },
  "launch of 1,024 items, and read of 4 bytes"() {
    cl.clEnqueueNDRangeKernel(queue, add, 1, null, moreItems, null, 0, null, null);
    cl.clEnqueueReadBuffer(queue, small, 1, 0, 4, memory, 0, null, null);
  },
  "read of 4 bytes": () => cl.clEnqueueReadBuffer(queue, small, 1, 0, 4, memory, 0, null, null),
  "write of 64 MiB": () => cl.clEnqueueWriteBuffer(queue, large, 1, 0, LARGE_BYTES, memory, 0, null, null),
  "read of 64 MiB": () => cl.clEnqueueReadBuffer(queue, large, 1, 0, LARGE_BYTES, memory, 0, null, null),
  "memcpy of 64 MiB in the host": () => memory.set(otherMemory),
  "map and unmap of 64 MiB"() {
    const address = cl.clEnqueueMapBuffer(queue, large, 1, MAP_READ_WRITE, 0, LARGE_BYTES, 0, null, null);
    cl.clEnqueueUnmapMemObject(queue, large, address, 0, null, null);
    cl.clFinish(queue);
  },
};

function medianMicroseconds(action: () => void, milliseconds: number): number {
  const times: number[] = [];
  for (const until = performance.now() + milliseconds; times.length < 3 || performance.now() < until; ) {
    const start = performance.now();
    action();
    times.push(performance.now() - start);
  }
  return 1000 * median(times);
}

const results = Object.entries(ACTIONS).map(([name, action]) => {
  medianMicroseconds(action, WARM_MILLISECONDS);
  return [name, medianMicroseconds(action, TIMED_MILLISECONDS)];
});
console.log(JSON.stringify(Object.fromEntries(results)));
