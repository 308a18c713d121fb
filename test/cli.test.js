/** The command as a user meets it: what it prints, where, and with which exit status. */
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { COMMANDS } from "../dist/cli/commands.js";
import { resolveOptions } from "../dist/support/options.js";
import { GENERATED } from "../scripts/generate.js";
import { glasscl, MAIN, ROOT, scratchFolder } from "./support/command.js";

const SAXPY = join(ROOT, "examples/saxpy.json");

const cwd = scratchFolder({
  "square.cl":
    "kernel void square(global const int* in, global int* out) {\n  int i = get_global_id(0);\n  out[i] = in[i] * in[i];\n}",
  "broken.cl": "kernel void k(global int* x) {\n  x[0] = y;\n}",
  "wild.cl": "kernel void wild(global int* x) {\n  x[100000 + get_global_id(0)] = 1;\n}",
  "endless.cl": "kernel void endless(volatile global int* x) {\n  while (!*x) {}\n}",
  "wide.cl": Buffer.from("\uFEFFkernel void k() {}", "utf16le"),
  "dump.cl": "kernel void k(global float* a, global uchar* b, local int* tile, float s) { a[get_global_id(0)] *= s; }",
  "dump.sim":
    "dump.cl\nk\n3 1 1\n1 1 1\n<size=12 dump> 1 3e7 3e-5\n<size=1 hex dump> a\n<size=4>\n<size=4> 0.333333333\n",
});

const SQUARE = "square.cl --global 3 -a in=[1,2,3] -a out.length=3";

/** The words, the exit status, and what standard output and standard error must match. */
const RUNS = [
  [`run ${SQUARE}`, 0, /^int out\[3\] = 1, 4, 9\nsquare: 3 work-items in [\d.]+ [nµm]?s \(first launch; quick code/],
  [`run ${SQUARE} --hot`, 0, /= 1, 4, 9\n.*median of \d+ launches; tuned code/],
  [`run ${SQUARE} --show 1 --tier scalar`, 0, /= 1, \.\.\. {2}\(from 1 to 9\)\n.*scalar code, 1 lane/],
  [`run ${SQUARE} -a out.expect=[1,5,9]`, 1, /wrong in 1 of 3 scalars\n {2}at 1: 4, expected 5/],
  ["run wild.cl --global 1 -a x.length=1", 1, /^$/, /wild\.cl:2: kernel wild touched invalid memory/],
  ["run endless.cl --global 1 -a x.length=1 --timeout 0.1", 1, /^$/, /kernel endless timed out/],
  ["run broken.cl --global 1", 2, /^$/, /^broken\.cl:2:10: error: use of undeclared identifier 'y'/],
  ["run square.cl --global 3 -a im=[1] -a out.length=3", 2, /^$/, /no parameter "im".*\n.*kernel void square\(/],
  [`run ${SQUARE} --local 2`, 2, /^$/, /cannot run square/],
  [`run ${SQUARE} --save result=x.npy`, 2, /^$/, /the buffers are in, out/],
  [`run ${SQUARE} --tier fast`, 2, /^$/, /--tier must be one of scalar, quick, tuned, not "fast"/],
  [`run ${SQUARE} --thread 1`, 2, /^$/, /Did you mean --threads/],
  ["run square.cl --global 1,024", 2, /^$/, /--global must be 1 to 3 whole numbers/],
  ["run square.cl", 2, /^$/, /square\.cl needs a launch/],
  ["run absent.json", 2, /^$/, /cannot read absent\.json: no such file/],
  ["run wide.cl --global 1", 2, /^$/, /save it as UTF-8/],
  ["rnu", 2, /^$/, /Did you mean run/],
  ["help rnu", 2, /^$/, /Did you mean run/],
  ["help run", 0, /^Usage: glasscl run /],
  [`run ${SQUARE} -hot`, 2, /^$/, /glasscl run --help lists its flags/],
  ["opt square.cl --passes vectorise", 2, /^$/, /Did you mean vectorize/],
  ["opt square.cl --passes cpu<vectorise>", 2, /^$/, /Did you mean vectorize/],
  ["tblgen --tool llvm-tblgen --wy 3", 2, /^$/, /Did you mean --why/],
  ["compile square.cl --emit llvm", 0, /^define .*square/m],
  ["compile square.cl --emit asm --cpu x86-64-v3", 0, /imul|vpmulld/],
  ["compile square.cl -o square.cl", 2, /^$/, /would replace square\.cl/],
  ["setup --check", 0, /^libLLVM +\//],
];

for (const [line, status, stdout, stderr = /^$/] of RUNS) {
  test(`glasscl ${line}`, () => {
    const result = glasscl(line.split(" "), { cwd });
    assert.match(result.stderr, stderr);
    assert.match(result.stdout, stdout);
    assert.equal(result.status, status);
  });
}

test("--json gives the result, and --save a file that the next run reads", () => {
  const saved = glasscl(["run", SAXPY, "--json", "--save", "y=out/y.npy"], { cwd });
  const { passed, outputs } = JSON.parse(saved.stdout);
  assert.deepEqual([passed, outputs[0].values], [true, [2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5]]);
  assert.match(glasscl(["run", SAXPY, "-a", "y=out/y.npy"], { cwd }).stdout, /= 2, 3, 4, 5, 6, 7, 8, 9\n/);
});

test("a program binary runs in place of its source", () => {
  assert.equal(glasscl(["compile", "square.cl"], { cwd }).stdout, "square.clbin: 1 kernel (square)\n");
  assert.match(glasscl(`run ${SQUARE.replace(".cl", ".clbin")}`.split(" "), { cwd }).stdout, /= 1, 4, 9\n/);
});

test("a .sim file's dump is Oclgrind's", () => {
  const a = "\nArgument 'a': 12 bytes\n  a[0] = 0.333333\n  a[1] = 1e+07\n  a[2] = 1e-05\n\n";
  assert.equal(glasscl(["run", "dump.sim"], { cwd }).stdout, `${a}\nArgument 'b': 1 bytes\n  b[0] = 0x0a\n\n`);
});

test("Ctrl-C stops an endless kernel, with status 1", async () => {
  const child = spawn(process.execPath, [MAIN, ..."run endless.cl --global 1 -a x.length=1".split(" ")], { cwd });
  const cpuTicks = () => Number(readFileSync(`/proc/${child.pid}/stat`, "utf8").split(" ")[13]);
  // Nothing but the kernel takes this long.
  while (cpuTicks() < 100) await setTimeout(50);
  child.kill("SIGINT");
  const [[message], [status]] = await Promise.all([once(child.stderr, "data"), once(child, "exit")]);
  assert.match(String(message), /endless\.cl:2: kernel endless was (interrupted|aborted)/);
  assert.equal(status, 1);
});

test("every command's help fits a terminal, has examples, and names a page that there is", () => {
  for (const name of Object.keys(COMMANDS)) {
    const [flags, further] = glasscl([name, "--help"]).stdout.split("\nExamples:\n");
    assert.match(flags, new RegExp(`^Usage: glasscl ${name} .*\n\n[A-Z]`));
    assert.doesNotMatch(flags, /.{81}/);
    assert.ok(existsSync(/^The manual: (.*)/m.exec(further)[1]));
  }
});

test("a missing toolchain is met with the packages to install", () => {
  const { status, stderr } = glasscl(["run", SAXPY], { env: { GLASSCL_TOOLCHAIN: cwd } });
  assert.match(stderr, /apt-get install --no-install-recommends clang-22 llvm-22 libclc-22/);
  assert.equal(status, 2);
});

test("a given option beats its variable, which beats the default", () => {
  const environment = { GLASSCL_THREADS: "3", GLASSCL_CACHE_SIZE: "1.5k", GLASSCL_VERIFY: "0" };
  const { threads, cacheSize, verify, tier } = resolveOptions({ threads: 5 }, environment);
  assert.deepEqual([threads, cacheSize, verify, tier], [5, 1536, false, undefined]);
  assert.throws(() => resolveOptions({}, { GLASSCL_TIMEOUT: "soon" }), /GLASSCL_TIMEOUT must be a number above 0/);
  assert.throws(() => resolveOptions({ thread: 1 }), /there is no option "thread"/);
});

for (const [path, generate] of Object.entries(GENERATED)) {
  test(`${path} is what \`npm run generate\` writes`, () => {
    assert.equal(readFileSync(join(ROOT, path), "utf8"), generate());
  });
}

test("the example of `npm start` draws its picture", () => {
  const { stdout } = spawnSync(process.execPath, [join(ROOT, "examples/julia.js")], { encoding: "utf8" });
  assert.match(stdout, /@@@[\s\S]*1920 × 1080 pixels in [\d.]+ ms/);
});
