/** `glasscl explain`: remarks by line, dumps at any point of the pipeline, and the verifier of source locations. */
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runPipeline } from "../dist/compiler/pipeline.js";
import { compile } from "../dist/index.js";
import * as ir from "../dist/llvm/index.js";
import { markDifferences } from "../dist/tools/explain/differences.js";
import { explain, launchOf, readListing, selectSnapshots } from "../dist/tools/index.js";
import { layoutGraph } from "../dist/tools/page/layout-graph.js";
import { glasscl, scratchFolder } from "./support/command.js";

const SOURCE = `kernel void blend(global const float* in, global const int* at, global float* out) {
  int i = get_global_id(0);
  float a = in[0];
  float b = in[i];
  float c = in[2 * i];
  float d = in[at[i]];
  if (b > 0)
    out[i] = exp(a + c + d);
}`;

const context = new ir.Context();
const program = await compile(SOURCE, { tier: "quick", file: "dir/é.cl" });
const args = { in: new Float32Array(128), at: new Int32Array(64), out: new Float32Array(64) };
const { lines, stages } = await explain(launchOf(program, "blend", { global: [64] }, args), { passes: "ir" });

test("each line has what the vectoriser did, the costliest first", () => {
  const worst = new Map(lines.map(({ line, remarks }) => [line, remarks[0].kind]));
  assert.deepEqual([...worst.keys()].slice(0, 2), [6, 5]);
  const kinds = [3, 4, 5, 6, 7].map((line) => worst.get(line));
  assert.deepEqual(kinds, ["uniform", "contiguous", "shuffled", "gather", "masked"]);
});

test("the IR can be had at each point, and LLVM reads it", () => {
  const at = (point) => selectSnapshots(stages, point).map((snapshot) => snapshot.ir);
  assert.match(at("before-link")[0], /^declare .*@_Z3expf/m);
  assert.match(at("after-link")[0], /^define .*@_Z3expf/m);
  assert.match(at("after-codegen")[0], /^define .*@blend\.run/m);
  assert.deepEqual(
    at("vectorize").map((text) => /<\d+ x float>/.test(text)),
    [false, true],
  );
  for (const text of at("all")) assert.equal(context.parse(text).verify(), undefined);
  assert.throws(() => at("vectorise"), /no IR at "vectorise".* vectorize,/);
});

test("a listing's lines lead to the source, a built-in's to its caller", () => {
  const { lines: listed } = readListing(selectSnapshots(stages, "after:inline")[0].ir);
  const sources = listed.filter(({ text }) => /fmuladd.*\(float %|= fmul/.test(text)).map(({ source }) => source);
  assert.ok(sources.length > 3);
  for (const source of sources) assert.deepEqual(source, { file: "dir/é.cl", line: 8 });
});

test("the verifier names a pass that leaves an instruction without a location", () => {
  const module = context.parse(program.artifact.bitcode);
  const builder = new ir.Builder(module);
  const careless = {
    name: "careless",
    run: () => builder.atStart(module.findFunction("blend")).locate(undefined).alloca(context.i8),
  };
  assert.throws(
    () => runPipeline([careless], { module, builder }, { subject: "blend", verify: true }),
    /the pass careless failed on blend: it left an instruction without a source location/,
  );
});

test("differences are marked, and renumbering is none", () => {
  const listing = (...texts) => texts.map((text) => ({ text }));
  const rows = markDifferences(listing("%1 = a", "%2 = b %1", "ret"), listing("%1 = b %0", "%2 = c", "ret"));
  assert.deepEqual(
    rows.map(({ margin = " ", text }) => margin + text),
    ["−%1 = a", " %1 = b %0", "+%2 = c", " ret"],
  );
});

test("a graph's nodes do not overlap, and only its loops point upwards", () => {
  const { nodes, edges } = layoutGraph([[1], [2, 3, 5], [4], [4], [1], [5], [0]]);
  assert.equal(new Set(nodes.map(String)).size, 7);
  const upwards = edges.filter(({ from, to }) => nodes[to][1] <= nodes[from][1]);
  assert.deepEqual(
    upwards.map(({ from, to }) => [from, to]),
    [
      [4, 1],
      [5, 5],
    ],
  );
});

test("the command prints remarks and times, or dumps alone", () => {
  const cwd = scratchFolder({ "mix.cl": SOURCE });
  const launch = "explain mix.cl --tier quick --global 64 -a in.length=128 -a at.length=64 -a out.length=64";
  const print = (flags) => glasscl(`${launch} ${flags}`.split(" "), { cwd }).stdout;
  assert.match(
    print("--time-passes"),
    /\nmix\.cl:6: float d = in\[at\[i\]\];\n {2}gather [\s\S]*\d% {2}vectorize\n[\s\S]*total\n$/,
  );

  const bare = print("--dump-cfg before-link --no-instructions");
  assert.match(
    bare,
    /^digraph "blend before link-builtins" \{\n[\s\S]*f0b0 \[label="entry"\];\n {4}f0b0 -> f0b1;\n {4}f0b0 -> f0b2;/,
  );
  print("--dump-ir after-link --dump-cfg after:inline -o dumps");
  const files = readdirSync(join(cwd, "dumps")).sort();
  assert.match(files.join(), /^blend\.\d\d\.after-link-builtins\.ll,blend\.\d\d\.after-inline\.dot$/);
  assert.match(readFileSync(join(cwd, "dumps", files[1]), "utf8"), /label="entry:\\l {2}%/);
});
