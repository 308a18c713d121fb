/** Events as the host sees them: waits, user events, callbacks, times, markers and barriers. */
import { command, submit } from "../enqueue.js";
import {
  counted,
  creator,
  type Entries,
  int,
  LATER,
  object,
  objects,
  procedure,
  uint,
  userData,
  word,
} from "../entry.js";
import { ClEvent, COMPLETE, Command, RUNNING, SUBMITTED, wantCommands, whenAllComplete } from "../events.js";
import { first, handles, query, words } from "../query.js";
import { session } from "../session.js";
import { demand, STATUS } from "../status.js";
import { context } from "./context.js";
import { Queue } from "./queue.js";

const COMMAND = { marker: 0x11fe, user: 0x1204, barrier: 0x1205 };

const event = object(ClEvent);
const events = objects(ClEvent, "INVALID_VALUE");
const queue = object(Queue);

function pollStatus(target: ClEvent): number {
  if (target.status > COMPLETE) wantCommands();
  else session.observer.history?.awaited(target);
  return target.status;
}

function timeOf(moment: keyof NonNullable<Command["times"]>) {
  return (target: ClEvent) => {
    demand(target instanceof Command && target.times && target.status === COMPLETE, "PROFILING_INFO_NOT_AVAILABLE");
    session.observer.history?.awaited(target);
    return words(target.times[moment]);
  };
}

export const EVENT_ENTRIES: Entries = {
  ...counted("Event", ClEvent),
  clWaitForEvents: procedure([uint, events], ([, awaited], call) => {
    demand(awaited.length > 0, "INVALID_VALUE");
    for (const one of awaited) demand(one.context === awaited[0]?.context, "INVALID_CONTEXT");
    whenAllComplete(awaited, () => {
      for (const one of awaited) session.observer.history?.awaited(one);
      const failed = awaited.filter(({ status }) => status < 0);
      for (const one of failed) if (one instanceof Command) one.queue.takeFailure();
      call.finish(failed.length > 0 ? STATUS.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : STATUS.SUCCESS);
    });
    return LATER;
  }),
  clCreateUserEvent: creator([context], ([owner]) => new ClEvent(owner, COMMAND.user, SUBMITTED)),
  clSetUserEventStatus: procedure([event, int], ([target, status]) => {
    demand(target.type === COMMAND.user, "INVALID_EVENT");
    demand(status <= COMPLETE, "INVALID_VALUE");
    demand(target.status === SUBMITTED, "INVALID_OPERATION");
    session.observer.history?.signalled(target);
    target.advance(status);
  }),
  clSetEventCallback: procedure([event, int, word, userData], ([target, status, callee, data]) => {
    demand(callee && [SUBMITTED, RUNNING, COMPLETE].includes(status), "INVALID_VALUE");
    const revoke = session.host.bequeath([callee, target.handle, STATUS.OUT_OF_RESOURCES, data]);
    // The callback may ask about the event, which the host need not have kept.
    target.hold();
    target.watch(status, () => {
      revoke();
      if (status === COMPLETE) session.observer.history?.awaited(target);
      session.host.notify([callee, target.handle, target.status < 0 ? target.status : status, data], () =>
        target.letGo(),
      );
    });
  }),
  clGetEventInfo: query([event], first, {
    COMMAND_QUEUE: [0x11d0, (target) => handles(target instanceof Command ? target.queue : undefined)],
    COMMAND_TYPE: [0x11d1, ({ type }) => type],
    REFERENCE_COUNT: [0x11d2, ({ references }) => references],
    COMMAND_EXECUTION_STATUS: [0x11d3, pollStatus],
    CONTEXT: [0x11d4, (target) => handles(target.context)],
  }),
  clGetEventProfilingInfo: query([event], first, {
    QUEUED: [0x1280, timeOf("queued")],
    SUBMIT: [0x1281, timeOf("submitted")],
    START: [0x1282, timeOf("started")],
    END: [0x1283, timeOf("ended")],
    COMPLETE: [0x1284, timeOf("ended")],
  }),

  clEnqueueMarkerWithWaitList: command(COMMAND.marker, [], () => ({ fence: "marker", repeatable: true })),
  clEnqueueBarrierWithWaitList: command(COMMAND.barrier, [], () => ({ fence: "barrier", repeatable: true })),
  clEnqueueMarker: procedure([queue, word], ([target, eventAddress], call) => {
    demand(eventAddress, "INVALID_VALUE");
    submit(call, target, COMMAND.marker, { fence: "marker" }, [], eventAddress);
  }),
  clEnqueueBarrier: procedure([queue], ([target], call) => {
    submit(call, target, COMMAND.barrier, { fence: "barrier" }, [], 0);
  }),
  clEnqueueWaitForEvents: procedure([queue, uint, events], ([target, count, awaited], call) => {
    demand(count > 0, "INVALID_VALUE");
    submit(call, target, COMMAND.barrier, { fence: "barrier" }, awaited, 0);
  }),
};
