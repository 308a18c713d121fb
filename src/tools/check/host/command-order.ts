/**
 * Finds two commands of a host that use the same bytes, one of them writing, with nothing to order them. Commands are
 * dealt into chains, each of which is in order, and a clock says how much of each chain comes before a command.
 */
import type { ObservedCommand } from "../../../runtime/observer.js";
import type { Touch } from "../launch-state.js";

/** What a command did to one buffer. */
export interface Use<Label> {
  label: Label;
  touches: Touch[];
}

export interface Conflict<Label> {
  earlier: { label: Label; touch: Touch; place: Place };
  later: { label: Label; touch: Touch; place: Place };
}

/** Both count from 1, in the order of the host's calls. */
export interface Place {
  command: number;
  queue: number;
}

interface Chain<Label> {
  length: number;
  /** Those that touched memory, and that a command yet to run may not follow. */
  done: { position: number; place: Place; uses: Use<Label>[] }[];
}

type Clock<Label> = ReadonlyMap<Chain<Label>, number>;

interface Node<Label> {
  /** Until it runs, what the host knew when it enqueued it. */
  clock: Clock<Label>;
  /** The events that it waits for, until it runs. */
  after: object[];
  place: Place;
}

interface QueueState {
  number: number;
  /** What a new command waits for, and what came after that. */
  barrier: object[];
  loose: Set<object>;
}

/** How many commands of a chain are kept, at the least, for a host that never waits. */
const REMEMBERED = 1024;

function join<Label>(clocks: Clock<Label>[]): Map<Chain<Label>, number> {
  const joined = new Map<Chain<Label>, number>();
  for (const clock of clocks)
    for (const [chain, length] of clock) joined.set(chain, Math.max(length, joined.get(chain) ?? 0));
  return joined;
}

/** A touch from each list, which overlap and of which one writes. */
function findOverlap(earlier: Touch[], later: Touch[]): [Touch, Touch] | undefined {
  const end = (touch: Touch | undefined) => (touch ? touch.start + touch.bytes : 0);
  const all = [earlier, later].flatMap((touches, side) => touches.map((touch) => ({ touch, side })));
  /** For each side, the read and the write that reach furthest so far. */
  const furthest: (Touch | undefined)[] = [];
  for (const { touch, side } of all.sort((a, b) => a.touch.start - b.touch.start)) {
    const [read, write] = furthest.slice(2 * (1 - side));
    const other = [write, touch.writes ? read : undefined].find((each) => end(each) > touch.start);
    if (other && touch.bytes > 0) return side ? [other, touch] : [touch, other];
    const slot = 2 * side + Number(touch.writes);
    if (end(touch) > end(furthest[slot])) furthest[slot] = touch;
  }
  return undefined;
}

export class CommandOrder<Label> {
  readonly #nodes = new WeakMap<object, Node<Label>>();
  readonly #queues = new WeakMap<object, QueueState>();
  readonly #chains: Chain<Label>[] = [];
  /** All that the host knows to be complete. */
  #host: Clock<Label> = new Map();
  #running: { node: Node<Label>; chain: Chain<Label> } | undefined;
  readonly #counts = { queues: 0, commands: 0, waiting: 0 };

  enqueued({ event, queue, inOrder, fence, waitList }: ObservedCommand): void {
    const state = this.#queues.get(queue) ?? { number: ++this.#counts.queues, barrier: [], loose: new Set() };
    this.#queues.set(queue, state);
    const followsAll = inOrder || (fence !== undefined && waitList.length === 0);
    const after = [...waitList, ...state.barrier, ...(followsAll ? state.loose : [])];
    this.#nodes.set(event, {
      clock: this.#host,
      after,
      place: { command: ++this.#counts.commands, queue: state.number },
    });
    this.#counts.waiting++;
    if (followsAll) state.loose.clear();
    if (inOrder || fence === "barrier") state.barrier = [event];
    else state.loose.add(event);
  }

  running(event: object | undefined): void {
    const node = event && this.#nodes.get(event);
    this.#running = undefined;
    if (!node) return;
    const clock = join([node.clock, ...this.#clocksOf(node.after)]);
    const chain = this.#chains.find((each) => clock.get(each) === each.length) ?? { length: 0, done: [] };
    if (chain.length === 0) this.#chains.push(chain);
    Object.assign(node, { clock: clock.set(chain, ++chain.length), after: [] });
    this.#counts.waiting--;
    this.#running = { node, chain };
  }

  awaited(eventOrQueue: object): void {
    const queue = this.#queues.get(eventOrQueue);
    this.#host = join([this.#host, ...this.#clocksOf(queue ? [...queue.barrier, ...queue.loose] : [eventOrQueue])]);
    if (this.#counts.waiting > 0) return;
    queue?.loose.clear();
    for (const [chain, length] of this.#host) {
      chain.done.splice(0, chain.done.findLastIndex(({ position }) => position <= length) + 1);
    }
  }

  signalled(event: object): void {
    this.#nodes.set(event, { clock: this.#host, after: [], place: { command: 0, queue: 0 } });
  }

  /** The memory may come back as another buffer. */
  forget(start: number, bytes: number): void {
    for (const { uses } of this.#chains.flatMap(({ done }) => done)) {
      for (const use of uses)
        use.touches = use.touches.filter((touch) => touch.start < start || touch.start >= start + bytes);
    }
  }

  /** Records what the running command did, and gives its conflicts with those before it. */
  used(uses: Use<Label>[]): Conflict<Label>[] {
    if (!this.#running) return [];
    const { node, chain: own } = this.#running;
    const conflicts: Conflict<Label>[] = [];
    for (const chain of this.#chains) {
      const known = node.clock.get(chain) ?? 0;
      for (const other of chain.done.slice(chain.done.findLastIndex(({ position }) => position <= known) + 1)) {
        for (const [earlier, later] of other.uses.flatMap((theirs) => uses.map((ours) => [theirs, ours] as const))) {
          const overlap = findOverlap(earlier.touches, later.touches);
          if (!overlap) continue;
          conflicts.push({
            earlier: { label: earlier.label, touch: overlap[0], place: other.place },
            later: { label: later.label, touch: overlap[1], place: node.place },
          });
        }
      }
    }
    own.done.push({ position: own.length, place: node.place, uses });
    if (own.done.length > 2 * REMEMBERED) own.done.splice(0, REMEMBERED);
    return conflicts;
  }

  #clocksOf(events: object[]): Clock<Label>[] {
    return events.flatMap((event) => this.#nodes.get(event)?.clock ?? []);
  }
}
