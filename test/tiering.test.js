// Which code a launch gets as a kernel grows hot, and that it is always right for that launch.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compileSync } from "../dist/index.js";
import { Tiering } from "../dist/runtime/tiering.js";
import { Tournament } from "../dist/runtime/tournament.js";
import { resolveOptions } from "../dist/support/options.js";
import { useTemporaryCache } from "./support/library.js";

useTemporaryCache();

const SOURCE = `kernel void add(global const int* from, global int* to, int step, int turns) {
  size_t i = get_global_id(0);
  for (int turn = 0; turn < turns; turn++) to[i] += from[i] + step;
}`;
const fresh = (options) => compileSync(SOURCE, options).kernel();

/** Launches once, and checks the result. */
function launch(kernel, { size = 4096, step = 1, turns = 2, aliased = false } = {}) {
  const to = new Int32Array(size).fill(1);
  const report = kernel.runSync({ global: [size] }, { from: aliased ? to : to.slice(), to, step, turns });
  let expected = 1;
  for (let turn = 0; turn < turns; turn++) expected += (aliased ? expected : 1) + step;
  assert.deepEqual([to[0], to[size - 1]], [expected, expected]);
  return report;
}

/** Loops without ever reaching the event loop, until `count` launches in a row are settled on tuned code. */
function settle(kernel, shapeOf, count = 8) {
  const reports = [];
  for (let i = 0; reports.length < count; i++) {
    const report = launch(kernel, shapeOf(i));
    if (report.settled && report.tier === "tuned") reports.push(report);
    else reports.length = 0;
  }
  return reports;
}

test("the first launch is quick, and a hot kernel is tuned on all that stays the same", () => {
  const kernel = fresh();
  const first = launch(kernel);
  assert.deepEqual([first.tier, first.request.facts, first.settled], ["quick", { compact: true }, false]);
  const [{ request }] = settle(kernel, () => ({}));
  assert.deepEqual(request.facts, {
    compact: true,
    evenGroups: true,
    dimensions: 1,
    disjoint: true,
    global: [4096, 1, 1],
    local: [256, 1, 1],
    offset: [0, 0, 0],
    integers: { 2: 1n, 3: 2n },
  });
  for (const other of [{ step: 5 }, { size: 100 }, { aliased: true }])
    assert.equal(launch(kernel, other).tier, "quick");
});

test("a launch that has been tuned for gets that code from the cache at once", () => {
  // Large enough for every candidate to be timed, which leaves the next tournament none to try.
  const [{ request, candidate }] = settle(fresh(), () => ({ size: 1 << 16, turns: 3 }));
  const first = launch(fresh(), { size: 1 << 16, turns: 3 });
  assert.deepEqual([first.tier, first.request, first.candidate], ["tuned", request, candidate]);
  assert.equal(launch(fresh(), { size: 1 << 16, turns: 5 }).tier, "quick");
});

test("narrow groups leave no lanes idle, where the first launch can tell", () => {
  const source = (used) => `int pick(int global_id, int local_id) { return ${used}; }
    kernel void ids(global int* out) { out[get_global_id(0)] = pick(get_global_id(0), get_local_id(0)); }`;
  const run = (used, local) => {
    const out = new Int32Array(3);
    const { artifact } = compileSync(source(used))
      .kernel()
      .runSync({ global: [3], local }, { out });
    return [artifact.unit === "group", [...out]];
  };
  assert.deepEqual(run("global_id", [3]), [false, [0, 1, 2]]);
  assert.deepEqual(run("local_id + 7", [3]), [true, [7, 8, 9]]);
  assert.deepEqual(run("local_id + 7", [1]), [false, [7, 7, 7]]);
  const shared = compileSync(`kernel void k(global int* out, local int* own) {
    own[get_local_id(0)] = get_group_id(0); barrier(CLK_LOCAL_MEM_FENCE); out[get_global_id(0)] = own[0]; }`).kernel();
  const out = new Int32Array(4);
  const lanesFor = (size) => shared.runSync({ global: [4], local: [size] }, { out, own: { length: 2 } }).block.lanes;
  assert.deepEqual([lanesFor(1), [...out]], [1, [0, 1, 2, 3]]);
  assert.deepEqual([lanesFor(2) > 1, [...out]], [true, [0, 0, 1, 1]]);
});

test("an argument that keeps changing is not specialised on", () => {
  const reports = settle(fresh(), (step) => ({ step }));
  assert.deepEqual(reports[0].request.facts.integers, { 3: 2n });
  assert.equal(new Set(reports.map(({ artifact }) => artifact)).size, 1);
});

test("recurring shapes each keep their own code", () => {
  const reports = settle(fresh(), (i) => ({ size: i % 2 ? 1024 : 2048 }));
  assert.deepEqual(new Set(reports.map(({ request }) => request.facts.global[0])), new Set([1024, 2048]));
});

test("an asynchronous caller can wait for the compiler", async () => {
  const kernel = fresh({ cacheSize: 0 });
  while (!launch(kernel).settled) await kernel.waitForCompiler();
  assert.equal(launch(kernel).tier, "tuned");
});

test("a forced tuned tier has the launch's facts at once, for any candidate and CPU", () => {
  const kernel = fresh({ tier: "tuned", cpu: "x86-64" });
  const { request, candidates } = launch(kernel, { step: -7, aliased: true });
  assert.deepEqual([request.cpu, request.facts.disjoint, request.facts.integers[2]], ["x86-64", false, -7n]);
  const candidate = candidates - 1;
  assert.equal(
    launch(fresh({ tier: "tuned", cpu: "x86-64", candidate }), { step: -7, aliased: true }).candidate,
    candidate,
  );
});

test("a disposed program can run again", () => {
  const program = compileSync(SOURCE);
  const { artifact } = launch(program.kernel());
  program.dispose();
  assert.notEqual(launch(program.kernel()).artifact, artifact);
});

test("time on quick code is no reason to compile again what has since been tuned", () => {
  const [size, step] = ["size", "step"].map((name) => ({ read: (launch) => launch[name] }));
  const tournaments = [];
  const tune = () => tournaments[tournaments.push({ settled: true, compiling: {} }) - 1];
  const tiering = new Tiering({ read: () => 0 }, [size, step], tune, () => false);
  const run = (launch, seconds) => tiering.record(tiering.choose(launch), seconds);
  for (let step = 0; step < 3; step++) run({ size: 1, step }, 0.01);
  for (let turn = 0; turn < 3; turn++) run({ size: 1, step: 2 }, 0.01);
  assert.equal(tournaments.length, 1);

  Object.assign(tournaments[0], { compiling: undefined, code: { artifact: { compileSeconds: 1 } } });
  for (let turn = 0; turn < 2; turn++) run({ size: 1, step: 2 }, 1);
  assert.equal(tournaments.length, 1);
  for (let turn = 0; turn < 3; turn++) run({ size: 1, step: 2 }, 1);
  assert.equal(tournaments.length, 2);
});

test("short runs add up to a challenger, and stop asking for it once a whole run has not been enough", () => {
  const request = fresh().request(
    { global: [77] },
    { from: new Int32Array(77), to: new Int32Array(77), step: 1, turns: 1 },
    "tuned",
  );
  const artifact = { candidates: 2, compileSeconds: 1 };
  /** A process that runs for a second, in which only the first candidate can be ready. Gives those that it asked for. */
  const runProcess = () => {
    const asked = [];
    const build = ({ candidate }) => asked.push(candidate) && { poll: () => candidate === 0, wait: () => artifact };
    const tournament = new Tournament(request, resolveOptions({}), {
      build,
      load: (request) => ({ request, artifact }),
    });
    for (let turn = 0; turn < 100; turn++) {
      tournament.advance();
      tournament.record(tournament.code, { seconds: 0.01, workSeconds: 0.01, units: 1 }, 1, 1);
    }
    return asked.join();
  };
  assert.deepEqual(Array.from({ length: 6 }, runProcess), ["0", "0", "0", "0,1", "0,1", "0"]);
});

/** A tournament of four candidates that are ready at once and take a second to compile, and a way to run it. */
function quickTournament(request, load = () => {}) {
  const [artifact, asked] = [{ candidates: 4, compileSeconds: 1 }, []];
  const tournament = new Tournament(request, resolveOptions({}), {
    build: ({ candidate }) => asked.push(candidate) && { poll: () => true, wait: () => artifact },
    load: (request) => load(request) ?? { request, artifact, release() {} },
  });
  return (seconds) => {
    for (let turn = 0; turn < 100 * seconds; turn++) {
      tournament.advance();
      if (!tournament.code) continue;
      const workSeconds = 1 / (1 + tournament.code.request.candidate);
      tournament.record(tournament.code, { seconds: 0.01, workSeconds, units: 1 }, 1, 1);
    }
    return asked.join();
  };
}

function requestOfSize(size) {
  const args = { from: new Int32Array(size), to: new Int32Array(size), step: 1, turns: 1 };
  return fresh().request({ global: [size] }, args, "tuned");
}

test("a challenger that fails to compile is paid for like any other", (context) => {
  context.mock.method(process, "emitWarning", () => {});
  const run = quickTournament(requestOfSize(78), ({ candidate }) => assert.equal(candidate, 0));
  assert.deepEqual([run(4), run(3)], ["0,1", "0,1,2"]);
});

test("a challenger that failed is not asked for by the next process", (context) => {
  context.mock.method(process, "emitWarning", () => {});
  const run = () => quickTournament(requestOfSize(80), ({ candidate }) => assert.notEqual(candidate, 3))(12);
  assert.deepEqual([run(), run()], ["0,1,2,3", "2"]);
});

test("if the first tuned code fails to compile, one other candidate is tried", (context) => {
  context.mock.method(process, "emitWarning", () => {});
  assert.equal(quickTournament(requestOfSize(81), ({ candidate }) => assert.notEqual(candidate, 0))(12), "0,1,2,3");
  assert.equal(quickTournament(requestOfSize(82), () => assert.fail())(12), "0,1");
});

test("a process that is behind does not undo what another has found", () => {
  const request = requestOfSize(79);
  const runBehind = quickTournament(request);
  runBehind(0.1);
  assert.equal(quickTournament(request)(10), "0,1,2,3");
  runBehind(1);
  assert.equal(quickTournament(request)(10), "3");
});
