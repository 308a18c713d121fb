/** Command queues: the order that they put on commands, and waiting for them. */

import { LIMITS } from "../../support/limits.js";
import { COMPLETE, type Command, whenAllComplete } from "../commands.js";
import type { Enqueued } from "../enqueue.js";
import {
  counted,
  creator,
  type Entries,
  LATER,
  object,
  type Properties,
  procedure,
  properties,
  uint,
  word,
} from "../entry.js";
import { ClObject } from "../objects.js";
import { first, handles, query, words } from "../query.js";
import { session } from "../session.js";
import { demand, hasOnly, refuse, STATUS } from "../status.js";
import { type Context, context } from "./context.js";
import { Device } from "./platform.js";

const FLAG = { outOfOrder: 1, profiling: 2, onDevice: 4, onDeviceDefault: 8 };
const HOST_FLAGS = FLAG.outOfOrder | FLAG.profiling;
const PROPERTY = { flags: 0x1093, size: 0x1094 };

abstract class AnyQueue extends ClObject {
  static readonly invalid = "INVALID_COMMAND_QUEUE";

  constructor(
    readonly context: Context,
    readonly device: Device,
    public flags: number,
    readonly propertyList: number[],
  ) {
    super();
    demand(context.devices.includes(device), "INVALID_DEVICE");
    this.life.dependOn(context.life);
  }
}

const defaultQueues = new WeakMap<Context, DeviceQueue>();

/** Each launch has its own room for what it enqueues, so a queue on the device is no more than a name. */
export class DeviceQueue extends AnyQueue {
  size = LIMITS.deviceQueueBytes;

  override destroy(): void {
    if (defaultQueues.get(this.context) === this) defaultQueues.delete(this.context);
  }
}

function createDeviceQueue(owner: Context, chosen: Device, flags: number, { list, values }: Properties): DeviceQueue {
  const size = values.get(PROPERTY.size) ?? LIMITS.deviceQueueBytes;
  demand(flags & FLAG.outOfOrder && size <= LIMITS.deviceQueueBytes, "INVALID_VALUE");
  demand(chosen.description.kind === "cpu", "INVALID_QUEUE_PROPERTIES");
  const existing = flags & FLAG.onDeviceDefault ? defaultQueues.get(owner) : undefined;
  existing?.life.retain();
  if (existing) return existing;
  const created = Object.assign(new DeviceQueue(owner, chosen, flags, list), { size });
  if (flags & FLAG.onDeviceDefault) defaultQueues.set(owner, created);
  return created;
}

export class Queue extends AnyQueue {
  /** Whether a command has failed since a call last said so. */
  failed = false;
  /** The last command that all later ones wait for. In an in-order queue, each is one. */
  #barrier: Command | undefined;
  /** The unfinished commands that the barrier does not wait for. */
  readonly #loose = new Set<Command>();

  constructor(...settings: ConstructorParameters<typeof AnyQueue>) {
    super(...settings);
    session.observer.history?.queueCreated(this.inOrder);
  }

  get inOrder(): boolean {
    return !(this.flags & FLAG.outOfOrder);
  }

  get profiles(): boolean {
    return (this.flags & FLAG.profiling) !== 0;
  }

  /** Commands whose completion implies that of all. */
  get last(): Command[] {
    const barrier = this.#barrier ? [this.#barrier] : [];
    return this.#loose.size === 0 ? barrier : [...barrier, ...this.#loose];
  }

  add(command: Command, fence: Enqueued["fence"], hasWaitList: boolean): void {
    const { inOrder } = this;
    const followsAll = inOrder || (fence !== undefined && !hasWaitList);
    if (this.#barrier) command.follow(this.#barrier);
    if (followsAll && this.#loose.size > 0) for (const earlier of this.#loose) command.follow(earlier);
    if (inOrder || fence === "barrier") {
      this.#barrier = command;
      if (followsAll && this.#loose.size > 0) this.#loose.clear();
    } else {
      this.#loose.add(command);
      command.watch(COMPLETE, () => this.#loose.delete(command));
    }
  }

  /** The status of a call that has waited on the queue. A host that asks for no events must still hear of a fault. */
  takeFailure(): number {
    const status = this.failed ? STATUS.OUT_OF_RESOURCES : STATUS.SUCCESS;
    this.failed = false;
    return status;
  }
}

const queue = object(Queue);
const device = object(Device);

export const QUEUE_ENTRIES: Entries = {
  clCreateCommandQueue: creator([context, device, word], ([owner, chosen, flags]) => {
    demand(hasOnly(flags, HOST_FLAGS), "INVALID_VALUE");
    return new Queue(owner, chosen, flags, []);
  }),
  clCreateCommandQueueWithProperties: creator(
    [context, device, properties(Object.values(PROPERTY), "INVALID_VALUE")],
    ([owner, chosen, { list, values }]) => {
      const flags = values.get(PROPERTY.flags) ?? 0;
      demand(hasOnly(flags, HOST_FLAGS | FLAG.onDevice | FLAG.onDeviceDefault), "INVALID_VALUE");
      if (flags & FLAG.onDevice) return createDeviceQueue(owner, chosen, flags, { list, values });
      demand(hasOnly(flags, HOST_FLAGS) && !values.has(PROPERTY.size), "INVALID_VALUE");
      return new Queue(owner, chosen, flags, list);
    },
  ),
  ...counted("CommandQueue", AnyQueue),
  clSetDefaultDeviceCommandQueue: procedure([context, device, object(DeviceQueue)], ([owner, , target]) => {
    demand(target.context === owner, "INVALID_COMMAND_QUEUE");
    defaultQueues.set(owner, target);
  }),
  clSetCommandQueueProperty: procedure([queue, word, uint, word], ([target, flags, enable, oldAddress], call) => {
    demand(hasOnly(flags, HOST_FLAGS), "INVALID_VALUE");
    call.writeInteger(oldAddress, target.flags, 8);
    target.flags = enable ? target.flags | flags : target.flags & ~flags;
  }),
  clGetCommandQueueInfo: query([object(AnyQueue)], first, {
    CONTEXT: [0x1090, (target) => handles(target.context)],
    DEVICE: [0x1091, (target) => handles(target.device)],
    REFERENCE_COUNT: [0x1092, ({ references }) => references],
    PROPERTIES: [0x1093, ({ flags }) => words(flags)],
    SIZE: [0x1094, (target) => (target instanceof DeviceQueue ? target.size : refuse("INVALID_COMMAND_QUEUE"))],
    DEVICE_DEFAULT: [0x1095, (target) => handles(defaultQueues.get(target.context))],
    PROPERTIES_ARRAY: [0x1098, ({ propertyList }) => words(...propertyList)],
  }),
  // Commands start without it.
  clFlush: procedure([queue], (_, call) => call.permit()),
  clFinish: procedure([queue], ([target], call) => {
    whenAllComplete(target.last, () => {
      session.observer.history?.awaited(target);
      call.finish(target.takeFailure());
    });
    return LATER;
  }),
};
