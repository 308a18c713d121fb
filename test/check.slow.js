/**
 * The checker at length: `npm run test:check`. It must leave right kernels alone, and find the bugs that Oclgrind finds.
 * It needs Debian's oclgrind. KERNELS and SEED in the environment choose the generated kernels.
 */
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runOnOclgrind } from "../dist/bench/checker.js";
import { SMALL_LAUNCHES, smallFlags } from "../dist/bench/small-launches.js";
import { saveCase } from "../dist/tools/fuzz/campaign.js";
import { generate } from "../dist/tools/fuzz/generator/generate.js";
import { check, describeFindings, openLaunch } from "../dist/tools/index.js";
import { trialOf } from "../dist/tools/platform/trial-of.js";
import { compare } from "../dist/tools/subject/compare.js";
import { Scalars } from "../dist/tools/subject/scalars.js";
import { ROOT, scratchFolder } from "./support/command.js";

async function expectNothing(path, flags, settings) {
  const launch = await openLaunch(path, flags, { timeout: 120, tier: settings ? "quick" : "scalar" });
  launch.print = () => {};
  const { findings, failure } = await check(launch, settings);
  assert.deepEqual([describeFindings(findings), failure], ["", undefined], path);
  return launch;
}

for (const folder of ["bench/workloads", "test/cases"]) {
  for (const file of readdirSync(join(ROOT, folder), { recursive: true }).filter((name) => name.endsWith(".json"))) {
    test(`no finding on ${folder}/${file}`, () => expectNothing(join(ROOT, folder, file), smallFlags(file)));
  }
}

const [KERNELS, SEED] = [process.env.KERNELS ?? 200, process.env.SEED ?? 1].map(Number);
for (let seed = SEED; seed < SEED + KERNELS; seed++) {
  test(`no finding on generated kernel ${seed}, and the same results`, async () => {
    const path = saveCase(scratchFolder(), `seed-${seed}`, generate(seed));
    const launch = await expectNothing(path, {}, seed % 4 ? undefined : { checks: ["memory"] });
    const checked = launch.outputs.map(({ contents }) => new Scalars(contents.element, contents.bytes.slice()));
    await launch.run();
    for (const [index, { name, contents }] of launch.outputs.entries()) {
      assert.ok(compare(checked[index], contents, { relative: 0, outliers: 0 }).agrees, name);
    }
  });
}

test("Oclgrind's findings are heard", async () => {
  const folder = scratchFolder({ "k.cl": "kernel void k(global int* out) { *out = get_global_id(0); }" });
  const launch = await openLaunch(join(folder, "k.cl"), { global: [2], arg: ["out.length=1"] });
  assert.match(runOnOclgrind(trialOf(launch, 0)).report, /data race/);
});

/** Each replaces one match. */
const MUTATIONS = {
  "a dropped barrier": [/barrier\(\w+\)/g, () => ""],
  "an index one too high": [
    /(?<!(?:local|uint|,) (?:\w+ )?\w+(?:\[\w+\])?)(?<=[\w\]])\[([^[\]]+)\]/g,
    (_, index) => `[(${index}) + 1]`,
  ],
  "a dropped guard": [
    /\bif \((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)( return;)?/g,
    (_, returns) => (returns ? "if (0) return;" : "if (1)"),
  ],
};
MUTATIONS["an index one too low"] = [MUTATIONS["an index one too high"][0], (_, index) => `[(${index}) - 1]`];

for (const name of Object.keys(SMALL_LAUNCHES)) {
  const [source, launchFile] = ["cl", "json"].map((end) =>
    readFileSync(join(ROOT, `bench/workloads/${name}.${end}`), "utf8"),
  );
  for (const [mutation, [pattern, replace]] of Object.entries(MUTATIONS)) {
    for (const match of source.matchAll(pattern)) {
      const line = source.slice(0, match.index).split("\n").length;
      if (/^\s*\/\//.test(source.split("\n")[line - 1])) continue;
      test(`${name}:${line}: ${mutation} is found if Oclgrind finds it`, async (context) => {
        const mutant = source.slice(0, match.index) + replace(...match) + source.slice(match.index + match[0].length);
        const folder = scratchFolder({ [`${name}.cl`]: mutant, [`${name}.json`]: launchFile });
        const launch = await openLaunch(join(folder, `${name}.json`), smallFlags(name), { options: "-w", timeout: 60 });
        const trial = trialOf(launch, 0);
        const { findings } = await check(launch);
        // Only a mutant that seems harmless is worth Oclgrind's time.
        if (findings.length > 0) return context.diagnostic(`found: ${[...new Set(findings.map(({ kind }) => kind))]}`);
        assert.equal(runOnOclgrind(trial, "--max-errors", "1").report, "");
        context.diagnostic("harmless");
      });
    }
  }
}
