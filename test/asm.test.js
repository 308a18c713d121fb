/** Object dumps and `glasscl asm` show the very code that runs; gdb and perf can follow it. */
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compile, onObject } from "../dist/index.js";
import { viewOf } from "../dist/runtime/memory.js";
import { findToolchain } from "../dist/support/toolchain.js";
import { asm, launchOf } from "../dist/tools/index.js";
import { glasscl, MAIN, scratchFolder, unlessInstalled } from "./support/command.js";

const SOURCE = `kernel void wave(global float* x, int turns) {
  float value = x[get_global_id(0)];
  for (int turn = 0; turn < turns; turn++)
    value = sqrt(value * 1.25f + 3.5f);
  x[get_global_id(0)] = value;
}`;
const LAUNCH = ["wave.cl", "--global", "4096", "-a", "x.length=4096", "-a", "turns=100"];

const llvm = (tool, ...words) => execFileSync(join(findToolchain().binDirectory, tool), words, { encoding: "latin1" });

test("a dump is the code in executable memory, relocations aside, whether compiled or cached", async () => {
  const dumpObjects = scratchFolder();
  const seen = [];
  const stop = onObject((loaded) => seen.push(loaded));
  for (const file of ["wave.quick.o", "wave.quick.2.o"]) {
    const program = await compile(SOURCE, { dumpObjects, tier: "quick" });
    program.kernel().runSync({ global: [64] }, { x: new Float32Array(64), turns: 1 });
    const path = join(dumpObjects, file);
    const { name, object, address } = seen.at(-1);
    assert.equal(name, "wave.quick");
    assert.ok(readFileSync(path).equals(object));

    const code = Buffer.from(llvm("llvm-objcopy", "-O", "binary", "--only-section=.text", path, "-"), "latin1");
    const memory = Buffer.from(viewOf(address, code.length).slice(0));
    const relocations = [...llvm("llvm-objdump", "-d", "-r", path).matchAll(/^\s+([\da-f]+): +R_\w+32\s/gm)];
    assert.ok(relocations.length > 0 && !memory.equals(code));
    for (const [, at] of relocations) memory.writeUint32LE(0, Number.parseInt(at, 16));
    assert.ok(memory.equals(code));
    assert.match(llvm("llvm-objdump", "-d", path), /<wave\.run>:[\s\S]*sqrtps/);
    program.dispose();
  }
  stop();
  assert.deepEqual([seen.length, readdirSync(dumpObjects).length], [2, 2]);
});

test("asm gives the hot code, with labels, symbols and the caller's line for a built-in", async () => {
  const x = new Float32Array(4096);
  const launch = launchOf(await compile(SOURCE), "wave", { global: [x.length] }, { x, turns: 100 });
  const { code, functions } = await asm(launch);
  const [{ instructions }] = functions;
  assert.equal(code.tier, "tuned");
  const matching = (pattern) => instructions.filter(({ text }) => pattern.test(text));
  assert.deepEqual([...new Set(matching(/^v?sqrtps/).map(({ location }) => location.line))], [4]);
  assert.ok(matching(/\[rip \+ \.LCPI\d+_\d+\]/).length > 0);
  assert.deepEqual(matching(/\[rip\]|LCPI\w+[-+]|<|^[\da-f]{2} /), []);
  const labels = new Set(instructions.map(({ label }) => label));
  for (const { text } of matching(/^j/)) assert.ok(labels.has(text.split(/ +/)[1]), text);
  for (const [index, { offset, size }] of instructions.slice(0, -1).entries()) {
    assert.equal(offset + size, instructions[index + 1].offset);
  }
});

const cwd = scratchFolder({
  "wave.cl": SOURCE,
  "plain.ll":
    "declare i32 @elsewhere(i32)\ndefine i32 @f(i32 %a) {\n%b = call i32 @elsewhere(i32 %a)\n%c = mul i32 %b, 1234\nret i32 %c\n}",
  "gpu.ll": 'target triple = "nvptx64--"\ndefine void @f() { ret void }',
  "bad.ll": "define void @f() { ret i32 0 }",
  "bad.o": "not an object",
});

test("the command interleaves the source, in either syntax, and reads its own dumps", () => {
  const { stdout } = glasscl(["asm", ...LAUNCH, "--tier", "quick", "--dump-objects", "dumps"], { cwd });
  assert.match(stdout, /^; wave\.cl:4 {2}value = sqrt\(value \* 1\.25f \+ 3\.5f\);\n +[\da-f]+ {2}\w+ +[xyz]mm\d/m);
  const again = glasscl(["asm", "dumps/wave.quick.o"], { cwd }).stdout;
  assert.deepEqual(again.split("\n").slice(1), stdout.split("\n").slice(1));
  assert.match(
    glasscl(["asm", "dumps/wave.quick.o", "--syntax", "att"], { cwd }).stdout,
    /\.LCPI\w+\(%rip\), %[xyz]mm/,
  );
});

test("a module from another front end goes through the JIT, even if it names what is not there", () => {
  llvm("llvm-as", join(cwd, "plain.ll"));
  for (const file of ["plain.ll", "plain.bc"]) {
    const { stdout, stderr } = glasscl(["asm", file, "--dump-objects", "modules"], { cwd });
    assert.match(stdout, /^f:[\s\S]*call +elsewhere\n.*imul +eax, eax, 0x4d2/m);
    assert.equal(stderr, "");
  }
  assert.deepEqual(readdirSync(join(cwd, "modules")).sort(), ["plain.2.o", "plain.o"]);
});

for (const [file, message] of [
  ["gpu.ll", /gpu\.ll is for nvptx64/],
  ["bad.ll", /bad\.ll:1:\d+: error/],
  ["bad.o", /bad\.o: cannot disassemble: .*not recognized/],
]) {
  test(`asm refuses ${file}`, () => {
    const { status, stderr } = glasscl(["asm", file], { cwd });
    assert.match(stderr, message);
    assert.equal(status, 2);
  });
}

test("under perf, the map names the code's addresses", () => {
  const { pid } = glasscl(["run", ...LAUNCH, "--dump-objects", "mapped"], { cwd, env: { PERF_BUILDID_DIR: cwd } });
  const map = readFileSync(`/tmp/perf-${pid}.map`, "utf8");
  rmSync(`/tmp/perf-${pid}.map`);
  const [, size] = /^[\da-f]{8,} ([\da-f]+) wave\.quick\n$/.exec(map);
  assert.match(
    llvm("llvm-nm", "--print-size", join(cwd, "mapped/wave.quick.o")),
    new RegExp(` 0*${size} T wave\\.run`),
  );
});

test("with -g, gdb stops at a line and prints a work-item's variables", { skip: unlessInstalled("gdb") }, () => {
  const source = `int square(int v) {
    return v * v;
  }
  kernel void k(global int* out, local int* tile) {
    int id = get_global_id(0);
    float2 pair = (float2)(id, 0.5f);
    tile[id] = square(id);
    barrier(CLK_LOCAL_MEM_FENCE);
    int other = tile[3 - id];
    out[id] = other + pair.x;
  }`;
  const script = [
    "set breakpoint pending on",
    "break k.cl:2 if v == 2",
    "break k.cl:10 if id == 1",
    "run",
    "backtrace 2",
  ];
  const commands = [...script, "continue", "info locals", "print tile[3]", "continue"].flatMap((line) => ["-ex", line]);
  const run = "run -g k.cl --global 4 --local 4 -a out.length=4 -a tile.length=4".split(" ");
  const { stdout } = spawnSync("gdb", ["-batch", "-nx", ...commands, "--args", process.execPath, MAIN, ...run], {
    cwd: scratchFolder({ "k.cl": source }),
    env: { ...process.env, DEBUGINFOD_URLS: "" },
    encoding: "utf8",
    timeout: 120_000,
  });
  assert.match(stdout, /#0 +square \(v=2\) at k\.cl:2\n#1 .*k \(out=0x\w+, tile=0x\w+\) at k\.cl:7/);
  for (const shown of [/^10\s+out\[id\] =/m, /^pair = \{1, 0\.5\}$/m, /^other = 4$/m, /^\$1 = 9$/m, /= 9, 5, 3, 3$/m]) {
    assert.match(stdout, shown);
  }
});
