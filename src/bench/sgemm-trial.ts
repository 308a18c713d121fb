/** A host program that multiplies two matrices with CLBlast, checks a row of the product, and prints the GFLOPS. */
import koffi from "koffi";
import { assert, present } from "../support/errors.js";
import { median } from "../support/statistics.js";
import { openDevice, words } from "../tools/platform/opencl-session.js";

const SIZE = 1024;
const [ROW_MAJOR, NOT_TRANSPOSED, READ_WRITE_AND_COPY] = [101, 111, 1 | 32];
const [WARM_MILLISECONDS, TIMED_MILLISECONDS] = [3000, 1000];

const { cl, context, queue } = openDevice("libOpenCL.so.1");
const matrix = "uintptr_t, size_t, size_t";
const sgemm = koffi
  .load("libclblast.so.1")
  .func(
    `int CLBlastSgemm(int, int, int, size_t, size_t, size_t, float, ${matrix}, ${matrix}, float, ${matrix}, void*, void*)`,
  );

const filled = (period: number) => Float32Array.from({ length: SIZE * SIZE }, (_, index) => index % period);
const [left, right, product] = [filled(7), filled(5), filled(1)];
const [a, b, c] = [left, right, product].map((data) =>
  cl.clCreateBuffer(context, READ_WRITE_AND_COPY, data.byteLength, data),
);

function medianSeconds(milliseconds: number): number {
  const times: number[] = [];
  for (const until = performance.now() + milliseconds; times.length === 0 || performance.now() < until; ) {
    const start = performance.now();
    const shape = [ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, SIZE, SIZE, SIZE];
    const status = sgemm(...shape, 1, a, 0, SIZE, b, 0, SIZE, 0, c, 0, SIZE, words([queue]), null);
    assert(status === 0, `CLBlastSgemm returned ${status}`);
    cl.clFinish(queue);
    times.push((performance.now() - start) / 1000);
  }
  return median(times);
}

medianSeconds(0);
medianSeconds(WARM_MILLISECONDS);
const seconds = medianSeconds(TIMED_MILLISECONDS);
cl.clEnqueueReadBuffer(queue, c, 1, 0, product.byteLength, product, 0, null, null);
for (const [column, value] of product.subarray(0, SIZE).entries()) {
  const expected = left
    .subarray(0, SIZE)
    .reduce((sum, factor, k) => sum + factor * present(right[k * SIZE + column]), 0);
  assert(value === expected, `column ${column} of the product is ${value}, not ${expected}`);
}
console.log(`${(2 * SIZE ** 3) / seconds / 1e9} GFLOPS`);
