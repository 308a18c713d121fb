// glasscl opt, and what it shares with glasscl reduce: the registry, the plug-ins and the back ends.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { split } from "shlex";
import { glasscl, ROOT, scratchFolder } from "./support/command.js";

const EMBED = ["--plugin", join(ROOT, "examples/plugin/embed-ptx.js"), "--passes", "embed-ptx"];
const HOST = readFileSync(join(ROOT, "examples/plugin/embed-ptx.ll"), "utf8");
const passNamed = (body) => `export default { passes: [{ name: "mine", run() { ${body} } }] };`;

const cwd = scratchFolder({
  "my kernel.cl": "\uFEFFkernel void twice(global float* x) {\r\n  x[get_global_id(0)] *= 2;\r\n}\r\n",
  "host.ll": HOST,
  "sine.ll": "define float @device_sine(float %x) {\n  %y = call float @llvm.sin.f32(float %x)\n  ret float %y\n}\n",
  "broken.ll": "define void @f() {\n  ret i32 0\n}\n",
  "needy.js": 'export default { backEnds: ["Z80"] };',
  "spin.js": passNamed("for (;;);"),
  "sleepy.js": passNamed("Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);"),
  "greedy.js": passNamed("for (const all = []; ; ) all.push(Buffer.alloc(2 ** 25, 1));"),
  "abort.js": 'export default { beforeCodegen: [{ name: "mine", run: () => process.kill(process.pid, "SIGSEGV") }] };',
});
const run = (...words) => glasscl(words, { cwd });

test("a source becomes bitcode, on which our passes and LLVM's mix", () => {
  assert.equal(run("opt", "my kernel.cl", "-o", "k.bc").status, 0);
  const { stdout } = run(
    "opt",
    "k.bc",
    "-passes=cpu<vectorize>,function(mem2reg,instcombine<no-verify-fixpoint>),lower-estimates",
    "--tier",
    "quick",
  );
  assert.match(stdout, /fmul <\d+ x float>/);
});

test("--target makes code with another back end", () => {
  assert.match(
    run("opt", "host.ll", "--passes", "default<O2>", "--target", "riscv64", "--emit", "asm").stdout,
    /li\s+a0, 0/,
  );
});

test("opt and reduce list the same passes and targets, and no name of ours hides one of LLVM's", () => {
  const [opt, reduce] = ["opt", "reduce"].map(
    (name) => run(name, "--list-passes", "--list-targets", "--json", ...EMBED).stdout,
  );
  assert.equal(opt, reduce);
  const { passes, llvm, targets } = JSON.parse(opt);
  const names = passes.map(({ name }) => name);
  assert.deepEqual(
    ["lower-printf", "vectorize", "cpu.inline", "spell-atomics", "embed-ptx"].filter((name) => !names.includes(name)),
    [],
  );
  assert.deepEqual(
    llvm.match(/(?<=^ {2})[\w-]+/gm).filter((name) => names.includes(name)),
    [],
  );
  assert.equal(targets.find(({ name }) => name === "nvptx64").backEnd, "NVPTX");
});

test("a plug-in whose back end is missing is refused in the same words by both", () => {
  const [opt, reduce] = ["opt", "reduce"].map((name) =>
    run(name, "host.ll", "--plugin", "needy.js", "--passes", "gvn"),
  );
  assert.deepEqual([opt.status, reduce.status, reduce.stderr], [2, 2, opt.stderr]);
  assert.match(opt.stderr, /needy.js needs the back end Z80; this LLVM has .*NVPTX/);
});

test("the example plug-in embeds PTX, and a crash of its back end under opt is the same under reduce", () => {
  assert.match(run("opt", "host.ll", ...EMBED).stdout, /@device_saxpy.ptx = global .*\.func .*device_saxpy/);
  const { status, stderr } = run("opt", "sine.ll", ...EMBED);
  assert.equal(status, 70);
  const summary = JSON.parse(run(...split(stderr.match(/glasscl (reduce .*)/)[1]), "--json").stdout);
  assert.equal(summary.pass, "embed-ptx");
  for (const text of [stderr, summary.failure.detail]) assert.match(text, /Cannot select.*fsin/);
  assert.match(readFileSync(join(cwd, "sine.reduced.ll"), "utf8"), /llvm.sin/);
});

for (const [words, status, message] of [
  [["broken.ll"], 2, /broken.ll:2:\d+: error/],
  [["host.ll", "--passes", "gvn,nothing"], 2, /unknown pass name 'nothing'/],
  [["host.ll", "--passes", "split-interior", "-k", "main"], 2, /split-interior needs bind-launch before it/],
  [
    ["host.ll", "--passes", "cpu<read-ahead>,gvn,choose-blocks"],
    2,
    /gvn cannot run between stage-rows and choose-blocks/,
  ],
  [["host.ll", "--target", "z80"], 2, /no target "z80"/],
  [["host.ll", "-o", "host.ll"], 2, /would replace host.ll/],
  [["host.ll", "--plugin", "spin.js", "--passes", "mine", "--time-limit", "0.2"], 70, /mine hangs/],
  [["host.ll", "--plugin", "sleepy.js", "--passes", "mine", "--time-limit", "0.2"], 70, /mine hangs/],
  [["host.ll", "--plugin", "greedy.js", "--passes", "mine", "--memory-limit", "256"], 70, /mine runs out of memory/],
]) {
  test(`opt ${words.join(" ")} says ${message}`, () => {
    const result = run("opt", ...words);
    assert.match(result.stderr, message);
    assert.equal(result.status, status);
  });
}

test("when the compiler crashes it saves a reproducer, and its reduce command shows the crash", () => {
  const { status, stderr } = run(
    "run",
    "my kernel.cl",
    "--global",
    "8",
    "-a",
    "x.length=8",
    "--tier",
    "tuned",
    "--plugin",
    "abort.js",
  );
  assert.equal(status, 70);
  const replayed = run(...split(stderr.match(/glasscl (reduce .*)/)[1]), "--once");
  assert.deepEqual([replayed.status, replayed.stdout], [1, "mine crashes: SIGSEGV\n"]);
});
