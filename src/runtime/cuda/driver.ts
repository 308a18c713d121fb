/** The CUDA driver, and the first GPU that it shows. Nothing is loaded until a GPU is asked for. */
import koffi from "koffi";
import { InputError, KernelError } from "../../support/errors.js";
import { GPUS } from "../../support/options.js";

/** Each function's parameters, as cuda.h has them. All of them return a status. */
export const FUNCTIONS = {
  cuInit: "unsigned",
  cuGetErrorName: "CUresult, const char **",
  cuGetErrorString: "CUresult, const char **",
  cuDeviceGet: "CUdevice *, int",
  cuDeviceGetName: "char *, int, CUdevice",
  cuDeviceGetAttribute: "int *, CUdevice_attribute, CUdevice",
  cuDeviceTotalMem_v2: "size_t *, CUdevice",
  cuDevicePrimaryCtxRetain: "CUcontext *, CUdevice",
  cuCtxSetCurrent: "CUcontext",
  cuModuleLoadDataEx: "CUmodule *, const void *, unsigned, CUjit_option *, void **",
  cuModuleGetFunction: "CUfunction *, CUmodule, const char *",
  cuModuleUnload: "CUmodule",
  cuFuncSetAttribute: "CUfunction, CUfunction_attribute, int",
  cuMemAlloc_v2: "CUdeviceptr *, size_t",
  cuMemFree_v2: "CUdeviceptr",
  cuMemcpyHtoD_v2: "CUdeviceptr, const void *, size_t",
  cuMemcpyDtoH_v2: "void *, CUdeviceptr, size_t",
  cuMemsetD8_v2: "CUdeviceptr, unsigned char, size_t",
  cuLaunchKernel: `CUfunction, ${"unsigned, ".repeat(7)}CUstream, void **, void **`,
  cuStreamQuery: "CUstream",
  cuStreamSynchronize: "CUstream",
};
type FunctionName = keyof typeof FUNCTIONS;

export const CONSTANTS = {
  CU_DEVICE_ATTRIBUTE_CLOCK_RATE: 13,
  CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: 16,
  CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: 38,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: 75,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: 76,
  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: 97,
  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: 8,
  CU_JIT_ERROR_LOG_BUFFER: 5,
  CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: 6,
  CU_JIT_GENERATE_LINE_INFO: 13,
  CUDA_SUCCESS: 0,
  CUDA_ERROR_NOT_READY: 600,
};

/** A typed array stands for a pointer to it, and a bigint for any other pointer. */
type Native = (...values: (number | bigint | ArrayBufferView | null)[]) => number;

function nativeType(type: string): string {
  if (type.endsWith("*")) return "void *";
  if (/^CU(context|module|function|stream|deviceptr)$/.test(type)) return "uint64_t";
  return type.startsWith("CU") ? "int" : type.replace(/^unsigned$/, "uint32_t");
}

function loadDriver(): Record<FunctionName, Native> {
  try {
    const library = koffi.load("libcuda.so.1");
    const bind = (name: string, types: string) => library.func(name, "int", types.split(", ").map(nativeType));
    const entries = Object.entries(FUNCTIONS).map(([name, types]) => [name, bind(name, types)]);
    return Object.fromEntries(entries);
  } catch (cause) {
    throw new InputError(`NVIDIA's driver cannot be loaded (${cause instanceof Error ? cause.message : cause})`, {
      cause,
    });
  }
}

export const DEFAULT_STREAM = 0;

export class Gpu {
  readonly name: string;
  /** The newest that it runs, of those that code is made for. */
  readonly architecture: string;
  readonly memoryBytes: number;
  readonly #native = loadDriver();
  readonly #device: number;
  /** The kernel that was given up on, which may still be running. */
  #abandoned: string | undefined;
  /** The kernel whose fault has spoilt the context for good. */
  #faulted: string | undefined;
  /** Whether nothing has been asked of it since it was last seen idle. */
  #isIdle = false;

  constructor() {
    this.call("cuInit", 0);
    this.#device = this.get("cuDeviceGet", 0);
    const name = Buffer.alloc(256);
    this.call("cuDeviceGetName", name, name.length - 1, this.#device);
    this.name = textOf(name);
    this.memoryBytes = this.get("cuDeviceTotalMem_v2", this.#device);
    const capability = 10 * this.attribute("COMPUTE_CAPABILITY_MAJOR") + this.attribute("COMPUTE_CAPABILITY_MINOR");
    const architecture = GPUS.findLast((known) => Number(known.slice("sm_".length)) <= capability);
    if (!architecture)
      throw new InputError(`${this.name} is sm_${capability}, and the oldest that is supported is ${GPUS[0]}`);
    this.architecture = architecture;
    // It stays current on this thread, which makes every call.
    this.call("cuCtxSetCurrent", this.get("cuDevicePrimaryCtxRetain", this.#device));
  }

  call(name: FunctionName, ...values: Parameters<Native>): void {
    if (this.#faulted)
      throw new KernelError(`the GPU cannot be used again in this process, since kernel ${this.#faulted} faulted`);
    // The call would wait for it, perhaps for ever.
    if (this.#abandoned && !this.hasFinished(this.#abandoned)) {
      throw new KernelError(
        `the GPU is still running kernel ${this.#abandoned}, which only the end of this process can stop`,
      );
    }
    this.#isIdle = false;
    const status = this.#native[name](...values);
    if (status !== CONSTANTS.CUDA_SUCCESS) throw new InputError(`${name} failed: ${this.#describe(status)}`);
  }

  /** Calls a function whose first parameter is the place for its result. */
  get(name: FunctionName, ...values: Parameters<Native>): number {
    const result = new BigUint64Array(1);
    this.call(name, result, ...values);
    return Number(result[0]);
  }

  /** Once the GPU is past use, what it holds goes with the process. The collector calls this, so it must not throw. */
  free(name: "cuMemFree_v2" | "cuModuleUnload", handle: number): void {
    if (this.#faulted || this.#abandoned) return;
    const status = this.#native[name](handle);
    if (status !== CONSTANTS.CUDA_SUCCESS) process.emitWarning(`${name} failed: ${this.#describe(status)}`);
  }

  attribute(
    name: keyof {
      [Key in keyof typeof CONSTANTS as Key extends `CU_DEVICE_ATTRIBUTE_${infer Rest}` ? Rest : never]: 0;
    },
  ): number {
    return this.get("cuDeviceGetAttribute", CONSTANTS[`CU_DEVICE_ATTRIBUTE_${name}`], this.#device);
  }

  /** Whether the kernel that was launched last has finished. Throws if it has faulted. */
  hasFinished(kernel: string): boolean {
    const status = this.#native.cuStreamQuery(DEFAULT_STREAM);
    if (status === CONSTANTS.CUDA_ERROR_NOT_READY) return false;
    this.#abandoned = undefined;
    this.#isIdle = status === CONSTANTS.CUDA_SUCCESS;
    if (this.#isIdle) return true;
    this.#faulted = kernel;
    throw new KernelError(
      `kernel ${kernel} faulted on the GPU: ${this.#describe(status)}; glasscl check finds the line`,
    );
  }

  /** A copy may still be under way when its call returns. */
  finishCopies(): void {
    if (!this.#isIdle) this.call("cuStreamSynchronize", DEFAULT_STREAM);
  }

  abandon(kernel: string): void {
    this.#abandoned = kernel;
  }

  #describe(status: number): string {
    const [text, name] = (["cuGetErrorString", "cuGetErrorName"] as const).map((getter) => {
      const place = new BigUint64Array(1);
      return this.#native[getter](status, place) === CONSTANTS.CUDA_SUCCESS && koffi.decode(place[0], "char", -1);
    });
    return `${text || "unknown error"} (${name || status})`;
  }
}

/** A C string in a buffer that ends in a zero. */
export const textOf = (buffer: Buffer): string => buffer.toString("utf8", 0, buffer.indexOf(0));

let opened: Gpu | undefined;

export function openGpu(): Gpu {
  try {
    opened ??= new Gpu();
    return opened;
  } catch (cause) {
    if (!(cause instanceof InputError)) throw cause;
    throw new InputError(`the cuda device needs an NVIDIA GPU, and none can be used: ${cause.message}`, { cause });
  }
}

/** The GPU, if there is one that can be used. */
export function findGpu(): Gpu | undefined {
  try {
    return openGpu();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
