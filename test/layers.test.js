/** Imports point only downwards. */
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { ROOT } from "./support/command.js";

/** Top to bottom. Folders on one line may import each other. */
const LAYERS = [
  ["bench"],
  ["cli", "driver"],
  ["index", "plugin"],
  ["tools"],
  ["runtime"],
  ["compiler"],
  ["passes"],
  ["analysis"],
  ["llvm", "opencl"],
  ["support"],
];

function depthOf(path) {
  const depth = LAYERS.findIndex((names) => names.includes(path.split(/[/.]/)[0]));
  assert.notEqual(depth, -1, `src/${path} is in no layer`);
  return depth;
}

const sources = readdirSync(join(ROOT, "src"), { recursive: true })
  .filter((path) => path.endsWith(".ts"))
  .map((path) => ({ path, text: readFileSync(join(ROOT, "src", path), "utf8") }));

const imports = sources.flatMap(({ path, text }) =>
  [...text.matchAll(/\b(?:from |import ?\(?)"(\.[^"]+)"/g)].map(([, to]) => ({
    from: path,
    to: join(dirname(path), to),
  })),
);

test("no file imports from a layer above its own", () => {
  assert.ok(imports.some(({ from, to }) => from === "cli/command-line.ts" && to === "support/errors.js"));
  assert.deepEqual(
    imports.filter(({ from, to }) => depthOf(to) < depthOf(from)),
    [],
  );
});

test("only src/llvm calls LLVM's C API", () => {
  assert.deepEqual(
    imports.filter(({ from, to }) => to === "llvm/api.js" && !from.startsWith("llvm/")),
    [],
  );
});
