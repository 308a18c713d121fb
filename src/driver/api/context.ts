/** Contexts. A context is little more than a family that objects belong to. */
import {
  counted,
  creator,
  destructorSetter,
  type Entries,
  object,
  objects,
  type Properties,
  properties,
  uint,
  userData,
  word,
} from "../entry.js";
import { ClObject, findObject } from "../objects.js";
import { first, handles, query, words } from "../query.js";
import { notifyWith } from "../session.js";
import { demand } from "../status.js";
import { Device, findDevices, Platform } from "./platform.js";

const PROPERTY = { platform: 0x1084, interopUserSync: 0x1085 };

export class Context extends ClObject {
  static readonly invalid = "INVALID_CONTEXT";

  /** Programs are built for the first, and for another when a kernel is first used there. */
  devices: Device[] = [];

  constructor(
    readonly properties: Properties,
    readonly callback: number,
    readonly callbackData: bigint,
  ) {
    super();
    demandCallbackForData(callback, callbackData);
    const platform = properties.values.get(PROPERTY.platform);
    if (platform !== undefined) findObject(platform, Platform);
  }

  /** Tells of a failure that a status code cannot explain. */
  report(message: string): void {
    console.error(`glasscl: ${message}`);
    const { callback, callbackData } = this;
    if (callback) notifyWith(Buffer.from(`${message}\0`), (text) => [callback, text, 0, 0, callbackData]);
  }
}

export function demandCallbackForData(callback: number, data: bigint): void {
  demand(callback !== 0 || data === 0n, "INVALID_VALUE");
}

export const context = object(Context);
export const devices = objects(Device, "INVALID_VALUE");
const contextProperties = properties(Object.values(PROPERTY), "INVALID_PROPERTY");

export const CONTEXT_ENTRIES: Entries = {
  clCreateContext: creator(
    [contextProperties, uint, devices, word, userData],
    ([list, count, chosen, callback, data]) => {
      demand(count > 0, "INVALID_VALUE");
      return Object.assign(new Context(list, callback, data), { devices: [...new Set(chosen)] });
    },
  ),
  clCreateContextFromType: creator([contextProperties, word, word, userData], ([list, types, callback, data]) => {
    const created = new Context(list, callback, data);
    created.devices = findDevices(types);
    return created;
  }),
  ...counted("Context", Context),
  clSetContextDestructorCallback: destructorSetter(Context),
  clGetContextInfo: query([context], first, {
    REFERENCE_COUNT: [0x1080, ({ references }) => references],
    DEVICES: [0x1081, ({ devices }) => handles(...devices)],
    PROPERTIES: [0x1082, ({ properties: { list } }) => words(...list)],
    NUM_DEVICES: [0x1083, ({ devices }) => devices.length],
  }),
};
