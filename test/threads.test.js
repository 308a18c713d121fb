/** What JavaScript can do to a launch that is under way: take its arrays, or end its thread. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { allocate, compileSync, InputError } from "../dist/index.js";
import { holdings, runScript, startWorker } from "./support/library.js";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");

/** It goes on writing until `flags[0]` is set. `flags[1]` says that it has started, and `flags[2]` that it has ended. */
const SOURCE = `kernel void k(volatile global int* x, volatile global int* flags) {
  flags[1] = 1;
  while (!flags[0]) x[1000000]++;
  flags[2] = x[1000000] = 1;
}`;
const kernel = compileSync(SOURCE).kernel();
const ONE = { global: [1] };
/** So large that its memory is unmapped as soon as it is freed. */
const BYTES = 2 ** 26;
const newFlags = () => new Int32Array(new SharedArrayBuffer(12));

async function until(condition) {
  while (!condition()) await setTimeout(1);
}

const transfer = ({ buffer }) => structuredClone(buffer, { transfer: [buffer] });
const giveToStream = (x) => new ReadableStream({ type: "bytes", start: (controller) => controller.enqueue(x) });

/** The buffer, what is done to it, and whether the kernel still has its memory afterwards. */
const SEIZURES = {
  "is transferred": [() => new ArrayBuffer(BYTES), transfer, true],
  "is given to a byte stream": [() => new ArrayBuffer(BYTES), giveToStream, true],
  "was allocated, and is given to a byte stream": [() => allocate(BYTES), giveToStream, true],
  shrinks: [() => new ArrayBuffer(BYTES, { maxByteLength: BYTES }), ({ buffer }) => buffer.resize(0), false],
};

for (const [what, [make, seize, isKept]] of Object.entries(SEIZURES)) {
  test(`a launch fails cleanly if its array ${what}`, async () => {
    const [x, flags] = [new Int32Array(make()), newFlags()];
    const launches = Promise.allSettled([kernel.run(ONE, { x, flags }), kernel.run(ONE, { x, flags })]);
    await until(() => flags[1]);
    seize(x);
    for (let turn = 0; turn < 3; turn++) await setTimeout(5, collect());
    flags[0] = 1;
    for (const { reason } of await launches) {
      assert.ok(reason instanceof InputError, reason);
      assert.match(reason.message, /"x" was detached or shrunk/);
    }
    assert.equal(flags[2], Number(isKept));
  });
}

test("an array can be transferred after its launch, and is refused from then on", async () => {
  const args = { x: new Int32Array(1_000_001), flags: Int32Array.of(1, 0, 0) };
  await kernel.run(ONE, args);
  assert.equal(new Int32Array(transfer(args.x)).at(-1), 1);
  assert.throws(() => kernel.runSync(ONE, args), /"x" has been detached/);
});

test("launches from both sides of the event loop, and from workers, share the pool", async () => {
  const source = "kernel void count(global int* out) { out[get_global_id(0)]++; }";
  const body = `const kernel = glasscl.compileSync(${JSON.stringify(source)}, { threads: 3 }).kernel();
    const [waited, awaited] = [new Int32Array(20000), new Int32Array(20000)];
    for (let turn = 0; turn < 200; turn++) {
      const launch = kernel.run({ global: [20000] }, { out: awaited });
      await new Promise(setImmediate);
      kernel.runSync({ global: [20000] }, { out: waited });
      await launch;
    }
    parentPort.postMessage([...new Set([...waited, ...awaited])]);`;
  const workers = [startWorker(body), startWorker(body)];
  const ended = workers.map((worker) => once(worker, "exit"));
  assert.deepEqual(await Promise.all(workers.map((worker) => once(worker, "message"))), [[[200]], [[200]]]);
  await Promise.all(ended);
});

test("a thread of the pool that gets no stack leaves the caller its cores", () => {
  const { stdout, stderr } = runScript(`
    import { execFileSync } from "node:child_process";
    import { readFileSync } from "node:fs";
    const field = (name) => readFileSync("/proc/thread-self/status", "utf8").split(name)[1].trim().split(/\\s/)[0];
    const program = glasscl.compileSync("kernel void k(global int* x) { x[get_global_id(0)]++; }", { tier: "quick" });
    const [cores, x] = [field("Cpus_allowed:"), new Int32Array(1 << 20)];
    const run = (threads) => program.kernel("k", { threads }).runSync({ global: [x.length] }, { x });
    run(1);
    // There is room for a thread, but not for the stack that it runs kernels on.
    execFileSync("prlimit", ["--pid=" + process.pid, "--as=" + (Number(field("VmSize:")) + 60_000) * 1024]);
    for (const threads of [2, 3, 4]) {
      run(threads);
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    console.log(x.at(-1), field("Cpus_allowed:") === cores);`);
  assert.equal(stdout, "4 true\n", stderr);
});

const endless = (method) => `const kernel = glasscl.compileSync(${JSON.stringify(SOURCE)}, { cacheSize: 0 }).kernel();
  const x = new Int32Array(glasscl.allocate(${BYTES})).fill(1);
  // Its answer arrives while the worker is being ended.
  glasscl.compile("kernel void other() {}", { cacheSize: 0 });
  await kernel.${method}({ global: [1] }, { x, flags: workerData });`;

for (const method of ["run", "runSync"]) {
  test(`a worker can be terminated in an endless ${method}, and leaves nothing behind`, async () => {
    const [before, flags] = [holdings(), newFlags()];
    const worker = startWorker(endless(method), flags);
    await until(() => flags[1]);
    const during = holdings();
    await worker.terminate();
    const after = holdings();
    assert.ok(after.descriptors <= before.descriptors && after.children <= before.children);
    assert.ok(during.megabytes - after.megabytes >= BYTES / 2 ** 20);
  });
}

test("the process can exit while a worker is in an endless launch", () => {
  const { status } = runScript(`
    const { startWorker } = await import(${JSON.stringify(new URL("support/library.js", import.meta.url))});
    const flags = new Int32Array(new SharedArrayBuffer(12));
    startWorker(${JSON.stringify(endless("runSync"))}, flags);
    setInterval(() => flags[1] && process.exit(5), 1);`);
  assert.equal(status, 5);
});
