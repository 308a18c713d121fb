/** Every launch file in test/cases gives what it expects, at each tier. */
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { TIERS } from "../dist/support/options.js";
import { describeOutput, run } from "../dist/tools/run.js";
import { openLaunch } from "../dist/tools/subject/open.js";
import { ROOT } from "./support/command.js";

const folder = join(ROOT, "test/cases");

for (const file of readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".json"))) {
  for (const tier of TIERS) {
    test(`${file} at the ${tier} tier`, async () => {
      const result = await run(await openLaunch(join(folder, file), {}, { tier, timeout: 30 }));
      assert.equal(result.tier, tier);
      assert.ok(
        result.outputs.some(({ expect }) => expect),
        "a case needs an `expect`",
      );
      assert.ok(result.passed, result.outputs.map(describeOutput).join("\n"));
    });
  }
}
