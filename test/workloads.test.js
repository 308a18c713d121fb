/** The benchmark's workloads give the same bits at each tier, and run vectorised. */
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compare } from "../dist/tools/subject/compare.js";
import { openLaunch } from "../dist/tools/subject/open.js";
import { Scalars } from "../dist/tools/subject/scalars.js";
import { ROOT } from "./support/command.js";

const folder = join(ROOT, "bench/workloads");
const EXACT = { relative: 0, outliers: 0 };

/** Its items each work on vectors that already fill a register. */
const WIDE_ALREADY = ["wide_items.json"];

for (const file of readdirSync(folder).filter((name) => name.endsWith(".json"))) {
  test(file, async () => {
    const launch = await openLaunch(join(folder, file), {}, { timeout: 60 });
    launch.print = () => {};
    const runAt = (tier) => launch.run(undefined, launch.program.kernel(launch.kernel.name, { tier }));

    await runAt("scalar");
    const references = launch.outputs.map(({ contents }) => new Scalars(contents.element, contents.bytes.slice()));
    for (const tier of ["quick", "tuned"]) {
      const { block, remarks } = await runAt(tier);
      for (const [index, { name, contents }] of launch.outputs.entries()) {
        assert.deepEqual(compare(contents, references[index], EXACT).examples, [], `${name} at the ${tier} tier`);
      }
      if (WIDE_ALREADY.includes(file)) continue;
      assert.ok(block.lanes > 1, `the ${tier} tier is not vectorised`);
      assert.deepEqual(
        remarks.filter(({ kind }) => kind === "scalar"),
        [],
      );
    }
  });
}
