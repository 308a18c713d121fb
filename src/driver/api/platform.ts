/** The one platform and its one device, and how a host finds them. */
import { EXTENSIONS } from "../../opencl/features.js";
import { DEVICE_TYPES } from "../device-description.js";
import { type Entries, type ParameterType, procedure, uint, word } from "../entry.js";
import type { Channel } from "../link/channel.js";
import { ClObject, findObject } from "../objects.js";
import { first, query, uints, words } from "../query.js";
import { session } from "../session.js";
import { demand, hasOnly } from "../status.js";

export class Platform extends ClObject {
  static readonly invalid = "INVALID_PLATFORM";
}

export class Device extends ClObject {
  static readonly invalid = "INVALID_DEVICE";
}

export const PLATFORM = new Platform();
export const DEVICE = new Device();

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

/** Refuses unless the device is of one of the types. */
export function demandDeviceType(types: number): void {
  const isAll = types >= 0xffffffff;
  demand(isAll || (types !== 0 && hasOnly(types, 31)), "INVALID_DEVICE_TYPE");
  demand(isAll || types & (DEVICE_TYPES.default | session.device.type), "DEVICE_NOT_FOUND");
}

function listOne(call: Channel, only: ClObject, [room, address, countAddress]: [number, number, number]): void {
  demand(address === 0 ? countAddress !== 0 : room > 0, "INVALID_VALUE");
  call.writeInteger(address, only.handle, 8);
  call.writeInteger(countAddress, 1, 4);
}

export const PLATFORM_ENTRIES: Entries = {
  clGetPlatformIDs: procedure([uint, word, word], (list, call) => listOne(call, PLATFORM, list)),
  clGetDeviceIDs: procedure([platform, word, uint, word, word], ([, types, ...list], call) => {
    call.writeInteger(list[2], 0, 4);
    demandDeviceType(types);
    listOne(call, DEVICE, list);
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
