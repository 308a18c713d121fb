/** Collects samples, counts and timestamps from the threads that run a kernel, through native/profiler.c. */
import { readdirSync, readFileSync } from "node:fs";
import koffi from "koffi";
import { keepOnDevice, type Resident } from "../../runtime/cuda/mirror.js";
import type { Device } from "../../runtime/device.js";
import type { RunReport } from "../../runtime/device-kernel.js";
import { addressOf } from "../../runtime/memory.js";
import type { Program } from "../../runtime/program.js";
import { checked } from "../../support/libc.js";
import { buildNativeLibrary } from "../../support/native-library.js";

/** The 64-bit fields of `Recorder`. */
const FIELDS = [
  ...["samples", "sampleCapacity", "samplesTaken", "counts"],
  ...["spans", "spanCapacity", "spanLimit", "leastEach", "spansOfBlock", "spansUsed"],
  // Only a GPU has this: builtins/nvptx/probes.cl.
  "cycles",
] as const;
type Field = (typeof FIELDS)[number];

function load() {
  // The JIT finds the functions that instrumented code calls among the process's symbols.
  const library = koffi.load(buildNativeLibrary("profiler"), { global: true });
  return {
    attach: library.func("void glasscl_attach(void *)"),
    detach: library.func("void glasscl_detach()"),
    startTimer: library.func("intptr_t glasscl_start_timer(int, long, long)"),
    stopTimer: library.func("void glasscl_stop_timer(intptr_t)"),
  };
}

let loaded: ReturnType<typeof load> | undefined;

function native(): ReturnType<typeof load> {
  loaded ??= load();
  return loaded;
}

class Recorder {
  readonly #words = new BigUint64Array(new ArrayBuffer(8 * FIELDS.length));

  /** Holding `fields` keeps the memory that they name from the collector. */
  constructor(readonly fields: Partial<Record<Field, number | BigUint64Array>>) {
    for (const field of FIELDS) {
      const value = fields[field] ?? 0;
      this.write(field, typeof value === "number" ? value : addressOf(value.buffer));
    }
  }

  read(field: Field): number {
    return Number(this.#words[FIELDS.indexOf(field)]);
  }

  write(field: Field, value: number): void {
    this.#words[FIELDS.indexOf(field)] = BigInt(value);
  }

  /** A process has one recorder attached at a time, so `action` must not wait for the event loop. */
  during<Result>(action: () => Result): Result {
    native().attach(this.#words);
    try {
      return action();
    } finally {
      native().detach();
    }
  }

  /** The recorder, and the memory that it names, are on the GPU while `action` runs. */
  duringOnGpu(device: Device, action: () => void): void {
    const residents: Resident[] = [];
    const place = (memory: BigUint64Array) => {
      const resident = keepOnDevice(memory);
      residents.push(resident);
      return resident.mirror.address;
    };
    try {
      for (const field of FIELDS) {
        const value = this.fields[field];
        if (typeof value === "object" && value.length > 0) this.write(field, place(value));
      }
      device.recorder = place(this.#words);
      action();
      for (const { mirror } of residents) mirror.download();
    } finally {
      device.recorder = 0;
      for (const resident of residents) resident.discard();
    }
  }
}

function findPoolThreads(): number[] {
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

/** For each distance from the code's entry point, how often a thread was there. Some may lie outside the code. */
export type Hits = Map<number, number>;

/** Of more samples than this in one launch, a fair selection is kept. */
const SAMPLE_CAPACITY = 2 ** 18;

export class Sampler {
  readonly #samples = new BigUint64Array(2 * SAMPLE_CAPACITY);
  readonly #recorder = new Recorder({ samples: this.#samples, sampleCapacity: SAMPLE_CAPACITY });
  #workers = findPoolThreads();

  /** Samples one launch, and adds to the hits of each code that it ran. */
  sample(microseconds: number, launch: () => RunReport, hitsOf: (report: RunReport) => Hits): RunReport {
    const report = this.#recorder.during(() => this.#withTimers(1000 * microseconds, launch));
    if (report.threads > this.#workers.length + 1) this.#workers = findPoolThreads();

    const taken = Math.min(this.#recorder.read("samplesTaken"), SAMPLE_CAPACITY);
    this.#recorder.write("samplesTaken", 0);
    for (const code of [report, ...(report.children ?? [])]) {
      const hits = hitsOf(code);
      const distanceAt = (word: number) => Number(this.#samples[word]) - code.address;
      const isNear = (distance: number) => Math.abs(distance) < code.object.length;
      for (let word = 0; word < 2 * taken; word += 2) {
        // A kernel calls only leaf functions, such as memcpy, whose return address tops the stack.
        const distance = [distanceAt(word), distanceAt(word + 1)].find(isNear);
        if (distance !== undefined) hits.set(distance, (hits.get(distance) ?? 0) + 1);
      }
    }
    return report;
  }

  /** The first tick comes at random, so that a launch shorter than the period has its fair chance. */
  #withTimers(period: number, launch: () => RunReport): RunReport {
    const timers: number[] = [];
    try {
      for (const thread of [...this.#workers, 0]) {
        const first = 1 + Math.floor(Math.random() * period);
        timers.push(checked(native().startTimer(thread, first, period), "start a timer"));
      }
      return launch();
    } finally {
      for (const timer of timers) native().stopTimer(timer);
    }
  }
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
  thread: number;
  /** The global id in its first lane. */
  item: number[];
  activeLanes: number;
  /** In nanoseconds. */
  start: number;
  end: number;
}

export interface ProbeResults {
  counts: BlockCount[];
  /** Threads have the system's ids, and times are the monotonic clock's. */
  spans: Span[];
  hasAllSpans: boolean;
  /** What a GPU's warps spent in each block. */
  cycles: number[];
}

const SPAN_WORDS = 8;
/** Past the limit, a block that has fewer spans than this still gets them. */
const LEAST_SPANS_EACH = 4;
/** Threads that pass the test for room together may each add a span. */
const SPARE_SPANS = 2048;

/** What instrumented code adds to, over any number of launches. */
export class Probes {
  readonly #counts: BigUint64Array;
  readonly #cycles: BigUint64Array;
  readonly #spans: BigUint64Array;
  readonly #recorder: Recorder;

  /** `spanLimit` is 0 if the code reads no clock. */
  constructor(
    blocks: number,
    spanLimit: number,
    readonly program: Program,
  ) {
    const spanCapacity = spanLimit && spanLimit + LEAST_SPANS_EACH * blocks + SPARE_SPANS;
    this.#counts = new BigUint64Array(2 * blocks);
    this.#cycles = new BigUint64Array(blocks);
    this.#spans = new BigUint64Array(SPAN_WORDS * spanCapacity);
    const memory = {
      counts: this.#counts,
      cycles: this.#cycles,
      spans: this.#spans,
      spansOfBlock: new BigUint64Array(blocks),
    };
    this.#recorder = new Recorder({ ...memory, spanCapacity, spanLimit, leastEach: LEAST_SPANS_EACH });
  }

  record(launch: () => void): void {
    if (this.program.request.target) this.#recorder.duringOnGpu(this.program.device, launch);
    else this.#recorder.during(launch);
  }

  results(): ProbeResults {
    const used = this.#recorder.read("spansUsed");
    const spanAt = (index: number): Span => {
      const words = Array.from(this.#spans.subarray(index * SPAN_WORDS, (index + 1) * SPAN_WORDS), Number);
      const [block = 0, thread = 0, x = 0, y = 0, z = 0, activeLanes = 0, start = 0, end = 0] = words;
      return { block, thread, item: [x, y, z], activeLanes, start, end };
    };
    return {
      counts: Array.from({ length: this.#counts.length / 2 }, (_, id) => ({
        executions: Number(this.#counts[2 * id]),
        lanes: Number(this.#counts[2 * id + 1]),
      })),
      spans: Array.from({ length: Math.min(used, this.#spans.length / SPAN_WORDS) }, (_, index) => spanAt(index)),
      hasAllSpans: used < this.#recorder.read("spanLimit"),
      cycles: Array.from(this.#cycles, Number),
    };
  }
}
