// The reducer on the planted bugs of bench/planted, each in a kernel of over 200 lines, and under the fuzzer.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { split } from "shlex";
import { runCampaign } from "../dist/tools/fuzz/campaign.js";
import { Laboratory } from "../dist/tools/reduce/laboratory.js";
import { glasscl, ROOT, scratchFolder } from "./support/command.js";

const PLANTED = join(ROOT, "bench/planted");
const linesOf = (path) => readFileSync(path, "utf8").trimEnd().split("\n").length;

for (const { name, kernel, pass, says = "wrong in" } of JSON.parse(readFileSync(join(PLANTED, "bugs.json"), "utf8"))) {
  test(`${name} is blamed on ${pass}, and reduced to a valid kernel that still shows it`, (context) => {
    const cwd = scratchFolder();
    const words = [join(PLANTED, `${kernel}.json`), "--plugin", join(PLANTED, "plugins", `${name}.js`)];
    const reduced = glasscl(["reduce", ...words, "-o", "out.json", "--time-limit", "3", "--json"], {
      cwd,
      timeout: 9e5,
    });
    assert.equal(reduced.status, 0, reduced.stderr);
    const summary = JSON.parse(reduced.stdout);
    context.diagnostic(
      `${linesOf(join(cwd, "out.cl"))} lines, ${summary.tests} tests, ${summary.seconds.toFixed(1)} s`,
    );
    assert.equal(summary.pass, pass);
    assert.ok(linesOf(join(PLANTED, `${kernel}.cl`)) >= 200);
    assert.ok(linesOf(join(cwd, "out.cl")) <= 20);
    assert.equal(glasscl(["check", "out.json"], { cwd }).status, 0);
    const again = glasscl(split(summary.command).slice(1), { cwd });
    assert.notEqual(again.status, 0);
    assert.ok((again.stdout + again.stderr).includes(says), again.stdout + again.stderr);
  });
}

test("the fuzzer reduces what it finds, and names the pass", async () => {
  const out = scratchFolder({
    "faulty.js": `import * as ir from "glasscl/llvm";
      const run = ({ module, builder }) => {
        for (const each of module.functions().filter(ir.subprogramOf).flatMap(ir.allInstructions))
          if (ir.opcode(each) === "xor") ir.replace(each, builder.before(each).binary("or", ...ir.operands(each)));
      };
      export default { beforeInline: [{ name: "faulty", when: ({ request }) => request.tier === "quick", run }] };`,
  });
  const options = { plugin: [join(out, "faulty.js")] };
  const { findings } = await runCampaign(
    { options, out, seed: 1, count: 50, failures: 1, shrinkSeconds: 300 },
    () => {},
  );
  assert.equal(findings[0].reduced.pass, "faulty");
  assert.ok(findings[0].reduced.after.lines <= 20);
});

// Between them they meet the passes that work in pairs: an interior, row walks, tallies, vectors and barriers.
const CLIMBERS = {
  flat: {
    source: `kernel void k(global const float* a, global float4* out, global int* bins, int n) {
      int x = get_global_id(0), y = get_global_id(1);
      float sum = a[clamp(x - 1, 0, 127) + 128 * min(y + 1, 31)];
      for (int j = 0; j < n; j++) sum += a[x * n + j];
      out[y * 128 + x] = (float4)(sum, sum > 9 ? sqrt(sum) : 0, 1, y);
      atomic_inc(bins + ((int)sum & 7));
    }`,
    launch: {
      global: [128, 32],
      args: { a: { length: 4096, random: [0, 1] }, out: { length: 4096 }, bins: { length: 8 }, n: 32 },
    },
  },
  grouped: {
    source: `kernel void k(global const int* a, global int* out, int n) {
      local int tile[32];
      int i = get_global_id(0), lane = get_local_id(0);
      tile[lane] = i < n ? a[i] : 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int stride = 16; stride > 0; stride /= 2) {
        if (lane < stride) tile[lane] += tile[lane + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
      }
      out[i] = tile[0];
    }`,
    launch: {
      global: [1024],
      local: [32],
      args: { a: { length: 1024, random: [0, 99] }, out: { length: 1024 }, n: 1000 },
    },
  },
};

for (const [name, { source, launch }] of Object.entries(CLIMBERS)) {
  test(`every height between the scalar and the tuned code gives a ${name} kernel the same result`, async (context) => {
    const folder = scratchFolder({ "k.cl": source, "k.json": JSON.stringify({ source: "k.cl", ...launch }) });
    const laboratory = new Laboratory("unused", 1, 60, 4096);
    context.after(() => laboratory[Symbol.dispose]());
    const input = { path: join(folder, "k.json"), code: { tier: "tuned", verify: true }, seconds: 10 };
    const { rungs } = (await laboratory.launches.call("build", input)).result;
    for (const [index, rung] of rungs.entries()) {
      const { result, failure } = await laboratory.launches.call("compareCodes", { ...input, height: index + 1 });
      assert.equal(failure ?? result.difference, undefined, `after ${rung}`);
    }
  });
}

test("another platform's wrong result and failed build are reduced", () => {
  const source = `kernel void k(global int* out, global float* spare) {
    int i = get_global_id(0);
    spare[i] = -spare[i];
    out[i] = (out[i] + i) >> 2;
  }`;
  const cwd = scratchFolder({
    "k.cl": source,
    "k.json": JSON.stringify({ source: "k.cl", global: [2], args: { out: [-9, 5], spare: [1, 2] } }),
    "picky.js": `import * as ir from "glasscl/llvm";
      import { refuse } from "glasscl/plugin";
      const run = ({ module }) => {
        for (const each of module.functions().flatMap(ir.allInstructions)) if (ir.opcode(each) === "fneg") refuse(each, "no minus");
      };
      export default { beforeLink: [{ name: "picky", run }] };`,
  });
  // glasscl with a faulty plug-in stands in for the other platform. The reference never has plug-ins.
  const platform = glasscl(["icd"]).stdout.trim();
  for (const [input, plugin, kind, kept, gone] of [
    ["k.json", join(PLANTED, "plugins/unsigned-shift.js"), "wrong result", />>/, /spare/],
    ["k.cl", join(cwd, "picky.js"), "error", /-/, />>/],
  ]) {
    const options = { cwd, env: { GLASSCL_PLUGIN: plugin }, timeout: 9e5 };
    const { failure } = JSON.parse(glasscl(["reduce", input, "--platform", platform, "--json"], options).stdout);
    assert.deepEqual([failure.kind, failure.step.startsWith("the platform")], [kind, true]);
    assert.match(readFileSync(join(cwd, "k.reduced.cl"), "utf8"), kept);
    assert.doesNotMatch(readFileSync(join(cwd, "k.reduced.cl"), "utf8"), gone);
  }
});
