/** The checker on launches: what it finds and what it leaves alone, in the library and on the command line. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CheckError, compile } from "../dist/index.js";
import { check, describeFindings, openLaunch } from "../dist/tools/index.js";
import { KERNELS } from "./check/kernels.js";
import { glasscl, ROOT, scratchFolder } from "./support/command.js";

function open({ source, args, options, global, local }) {
  const isBuffer = (name) => new RegExp(`\\* ${name}\\b`).test(source);
  const given = Object.entries(args).map(([name, value]) => [
    name,
    typeof value === "number" && isBuffer(name) ? { length: value } : value,
  ]);
  const launch = { source: "k.cl", options: `-w ${options ?? ""}`, global, local, args: Object.fromEntries(given) };
  return openLaunch(join(scratchFolder({ "k.cl": source, "k.json": JSON.stringify(launch) }), "k.json"));
}

const faultsIn = (source) =>
  source.split("\n").flatMap(
    (line, index) =>
      /FAULT (.*)/
        .exec(line)?.[1]
        .split(" ")
        .map((kind) => `${index + 1} ${kind}`) ?? [],
  );

async function expectFaults(kernel, settings) {
  const launch = await open(kernel);
  const { findings, failure } = await check(launch, settings);
  const report = describeFindings(findings, true);
  assert.equal(failure, undefined);
  const found = new Set(findings.map(({ stack, kind }) => `${stack[0].line} ${kind}`));
  assert.deepEqual([...found].sort(), faultsIn(kernel.source).sort(), `${[...found]}\n${report}`);
  for (const part of kernel.says ?? []) assert.ok(report.includes(part), `"${part}" is not in\n${report}`);
  for (const [name, values] of Object.entries(kernel.leaves ?? {})) {
    const { bytes } = launch.buffers.find((buffer) => buffer.name === name).contents;
    const Values = new RegExp(`float\\* ${name}\\b`).test(kernel.source) ? Float32Array : Int32Array;
    assert.deepEqual([...new Values(bytes.slice().buffer)], values, name);
  }
}

for (const [name, kernel] of Object.entries(KERNELS)) test(name, () => expectFaults(kernel, kernel.settings));

for (const [name, kernel] of Object.entries(KERNELS).slice(0, 2)) {
  test(`with bounds checks alone, which are vectorised, ${name}`, () => expectFaults(kernel, { checks: ["memory"] }));
}

test("the library's option fails a launch that has findings, and only such a one", async () => {
  const source = "kernel void k(global int* out) {\n  out[get_global_id(0)] = 1;\n}";
  const kernel = (await compile(source, { check: true })).kernel();
  const whole = new Int32Array(8);
  await kernel.run({ global: [4] }, { out: whole.subarray(0, 4) });
  const isTheFault = (error) => {
    assert.ok(error instanceof CheckError);
    assert.match(error.message, /^kernel\.cl:2:25: error: write of 4 bytes at out\[4\]/);
    const [{ count, item, variable }] = error.findings;
    assert.deepEqual([count, item.global, variable.index, variable.length], [2, [4], 4, 4]);
    return true;
  };
  await assert.rejects(kernel.run({ global: [6] }, { out: whole.subarray(0, 4) }), isTheFault);
  assert.throws(() => kernel.runSync({ global: [6] }, { out: whole.subarray(0, 4) }), isTheFault);
  assert.deepEqual([...whole], [1, 1, 1, 1, 0, 0, 0, 0]);
});

const SIM = "k.sim";
const cwd = scratchFolder({
  [SIM]: "scan.cl\nscan_a\n2 1 1\n1 1 1\n<size=4 fill=0 ro>\n<size=8 fill=0>\n<size=4 noinit>\n",
  "scan.cl": [
    "\uFEFFkernel void scan_a(global int* in, global int* out, global int* fresh) {",
    "\t/* é */ in[0] = 1;",
    "  out[0] = get_global_id(0) + SHIFT;",
    "  if (fresh[0]) out[1];",
    "}",
  ].join("\r\n"),
  "k.cl": "kernel void k(global int* out) {\n  out[1] = 1;\n  while (1) out[0]++;\n}",
  "known.txt": "# The winner does not matter.\r\nrace scan_*\r\n",
  "wrong.txt": "races k",
});
const OCLGRIND = ["--data-races", "--uninitialized", "--check-api", "--build-options", "-w -DSHIFT=1"];

test("the command reports as a compiler does, and takes Oclgrind's flags and files", () => {
  const { status, stdout } = glasscl(["check", SIM, ...OCLGRIND, "--max-errors", "2", "--log", "log.txt"], { cwd });
  assert.deepEqual([status, stdout], [1, "3 findings, 1 not shown (--max-errors); see log.txt\n"]);
  const expected = [
    "scan.cl:2:17: error: write of 4 bytes at in[0], but in is read-only [read-only]",
    "    2 |     /* é */ in[0] = 1;",
    "      |                   ^",
    "  kernel scan_a, work-item (0, 0, 0) (local id (0, 0, 0) in group (0, 0, 0)), the first of 2 times",
  ];
  assert.deepEqual(readFileSync(join(cwd, "log.txt"), "utf8").split("\n").slice(0, 4), expected);
});

test("a suppression file silences by kind and kernel, and --json has the rest", () => {
  const words = ["check", SIM, ...OCLGRIND, "--json", "--suppressions"];
  const { findings, suppressed } = JSON.parse(glasscl([...words, "known.txt"], { cwd }).stdout);
  assert.deepEqual([findings.map(({ kind }) => kind), suppressed], [["read-only", "uninitialized"], 1]);
  const { status, stderr } = glasscl([...words, "wrong.txt"], { cwd });
  assert.equal(status, 2);
  assert.match(stderr, /wrong\.txt:1: there is no kind "races"/);
});

test("a launch that is stopped keeps its findings", () => {
  const words = ["check", "k.cl", "--global", "1", "-a", "out.length=1", "--timeout", "0.05"];
  const { status, stdout, stderr } = glasscl(words, { cwd });
  assert.equal(status, 1);
  assert.match(stdout, /^k\.cl:2:10: error: write of 4 bytes at out\[1\]/);
  assert.match(stderr, /timed out/);
});

const HOST = ["--", process.execPath, join(ROOT, "test/check/host.js")];

test("a host that orders its commands and fills its buffers has no findings", () => {
  const { status, stdout, stderr } = glasscl(["check", ...HOST, "right"]);
  assert.deepEqual([status, stdout, stderr], [0, "no findings in 7 kernel runs\n", ""]);
});

test("a host's unordered commands, unwritten buffers and failed calls are reported", () => {
  const { status, stdout } = glasscl(["check", "--json", "--check-api", ...HOST, "wrong"]);
  const told = JSON.parse(stdout).findings.map(({ message, other }) =>
    [message, other?.message ?? []].flat().join(" / "),
  );
  const expected = [
    /^clCreateBuffer failed with CL_INVALID_BUFFER_SIZE$/,
    /^(?=.*kernel fill writes "to")(?=.*a read by the host reads).*no event or queue orders that/,
    /^a write by the host writes .* against this: a write by the host/,
    /^an uninitialised value is written to "to" \/ it comes from from\[5\]/,
    /but to is read-only$/,
  ];
  assert.deepEqual([status, told.length], [1, expected.length], told.join("\n"));
  for (const pattern of expected)
    assert.ok(
      told.some((text) => pattern.test(text)),
      `${pattern} in\n${told.join("\n")}`,
    );
});
