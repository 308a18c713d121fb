// The reducer on the planted bugs of bench/planted, each in a kernel of over 200 lines, and under the fuzzer.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { split } from "shlex";
import { runCampaign } from "../dist/tools/fuzz/campaign.js";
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
