/** Times a launch by repeating it. */
import { median } from "../support/statistics.js";
import type { Session } from "../tools/platform/trial.js";

const LEAST_LAUNCHES = 3;
const MOST_WARM_UP_SECONDS = 20;

type Repeated = Pick<Session, "launch" | "isWarm">;

export const now = () => performance.now() / 1000;

/** Gives the time of each launch. */
export function repeat(session: Repeated, isDone: (elapsed: number) => boolean): number[] {
  const times: number[] = [];
  for (const started = now(); times.length < LEAST_LAUNCHES || !isDone(now() - started); ) {
    const before = now();
    session.launch();
    times.push(now() - before);
  }
  return times;
}

/** The median over some seconds, after as long again to warm up, or until the code has stopped changing. */
export function timeWhenWarm(session: Repeated, seconds: number): number {
  repeat(session, (elapsed) => elapsed > seconds && (session.isWarm() || elapsed > MOST_WARM_UP_SECONDS));
  return median(repeat(session, (elapsed) => elapsed > seconds));
}
