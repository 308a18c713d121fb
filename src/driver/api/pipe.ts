/** Pipes. Only kernels read and write them. */
import { PIPE_LAYOUT } from "../../opencl/pipe-layout.js";
import { viewOf } from "../../runtime/memory.js";
import { writeUint64 } from "../../runtime/values.js";
import { creator, type Entries, object, properties, uint, word } from "../entry.js";
import { first, query, words } from "../query.js";
import { session } from "../session.js";
import { demand, hasOnly } from "../status.js";
import { type Context, context } from "./context.js";
import { MEMORY_FLAG, Memory } from "./memory.js";

const PIPE_TYPE = 0x10f7;
const PIPE_FLAGS = MEMORY_FLAG.readWrite | MEMORY_FLAG.hostNoAccess;

export const MOST_PACKET_BYTES = 2 ** 16;

export class ClPipe extends Memory {
  constructor(
    owner: Context,
    readonly packetBytes: number,
    readonly capacity: number,
    propertyList: number[],
  ) {
    const bytes = PIPE_LAYOUT.packets + packetBytes * capacity;
    demand(
      packetBytes > 0 && packetBytes <= MOST_PACKET_BYTES && capacity > 0 && capacity <= 2 ** 31,
      "INVALID_PIPE_SIZE",
    );
    demand(bytes <= session.device.mostAllocationBytes, "INVALID_PIPE_SIZE");
    super({ context: owner, type: PIPE_TYPE, flags: PIPE_FLAGS, bytes, propertyList, hostAddress: 0 });
    const header = new Uint8Array(viewOf(this.use(), PIPE_LAYOUT.packets)).fill(0);
    writeUint64(new DataView(header.buffer), PIPE_LAYOUT.capacity, capacity);
  }
}

export const PIPE_ENTRIES: Entries = {
  clCreatePipe: creator(
    [context, word, uint, uint, properties([], "INVALID_VALUE")],
    ([owner, flags, packetBytes, capacity, { list }]) => {
      demand(hasOnly(flags, PIPE_FLAGS), "INVALID_VALUE");
      return new ClPipe(owner, packetBytes, capacity, list);
    },
  ),
  clGetPipeInfo: query([object(ClPipe)], first, {
    PACKET_SIZE: [0x1120, ({ packetBytes }) => packetBytes],
    MAX_PACKETS: [0x1121, ({ capacity }) => capacity],
    PROPERTIES: [0x1122, ({ settings }) => words(...settings.propertyList)],
  }),
};
