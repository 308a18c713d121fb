/** Runs a trial as any OpenCL host program would, through the ICD loader, on the first platform that it offers. */
import "../../support/foreign-stack.js";
import { dirname, resolve } from "node:path";
import koffi from "koffi";
import { quote } from "shlex";
import { CHANNEL_ORDERS, CHANNEL_TYPES, IMAGE_SHAPES, packSampler, type Sampler } from "../../opencl/image.js";
import { describeImage } from "../../runtime/images.js";
import { buildNativeLibrary } from "../../support/native-library.js";
import { MOVER_OPTIONS, moverSource, withMovers } from "./pipe-mover.js";
import type { Session, Trial, TrialArgument, TrialImage } from "./trial.js";

const ALL_DEVICE_TYPES = 0xffffffff;
const READ_WRITE_AND_COPY = 1 | 32;
/** The properties of a default queue on the device, which must be out of order. */
const DEVICE_QUEUE = [0x1093, 1 | 4 | 8, 0];
/** The other addressing modes and the other filter follow these, in the order of their bits. */
const ADDRESS_NONE = 0x1130;
const FILTER_NEAREST = 0x1140;

const BUILD_LOG = 0x1183;

/** Every argument of these functions travels in an integer register: `n` is a number or a handle, `p` a pointer. */
const FUNCTIONS = {
  clGetPlatformIDs: "npp",
  clGetDeviceIDs: "nnnpp",
  clCreateContext: "pnpppp",
  clCreateCommandQueue: "nnnp",
  clCreateCommandQueueWithProperties: "nnpp",
  clCreatePipe: "nnnnpp",
  clCreateBuffer: "nnnpp",
  clCreateImage: "nnpppp",
  clCreateSampler: "nnnnp",
  clCreateProgramWithSource: "nnppp",
  clBuildProgram: "nnpppp",
  clCreateKernel: "npp",
  clSetKernelArg: "nnnp",
  clEnqueueNDRangeKernel: "nnnpppnpp",
  clEnqueueReadBuffer: "nnnnnpnpp",
  clEnqueueWriteBuffer: "nnnnnpnpp",
  clEnqueueReadImage: "nnnppnnpnpp",
  clEnqueueWriteImage: "nnnppnnpnpp",
  clEnqueueMapBuffer: "nnnnnnnppp",
  clEnqueueUnmapMemObject: "nnnnpp",
  clFinish: "n",
  clReleaseEvent: "n",
  clGetProgramBuildInfo: "nnnnpp",
  clReleaseMemObject: "n",
  clReleaseSampler: "n",
  clReleaseKernel: "n",
  clReleaseProgram: "n",
};

/** Binds the functions so that a failure throws, and one that returns a handle or an address needs no last argument. */
function load(loader: string) {
  const library = koffi.load(loader);
  const ownStack = koffi.load(buildNativeLibrary("own-stack"));
  const bind = ([name, letters]: [string, string]) => {
    const creates = /^cl(Create|EnqueueMap)/.test(name);
    const types = [...letters].map((letter) => (letter === "n" ? "uintptr_t" : "void *"));
    const callOnOwnStack = ownStack.func("glasscl_call", creates ? "uintptr_t" : "int", ["uintptr_t", ...types]);
    const address = koffi.address(library.symbol(name));
    const call = (...values: unknown[]) => callOnOwnStack(address, ...values);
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

export const words = (values: readonly (number | bigint)[]) => BigUint64Array.from(values, BigInt);
const cString = (text: string) => Buffer.from(`${text}\0`);

type Api = ReturnType<typeof load>;

function createImage(cl: Api, context: number, { shape, layout }: TrialImage, input: Uint8Array): number {
  const { format } = describeImage(shape, layout);
  const codes = Uint32Array.of(CHANNEL_ORDERS[format.order].code, CHANNEL_TYPES[format.type].code);
  const buffer =
    shape === "image1d_buffer_t" ? cl.clCreateBuffer(context, READ_WRITE_AND_COPY, input.length, input) : 0;
  const { width, height = 0, depth = 0, layers = 0, rowPitch = 0, slicePitch = 0 } = layout;
  const description = words([IMAGE_SHAPES[shape].code, width, height, depth, layers, rowPitch, slicePitch, 0, buffer]);
  return cl.clCreateImage(context, buffer ? 0 : READ_WRITE_AND_COPY, codes, description, buffer ? null : input);
}

function createSampler(cl: Api, context: number, sampler: Sampler): number {
  const bits = packSampler(sampler);
  return cl.clCreateSampler(context, bits & 1, ADDRESS_NONE + (bits & 0xe) / 2, FILTER_NEAREST + ((bits >> 5) & 1));
}

/** A context and a queue on the first device of the first platform. */
export function openDevice(loader: string) {
  const cl = load(loader);
  const [platforms, devices] = [words([0]), words([0])];
  cl.clGetPlatformIDs(1, platforms, null);
  cl.clGetDeviceIDs(platforms[0], ALL_DEVICE_TYPES, 1, devices, null);
  const context = cl.clCreateContext(null, 1, devices, null, null);
  const queue = cl.clCreateCommandQueue(context, devices[0], 0);

  const build = (text: string, options: string, name?: string) => {
    const source = cString(text);
    const program = cl.clCreateProgramWithSource(
      context,
      1,
      words([koffi.address(source)]),
      words([source.length - 1]),
    );
    try {
      cl.clBuildProgram(program, 1, devices, cString(options), null, null);
      return name === undefined ? 0 : cl.clCreateKernel(program, cString(name));
    } catch (error) {
      const size = words([0]);
      cl.clGetProgramBuildInfo(program, devices[0], BUILD_LOG, 0, null, size);
      const log = Buffer.alloc(Number(size[0]) + 1);
      cl.clGetProgramBuildInfo(program, devices[0], BUILD_LOG, log.length, log, null);
      throw new Error(`${(error as Error).message}\n${log.subarray(0, log.indexOf(0))}`);
    } finally {
      cl.clReleaseProgram(program);
    }
  };
  return { cl, devices, context, queue, build };
}

export function openPlatform(device: ReturnType<typeof openDevice>, trial: Trial): Session & Disposable {
  const { cl, devices, context, queue, build } = device;
  if (trial.usesQueue) cl.clCreateCommandQueueWithProperties(context, devices[0], words(DEVICE_QUEUE));
  const started = performance.now();
  const kernel = build(trial.source, `-I ${quote(dirname(resolve(trial.file)))} ${trial.options}`, trial.kernel);
  const buildSeconds = (performance.now() - started) / 1000;

  const createHandle = (argument: TrialArgument) => {
    if (argument.kind === "sampler") return createSampler(cl, context, argument.sampler);
    if (argument.kind !== "buffer") return 0;
    const [input] = argument.inputs;
    if (argument.image) return createImage(cl, context, argument.image, input);
    return cl.clCreateBuffer(context, READ_WRITE_AND_COPY, input.length, input);
  };
  const buffers = trial.arguments.map((argument, index) => {
    const buffer = createHandle(argument);
    if (argument.kind === "value") cl.clSetKernelArg(kernel, index, argument.bytes.length, argument.bytes);
    else if (argument.kind === "local") cl.clSetKernelArg(kernel, index, argument.size, null);
    else if (!("pipe" in argument && argument.pipe)) cl.clSetKernelArg(kernel, index, 8, words([buffer]));
    return buffer;
  });

  const movers = trial.arguments.flatMap((argument, index) => {
    const pipe = argument.kind === "buffer" && argument.pipe;
    if (!pipe) return [];
    const ring = words([cl.clCreatePipe(context, 0, pipe.packetBytes, pipe.capacity, null)]);
    const mover = build(moverSource(pipe), MOVER_OPTIONS, "move");
    cl.clSetKernelArg(kernel, index, 8, ring);
    cl.clSetKernelArg(mover, 0, 8, ring);
    cl.clSetKernelArg(mover, 1, 8, words(buffers.slice(index, index + 1)));
    return [
      {
        pipe,
        run: () => cl.clEnqueueNDRangeKernel(queue, mover, 1, null, words([pipe.capacity]), null, 0, null, null),
      },
    ];
  });

  const { range } = trial;
  const [offset, global, local] = [range.offset, range.global, range.local].map((sizes) =>
    sizes ? words(sizes) : null,
  );
  const transfer = (direction: "Read" | "Write") => (index: number, bytes: Uint8Array) => {
    const argument = trial.arguments[index];
    if (argument?.kind === "value") return cl.clSetKernelArg(kernel, index, bytes.length, bytes);
    const image = argument?.kind === "buffer" ? argument.image : undefined;
    if (!image)
      return cl[`clEnqueue${direction}Buffer`](queue, buffers[index], 1, 0, bytes.length, bytes, 0, null, null);
    const { shape, layout } = image;
    const region = words([...IMAGE_SHAPES[shape].sizes.map((size) => layout[size] ?? 1), 1, 1]);
    const place = [words([0, 0, 0]), region, layout.rowPitch ?? 0, layout.slicePitch ?? 0];
    return cl[`clEnqueue${direction}Image`](queue, buffers[index], 1, ...place, bytes, 0, null, null);
  };
  const enqueue = withMovers(
    () => cl.clEnqueueNDRangeKernel(queue, kernel, range.global.length, offset, global, local, 0, null, null),
    movers,
  );
  return {
    buildSeconds,
    launch() {
      enqueue();
      cl.clFinish(queue);
    },
    isWarm: () => true,
    write: transfer("Write"),
    read: transfer("Read"),
    note: () => "",
    [Symbol.dispose]() {
      cl.clReleaseKernel(kernel);
      for (const [index, handle] of buffers.entries()) {
        if (handle) cl[trial.arguments[index]?.kind === "sampler" ? "clReleaseSampler" : "clReleaseMemObject"](handle);
      }
    },
  };
}
