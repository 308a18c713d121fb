// glasscl reduce on small inputs. reduce.slow.js has the planted bugs in large kernels.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { split } from "shlex";
import { search } from "../dist/tools/reduce/search.js";
import { shrinkSource } from "../dist/tools/reduce/shrink-source.js";
import { layOut } from "../dist/tools/reduce/source/tokens.js";
import { gistOf } from "../dist/tools/sandbox/failure.js";
import { glasscl, MAIN, ROOT, scratchFolder } from "./support/command.js";

const SHIFT = `#include "bits.h"
kernel void k(global int* out, global int* spare, int by) {
  int i = get_global_id(0);
  spare[i] = by;
  out[i] = out[i] >> BITS; // größer
}
`;
const FILES = {
  "bits.h": "#define BITS 3\n",
  "shift.cl": SHIFT,
  "shift.json": JSON.stringify({
    source: "shift.cl",
    global: [4],
    args: { out: [-9, 8, -7, 6], spare: { length: 4 }, by: 5 },
  }),
  "two.ll": "define i32 @f(i32 %x) {\n  %y = add i32 %x, 1\n  ret i32 %y\n}\n",
  "logged.sh": '#!/bin/sh\ncksum < "$1" >> log\ngrep -q ">>" "$1"\n',
  "stalls.sh":
    '#!/bin/sh\ngrep -q ">>" "$1" || exit 1\ngrep -q spare "$1" || { [ -e seen ] && touch stalled && sleep 100; touch seen; }\n',
  "flaky.sh": "#!/bin/sh\nmkdir once\n",
};
const SHIFTS = ["--plugin", join(ROOT, "bench/planted/plugins/unsigned-shift.js")];

function openFolder() {
  const cwd = scratchFolder(FILES);
  for (const name of Object.keys(FILES)) if (name.endsWith(".sh")) chmodSync(join(cwd, name), 0o755);
  return { cwd, run: (...words) => glasscl(words, { cwd }), read: (name) => readFileSync(join(cwd, name), "utf8") };
}

for (const jobs of [1, 2, 7]) {
  test(`the search keeps exactly what is needed, with ${jobs} at once`, async () => {
    const all = Array.from({ length: 200 }, (_, index) => index);
    const needed = [3, 4, 77, 199];
    let best;
    const apply = (made, added) => all.filter((each) => !made.includes(each) && !added.includes(each));
    const holds = async (kept) => needed.every((each) => kept.includes(each));
    await search({ count: all.length, apply }, { jobs, test: holds, accept: (kept) => (best = kept) });
    assert.deepEqual(best, needed);
  });
}

test("the layout has one statement to a line, and keeps what is in strings and directives", () => {
  const text =
    '#pragma x; y\ntypedef struct{int a;}S;/* ; */void f(){int t[]={1,2};for(;;){g("a;{",,1);}do{}while(0);}';
  const lines = ["#pragma x; y", "typedef struct{", "  int a;", "}S;", "void f(){", "  int t[]={1,2};", "  for(;;){"];
  assert.deepEqual(layOut(text).split("\n"), [...lines, '    g("a;{", 1);', "  }", "  do{", "  }while(0);", "}", ""]);
});

for (const [title, source, wanted, result] of [
  [
    "calls are inlined, and what is unused goes",
    "typedef struct { int a; } S; int f(int p, S s) { int q = p % 7; return q; } kernel void k(global int* o, int n) { S s; if (n) for (;;) o[n] = f(n, s); }",
    /\bkernel\b[\s\S]*n % 7|p % 7[\s\S]*f\(n|p = n;[\s\S]*p % 7/,
    "kernel void k(int n) {\n  n % 7;\n}\n",
  ],
  [
    "a variable takes the type of its cast, and with no value to keep becomes a parameter",
    "kernel void k() { int a = 3; (long)a * 2; }",
    /kernel void k[\s\S]*(long a[\s\S]* a|\(long\)a) \* 2/,
    "kernel void k(long a) {\n  a * 2;\n}\n",
  ],
  [
    "vectors become scalars, a variable stands in for a size, and an unused result goes",
    "float4 f(float4 v) { return v / get_global_id(0); } kernel void k() { f(1); }",
    / f\([\s\S]*v \/ [a-z][\s\S]*kernel void k[\s\S]* f\(1/,
    "void f(float v) {\n  v / v;\n}\nkernel void k() {\n  f(1);\n}\n",
  ],
  ["a source that clang cannot parse shrinks too", "void f() { int a; @ oops (1, 2) ; } int g(", /oops/, "oops\n"],
]) {
  test(title, async () => {
    let best = { source: layOut(source), options: "", isTidy: true };
    await shrinkSource(best, [], {
      jobs: 1,
      test: async (each) => wanted.test(each.source),
      accept: (each) => (best = each),
    });
    assert.equal(best.source, result);
  });
}

test("a failure's gist survives new names and numbers, and tells causes apart", () => {
  const select = (node, operation) =>
    gistOf(`note\nLLVM ERROR: Cannot select: ${node}: f32 = ${operation} t9, a.cl:3:1`);
  assert.equal(select("0x55aa", "fsin"), select("t12", "fsin"));
  assert.notEqual(select("t12", "fsin"), select("t12", "fcos"));
});

test("a wrong result is blamed on its pass, and shrunk to a valid launch that shows it", () => {
  const { run, read } = openFolder();
  const summary = JSON.parse(run("reduce", "shift.json", ...SHIFTS, "-o", "out.json", "--json").stdout);
  assert.equal(summary.pass, "relax-shifts");
  assert.equal(read("out.cl"), "kernel void k(global int* out) {\n  *out = *out >> 3;\n}\n");
  assert.deepEqual(JSON.parse(read("out.json")).global, [1]);
  assert.match(run(...split(summary.command).slice(1)).stdout, /wrong in 1 of 1/);
  assert.equal(read("shift.cl"), SHIFT);
});

test("the list of passes shrinks to the guilty one", () => {
  const { run } = openFolder();
  const { stdout } = run(
    "reduce",
    "two.ll",
    "--passes",
    "default<O1>,function(sroa,trigger-verifier-error,gvn)",
    "--json",
  );
  assert.deepEqual(JSON.parse(stdout).passes, ["function(trigger-verifier-error)"]);
});

test("a script sees no candidate twice, but for the first and the last", () => {
  const { run, read } = openFolder();
  assert.match(run("reduce", "shift.cl", "--test", "logged.sh").stdout, /\.\/logged.sh shift.reduced.cl\n$/);
  const between = read("log").trim().split("\n").slice(3, -1);
  assert.ok(between.length > 5);
  assert.equal(new Set(between).size, between.length);
});

test("Ctrl-C leaves the best result so far, and prints its command", async () => {
  const { cwd, read } = openFolder();
  const child = spawn(
    process.execPath,
    [MAIN, "reduce", "shift.cl", "--test", "./stalls.sh", "-j", "1", "-o", "out.cl"],
    { cwd },
  );
  const ended = once(child, "exit");
  while (!existsSync(join(cwd, "stalled")) && child.exitCode === null) await setTimeout(50);
  child.kill("SIGINT");
  assert.match((await child.stdout.toArray()).join(""), /\.\/stalls.sh out.cl/);
  assert.deepEqual(await ended, [130, null]);
  assert.doesNotMatch(read("out.cl"), /spare/);
});

for (const [words, message] of [
  [["two.ll", "--passes", "gvn"], /two.ll does not fail, in 3 tries of:\n {2}opt --passes gvn/],
  [["two.ll", "--test", "./flaky.sh"], /fails only sometimes \(1 of 3 tries\)/],
  [["shift.json", "-o", "shift.cl"], /would replace shift/],
  [["shift.cl", "--platform", "nowhere"], /--platform nowhere is no .icd file/],
]) {
  test(`reduce ${words.join(" ")} says ${message}`, () => {
    const { status, stderr } = openFolder().run("reduce", ...words);
    assert.match(stderr, message);
    assert.equal(status, 2);
  });
}

test("the numbers that llvm-reduce adds to a struct's name go", () => {
  const cwd = scratchFolder({ "pair.ll": "%Pair.12.18 = type { i32, i32 }\ndeclare %Pair.12.18 @f()\n" });
  glasscl(["reduce", "pair.ll", "-j", "2", "--test", "grep", "--test-arg", "declare %Pair"], { cwd });
  assert.match(readFileSync(join(cwd, "pair.reduced.ll"), "utf8"), /^%Pair = type .*\s*declare %Pair @f\(\)/m);
});
