import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compileSync } from "../dist/index.js";
import { Context } from "../dist/llvm/index.js";
import { glasscl, ROOT, scratchFolder } from "./support/command.js";

const EXAMPLE = "examples/plugin/checked";
const read = (path) => readFileSync(join(ROOT, path), "utf8");

test("the guide's example adds a pass and replaces the printf hook", () => {
  const { status, stdout } = glasscl(["run", `${EXAMPLE}.json`, "--plugin", `${EXAMPLE}.js`]);
  assert.equal(status, 0);
  assert.match(stdout, /^12 each for some\n6 each for some\n4 each for some\n.*\n {2}as expected/);
  assert.match(glasscl(["run", `${EXAMPLE}.json`]).stderr, /'checked_divide\(int, int\)' is not defined/);
});

test("the guide's example replaces the names of scopes, and refuses at the user's line", () => {
  const plugin = [join(ROOT, `${EXAMPLE}.js`)];
  const context = new Context();
  const source = read(`${EXAMPLE}.cl`);
  const irOf = (program) => context.parse(program.artifact.bitcode).toString();
  assert.match(irOf(compileSync(source, { plugin })), /atomicrmw xchg .*, i32 %\w+ monotonic/);
  assert.match(irOf(compileSync(source, { options: "-D checked_divide=min" })), /atomicrmw xchg .*"workgroup"/);
  assert.throws(() => compileSync(source.replace("total, people", "total, 0"), { plugin }), /:8:20: .*always divides/);
  context[Symbol.dispose]();
});

test("the guide shows the example as it is", () => {
  assert.ok(read("docs/plugins.md").includes(read(`${EXAMPLE}.js`).replace(/^(\/\/.*\n)+/, "")));
});

/** A plug-in that, at one point, turns each stored constant `n` into `10n + digit`. */
const appending = (point, digit) => `import * as ir from "glasscl/llvm";
  export default { ${point}: [{ name: "append-${digit}", run({ module, builder }) {
    for (const store of module.functions().flatMap(ir.allInstructions).filter((value) => ir.opcode(value) === "store")) {
      const value = ir.intValue(ir.operand(store, 0));
      if (value) ir.setOperand(store, 0, builder.i32(10n * value + ${digit}n));
    }
  } }] };`;

const KERNEL = "kernel void k(global int* out) { *out = 9; }";
const run = (files, plugins) => {
  const words = ["run", "k.cl", "--global", "1", "--tier", "scalar", "--arg", "out=[0]"];
  return glasscl([...words, ...plugins.flatMap((file) => ["--plugin", file])], {
    cwd: scratchFolder({ "k.cl": KERNEL, ...files }),
  });
};

test("passes run at their points, from plug-ins that lie outside any package", () => {
  const files = {
    "c.mjs": appending("beforeCodegen", 3),
    "a b.mjs": appending("beforeLink", 1),
    "b.mjs": appending("afterLink", 2),
  };
  assert.match(run(files, Object.keys(files)).stdout, /^int out\[1\] = 9123\n/);
});

for (const [text, message] of [
  ["export default {", /cannot load the plug-in .*p\.mjs: SyntaxError/],
  ["export default { beforLink: [] }", /must be an object with some of backEnds, hooks, beforeLink/],
  ["export default { hooks: () => ({ printf: 1 }) }", /there is no hook "printf"/],
  [
    'export default { afterLink: [{ name: "boom", run() { throw new Error("no"); } }] }',
    /pass boom of .*p\.mjs failed: no/,
  ],
]) {
  test(`a faulty plug-in is named: ${text}`, () => {
    const { status, stderr } = run({ "p.mjs": text }, ["p.mjs"]);
    assert.match(stderr, message);
    assert.equal(status, 2);
  });
}

test("a target without a hook refuses the feature by name", () => {
  const files = {
    "k.cl": 'kernel void k(global int* out) {\n  printf("x");\n}',
    "p.mjs": "export default { hooks: () => ({ printfBuffer: undefined }) }",
  };
  assert.match(run(files, ["p.mjs"]).stderr, /k\.cl:2:3: error: this target does not support printf/);
});
