// Kernels that fault or never end, and a compiler that dies. Each must give an error and leave the library usable.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { constants, openSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { allocate, compile, compileSync, InternalError, KernelError } from "../dist/index.js";
import { CPU } from "../dist/runtime/cpu/cpu-device.js";
import { GeometryResolver } from "../dist/runtime/geometry.js";
import { ArgumentBlock } from "../dist/runtime/launch.js";
import { findToolchain } from "../dist/support/toolchain.js";
import { FAILURES, provoke, TOOLS } from "./support/failures.js";
import { childProcesses, runScript, temporaryFolder, useTemporaryCache } from "./support/library.js";

useTemporaryCache();

const SOURCE = `kernel void store(global int* out, int shift) {
  size_t i = get_global_id(0);
  out[i + shift] = 7;
}
kernel void endless(volatile global int* flag) {
  while (*flag == 0) {}
}
typedef struct { int words[4096]; } Big;
kernel void copy(global Big* to, global Big* from) {
  *to = *from;
}`;
const program = await compile(SOURCE, { file: "faults.cl" });
const flag = new Int32Array(1);
const kernelError = (pattern) => (error) => {
  assert.ok(error instanceof KernelError, error);
  assert.match(error.message, pattern);
  return true;
};

function assertUsable(from = program) {
  const out = new Int32Array(50000);
  from.kernel("store").runSync({ global: [out.length] }, { out, shift: 0 });
  assert.ok(out.every((value) => value === 7));
}

for (const tier of ["scalar", "quick", "tuned"]) {
  test(`a store past the end names the line and the buffer: ${tier}`, async () => {
    const kernel = program.kernel("store", { tier });
    const args = { out: new Int32Array(allocate(4 * 65536)), shift: 1 };
    const expected = kernelError(/^faults.cl:3: kernel store touched invalid memory: byte 2621\d\d of "out"/);
    for (let i = 0; i < 500; i++) assert.throws(() => kernel.runSync({ global: [65536] }, args), expected);
    await assert.rejects(kernel.run({ global: [65536] }, args), expected);
    assertUsable();
  });
}

test("a fault inside memcpy names the line that called it", () => {
  const args = { to: allocate(16384), from: null };
  assert.throws(() => program.kernel("copy").runSync({ global: [1] }, args), kernelError(/^faults.cl:10: /));
});

test("a stack overflow names its line", () => {
  // The compiler keeps large arrays off the stack and refuses recursion, so the code here comes from C.
  const source = "void entry(void) {\n  volatile char frame[4096];\n  entry(); frame[0] = 1;\n}";
  const flags = ["-x", "c", "-c", "-fPIC", "-gline-tables-only", "-o", "-", "-"];
  const object = execFileSync(findToolchain().clang, flags, { input: source });
  const { request, artifact } = program.kernel("endless").runSync({ global: [1] }, { flag: Int32Array.of(1) });
  const code = CPU.load(request, { ...artifact, object, entry: "entry" }, {});
  const geometry = new GeometryResolver(request.kernel, program.groupRules).resolve({ global: [4096] });
  const launch = { geometry, arguments: new ArgumentBlock(request.kernel) };
  const settings = { threads: 2, expectedWork: 1, countCpuTime: false };
  assert.throws(
    () => CPU.runSync(code, launch, settings),
    kernelError(/^<stdin>:[13]: kernel endless overflowed its stack/),
  );
  assertUsable();
});

test("a timeout stops an endless kernel on every thread", async () => {
  const expected = kernelError(/^faults.cl:\d+: kernel endless timed out/);
  const kernel = program.kernel("endless", { threads: 3 });
  assert.throws(() => kernel.runSync({ global: [4096] }, { flag }, { timeout: 0.02 }), expected);
  await assert.rejects(program.kernel("endless", { timeout: 0.02 }).run({ global: [1] }, { flag }), expected);
  assertUsable();
});

test("an AbortSignal stops a running launch, and drops a queued one", async () => {
  const kernel = program.kernel("endless");
  kernel.runSync({ global: [1] }, { flag: Int32Array.of(1) });
  const [first, second] = [new AbortController(), new AbortController()];
  const running = kernel.run({ global: [4096] }, { flag }, { signal: first.signal });
  const queued = kernel.run({ global: [4096] }, { flag }, { signal: second.signal });
  setTimeout(() => second.abort(), 20);
  await assert.rejects(queued, kernelError(/aborted before it started/));
  assertUsable();
  first.abort("enough");
  await assert.rejects(running, (error) => kernelError(/endless was aborted/)(error) && error.cause === "enough");
});

const ENDLESS = `
  const kernel = glasscl.compileSync(${JSON.stringify(SOURCE)}, { file: "faults.cl" }).kernel("endless");
  kernel.runSync({ global: [1] }, { flag: Int32Array.of(1) });
  const launch = [{ global: [4096] }, { flag: new Int32Array(1) }];`;
const INTERRUPT_SOON = `(await import("node:child_process")).spawn("sh", ["-c", "sleep 0.3; kill -INT " + process.pid]);`;

test("Ctrl-C stops the launch if the program listens for it, and else ends the program", () => {
  const listening = runScript(`${ENDLESS} ${INTERRUPT_SOON}
    process.on("SIGINT", () => console.log("heard"));
    try { kernel.runSync(...launch); } catch (error) { console.log(error.message); }
    await new Promise((resolve) => setTimeout(resolve, 20));`);
  assert.match(listening.stdout, /kernel endless was interrupted.*\nheard\n/);
  assert.equal(runScript(`${ENDLESS} ${INTERRUPT_SOON} kernel.runSync(...launch);`).signal, "SIGINT");
});

test("the process can exit during an endless launch", () => {
  assert.equal(runScript(`${ENDLESS} kernel.run(...launch); setTimeout(() => process.exit(5), 50);`).status, 5);
});

test("a kernel that has the runtime write to a wild address is at fault", () => {
  const source = `kernel void k(global ulong* x) {
    clk_event_t event;
    enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), 0, 0, &event, ^{});
    capture_event_profiling_info(event, CLK_PROFILING_COMMAND_EXEC_TIME, x + 2);
  }`;
  const kernel = compileSync(source, { options: "-cl-std=CL2.0" }).kernel();
  const launch = () => kernel.runSync({ global: [1] }, { x: allocate(16, { alignment: 16 }) });
  assert.throws(launch, kernelError(/capture_event_profiling_info invalid memory/));
});

test("a buffer ends within its alignment of a guard page, whatever its size", () => {
  const kernel = compileSync("kernel void k(global char* x, long at) { x[at] = 1; }").kernel();
  for (const bytes of [1, 100, 4096, 4097, 2 ** 21 + 5]) {
    for (const alignment of [1, 128, 4096]) {
      const x = allocate(bytes, { alignment });
      kernel.runSync({ global: [1] }, { x, at: bytes - 1 });
      const at = Math.ceil(bytes / alignment) * alignment;
      assert.throws(() => kernel.runSync({ global: [1] }, { x, at }), kernelError(new RegExp(`byte ${at} of "x"`)));
    }
  }
});

for (const [tool, use] of Object.entries(TOOLS)) {
  test(`${tool} ends in an error on a fault, an endless kernel and a crash of the compiler`, async () => {
    for (const failure of Object.keys(FAILURES)) await provoke(use, failure);
    assertUsable();
  });
}

test("clang does not outlive a program that is killed", async () => {
  const pipe = join(temporaryFolder(), "pipe.h");
  execFileSync("mkfifo", [pipe]);
  const { signal } = runScript(`
    glasscl.compile(${JSON.stringify(`#include "${pipe}"`)});
    // This returns once clang is reading. Another process keeps the pipe open until the test has looked.
    const writer = (await import("node:fs")).openSync(${JSON.stringify(pipe)}, "w");
    (await import("node:child_process")).spawn("sleep", ["3"], { stdio: ["ignore", writer, "ignore"] });
    process.kill(process.pid, "SIGKILL");`);
  assert.equal(signal, "SIGKILL");
  await new Promise((resolve) => setTimeout(resolve, 200));
  // Without a reader, a pipe cannot be opened for writing.
  assert.throws(() => openSync(pipe, constants.O_WRONLY | constants.O_NONBLOCK), { code: "ENXIO" });
});

test("WebAssembly still catches its own faults", () => {
  // (module (memory 1) (func (export "f") (drop (i32.load (i32.const -1)))))
  const bytes = "0061736d01000000010401600000030201000503010001070501016600000a0a010800417f2802001a0b";
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(bytes, "hex")));
  assert.throws(exports.f, /out of bounds/);
});

test("a crash of the compiler is an error, and the next compile works", async () => {
  const compiling = compile(`${SOURCE}\n// never cached`);
  for (const child of childProcesses()) process.kill(child, "SIGABRT");
  await assert.rejects(
    compiling,
    (error) => error instanceof InternalError && /crashed \(SIGABRT\)/.test(error.message),
  );
  assertUsable(compileSync(`${SOURCE}\n// never cached`));
});

for (const tier of ["scalar", "quick", "tuned"]) {
  test(`a store that every work-item makes to one place faults at its own line, at the ${tier} tier`, async () => {
    const program = await compile("kernel void k(global int* out, long at) {\n\n  out[at] = 1;\n}", { tier });
    const launch = () => program.kernel().runSync({ global: [640] }, { out: new Int32Array(1), at: 2 ** 44 });
    assert.throws(launch, /kernel\.cl:3: kernel k touched invalid memory/);
  });
}
