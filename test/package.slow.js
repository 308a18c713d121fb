/**
 * `npm run test:package`: installed outside the checkout, the command, the library, its types and the ICD work for
 * someone who is not root and cannot write to the installation.
 */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { ROOT, scratchFolder, unlessInstalled } from "./support/command.js";

function asOwner(cwd, program, ...words) {
  const { status, stdout, stderr } = spawnSync(program, words, { cwd, encoding: "utf8" });
  assert.equal(status, 0, `${program} ${words.join(" ")}\n${stdout}${stderr}`);
}

const install = (cwd, ...words) => asOwner(cwd, "npm", "install", "--no-audit", "--no-fund", "--silent", ...words);

function openFolder(mode, files) {
  const folder = scratchFolder(files);
  chmodSync(dirname(folder), 0o755);
  chmodSync(folder, mode);
  return folder;
}

const NOBODY = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
/** It starts empty, so the first test also builds all that is built once. */
const HOME = openFolder(0o777);

const tryAsUser = (words, env) =>
  spawnSync(words[0], words.slice(1), {
    ...NOBODY,
    cwd: HOME,
    env: { PATH: process.env.PATH, GLASSCL_TOOLCHAIN: process.env.GLASSCL_TOOLCHAIN, HOME, ...env },
    encoding: "utf8",
  });

function asUser(words, env) {
  const { status, stdout, stderr, error } = tryAsUser(words, env);
  assert.equal(status, 0, `${words.join(" ")}\n${error ?? stdout + stderr}`);
  return stdout;
}

const PROJECT = {
  "package.json": '{ "type": "module" }',
  "user.ts": `import { compile, type RunReport } from "glasscl";
    import * as ir from "glasscl/llvm";
    import type { Plugin } from "glasscl/plugin";
    import { check, launchOf } from "glasscl/tools";
    export const plugin: Plugin = { passes: [{ name: "list", run: ({ module }) => module.functions().map(ir.nameOf) }] };
    const x = Int32Array.of(1, 2, 3);
    const program = await compile("kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }");
    const report: RunReport = await program.kernel().run({ global: [3] }, { x });
    // @ts-expect-error: a range has a global size.
    export const wrong = () => program.kernel().run({ local: [3] }, { x });
    const { findings } = await check(launchOf(program, "twice", { global: [4] }, { x: x.slice() }));
    console.log(x.join(), report.tier, findings[0]?.kind);`,
  "old.cjs":
    'import("glasscl").then(({ compileSync }) => console.log(compileSync("kernel void k() {}").kernels[0].name));',
};

/** Between them they start each kind of process, and read each folder of the package. */
const COMMANDS = [
  ["run examples/saxpy.json", /as expected/],
  ["asm examples/saxpy.json --tier quick", /saxpy\.cl:3/],
  ["check examples/saxpy.json", /no findings/i],
  ["profile examples/saxpy.json --tier quick --html page.html", /executions/],
  ["compile examples/saxpy.cl --emit ptx", /\.entry saxpy/],
  ["run examples/plugin/checked.json --plugin examples/plugin/checked.js", /as expected/],
  ["opt examples/plugin/embed-ptx.ll --plugin examples/plugin/embed-ptx.js --passes embed-ptx", /\.version/],
  ["reduce examples/saxpy.json --once --tier quick", /does not fail/],
];

async function useCommand(context, glasscl, root) {
  await context.test("the command", () => {
    for (const [line, expected] of COMMANDS) {
      const words = line.split(" ").map((word) => (word.startsWith("examples/") ? join(root, word) : word));
      assert.match(asUser([glasscl, ...words]), expected, line);
    }
  });
  await context.test("the ICD", { skip: unlessInstalled("clinfo") }, () => {
    // clinfo builds a kernel to learn this.
    const built = /Preferred work group size multiple \(kernel\) +\d+/;
    assert.match(asUser(["clinfo"], { OCL_ICD_VENDORS: asUser([glasscl, "icd"]).trim() }), built);
    const vendors = join(openFolder(0o755), "vendors");
    asOwner(HOME, glasscl, "icd", "--install", vendors);
    assert.match(asUser(["clinfo"], { OCL_ICD_VENDORS: vendors }), built);
  });
}

const packs = scratchFolder();
asOwner(ROOT, "npm", "pack", "--silent", "--pack-destination", packs);
const TARBALL = join(packs, readdirSync(packs)[0]);

for (const [name, source] of Object.entries({ "npm pack": TARBALL, "git's HEAD": `git+file://${ROOT}` })) {
  test(`in a project, from ${name}`, async (context) => {
    const folder = openFolder(0o755, PROJECT);
    install(folder, source);
    await useCommand(context, join(folder, "node_modules/.bin/glasscl"), join(folder, "node_modules/glasscl"));
    await context.test("the library and its types, with nothing else installed", () => {
      asOwner(folder, join(ROOT, "node_modules/.bin/tsc"), "--strict", "--module", "nodenext", "user.ts");
      assert.equal(asUser([process.execPath, join(folder, "user.js")]), "2,4,6 quick out-of-bounds\n");
      assert.equal(asUser([process.execPath, join(folder, "old.cjs")]), "k\n");
    });
  });
}

test("globally and read-only, in a folder with a space and an accent", async (context) => {
  const prefix = join(openFolder(0o755), "outils privés");
  install(packs, "--global", "--prefix", prefix, TARBALL);
  asOwner(packs, "chmod", "-R", "a-w", prefix);
  context.after(() => asOwner(packs, "chmod", "-R", "u+w", prefix));
  const [glasscl, root] = [join(prefix, "bin/glasscl"), join(prefix, "lib/node_modules/glasscl")];
  await useCommand(context, glasscl, root);
  await context.test("with no home to write to, it says what to set", () => {
    const { status, stderr } = tryAsUser([glasscl, "run", join(root, "examples/saxpy.json")], { HOME: prefix });
    assert.equal(status, 2, stderr);
    assert.match(stderr, /set XDG_CACHE_HOME/);
  });
});
