/** `npm run test:package`: installed outside the checkout, from a tarball and from git, the package works. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, scratchFolder } from "./support/command.js";

const run = (cwd, program, ...words) => execFileSync(program, words, { cwd, encoding: "utf8" });

const USER = `import { compile, type RunReport } from "glasscl";
const x = Int32Array.of(1, 2, 3);
const kernel = (await compile("kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }")).kernel();
const report: RunReport = await kernel.run({ global: [3] }, { x });
console.log(x.join(), report.tier);`;

const SOURCES = {
  "npm pack": (folder) => join(folder, run(ROOT, "npm", "pack", "--silent", "--pack-destination", folder).trim()),
  "git's HEAD": () => `git+file://${ROOT}`,
};

for (const [name, sourceIn] of Object.entries(SOURCES)) {
  test(`installed from ${name}`, () => {
    const folder = scratchFolder({ "package.json": '{ "type": "module" }', "user.ts": USER });
    run(folder, "npm", "install", "--no-audit", "--no-fund", sourceIn(folder));
    const example = "node_modules/glasscl/examples/saxpy.json";
    assert.match(run(folder, "node_modules/.bin/glasscl", "run", example), /as expected/);

    const types = ["--types", "node", "--typeRoots", join(ROOT, "node_modules/@types")];
    run(folder, join(ROOT, "node_modules/.bin/tsc"), "--strict", "--module", "nodenext", ...types, "user.ts");
    assert.equal(run(folder, process.execPath, "user.js"), "2,4,6 quick\n");
  });
}
