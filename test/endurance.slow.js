/** `npm run test:endurance`: faults by the thousand, long use and bad input, all in this one process. */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setImmediate, setTimeout } from "node:timers/promises";
import { readCache } from "../dist/compiler/service/disk-cache.js";
import { allocate, compile, compileSync, InternalError } from "../dist/index.js";
import { Dice, times } from "../dist/tools/fuzz/generator/dice.js";
import { glasscl, scratchFolder } from "./support/command.js";
import { CRASHING_PLUGIN, FAILURES, provoke, SOURCE, TOOLS } from "./support/failures.js";
import { childProcesses, holdings, LIBRARY, startWorker } from "./support/library.js";

// Each crash saves a reproducer, which must not push out the user's own.
process.env.XDG_CACHE_HOME = scratchFolder();
const { fuzz, longInputs, PARSERS, tryInput } = await import("./support/parser-fuzz.js");

/** How much may be gained between the first fifth of a run and its end. There are up to two compilers. */
const SLACK = { threads: 0, descriptors: 5, children: 1, mappings: 100, megabytes: 24 };

async function settledHoldings() {
  for (let turn = 0; turn < 3; turn++) await setTimeout(30, globalThis.gc());
  return holdings();
}

/** `step` is given each number below `count`. */
async function assertFlat(context, count, step) {
  let early;
  for (let index = 0; index < count; index++) {
    if (index === count / 5) early = await settledHoldings();
    await step(index);
    await setImmediate();
  }
  const late = await settledHoldings();
  const changes = Object.keys(SLACK).map((what) => `${what} ${early[what]} to ${late[what]}`);
  context.diagnostic(changes.join(", "));
  for (const [what, slack] of Object.entries(SLACK)) assert.ok(late[what] <= early[what] + slack, changes.join(", "));
}

const KERNEL_FAULTS = Object.keys(FAILURES).filter((failure) => failure !== "crash of the compiler");
const LIBRARY_CALLS = [
  ({ kernel, subject, args }) => kernel.run(subject.range, args),
  ({ kernel, subject, args }) => kernel.runSync(subject.range, args),
];

test("12,000 faults and endless kernels through the library", (context) =>
  assertFlat(context, 2000, async () => {
    for (const use of LIBRARY_CALLS) for (const failure of KERNEL_FAULTS) await provoke(use, failure);
  }));

test("3,000 faults and endless kernels, and 50 crashes of the compiler, under the tools", (context) =>
  assertFlat(context, 200, async (round) => {
    const failures = round % 20 === 0 ? Object.keys(FAILURES) : KERNEL_FAULTS;
    for (const use of Object.values(TOOLS)) for (const failure of failures) await provoke(use, failure);
  }));

test("2,000 deaths of the compiler's process, and 20 of clang", (context) =>
  assertFlat(context, 2000, async (round) => {
    const compiling = compile(`${SOURCE}\n// ${round}`, { cacheSize: 0 });
    for (const child of childProcesses()) process.kill(child, ["SIGKILL", "SIGABRT", "SIGTERM"][round % 3]);
    await assert.rejects(compiling, InternalError);
    if (round % 100 !== 99) return;
    assert.throws(() => compileSync("#pragma clang __debug crash"), /clang crashed/);
    assert.equal(compileSync(SOURCE, { cacheSize: 0 }).kernels.length, 1);
  }));

test("each command gives each failure its exit status", () => {
  const cwd = scratchFolder({ "k.cl": SOURCE });
  for (const tool of Object.keys(TOOLS)) {
    for (const [failure, { how, options = {}, message }] of Object.entries(FAILURES)) {
      const words = [tool, "k.cl", "--global", "64", "-a", "x.length=64", "-a", `how=${how}`];
      const flags = options.plugin ? ["--plugin", CRASHING_PLUGIN] : options.timeout ? ["--timeout", "0.01"] : [];
      const { status, stdout, stderr } = glasscl([...words, ...flags], { cwd });
      assert.match(stdout + stderr, tool === "check" && how === 0 ? /k\.cl:3:/ : message);
      assert.equal(status, options.plugin ? 70 : 1, `${tool} on a ${failure}`);
    }
  }
});

test("10 million launches", async (context) => {
  const program = compileSync(`kernel void add(global uint* x, uint n) { x[get_global_id(0)] += n; }
    kernel void say(int n) { printf("%d\\n", n); }`);
  const [add, say] = [program.kernel("add"), program.kernel("say")];
  const x = new Uint32Array(allocate(2 ** 18));
  let [total, lines] = [0, 0];
  program.print = () => lines++;
  await assertFlat(context, 10_000, async (round) => {
    const range = { global: [1 + (round % 64)] };
    for (let n = 0; n < 980; n++, total += n - 1) add.runSync(range, { x, n });
    for (let turn = 0; turn < 5; turn++, total += 2) {
      add.runSync({ global: [x.length] }, { x, n: 1 });
      await add.run(range, { x, n: 1 }, { timeout: 1000 });
      await add.run(range, { x: new Uint32Array(turn ? 64 : allocate(256)), n: 1 });
      say.runSync({ global: [1] }, { n: round });
    }
    await add.waitForCompiler();
  });
  assert.deepEqual([x[0], lines], [total % 2 ** 32, 50_000]);
});

const bytesIn = (folder) =>
  fs.readdirSync(folder).reduce((sum, name) => sum + (fs.statSync(join(folder, name)).blocks ?? 0) * 512, 0);

test("10,000 compilations, each run and left to the collector", async (context) => {
  const options = { cacheDir: scratchFolder(), cacheSize: 2 ** 22 };
  const x = new Int32Array(1);
  const compilerSizes = [];
  await assertFlat(context, 10_000, async (n) => {
    const program = await compile(`kernel void k${n}(global int* x) { *x = ${n}; }`, options);
    program.kernel().runSync({ global: [1] }, { x });
    assert.equal(x[0], n);
    if (n % 2000 !== 1999) return;
    const pages = childProcesses().map((child) => fs.readFileSync(`/proc/${child}/statm`, "utf8").split(" ")[1]);
    compilerSizes.push(Math.round(Math.max(...pages) / 256));
  });
  context.diagnostic(
    `the compiler had ${compilerSizes.join(", ")} MiB, and the cache ${bytesIn(options.cacheDir)} bytes`,
  );
  assert.ok(bytesIn(options.cacheDir) < 1.1 * options.cacheSize);
});

test("100 worker threads, every other one terminated in an endless launch", (context) =>
  assertFlat(context, 100, async (round) => {
    const x = new Int32Array(new SharedArrayBuffer(4)).fill(round % 2);
    const body = `const kernel = glasscl.compileSync(${JSON.stringify(SOURCE)}, { cacheSize: ${round % 5 ? 2 ** 20 : 0} }).kernel();
      kernel.runSync({ global: [1] }, { x: new Int32Array(glasscl.allocate(2 ** 22)).fill(1), how: 2 });
      parentPort.postMessage(0);
      await kernel.${round % 4 ? "run" : "runSync"}({ global: [1] }, { x: workerData, how: 2 });`;
    const worker = startWorker(body, x);
    const ended = once(worker, "exit");
    await once(worker, "message");
    if (!x[0]) await setTimeout(5).then(() => worker.terminate());
    assert.deepEqual(await ended, [x[0] ? 0 : 1]);
  }));

test("a cache that 100 writers share, four at a time, each killed as it writes", async (context) => {
  const cache = { cacheDir: scratchFolder(), cacheSize: 2 ** 23 };
  const keys = times(64, (index) => (index * 4).toString(16).padStart(2, "0").repeat(16));
  const writer = `import { writeCache } from ${JSON.stringify(new URL("compiler/service/disk-cache.js", LIBRARY))};
    const keys = ${JSON.stringify(keys)};
    console.log();
    for (let turn = process.pid; ; turn++) writeCache(${JSON.stringify(cache)}, keys[turn % 64], Buffer.alloc(2e5, turn % 64));`;
  const [dice, partial] = [new Dice("writers"), new Set()];
  let [started, hits, most] = [0, 0, 0];
  const lane = async () => {
    while (started++ < 100) {
      const child = spawn(process.execPath, ["--input-type=module", "-e", writer]);
      const ended = once(child, "exit");
      await once(child.stdout, "data");
      await setTimeout(dice.between(1, 30));
      child.kill("SIGKILL");
      assert.deepEqual(await ended, [null, "SIGKILL"]);
      for (const [index, key] of keys.entries()) {
        const entry = readCache(cache, key);
        if (entry) assert.ok(entry.equals(Buffer.alloc(2e5, index)) && ++hits);
      }
      const names = fs.readdirSync(cache.cacheDir);
      for (const name of names.filter((known) => !known.endsWith(".glasscl"))) partial.add(name);
      most = Math.max(most, names.length);
    }
  };
  await Promise.all(times(4, lane));
  context.diagnostic(`${hits} entries were read, ${partial.size} partial files were seen, and at most ${most} files`);
  assert.ok(hits > 100 && partial.size > 0 && bytesIn(cache.cacheDir) <= 1.25 * cache.cacheSize);
});

test("200 damaged caches each give the right result", () => {
  const [cacheDir, dice, x] = [scratchFolder(), new Dice("damage"), new Int32Array(1)];
  const check = (n) => {
    const program = compileSync(`kernel void k(global int* x) { *x = ${n}; }`, { cacheDir });
    program.kernel().runSync({ global: [1] }, { x });
    assert.equal(x[0], n);
  };
  for (let round = 0; round <= 200; round++) {
    for (const n of [1, 2]) check(n);
    const [path, other] = times(2, () => join(cacheDir, dice.pick(fs.readdirSync(cacheDir))));
    const bytes = fs.readFileSync(path);
    const at = dice.between(0, bytes.length - 1);
    const damaged = dice.oneOf(
      () => bytes.subarray(0, at),
      () => bytes.fill(0, at),
      () => bytes.fill(bytes[at] ^ 1, at, at + 1),
      () => fs.readFileSync(other),
    );
    fs.writeFileSync(path, damaged);
  }
});

for (const [name, parser] of Object.entries(PARSERS)) {
  test(`${name}: 50,000 mutations, and inputs of 200,000 characters`, async (context) => {
    const taken = await fuzz(name, 50_000);
    const seconds = Array.from(longInputs(parser, 2e5, 3), (text) => {
      const before = process.cpuUsage();
      tryInput(parser, text);
      return process.cpuUsage(before).user / 1e6;
    });
    context.diagnostic(
      `${taken} were taken; the slowest of ${seconds.length} long ones took ${Math.max(...seconds)} s`,
    );
    assert.ok(Math.max(...seconds) < 2);
  });
}
