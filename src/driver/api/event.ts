/** Events as the host sees them: waits, user events, callbacks, times, markers and barriers. */

import { COMPLETE, type Command, Progress, RUNNING, SUBMITTED, wantCommands, whenAllComplete } from "../commands.js";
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
import { ClEvent, progressOf } from "../events.js";
import { first, handles, query, words } from "../query.js";
import { session } from "../session.js";
import { demand, STATUS } from "../status.js";
import { context } from "./context.js";
import { Queue } from "./queue.js";

const COMMAND = { marker: 0x11fe, user: 0x1204, barrier: 0x1205 };

const event = object(ClEvent);
const events = objects(ClEvent, "INVALID_VALUE");
const queue = object(Queue);

function pollStatus({ progress }: ClEvent): number {
  if (progress.status > COMPLETE) wantCommands();
  else session.observer.history?.awaited(progress);
  return progress.status;
}

function timeOf(moment: keyof NonNullable<Command["times"]>) {
  return ({ command }: ClEvent) => {
    demand(command?.times && command.status === COMPLETE, "PROFILING_INFO_NOT_AVAILABLE");
    session.observer.history?.awaited(command);
    return words(command.times[moment]);
  };
}

export const EVENT_ENTRIES: Entries = {
  ...counted("Event", ClEvent),
  clWaitForEvents: procedure([uint, events], ([, awaited], call) => {
    demand(awaited.length > 0, "INVALID_VALUE");
    for (const one of awaited) demand(one.context === awaited[0]?.context, "INVALID_CONTEXT");
    whenAllComplete(awaited.map(progressOf), () => {
      for (const { progress } of awaited) session.observer.history?.awaited(progress);
      const failed = awaited.filter(({ progress }) => progress.status < 0);
      for (const one of failed) one.command?.queue.takeFailure();
      call.finish(failed.length > 0 ? STATUS.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : STATUS.SUCCESS);
    });
    return LATER;
  }),
  clCreateUserEvent: creator([context], ([owner]) => new ClEvent(owner, COMMAND.user, new Progress(SUBMITTED))),
  clSetUserEventStatus: procedure([event, int], ([{ type, progress }, status]) => {
    demand(type === COMMAND.user, "INVALID_EVENT");
    demand(status <= COMPLETE, "INVALID_VALUE");
    demand(progress.status === SUBMITTED, "INVALID_OPERATION");
    session.observer.history?.signalled(progress);
    progress.advance(status);
  }),
  clSetEventCallback: procedure([event, int, word, userData], ([target, status, callee, data]) => {
    demand(callee && [SUBMITTED, RUNNING, COMPLETE].includes(status), "INVALID_VALUE");
    const revoke = session.host.bequeath([callee, target.handle, STATUS.OUT_OF_RESOURCES, data]);
    // The callback may ask about the event, which the host need not have kept.
    const { life, progress } = target;
    life.hold();
    progress.watch(status, () => {
      revoke();
      if (status === COMPLETE) session.observer.history?.awaited(progress);
      session.host.notify([callee, target.handle, progress.status < 0 ? progress.status : status, data], () =>
        life.letGo(),
      );
    });
  }),
  clGetEventInfo: query([event], first, {
    COMMAND_QUEUE: [0x11d0, (target) => handles(target.command?.queue)],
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
