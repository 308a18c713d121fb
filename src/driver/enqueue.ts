/** What all `clEnqueue...` functions share: the queue, the wait list, the event, and the wait of a blocking call. */

import type { ObservedTransfer } from "../runtime/observer.js";
import { Queue } from "./api/queue.js";
import { COMPLETE, Command, SUBMITTED, type Work } from "./commands.js";
import {
  type Decoded,
  decodeAll,
  type Entry,
  finishCall,
  LATER,
  object,
  objects,
  type ParameterType,
  uint,
  word,
} from "./entry.js";
import { ClEvent, eventKin, progressOf } from "./events.js";
import { bindHandle, stockSpareHandles } from "./handles.js";
import type { Channel } from "./link/channel.js";
import { session } from "./session.js";
import { demand, STATUS } from "./status.js";

export interface Enqueued extends Work {
  blocking?: number;
  /** Whether every call like this one succeeds, and needs nothing of its thread. */
  repeatable?: boolean;
  /** Called once the command is sure to be enqueued. */
  accepted?(): void;
  /** What a function that maps returns. */
  address?: number;
  /** A marker waits for all earlier commands unless it has a wait list. A barrier also holds back all later ones. */
  fence?: "marker" | "barrier";
}

const QUEUE = object(Queue);
const EVENT_PLACE: ParameterType<number> = { ...word, role: "makes" };
const WAIT_LIST = objects(ClEvent, "INVALID_EVENT_WAIT_LIST", "INVALID_EVENT_WAIT_LIST");

export function submit(
  call: Channel,
  queue: Queue,
  type: number,
  work: Enqueued,
  waitList: ClEvent[],
  eventAddress: number,
) {
  const { context } = queue;
  if (work.uses) for (const used of work.uses) demand(used.context === context, "INVALID_CONTEXT");
  for (const event of waitList) demand(event.context === context, "INVALID_CONTEXT");
  work.accepted?.();
  const command = new Command(queue, work);
  for (const { progress } of waitList) command.follow(progress, true);
  queue.add(command, work.fence, waitList.length > 0);
  session.observer.history?.enqueued({
    event: command,
    queue,
    inOrder: queue.inOrder,
    fence: work.fence,
    waitList: waitList.map(progressOf),
  });
  const event = eventAddress === 0 ? undefined : new ClEvent(context, type, command);
  command.start(event ? event.life : queue.life);
  if (!call.posted) {
    if (event) call.writeInteger(eventAddress, event.handle, 8);
    if (event && work.repeatable) stockSpareHandles();
    if (work.repeatable) call.permit(eventKin(context));
  } else if (event) {
    event.life.handle = bindHandle(event.life, call.made);
    if (command.times) command.times.queued = call.madeAt;
  }
  if (work.usesHost && command.status === SUBMITTED) command.execute(call.posted ? undefined : call);
  return command;
}

/** The first parameter, the queue, and the last three, for the wait list and the event, are implied. */
export function command<const Types extends readonly ParameterType[]>(
  type: number,
  parameters: Types,
  handler: (values: Decoded<Types>, call: Channel, queue: Queue) => Enqueued,
  returns: "status" | "object" = "status",
): Entry {
  const waitListAt = parameters.length + 2;
  const entry: Entry = {
    parameters: [QUEUE, ...parameters, uint, WAIT_LIST, EVENT_PLACE, ...(returns === "object" ? [word] : [])],
    returns,
    serve(call) {
      const queue = QUEUE.decode(call, 0);
      const values = decodeAll(call, parameters, 1);
      const waitList = WAIT_LIST.decode(call, waitListAt);
      const work = handler(values, call, queue);
      const added = submit(call, queue, type, work, waitList, call.word(waitListAt + 1));
      if (!work.blocking) return work.address ?? 0;
      added.watch(COMPLETE, () => {
        session.observer.history?.awaited(added);
        const status = queue.takeFailure() || added.status;
        finishCall(call, entry, status, status === STATUS.SUCCESS ? (work.address ?? 0) : 0);
      });
      return LATER;
    },
  };
  return entry;
}

/** Moves memory, and tells the observer. */
export function transfer(what: Omit<ObservedTransfer, "seconds">, move: () => void): void {
  const { observer } = session;
  const start = observer.transfer ? performance.now() : 0;
  move();
  observer.transfer?.({ ...what, seconds: (performance.now() - start) / 1000 });
}
