// A host that does one thing many times: `stress.js NAME COUNT`. It prints what its glasscl process held after the
// first fifth of the work, and at the end.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { holdings } from "../support/library.js";
import { attempt, build, cl, device, info, intsAt, setArguments, words } from "../support/opencl-host.js";

const context = cl.CreateContext(null, 1, [device]);
const queue = cl.CreateCommandQueue(context, device);
const buffer = cl.CreateBuffer(context, 32, 128, new Int32Array(32));
const total = intsAt(cl.EnqueueMapBuffer(queue, buffer, 1, 1, 0, 4), 1);
const program = build(
  context,
  `kernel void add(global int* data, int amount) { *data += amount; }
   kernel void stray(global int* data, int at) { data[at + get_global_id(0)] = 1; }
   kernel void endless(volatile global int* data, int at) { while (data[at] == 0) {} }
   kernel void fatal(global int* data, int unused) {}`,
);
const [amount, event, size] = [new Int32Array(1), words(0), words(64)];
const kernelOf = (name, value) => setArguments(cl.CreateKernel(program, name), buffer, Int32Array.of(value));
const add = kernelOf("add", 1);

function assertUsable() {
  const before = total[0];
  cl.EnqueueTask(queue, add);
  cl.Finish(queue);
  assert.equal(total[0], before + 1);
}

function failing(kernel) {
  return () => {
    cl.EnqueueNDRangeKernel(queue, kernel, 1, null, size, null, 0, null, event);
    assert.equal(attempt.WaitForEvents(1, event).status, -14);
    assert.equal(info("GetEventInfo", event[0], 0x11d3).readInt32LE(), -5);
    cl.ReleaseEvent(event[0]);
    assertUsable();
  };
}

const WORK = {
  faults: failing(kernelOf("stray", 32)),
  "endless kernels": failing(kernelOf("endless", 9)),
  "crashes in a launch": failing(kernelOf("fatal", 0)),
  "crashes in a build"() {
    const doomed = cl.CreateProgramWithSource(context, 1, ["#pragma clang __debug crash\n"]);
    assert.equal(attempt.BuildProgram(doomed).status, -11);
    assert.match(info("GetProgramBuildInfo", doomed, device, 0x1183).toString(), /crashed/);
    cl.ReleaseProgram(doomed);
    assertUsable();
  },
  /** One in twenty is new to the cache. Each has its own context, queue and buffer. */
  builds(round) {
    const value = Math.floor(round / 20);
    const own = cl.CreateContext(null, 1, [device]);
    const built = build(own, `kernel void set(global int* data) { *data = ${value}; }`);
    const [line, place, kernel] = [
      cl.CreateCommandQueue(own, device),
      cl.CreateBuffer(own, 0, 4),
      cl.CreateKernel(built, "set"),
    ];
    cl.EnqueueTask(line, setArguments(kernel, place));
    cl.EnqueueReadBuffer(line, place, 1, 0, 4, amount);
    assert.equal(amount[0], value);
    for (const [kind, handle] of Object.entries({
      Context: own,
      Program: built,
      CommandQueue: line,
      MemObject: place,
      Kernel: kernel,
    }))
      cl[`Release${kind}`](handle);
  },
  launches(round) {
    cl.SetKernelArg(add, 1, 4, amount.fill(round % 3));
    cl.EnqueueTask(queue, add, 0, null, event);
    cl.ReleaseEvent(event[0]);
  },
};

function measure() {
  cl.Finish(queue);
  return holdings(readFileSync(process.env.PID_FILE, "utf8"));
}

const [name, count] = [process.argv[2], Number(process.argv[3])];
let early;
for (let round = 0; round < count; round++) {
  WORK[name](round);
  if (round === Math.floor(count / 5)) early = measure();
}
console.log(JSON.stringify({ early, late: measure() }));
