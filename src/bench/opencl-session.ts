/** Runs a trial as any OpenCL host program would, through the ICD loader, on the first platform that it offers. */
import { dirname, resolve } from "node:path";
import koffi from "koffi";
import { quote } from "shlex";
import type { Session, Trial } from "./trial.js";

const ALL_DEVICE_TYPES = 0xffffffff;
const READ_WRITE_AND_COPY = 1 | 32;

/** Every argument of these functions travels in an integer register: `n` is a number or a handle, `p` a pointer. */
const FUNCTIONS = {
  clGetPlatformIDs: "npp",
  clGetDeviceIDs: "nnnpp",
  clCreateContext: "pnpppp",
  clCreateCommandQueue: "nnnp",
  clCreateBuffer: "nnnpp",
  clCreateProgramWithSource: "nnppp",
  clBuildProgram: "nnpppp",
  clCreateKernel: "npp",
  clSetKernelArg: "nnnp",
  clEnqueueNDRangeKernel: "nnnpppnpp",
  clEnqueueReadBuffer: "nnnnnpnpp",
  clEnqueueWriteBuffer: "nnnnnpnpp",
  clFinish: "n",
};

/** Binds the functions so that a failure throws, and a `clCreate` function needs no last argument. */
function load(loader: string) {
  // The platform's compiler runs on this stack.
  koffi.config({ sync_stack_size: 2 ** 24 });
  const library = koffi.load(loader);
  const bind = ([name, letters]: [string, string]) => {
    const creates = name.startsWith("clCreate");
    const types = [...letters].map((letter) => (letter === "n" ? "uintptr_t" : "void *"));
    const call = library.func(name, creates ? "uintptr_t" : "int", types);
    const status = new Int32Array(1);
    const checked = (...values: unknown[]): number => {
      const result = creates ? call(...values, status) : call(...values);
      const code = creates ? status[0] : result;
      if (code !== 0) throw new Error(`${name} returned ${code}`);
      return result;
    };
    return [name, checked] as const;
  };
  return Object.fromEntries(Object.entries(FUNCTIONS).map(bind)) as Record<
    keyof typeof FUNCTIONS,
    ReturnType<typeof bind>[1]
  >;
}

const words = (values: readonly (number | bigint)[]) => BigUint64Array.from(values, BigInt);
const cString = (text: string) => Buffer.from(`${text}\0`);

export function openPlatform(loader: string, trial: Trial): Session {
  const cl = load(loader);
  const [platforms, devices] = [words([0]), words([0])];
  cl.clGetPlatformIDs(1, platforms, null);
  cl.clGetDeviceIDs(platforms[0], ALL_DEVICE_TYPES, 1, devices, null);
  const context = cl.clCreateContext(null, 1, devices, null, null);
  const queue = cl.clCreateCommandQueue(context, devices[0], 0);

  const source = cString(trial.source);
  const program = cl.clCreateProgramWithSource(context, 1, words([koffi.address(source)]), words([source.length - 1]));
  const options = `-I ${quote(dirname(resolve(trial.file)))} ${trial.options}`;
  cl.clBuildProgram(program, 1, devices, cString(options), null, null);
  const kernel = cl.clCreateKernel(program, cString(trial.kernel));

  const buffers = trial.arguments.map((argument, index) => {
    const input = argument.kind === "buffer" ? argument.inputs[0] : undefined;
    const buffer = input ? cl.clCreateBuffer(context, READ_WRITE_AND_COPY, input.length, input) : 0;
    if (argument.kind === "value") cl.clSetKernelArg(kernel, index, argument.bytes.length, argument.bytes);
    else if (argument.kind === "local") cl.clSetKernelArg(kernel, index, argument.size, null);
    else cl.clSetKernelArg(kernel, index, 8, words([buffer]));
    return buffer;
  });

  const { range } = trial;
  const [offset, global, local] = [range.offset, range.global, range.local].map((sizes) =>
    sizes ? words(sizes) : null,
  );
  return {
    launch() {
      cl.clEnqueueNDRangeKernel(queue, kernel, range.global.length, offset, global, local, 0, null, null);
      cl.clFinish(queue);
    },
    isWarm: () => true,
    write: (index, bytes) => cl.clEnqueueWriteBuffer(queue, buffers[index], 1, 0, bytes.length, bytes, 0, null, null),
    read: (index, bytes) => cl.clEnqueueReadBuffer(queue, buffers[index], 1, 0, bytes.length, bytes, 0, null, null),
    note: () => "",
  };
}
