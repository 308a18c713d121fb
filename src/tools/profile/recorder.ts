/** Collects samples, counts and timestamps from the threads that run a kernel, through native/profiler.c. */
import { readdirSync, readFileSync } from "node:fs";
import koffi from "koffi";
import { addressOf } from "../../runtime/memory.js";
import { checked } from "../../support/libc.js";
import { buildNativeLibrary } from "../../support/native-library.js";

/** The 64-bit fields of `Recorder`. */
const FIELDS = [
  ...["code", "codeBytes", "hits", "samples", "counts"],
  ...["spans", "spanCapacity", "spanLimit", "leastEach", "spansOfBlock", "spansUsed"],
] as const;
type Field = (typeof FIELDS)[number];
const SPAN_WORDS = 8;

/** A prime number of microseconds, so that samples do not keep step with a loop. */
const SAMPLE_NANOSECONDS = 47_000;

/** Past the limit, a block that has fewer spans than this still gets them. */
const LEAST_SPANS_EACH = 4;
/** Threads that pass the test for room together may each add a span. */
const MOST_THREADS = 1024;

function load() {
  // The JIT finds the functions that instrumented code calls among the process's symbols.
  const library = koffi.load(buildNativeLibrary("profiler"), { global: true });
  return {
    attach: library.func("void glasscl_attach(void *)"),
    detach: library.func("void glasscl_detach()"),
    startTimer: library.func("intptr_t glasscl_start_timer(int, long)"),
    stopTimer: library.func("void glasscl_stop_timer(intptr_t)"),
  };
}

let native: ReturnType<typeof load> | undefined;
let lastRecording: Promise<unknown> = Promise.resolve();

/** The memory of the recording in progress, which must not be collected under it. */
const held = new Set<unknown>();

/** There is one recorder in a process, so recordings take turns. */
function record<Result>(
  fields: Partial<Record<Field, number | ArrayBufferView>>,
  action: (read: (field: Field) => number, library: ReturnType<typeof load>) => Result | Promise<Result>,
): Promise<Result> {
  const recording = lastRecording.then(async () => {
    native ??= load();
    const words = new BigUint64Array(new ArrayBuffer(8 * FIELDS.length));
    for (const [index, field] of FIELDS.entries()) {
      const value = fields[field] ?? 0;
      words[index] = BigInt(typeof value === "number" ? value : addressOf(value.buffer));
    }
    held.add(fields).add(words);
    native.attach(words);
    try {
      return await action((field) => Number(words[FIELDS.indexOf(field)]), native);
    } finally {
      native.detach();
      held.clear();
    }
  });
  lastRecording = recording.catch(() => {});
  return recording;
}

function poolThreads(): number[] {
  const isWorker = (thread: string) => {
    try {
      return readFileSync(`/proc/self/task/${thread}/comm`, "utf8") === "glasscl\n";
    } catch {
      // One of Node's threads has just ended.
      return false;
    }
  };
  return readdirSync("/proc/self/task").filter(isWorker).map(Number);
}

/** Calls `launch` for as long as it says to go on. Gives, for each byte of the code, how often it was next to run. */
export function recordSamples(
  code: number,
  codeBytes: number,
  launch: (samples: number) => boolean,
): Promise<Uint32Array> {
  const hits = new Uint32Array(codeBytes);
  return record({ code, codeBytes, hits }, (read, { startTimer, stopTimer }) => {
    const timers: number[] = [];
    try {
      for (const thread of [0, ...poolThreads()]) {
        timers.push(checked(startTimer(thread, SAMPLE_NANOSECONDS), "start a timer"));
      }
      while (launch(read("samples")));
      return hits;
    } finally {
      for (const timer of timers) stopTimer(timer);
    }
  });
}

export interface BlockCount {
  /** Work-items that entered the block. */
  executions: number;
  /** Lanes that went through it, active or not. */
  lanes: number;
}

/** One run of a basic block by one block of work-items. */
export interface Span {
  block: number;
  /** Threads count from 0, in the order in which they began. */
  thread: number;
  /** The global id in its first lane. */
  item: number[];
  activeLanes: number;
  /** In nanoseconds from the first span's start. */
  start: number;
  end: number;
}

function readSpans(words: BigUint64Array, length: number): Span[] {
  const threads = new Map<number, number>();
  const origin = words[6] ?? 0n;
  const spans = Array.from({ length }, (_, index) => {
    const word = (field: number, from = 0n) => Number((words[index * SPAN_WORDS + field] ?? 0n) - from);
    const thread = threads.get(word(1)) ?? threads.size;
    threads.set(word(1), thread);
    const [start, end] = [word(6, origin), word(7, origin)];
    return { block: word(0), thread, item: [word(2), word(3), word(4)], activeLanes: word(5), start, end };
  }).sort((a, b) => a.start - b.start);
  const first = spans[0]?.start ?? 0;
  return spans.map((span) => ({ ...span, start: span.start - first, end: span.end - first }));
}

/** Runs one launch of instrumented code. `spanLimit` is 0 if the code reads no clock. */
export function recordProbes(blocks: number, spanLimit: number, launch: () => Promise<unknown>) {
  const counts = new BigUint64Array(2 * blocks);
  const spanCapacity = spanLimit && spanLimit + LEAST_SPANS_EACH * blocks + 2 * MOST_THREADS;
  const spans = new BigUint64Array(SPAN_WORDS * spanCapacity);
  const spansOfBlock = new BigUint64Array(blocks);
  const fields = { counts, spans, spanCapacity, spanLimit, leastEach: LEAST_SPANS_EACH, spansOfBlock };
  return record(fields, async (read) => {
    await launch();
    const countOf = (id: number): BlockCount => ({
      executions: Number(counts[2 * id]),
      lanes: Number(counts[2 * id + 1]),
    });
    return {
      counts: Array.from({ length: blocks }, (_, id) => countOf(id)),
      spans: readSpans(spans, Math.min(read("spansUsed"), spanCapacity)),
    };
  });
}
