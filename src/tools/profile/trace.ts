/** Timestamps in the Trace Event format, which Perfetto and chrome://tracing read. */
import { lineKey } from "../sources.js";
import type { Profile } from "./summarise.js";

function eventsOf({ kernel, blocks, timestamps }: Profile, index: number) {
  const pid = index + 1;
  const spans = timestamps?.spans ?? [];
  const byId = new Map(blocks.map((block) => [block.id, block]));
  const nameEvent = (kind: string, tid: number, name: string) => ({ ph: "M", pid, tid, name: kind, args: { name } });
  const threads = [...new Set(spans.map(({ thread }) => thread))];
  const events = spans.map(({ block: id, thread, item, activeLanes, start, end }) => {
    const block = byId.get(id);
    const place = block?.lines[0];
    return {
      ph: "X",
      pid,
      tid: thread + 1,
      name: place ? `${block?.name} (line ${place.line})` : block?.name,
      cat: block?.function,
      ts: start / 1000,
      dur: (end - start) / 1000,
      args: { source: place && lineKey(place), item: item.join(", "), activeLanes },
    };
  });
  const names = threads.map((thread) => nameEvent("thread_name", thread + 1, `thread ${thread}`));
  return [nameEvent("process_name", 0, kernel), ...names, ...events];
}

/** Each kernel shows as a process, whose time starts at 0. */
export function toTrace(profiles: Profile[]): string {
  return JSON.stringify({ displayTimeUnit: "ns", traceEvents: profiles.flatMap(eventsOf) });
}
