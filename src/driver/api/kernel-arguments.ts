/** What `clSetKernelArg` does for each kind of parameter. */
import { QUEUE_TYPE } from "../../opencl/signature.js";
import type { ArgumentBlock, Slot } from "../../runtime/launch.js";
import { writeUint64 } from "../../runtime/values.js";
import type { Channel } from "../link/channel.js";
import { findObject } from "../objects.js";
import { demand } from "../status.js";
import { ClBuffer } from "./buffer.js";
import { Image } from "./image.js";
import { MEMORY_FLAG, type Memory } from "./memory.js";
import { ClPipe } from "./pipe.js";
import { DeviceQueue } from "./queue.js";
import { ClSampler } from "./sampler.js";

const FORBIDDING_FLAGS = { read_only: MEMORY_FLAG.writeOnly, write_only: MEMORY_FLAG.readOnly, read_write: 0 };

/** Gives the argument's memory object, if it has one. Nothing changes if the argument is refused. */
export function writeArgument(
  call: Channel,
  block: ArgumentBlock,
  slot: Slot,
  size: number,
  address: number,
): Memory | undefined {
  const { parameter } = slot;
  if (parameter.kind === "local") {
    demand(address === 0, "INVALID_ARG_VALUE");
    demand(size > 0, "INVALID_ARG_SIZE");
    slot.extent.bytes = size;
    return undefined;
  }
  demand(size === (parameter.kind === "value" ? parameter.type.size : 8), "INVALID_ARG_SIZE");
  const isBuffer = parameter.kind === "buffer" && !parameter.image && !parameter.pipe;
  demand(address || isBuffer, "INVALID_ARG_VALUE");
  if (parameter.kind === "value" && !(parameter.type.kind === "opaque" && parameter.type.name === QUEUE_TYPE.name)) {
    call.readInto(block.bytes, parameter.offset, address, size);
    return undefined;
  }

  const handle = address ? call.readWord(address) : 0;
  let memory: Memory | undefined;
  if (parameter.kind === "value") {
    findObject(handle, DeviceQueue, "INVALID_DEVICE_QUEUE");
    writeUint64(block.view, parameter.offset, 1);
  } else if (parameter.kind === "sampler") {
    block.setSampler(slot, findObject(handle, ClSampler).bits);
  } else {
    if (parameter.image) {
      const image = findObject(handle, Image);
      const { shape, access } = parameter.image;
      demand(image.shape === shape && !(image.flags & FORBIDDING_FLAGS[access]), "INVALID_ARG_VALUE");
      block.setImage(slot, image.descriptor);
      memory = image;
    } else if (parameter.pipe) {
      const pipe = findObject(handle, ClPipe);
      demand(pipe.packetBytes === parameter.element.size, "INVALID_ARG_VALUE");
      memory = pipe;
    } else if (handle) memory = findObject(handle, ClBuffer);
    block.setBuffer(slot, memory?.address ?? 0, memory?.bytes ?? 0);
  }
  return memory;
}
