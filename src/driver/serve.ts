/**
 * The driver's loop: take the host's calls in order, and run each command as soon as it is ready. This thread is one
 * of the pool's, but leaves a long launch to another and goes on answering.
 */
import { performance } from "node:perf_hooks";
import { setImmediate } from "node:timers/promises";
import { standIn } from "../runtime/cpu/pool.js";
import { commandsAreDue, describeFailure, hasReadyCommands, runNextCommand } from "./commands.js";
import { DISPATCH_TABLE } from "./dispatch.js";
import { finishCall, LATER, procedure } from "./entry.js";
import { type Channel, HostGone } from "./link/channel.js";
import { session } from "./session.js";
import { Refusal, refuse, STATUS } from "./status.js";

/** A burst is over when no call has come for this long. */
const BURST_GAP_NANOSECONDS = 20_000;

/** Neither calls nor commands are put off for longer than this by the other. */
const TURN_MILLISECONDS = 2;

/** Handing a launch over costs two wake-ups, so it must be long, and longer still if the host is waiting anyway. */
const CARRIED_SECONDS = { whileHostWorks: 0.0005, whileHostWaits: 0.02 };

const IDLE_SPIN_NANOSECONDS = 200_000;

/** Node's own loop reaps children and prints warnings, and needs a turn only now and then. */
const NODE_TURN_MILLISECONDS = 100;

const UNKNOWN = { name: "an unknown function", entry: procedure([], () => refuse("INVALID_OPERATION")) };

function answer(call: Channel): void {
  const { name, entry } = DISPATCH_TABLE[call.entry] ?? UNKNOWN;
  try {
    const result = entry.serve(call);
    if (result !== LATER) finishCall(call, entry, STATUS.SUCCESS, result);
  } catch (error) {
    if (error instanceof HostGone) throw error;
    if (!(error instanceof Refusal)) console.error(`glasscl: ${name}: ${describeFailure(error)}`);
    const { status, result } = error instanceof Refusal ? error : new Refusal("OUT_OF_RESOURCES");
    // Only a race in the host leads here, such as the use of an object that another thread is releasing.
    if (call.posted) console.error(`glasscl: ${name} had returned, but then failed with CL_${status}`);
    session.observer.history?.refused(name, status);
    finishCall(call, entry, STATUS[status], result);
  }
}

function answerAll(): void {
  const { host } = session;
  while (host.hasCalls) answer(host.takeCall());
}

/** Answers a burst of calls, and runs no commands. It stops when a thread waits, which must be for commands. */
function answerBurst(): void {
  const { host } = session;
  const until = performance.now() + TURN_MILLISECONDS;
  do answerAll();
  while (!host.caller && !commandsAreDue() && performance.now() < until && host.listen(BURST_GAP_NANOSECONDS, false));
}

function carry(run: number, job: number, expectedSeconds: number): boolean {
  if (expectedSeconds < CARRIED_SECONDS.whileHostWorks) return false;
  const { host } = session;
  if (expectedSeconds < CARRIED_SECONDS.whileHostWaits) {
    answerBurst();
    if (host.caller) return false;
  }
  host.carry(run, job);
  for (answerAll(); host.carrying; answerAll()) host.listen(BURST_GAP_NANOSECONDS, true);
  return true;
}

function takeTurn(): void {
  const { host } = session;
  const until = performance.now() + TURN_MILLISECONDS;
  do {
    while (host.hasCalls && !hasReadyCommands()) answer(host.takeCall());
    if (hasReadyCommands()) runNextCommand();
    else host.listen(IDLE_SPIN_NANOSECONDS, true);
  } while (performance.now() < until);
  host.listen(0, false);
  if (host.isAsking) answerBurst();
}

/** Returns when the host has gone. */
export async function serve(): Promise<void> {
  // A tool that watches launches expects nothing else to happen during one.
  if (!session.observer.launch) standIn.carry = carry;
  try {
    for (;;) {
      for (const until = performance.now() + NODE_TURN_MILLISECONDS; performance.now() < until; ) takeTurn();
      await setImmediate();
    }
  } catch (error) {
    if (!(error instanceof HostGone)) throw error;
  }
}
