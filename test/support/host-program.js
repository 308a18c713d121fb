/** A host program for the tools to wrap. Its first word picks what it does. */
import { attempt, build, cl, device, intsAt, setArguments } from "./opencl-host.js";

const context = cl.CreateContext(null, 1, [device]);
const queue = cl.CreateCommandQueue(context, device);
const ints = (...values) => Int32Array.from(values);
const bufferOf = (data) => cl.CreateBuffer(context, 32, data.byteLength, data);
const launch = (kernel, size) => cl.EnqueueNDRangeKernel(queue, kernel, 1, null, [size]);
const kernelOf = (source, name, options) => cl.CreateKernel(build(context, source, options), name);

function read(buffer, count) {
  const data = new Int32Array(count);
  cl.EnqueueReadBuffer(queue, buffer, 1, 0, data.byteLength, data);
  return data.join();
}

const SOURCE = `kernel void add(global int* data, int turns) {
  for (int i = 0; i < turns; i++)
    data[get_global_id(0)] = data[get_global_id(0)] % 1000 + 1;
}
#line 40 "greeting.cl"
kernel void greet(global int* data) {
  printf("hello %d\\n", data[0]);
}`;

const SCENES = {
  plain() {
    const [add, data] = [kernelOf(SOURCE, "add"), bufferOf(new Int32Array(128))];
    for (const [size, turns] of [
      [64, 10],
      [64, 20],
      [128, 5],
    ])
      launch(setArguments(add, data, ints(turns)), size);
    launch(setArguments(kernelOf(SOURCE, "greet"), data), 1);
    console.log(read(data, 2));
  },
  indirect() {
    const [node, value] = [cl.SVMAlloc(context, 1, 8), cl.SVMAlloc(context, 1, 4)];
    cl.EnqueueSVMMemcpy(queue, 1, node, [value], 8);
    cl.EnqueueSVMMemcpy(queue, 1, value, ints(3), 4);
    const follow = kernelOf("kernel void follow(global const ulong* node) { *(global int*)*node *= 5; }", "follow");
    cl.SetKernelArgSVMPointer(follow, 0, node);
    launch(follow, 1);
    cl.EnqueueSVMMap(queue, 1, 1, value, 4);
    console.log(intsAt(value, 1)[0]);
  },
  varied() {
    attempt.BuildProgram(
      cl.CreateProgramWithSource(context, 1, ['#include "scale.h"\nkernel void k() { oops; }']),
      0,
      null,
      "-I inc",
    );
    const source = `#include <scale.h>
      typedef struct { char tag; float2 at; } Point;
      typedef union { char small; int large; } Either;
      kernel void varied(global const int* in, global int* same, global Point* points, global int* none, local int* tile,
                         Point point, Either either, ulong wide, float zero, read_only image2d_t image, sampler_t sampler) {
        tile[0] = in[0] * SCALE + point.tag + either.large + (wide & 7) + signbit(zero) + (none == 0) + EXTRA;
        same[1] = tile[0] + in[1];
        points[1].at = point.at + read_imagef(image, sampler, (int2)(5, 1)).xy;
      }`;
    const kernel = kernelOf(source, "varied", "-I inc -D 'EXTRA=(1 + 1)'");
    const [data, point] = [bufferOf(ints(2, 3)), ints(7, 0, 0x3f800000, 0x40000000)];
    const pixels = Uint8Array.from({ length: 24 }, (_, index) => 10 * index);
    const image = cl.CreateImage(
      context,
      4 | 8,
      Uint32Array.of(0x10b6, 0x10d2),
      [0x10f1, 2, 2, 0, 0, 12, 0, 0, 0],
      pixels,
    );
    const sampler = cl.CreateSampler(context, 0, 0x1131, 0x1140);
    const values = [point, ints(100_000), ints(-3, -1), Float32Array.of(-0)];
    setArguments(kernel, data, data, bufferOf(new Int32Array(8)), 0);
    cl.SetKernelArg(kernel, 4, 4, null);
    for (const [index, value] of values.entries()) cl.SetKernelArg(kernel, 5 + index, value.byteLength, value);
    for (const [index, handle] of [image, sampler].entries()) cl.SetKernelArg(kernel, 9 + index, 8, [handle]);
    launch(kernel, 1);
    console.log(read(data, 2));
  },
  fault() {
    launch(setArguments(kernelOf("kernel void wild(global int* x) { x[get_global_id(0)] = 1; }", "wild"), 0), 1);
    attempt.Finish(queue);
  },
  crash() {
    SCENES.plain();
    process.kill(process.pid, "SIGKILL");
  },
  idle: () => build(context, SOURCE),
};

SCENES[process.argv[2]]();
