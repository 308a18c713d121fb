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
