/** Chooses the CUDA driver that tests run on: the mock, or under `npm run gpu` the real one. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import koffi from "koffi";
import { findToolchain } from "../../dist/support/toolchain.js";
import { scratchFolder } from "../support/command.js";

export const isReal = process.env.TEST_REAL_GPU === "1";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

if (!isReal) {
  const folder = scratchFolder({ log: "" });
  const library = join(folder, "libcuda.so.1");
  const macros = [`-DNODE=${JSON.stringify(process.execPath)}`, `-DSIMULATOR=${JSON.stringify(here("simulator.js"))}`];
  const flags = ["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", ...macros, here("mock-driver.c"), "-o", library];
  const { status, stderr } = spawnSync(findToolchain().clang, flags, { encoding: "utf8" });
  assert.equal(status, 0, stderr);
  // This process finds it by its soname, and others by their path.
  globalThis.mockDriver = koffi.load(library);
  process.env.LD_LIBRARY_PATH = folder;
  process.env.MOCK_CUDA_LOG = join(folder, "log");
}

/** A test's options, for one that looks inside the mock or makes it fail. */
export const ON_THE_MOCK = { skip: isReal && "it needs the mock driver" };
export const ON_A_GPU = { skip: !isReal && "it needs a GPU: npm run gpu" };

/** What the mock was asked to do while `action` ran, such as `upload 16`. */
export function eventsOf(action, kinds = /upload|download|launch/) {
  writeFileSync(process.env.MOCK_CUDA_LOG, "");
  action();
  return readFileSync(process.env.MOCK_CUDA_LOG, "utf8")
    .split("\n")
    .filter((line) => kinds.test(line));
}
