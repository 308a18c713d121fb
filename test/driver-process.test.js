// A host program and its glasscl process: faults, deaths on either side, overrides and the observer.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { runScript, temporaryFolder } from "./support/library.js";

const SOURCE = `kernel void store(global int* out, int at) {
  out[at + get_global_id(0)] = 1;
}
kernel void endless(volatile global int* flag) { while (*flag == 0) {} }
kernel void greet(global int* unused) { printf("kernel %d\\n", 7); }`;

const PRELUDE = `
  const { attempt, build, cl, device, info, out, setArguments } = await import(${JSON.stringify(new URL("support/opencl-host.js", import.meta.url))});
  const context = cl.CreateContext(null, 1, [device]);
  const queue = cl.CreateCommandQueue(context, device);
  const buffer = cl.CreateBuffer(context, 32, 128, new Int32Array(32));
  const launch = (name, ...rest) => {
    const kernel = setArguments(cl.CreateKernel(build(context, ${JSON.stringify(SOURCE)}), name), buffer, ...rest);
    return out((event) => cl.EnqueueNDRangeKernel(queue, kernel, 1, null, [1], null, 0, null, event));
  };`;

/** Runs a host program. Its observer leaves the id of the glasscl process in PID, and prints what it saw at the end. */
function runHost(script, variables = {}) {
  const folder = temporaryFolder();
  const [observer, pidFile] = [join(folder, "observer.mjs"), join(folder, "pid")];
  writeFileSync(
    observer,
    `import { writeFileSync } from "node:fs";
    export default () => {
      writeFileSync(${JSON.stringify(pidFile)}, String(process.pid));
      const seen = [];
      return {
        build: ({ program }) => seen.push(program ? "build" : "failed build"),
        transfer: ({ kind, bytes }) => seen.push(kind + " " + bytes),
        launch: ({ kernel }, run) => seen.push(kernel.signature.name + " " + run().tier),
        end: () => console.error("saw " + seen.join(", ")),
      };
    };`,
  );
  const readPid = `const PID = Number((await import("node:fs")).readFileSync(${JSON.stringify(pidFile)}, "utf8"));`;
  const result = runScript(`${PRELUDE}${readPid}${script}`, { ...variables, GLASSCL_OBSERVER: observer });
  return { ...result, pid: Number(readFileSync(pidFile, "utf8")) };
}

test("an observer sees builds, transfers and launches, and printf goes to the host's output", () => {
  const { stdout, stderr } = runHost(`
    console.log("before");
    launch("greet");
    cl.EnqueueReadBuffer(queue, buffer, 1, 0, 8, new Int32Array(2));
    console.log("after");`);
  assert.deepEqual([stdout, stderr], ["before\nkernel 7\nafter\n", "saw write 128, build, greet quick, read 8\n"]);
});

test("a fault fails its event and the next wait, says where, and leaves the queue usable", () => {
  const { stdout, stderr } = runHost(`
    const event = launch("store", Int32Array.of(32));
    console.log(attempt.Finish(queue).status, info("GetEventInfo", event, 0x11d3).readInt32LE());
    launch("store", Int32Array.of(31));
    console.log(attempt.Finish(queue).status);`);
  assert.equal(stdout, "-5 -5\n0\n");
  assert.match(stderr, /^glasscl: program-\w+\.cl:2: kernel store touched invalid memory: byte 128 of "out"/);
});

test("if the glasscl process dies, waits end, callbacks run and calls fail", () => {
  const { stdout, stderr } = runHost(`
    const gate = cl.CreateUserEvent(context);
    const timer = setInterval(() => {}, 1000);
    cl.SetEventCallback(gate, 0, (event, status, data) => { console.log("callback", status); clearInterval(timer); });
    launch("endless");
    (await import("node:child_process")).spawn("sh", ["-c", "sleep 0.2; kill -KILL " + PID]);
    console.log(attempt.Finish(queue).status, attempt.CreateBuffer(context, 0, 4));`);
  assert.equal(stdout, "-5 { status: -5, result: 0 }\ncallback -5\n");
  assert.match(stderr, /^glasscl: the process that runs the kernels has died/);
});

test("repeated calls return without waiting for the glasscl process", () => {
  const { stdout } = runHost(`
    const kernel = cl.CreateKernel(build(context, ${JSON.stringify(SOURCE)}), "store");
    const store = (at) => cl.ReleaseEvent(out((event) => cl.EnqueueTask(queue, setArguments(kernel, buffer, Int32Array.of(at)), 0, null, event)));
    store(0);
    process.kill(PID, "SIGSTOP");
    for (const at of [2, 3]) store(at);
    process.kill(PID, "SIGCONT");
    const result = new Int32Array(5);
    cl.EnqueueReadBuffer(queue, buffer, 1, 0, 20, result);
    console.log(result.join());`);
  assert.equal(stdout, "1,0,1,1,0\n");
});

test("the glasscl process ends with a host that is killed during an endless kernel", async () => {
  const { pid, signal } = runHost(`
    launch("endless");
    setTimeout(() => process.kill(process.pid, "SIGKILL"), 500);`);
  assert.equal(signal, "SIGKILL");
  // One that has ended has no program, whether or not it has been reaped.
  while (existsSync(`/proc/${pid}/exe`)) await setTimeout(10);
});

test("the device can pass for a GPU, with its limits", () => {
  const { stdout } = runHost(
    `const kernel = setArguments(cl.CreateKernel(build(context, "kernel void f(global int* a, local int* b) {}"), "f"), buffer);
    const run = (items, bytes) => {
      cl.SetKernelArg(kernel, 1, bytes, null);
      return attempt.EnqueueNDRangeKernel(queue, kernel, 2, null, [items, 2], [items, 2]).status;
    };
    console.log([0x1000, 0x1001, 0x100a].map((name) => info("GetDeviceInfo", device, name).readUInt32LE()).join(" "));
    console.log(run(128, 49152), run(256, 49152), run(128, 49153));`,
    {
      GLASSCL_DEVICE_TYPE: "gpu",
      GLASSCL_DEVICE_VENDOR: "NVIDIA Corporation",
      GLASSCL_DEVICE_VECTOR_WIDTH: "2",
      GLASSCL_DEVICE_GROUP_SIZE: "256",
      GLASSCL_DEVICE_LOCAL_MEMORY: "48K",
    },
  );
  assert.equal(stdout, `4 ${0x10de} 2\n0 -54 -5\n`);
});

test("tuned code allows for a pointer in shared virtual memory that leads back to an argument", () => {
  const source = `typedef struct Node { global struct Node* next; int value; } Node;
    kernel void bump(global Node* node) { node->value = 1; node->next->value = 2; node->value *= 10; }`;
  const { stdout } = runHost(
    `const [node, result] = [cl.SVMAlloc(context, 1, 16), new Int32Array(1)];
    const kernel = cl.CreateKernel(build(context, ${JSON.stringify(source)}, "-cl-std=CL2.0"), "bump");
    cl.EnqueueSVMMemcpy(queue, 0, node, [node], 8);
    cl.SetKernelArgSVMPointer(kernel, 0, node);
    cl.EnqueueTask(queue, kernel);
    cl.EnqueueSVMMemcpy(queue, 1, result, node + 8, 4);
    console.log(result[0]);`,
    { GLASSCL_TIER: "tuned" },
  );
  assert.equal(stdout, "20\n");
});

test("a relative -I is relative to the host's folder at the time", () => {
  const folder = temporaryFolder();
  mkdirSync(join(folder, "my headers"));
  writeFileSync(join(folder, "my headers", "empty.h"), "");
  const script = `process.chdir(${JSON.stringify(folder)}); build(context, "#include <empty.h>", '-I "my headers"');`;
  assert.equal(runHost(script).status, 0);
});

test("glasscl icd --install leaves a file that names its library", () => {
  const folder = join(temporaryFolder(), "vendors");
  const main = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
  const { stdout } = spawnSync(process.execPath, [main, "icd", "--install", folder], { encoding: "utf8" });
  assert.equal(stdout, `${join(folder, "glasscl.icd")}\n`);
  assert.equal(readFileSync(readFileSync(stdout.trim(), "utf8").trim()).toString("latin1", 1, 4), "ELF");
});
