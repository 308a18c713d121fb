/** A device's answers to `clGetDeviceInfo`, and its clock. */

import { FEATURES, LANGUAGE_VERSIONS, SUB_GROUP_SIZES } from "../../opencl/features.js";
import { WARP_LANES } from "../../opencl/ptx.js";
import { LIMITS } from "../../support/limits.js";
import { readClock } from "../commands.js";
import { DEVICE_TYPES, type DeviceDescription } from "../device-description.js";
import { type Entries, object, procedure, word } from "../entry.js";
import { BUFFER_ALIGNMENT } from "../link/heap.js";
import { handles, type InfoTable, query, words } from "../query.js";
import { session } from "../session.js";
import { demand, refuse } from "../status.js";
import { withGpuAnswers } from "./gpu-answers.js";
import { IMAGE_SIZE_LIMITS } from "./image.js";
import { MOST_PACKET_BYTES } from "./pipe.js";
import {
  ALL_EXTENSIONS,
  Device,
  describeExtensions,
  describeVersion,
  namesWithVersions,
  PLATFORM,
  packVersion,
} from "./platform.js";

type Table = InfoTable<DeviceDescription>;

const has = (feature: string) => FEATURES.includes(`__opencl_c_${feature}`);

const FLOAT = { denormals: 1, infinities: 2, nearest: 4, toZero: 8, toInfinity: 16, fma: 32, exactDivide: 128 };
const BASIC_FLOAT = FLOAT.denormals | FLOAT.infinities | FLOAT.nearest;

/** Every memory order, and every scope from a work-group up. A fence may have a work-item's scope too. */
const [ATOMIC_CAPABILITIES, FENCE_CAPABILITIES] = [0b1110111, 0b1111111];

/** For each scalar, the codes of its preferred and its native width. */
const WIDTHS = {
  CHAR: [0x1006, 0x1036],
  SHORT: [0x1007, 0x1037],
  INT: [0x1008, 0x1038],
  LONG: [0x1009, 0x1039],
  FLOAT: [0x100a, 0x103a],
  DOUBLE: [0x100b, 0x103b],
  HALF: [0x1034, 0x103c],
} as const;

const vectorWidth = () => session.options.deviceVectorWidth;

const VECTOR_WIDTHS: Table = Object.fromEntries(
  Object.entries(WIDTHS).flatMap(([scalar, [preferred, native]]): [string, Table[string]][] => [
    [`PREFERRED_VECTOR_WIDTH_${scalar}`, [preferred, vectorWidth]],
    [`NATIVE_VECTOR_WIDTH_${scalar}`, [native, vectorWidth]],
  ]),
);

const IDENTITY: Table = {
  TYPE: [0x1000, ({ type }) => words(type)],
  VENDOR_ID: [0x1001, ({ vendorId }) => vendorId],
  NAME: [0x102b, ({ name }) => name],
  VENDOR: [0x102c, ({ vendor }) => vendor],
  DRIVER_VERSION: [0x102d, ({ version }) => version],
  PROFILE: [0x102e, "FULL_PROFILE"],
  VERSION: [0x102f, describeVersion],
  NUMERIC_VERSION: [0x105e, packVersion(3, 0)],
  PLATFORM: [0x1031, () => handles(PLATFORM)],
  MAX_COMPUTE_UNITS: [0x1002, ({ computeUnits }) => computeUnits],
  MAX_CLOCK_FREQUENCY: [0x100c, ({ megahertz }) => megahertz],
  ADDRESS_BITS: [0x100d, 64],
  ENDIAN_LITTLE: [0x1026, true],
  AVAILABLE: [0x1027, true],
  REFERENCE_COUNT: [0x1047, 1],
  // The format asks for a date. This one says that no conformance test was ever passed.
  LATEST_CONFORMANCE_VERSION_PASSED: [0x1072, "v0000-01-01-00"],
};

const LANGUAGE: Table = {
  COMPILER_AVAILABLE: [0x1028, true],
  LINKER_AVAILABLE: [0x103e, true],
  // This is to be the highest version that includes all earlier ones, which 3.0 does not.
  OPENCL_C_VERSION: [0x103d, "OpenCL C 2.0 glasscl"],
  OPENCL_C_ALL_VERSIONS: [
    0x1066,
    () => {
      const versions = LANGUAGE_VERSIONS.map((name) => packVersion(Number(name.at(-3)), Number(name.at(-1))));
      return namesWithVersions(versions.map((version) => ["OpenCL C", version]));
    },
  ],
  OPENCL_C_FEATURES: [0x106f, () => namesWithVersions(FEATURES.map((name) => [name, packVersion(3, 0)]))],
  EXTENSIONS: [0x1030, ALL_EXTENSIONS.join(" ")],
  EXTENSIONS_WITH_VERSION: [0x1060, describeExtensions],
  SINGLE_FP_CONFIG: [0x101b, ({ hasFma }) => words(BASIC_FLOAT | FLOAT.exactDivide | (hasFma ? FLOAT.fma : 0))],
  DOUBLE_FP_CONFIG: [0x1032, words(BASIC_FLOAT | FLOAT.fma | FLOAT.toZero | FLOAT.toInfinity)],
  HALF_FP_CONFIG: [0x1033, words(BASIC_FLOAT)],
  ATOMIC_MEMORY_CAPABILITIES: [0x1063, words(ATOMIC_CAPABILITIES)],
  ATOMIC_FENCE_CAPABILITIES: [0x1064, words(FENCE_CAPABILITIES)],
  NON_UNIFORM_WORK_GROUP_SUPPORT: [0x1065, true],
  WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT: [0x1068, has("work_group_collective_functions")],
  GENERIC_ADDRESS_SPACE_SUPPORT: [0x1069, has("generic_address_space")],
  MAX_GLOBAL_VARIABLE_SIZE: [0x104d, words(2 ** 24)],
  GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE: [0x1054, words(2 ** 24)],
  PRINTF_BUFFER_SIZE: [0x1049, () => words(session.options.printfBuffer)],
  IL_VERSION: [0x105b, ""],
  ILS_WITH_VERSION: [0x1061, words()],
  BUILT_IN_KERNELS: [0x103f, ""],
  BUILT_IN_KERNELS_WITH_VERSION: [0x1062, words()],
};

const EXECUTION: Table = {
  MAX_WORK_ITEM_DIMENSIONS: [0x1003, 3],
  MAX_WORK_GROUP_SIZE: [0x1004, ({ mostGroupItems }) => words(mostGroupItems)],
  MAX_WORK_ITEM_SIZES: [0x1005, ({ mostGroupItems: most }) => words(most, most, most)],
  PREFERRED_WORK_GROUP_SIZE_MULTIPLE: [0x1067, (device) => words(preferredGroupMultiple(device))],
  MAX_NUM_SUB_GROUPS: [0x105c, ({ mostGroupItems }) => mostGroupItems],
  SUB_GROUP_SIZES_INTEL: [0x4108, words(...SUB_GROUP_SIZES)],
  SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS: [0x105d, false],
  MAX_PARAMETER_SIZE: [0x1017, words(4096)],
  EXECUTION_CAPABILITIES: [0x1029, words(1)],
  QUEUE_ON_HOST_PROPERTIES: [0x102a, words(3)],
  QUEUE_ON_DEVICE_PROPERTIES: [0x104e, words(3)],
  QUEUE_ON_DEVICE_PREFERRED_SIZE: [0x104f, LIMITS.deviceQueueBytes],
  QUEUE_ON_DEVICE_MAX_SIZE: [0x1050, LIMITS.deviceQueueBytes],
  MAX_ON_DEVICE_QUEUES: [0x1051, 16],
  MAX_ON_DEVICE_EVENTS: [0x1052, 1024],
  DEVICE_ENQUEUE_CAPABILITIES: [0x1070, words(3)],
  PROFILING_TIMER_RESOLUTION: [0x1025, words(1)],
  PREFERRED_INTEROP_USER_SYNC: [0x1048, true],
  PARENT_DEVICE: [0x1042, words(0)],
  PARTITION_MAX_SUB_DEVICES: [0x1043, 0],
  PARTITION_PROPERTIES: [0x1044, words(0)],
  PARTITION_AFFINITY_DOMAIN: [0x1045, words(0)],
  PARTITION_TYPE: [0x1046, words()],
};

const MEMORY: Table = {
  GLOBAL_MEM_SIZE: [0x101f, ({ globalBytes }) => words(globalBytes)],
  MAX_MEM_ALLOC_SIZE: [0x1010, ({ mostAllocationBytes }) => words(mostAllocationBytes)],
  MEM_BASE_ADDR_ALIGN: [0x1019, 8 * BUFFER_ALIGNMENT],
  MIN_DATA_TYPE_ALIGN_SIZE: [0x101a, BUFFER_ALIGNMENT],
  GLOBAL_MEM_CACHE_TYPE: [0x101c, 2],
  GLOBAL_MEM_CACHELINE_SIZE: [0x101d, 64],
  GLOBAL_MEM_CACHE_SIZE: [0x101e, ({ cacheBytes }) => words(cacheBytes)],
  MAX_CONSTANT_BUFFER_SIZE: [0x1020, ({ mostAllocationBytes }) => words(Math.min(mostAllocationBytes, 2 ** 24))],
  MAX_CONSTANT_ARGS: [0x1021, 64],
  // On a CPU, local memory is ordinary memory. A program that wants a GPU expects it to be of its own kind.
  LOCAL_MEM_TYPE: [0x1022, ({ type }) => (type === DEVICE_TYPES.gpu ? 1 : 2)],
  LOCAL_MEM_SIZE: [0x1023, ({ localBytes }) => words(localBytes)],
  ERROR_CORRECTION_SUPPORT: [0x1024, false],
  HOST_UNIFIED_MEMORY: [0x1035, true],
  SVM_CAPABILITIES: [0x1053, words(1)],
  PREFERRED_PLATFORM_ATOMIC_ALIGNMENT: [0x1058, 0],
  PREFERRED_GLOBAL_ATOMIC_ALIGNMENT: [0x1059, 0],
  PREFERRED_LOCAL_ATOMIC_ALIGNMENT: [0x105a, 0],
  PIPE_SUPPORT: [0x1071, has("pipes")],
  MAX_PIPE_ARGS: [0x1055, 64],
  PIPE_MAX_ACTIVE_RESERVATIONS: [0x1056, 1],
  PIPE_MAX_PACKET_SIZE: [0x1057, MOST_PACKET_BYTES],
};

const IMAGES: Table = {
  IMAGE_SUPPORT: [0x1016, has("images")],
  MAX_READ_IMAGE_ARGS: [0x100e, 128],
  MAX_WRITE_IMAGE_ARGS: [0x100f, 128],
  MAX_READ_WRITE_IMAGE_ARGS: [0x104c, 128],
  MAX_SAMPLERS: [0x1018, 128],
  IMAGE2D_MAX_WIDTH: [0x1011, words(IMAGE_SIZE_LIMITS.side)],
  IMAGE2D_MAX_HEIGHT: [0x1012, words(IMAGE_SIZE_LIMITS.side)],
  IMAGE3D_MAX_WIDTH: [0x1013, words(IMAGE_SIZE_LIMITS.side3d)],
  IMAGE3D_MAX_HEIGHT: [0x1014, words(IMAGE_SIZE_LIMITS.side3d)],
  IMAGE3D_MAX_DEPTH: [0x1015, words(IMAGE_SIZE_LIMITS.side3d)],
  IMAGE_MAX_BUFFER_SIZE: [0x1040, words(IMAGE_SIZE_LIMITS.buffer)],
  IMAGE_MAX_ARRAY_SIZE: [0x1041, words(IMAGE_SIZE_LIMITS.layers)],
  IMAGE_PITCH_ALIGNMENT: [0x104a, 1],
  IMAGE_BASE_ADDRESS_ALIGNMENT: [0x104b, 1],
};

/** The work-items in one vector of floats, or in a warp. */
export function preferredGroupMultiple({ kind, vectorBytes, mostGroupItems }: DeviceDescription): number {
  return kind === "cuda" ? WARP_LANES : Math.min(vectorBytes / 4, mostGroupItems);
}

const device = object(Device);
const uncounted = procedure([device], () => {});
const undividable = procedure([device], () => refuse("INVALID_VALUE"));

export const DEVICE_ENTRIES: Entries = {
  clGetDeviceInfo: query(
    [device],
    ([{ description }]) => description,
    withGpuAnswers({
      ...IDENTITY,
      ...LANGUAGE,
      ...EXECUTION,
      ...MEMORY,
      ...IMAGES,
      ...VECTOR_WIDTHS,
    }),
  ),
  clRetainDevice: uncounted,
  clReleaseDevice: uncounted,
  clRetainDeviceEXT: uncounted,
  clReleaseDeviceEXT: uncounted,
  clCreateSubDevices: undividable,
  clCreateSubDevicesEXT: undividable,
  clGetHostTimer: procedure([device, word], ([, address], call) => {
    demand(address, "INVALID_VALUE");
    call.writeInteger(address, readClock(), 8);
  }),
  clGetDeviceAndHostTimer: procedure([device, word, word], ([, ...addresses], call) => {
    demand(addresses.every(Boolean), "INVALID_VALUE");
    const time = readClock();
    for (const address of addresses) call.writeInteger(address, time, 8);
  }),
};
