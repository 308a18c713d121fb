/**
 * The driver's loop: answer the host's calls, and run its commands in between. This thread is one of the pool's, so
 * it cannot answer while a kernel runs. It therefore lets a burst of calls finish before it starts on their commands.
 */
import { setImmediate } from "node:timers/promises";
import { present } from "../support/errors.js";
import { DISPATCH_TABLE } from "./dispatch.js";
import { finishCall, LATER } from "./entry.js";
import { commandsAreDue, describeFailure, hasReadyCommands, runNextCommand } from "./events.js";
import { type Channel, HostGone } from "./link/channel.js";
import { session } from "./session.js";
import { Refusal, STATUS } from "./status.js";

/** A burst is over when no call has come for this long. */
const BURST_GAP_NANOSECONDS = 20_000;

/** Neither calls nor commands are put off for longer than this by the other. */
const TURN_MILLISECONDS = 2;

const IDLE_SPIN_NANOSECONDS = 200_000;

/** Node's own loop reaps children and prints warnings, and needs a turn only now and then. */
const NODE_TURN_MILLISECONDS = 100;

function answer(call: Channel): void {
  const { name, entry } = present(DISPATCH_TABLE[call.entry]);
  try {
    const result = entry.serve(call);
    if (result !== LATER) finishCall(call, entry, STATUS.SUCCESS, result);
  } catch (error) {
    if (error instanceof HostGone) throw error;
    if (!(error instanceof Refusal)) console.error(`glasscl: ${name}: ${describeFailure(error)}`);
    const { status, result } = error instanceof Refusal ? error : new Refusal("OUT_OF_RESOURCES");
    session.observer.history?.refused(name, status);
    finishCall(call, entry, STATUS[status], result);
  }
}

/** Answers calls for one turn, or until commands should run. */
function answerCalls(): void {
  const { host } = session;
  const until = performance.now() + TURN_MILLISECONDS;
  do {
    const busy = hasReadyCommands();
    // A thread that is still in its call is waiting for commands.
    const patience = !busy ? IDLE_SPIN_NANOSECONDS : host.inCall.size > 0 ? 0 : BURST_GAP_NANOSECONDS;
    const call = host.nextCall(patience, !busy);
    if (!call) return;
    answer(call);
  } while (!commandsAreDue() && performance.now() < until);
}

function runCommands(): void {
  const until = performance.now() + TURN_MILLISECONDS;
  do runNextCommand();
  while (hasReadyCommands() && performance.now() < until);
}

/** Returns when the host has gone. */
export async function serve(): Promise<void> {
  try {
    for (;;) {
      for (const until = performance.now() + NODE_TURN_MILLISECONDS; performance.now() < until; ) {
        answerCalls();
        runCommands();
      }
      await setImmediate();
    }
  } catch (error) {
    if (!(error instanceof HostGone)) throw error;
  }
}
