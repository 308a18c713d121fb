/** `-- PROGRAM` as the subject of each tool, and `glasscl capture`. */
import assert from "node:assert/strict";
import { readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { run } from "../dist/tools/run.js";
import { openLaunch } from "../dist/tools/subject/open.js";
import { glasscl, ROOT, scratchFolder } from "./support/command.js";

const HOST = [process.execPath, join(ROOT, "test/support/host-program.js")];
const cwd = scratchFolder({ "inc/scale.h": "#define SCALE 10\n" });
const wrap = (line, scene) => glasscl([...line.split(" "), "--", ...HOST, scene], { cwd });

test("run passes the program's output on, and sums up its builds, transfers and launches", () => {
  const { status, stdout } = wrap("run --tier scalar", "plain");
  assert.match(stdout, /^hello 35\n35,35\nbuild .*\n(program-[\da-f]{8}\.cl +[\d.]+ \S+\n){2}\n/);
  assert.match(stdout, /^read +1 +8 /m);
  assert.match(stdout, /^add +3 .*(64|128) \/ 16, and 1 other +scalar code/m);
  assert.equal(status, 0);
});

test("profile sums the launches, honours #line, and changes nothing that the program sees", () => {
  const { stdout, stderr } = wrap("profile --json --trace trace.json", "plain");
  assert.equal(stderr, "hello 35\n35,35\n");
  const { lines, profiles } = JSON.parse(stdout);
  const executions = (name, wanted) => lines.find(({ file, line }) => name.test(file) && line === wanted).executions;
  assert.deepEqual([executions(/^program-/, 3), executions(/^greeting\.cl$/, 41)], [64 * 30 + 128 * 5, 1]);
  assert.equal(profiles.find(({ kernel }) => kernel === "add").launches, 3);
  const { traceEvents } = JSON.parse(readFileSync(join(cwd, "trace.json"), "utf8"));
  assert.equal(new Set(traceEvents.map(({ pid }) => pid)).size, 2);
});

test("profile puts back what a kernel reaches through shared virtual memory", () => {
  assert.match(wrap("profile", "indirect").stdout, /^15\n/);
});

test("asm and explain show the source that has no file, for the kernels that are named", () => {
  const { stdout } = wrap("asm --kernel gr*", "plain");
  assert.match(stdout, /^; greeting\.cl:41 {2}printf\("hello/m);
  assert.doesNotMatch(stdout, /add\.run/);
  assert.match(wrap("explain --kernel add", "plain").stdout, /\.cl:3: data\[get_global_id.*\n {2}contiguous/);
});

const FAILURES = [
  ["run", "idle", 2, /no kernel ran: .* made 1 build\n/],
  ["run --kernel ad", "plain", 2, /no kernel that ran matches "ad"; those that ran are add, greet/],
  ["run", "fault", 1, /kernel wild touched invalid memory/],
  ["run", "crash", 137, /ended with status 137/, /^add +3 /m],
  ["run --global 4", "plain", 2, /--global does not apply to a program/],
];

for (const [line, scene, status, stderr, stdout = /./] of FAILURES) {
  test(`${line} -- ${scene} gives status ${status}`, () => {
    const result = wrap(line, scene);
    assert.match(result.stderr, stderr);
    assert.match(`${result.stdout} `, stdout);
    assert.equal(result.status, status);
  });
}

test("a program that is absent, fails or never uses OpenCL is no success", () => {
  const statusOf = (...words) => glasscl(["profile", "--", ...words]).status;
  assert.deepEqual([statusOf("./absent"), statusOf("sh", "-c", "exit 9"), statusOf("true")], [2, 9, 2]);
});

const launchFilesIn = (folder) => readdirSync(join(cwd, folder)).filter((name) => name.endsWith(".json"));

test("capture saves each kernel's first launch, or those that are named, and overwrites nothing", async () => {
  wrap("capture -o some", "plain");
  wrap("capture -o some --kernel add --launch 1,3-9", "plain");
  assert.deepEqual(launchFilesIn("some").sort(), [
    "0001-add.2.json",
    "0001-add.json",
    "0003-add.json",
    "0004-greet.json",
  ]);
  const { passed, outputs } = await run(await openLaunch(join(cwd, "some/0003-add.json")));
  assert.deepEqual([passed, outputs[0].values[0], outputs[0].least], [true, 35, 5]);
});

test("a launch that faults is captured, and faults again", () => {
  assert.equal(wrap("capture -o faulty", "fault").status, 1);
  assert.match(glasscl(["run", "faulty/0001-wild.json"], { cwd }).stderr, /kernel wild touched invalid memory/);
});

test("a capture has every kind of argument, its headers and its failed builds, wherever it is moved", async () => {
  const { stdout } = wrap("capture -o all", "varied");
  assert.match(stdout, /^2,100039\nfailed build +all\/builds\/.*\nbuild .*\nlaunch 1 +all\/0001-varied\.json\n$/);
  rmSync(join(cwd, "inc"), { recursive: true });
  const moved = join(scratchFolder(), "moved");
  renameSync(join(cwd, "all"), moved);

  const { passed, outputs } = await run(await openLaunch(join(moved, "0001-varied.json")));
  assert.deepEqual(
    [passed, outputs.map(({ expect }) => expect.agrees), outputs[0].values],
    [true, [true, true], [2, 100039]],
  );
  const { args } = JSON.parse(readFileSync(join(moved, "0001-varied.json"), "utf8"));
  assert.deepEqual([args.point, args.wide, args.none], [{ tag: 7, at: [1, 2] }, "18446744073709551613", null]);

  const logs = readdirSync(join(moved, "builds")).filter((name) => name.endsWith(".log"));
  const log = logs
    .map((name) => readFileSync(join(moved, "builds", name), "utf8"))
    .find((text) => /^FAILED/.test(text));
  const [, source, options] = /glasscl compile (\S+) --options ['"](.*)['"]/.exec(log);
  assert.match(
    glasscl(["compile", source, "--options", options], { cwd: moved }).stderr,
    /^\S+:2:19: error: .* 'oops'/,
  );
});
