/** Takes a fresh clone to a working glasscl: the npm packages, the build and the toolchain. Quick once they are there. */
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";

function run(program, ...words) {
  const { status, error } = spawnSync(program, words, { stdio: ["inherit", 2, 2] });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (
  changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json") ||
  !changedAt("node_modules/.bin/tsc")
) {
  console.error("glasscl: installing the npm packages");
  run("npm", "ci", "--include=dev", "--no-audit", "--no-fund");
}
run("npm", "run", "--silent", "build");
run(process.execPath, "dist/cli/main.js", "setup", "--quiet");
