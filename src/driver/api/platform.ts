/** The one platform and its devices, and how a host finds them. */
import { EXTENSIONS } from "../../opencl/features.js";
import { findGpu, openGpu } from "../../runtime/cuda/driver.js";
import { DEVICE_TYPES, type DeviceDescription, describeGpu } from "../device-description.js";
import { type Entries, type ParameterType, procedure, uint, word } from "../entry.js";
import type { Channel } from "../link/channel.js";
import { ClObject, findObject } from "../objects.js";
import { first, handles, query, uints, words } from "../query.js";
import { session } from "../session.js";
import { demand, hasOnly } from "../status.js";

export class Platform extends ClObject {
  static readonly invalid = "INVALID_PLATFORM";
}

export class Device extends ClObject {
  static readonly invalid = "INVALID_DEVICE";

  constructor(readonly description: DeviceDescription) {
    super();
  }
}

export const PLATFORM = new Platform();

export const ALL_EXTENSIONS = ["cl_khr_icd", "cl_khr_image2d_from_buffer", ...EXTENSIONS];

export const packVersion = (major: number, minor: number) => (major << 22) | (minor << 12);

/** An array of `cl_name_version`. */
export function namesWithVersions(items: [name: string, version: number][]): Uint8Array {
  return Buffer.concat(items.flatMap(([name, version]) => [uints(version), Buffer.from(name.padEnd(64, "\0"))]));
}

export const describeExtensions = () => namesWithVersions(ALL_EXTENSIONS.map((name) => [name, packVersion(1, 0)]));
export const describeVersion = () => `OpenCL 3.0 glasscl ${session.device.version}`;

/** Null stands for the only one. */
export const platform: ParameterType<Platform> = {
  decode: (call, position) => (call.word(position) ? findObject(call.word(position), Platform) : PLATFORM),
};

let cpuDevice: Device | undefined;
let gpuDevice: Device | undefined;

/** The CPU comes first, and is the default. Starting a GPU's driver takes time, so only a host that asks pays for it. */
export function findDevices(types: number): Device[] {
  const isAll = types >= 0xffffffff;
  demand(isAll || (types !== 0 && hasOnly(types, 31)), "INVALID_DEVICE_TYPE");
  const { device, observer } = session.options;
  // A tool watches one device.
  const only = device ?? (observer ? "cpu" : undefined);
  const found: Device[] = [];
  if (only !== "cuda" && (isAll || types & (DEVICE_TYPES.default | session.device.type))) {
    cpuDevice ??= new Device(session.device);
    found.push(cpuDevice);
  }
  const wantsGpu = only !== "cpu" && (isAll || types & (DEVICE_TYPES.gpu | (only ? DEVICE_TYPES.default : 0)));
  const gpu = wantsGpu && (only ? openGpu() : findGpu());
  if (gpu) {
    gpuDevice ??= new Device(describeGpu(gpu, session.device));
    found.push(gpuDevice);
  }
  demand(found.length > 0, "DEVICE_NOT_FOUND");
  return found;
}

function listAll(call: Channel, found: ClObject[], [room, address, countAddress]: [number, number, number]): void {
  demand(address === 0 ? countAddress !== 0 : room > 0, "INVALID_VALUE");
  call.write(address, handles(...found.slice(0, room)));
  call.writeInteger(countAddress, found.length, 4);
}

export const PLATFORM_ENTRIES: Entries = {
  clGetPlatformIDs: procedure([uint, word, word], (list, call) => listAll(call, [PLATFORM], list)),
  clGetDeviceIDs: procedure([platform, word, uint, word, word], ([, types, ...list], call) => {
    call.writeInteger(list[2], 0, 4);
    listAll(call, findDevices(types), list);
  }),
  clGetPlatformInfo: query([platform], first, {
    PROFILE: [0x900, "FULL_PROFILE"],
    VERSION: [0x901, describeVersion],
    NAME: [0x902, "glasscl"],
    VENDOR: [0x903, () => session.device.vendor],
    EXTENSIONS: [0x904, ALL_EXTENSIONS.join(" ")],
    HOST_TIMER_RESOLUTION: [0x905, words(1)],
    NUMERIC_VERSION: [0x906, packVersion(3, 0)],
    EXTENSIONS_WITH_VERSION: [0x907, describeExtensions],
    ICD_SUFFIX_KHR: [0x920, "GLASSCL"],
  }),
  clUnloadCompiler: procedure([], () => {}),
  clUnloadPlatformCompiler: procedure([platform], () => {}),
};
