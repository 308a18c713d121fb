/**
 * Makes glasscl's helper processes start sooner, by putting each one's modules in one file with V8's bytecode for it.
 * It works by overwriting a `start.cjs` that tsc wrote, so after tsc alone no stale bundle can be in use.
 */
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build } from "esbuild";

const MAIN_MODULES = ["dist/compiler/service/child.js", "dist/driver/main.js"];

/** Another release of Node rejects the bytecode, and compiles the text. */
const START = `const { readFileSync } = require("node:fs");
const filename = __dirname + "/bundle.js";
const cachedData = readFileSync(__dirname + "/bundle.bytecode");
const script = new (require("node:vm").Script)(readFileSync(filename, "utf8"), { filename, cachedData });
script.runInThisContext()(require, require("node:url").pathToFileURL(filename));
`;

/** Each module goes on finding files from its own place. */
const keepPlaces = (folder) => ({
  name: "keep-places",
  setup: (bundler) =>
    bundler.onLoad({ filter: /\.js$/ }, ({ path }) => {
      const place = `new URL(${JSON.stringify(relative(folder, path))}, bundleUrl).href`;
      return { contents: readFileSync(path, "utf8").replaceAll("import.meta.url", place) };
    }),
});

function compileEagerly(text) {
  setFlagsFromString("--no-lazy");
  const script = new Script(text);
  // Bytecode is accepted only under the flags that it was saved with.
  setFlagsFromString("--lazy");
  return script.createCachedData();
}

for (const main of MAIN_MODULES) {
  const folder = resolve(dirname(main));
  const { outputFiles } = await build({
    entryPoints: [main],
    bundle: true,
    platform: "node",
    format: "cjs",
    external: ["koffi"],
    // Not `keepNames`: it names each closure as it is made, which costs more than a short launch.
    plugins: [keepPlaces(folder)],
    banner: { js: '(function (require, bundleUrl) { "use strict";' },
    footer: { js: "})" },
    write: false,
  });
  writeFileSync(join(folder, "bundle.js"), outputFiles[0].text);
  writeFileSync(join(folder, "bundle.bytecode"), compileEagerly(outputFiles[0].text));
  writeFileSync(join(folder, "start.cjs"), START);
}
