// The disk cache: it must be used when nothing has changed, and never when something has.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { readCache, writeCache } from "../dist/compiler/service/disk-cache.js";
import { decodeProgramBinary } from "../dist/compiler/service/program-binary.js";
import { compile, compileSync, loadProgramSync } from "../dist/index.js";
import { startProgram } from "../dist/runtime/program.js";
import { contentKey } from "../dist/support/folders.js";
import { resolveOptions } from "../dist/support/options.js";
import { LIBRARY, runScript, temporaryFolder, useTemporaryCache } from "./support/library.js";

useTemporaryCache();

function resultOf(program) {
  const out = new Int32Array(1);
  program.kernel().runSync({ global: [1] }, { out });
  return out[0];
}

const INCLUDING = '#include "value.h"\nkernel void get(global int* out) { *out = VALUE + EXTRA; }';

test("a changed header, a header that shadows it and a changed option each give new code", () => {
  const directory = temporaryFolder();
  const build = (extra) =>
    resultOf(compileSync(INCLUDING, { directory, options: `-I first -I second -D EXTRA=${extra}` }));
  const write = (folder, value) => {
    fs.mkdirSync(join(directory, folder), { recursive: true });
    fs.writeFileSync(join(directory, folder, "value.h"), `#define VALUE ${value}`);
  };
  write("second", 1);
  assert.equal(build(0), 1);
  write("second", 2);
  assert.equal(build(0), 2);
  write("first", 3);
  assert.equal(build(0), 3);
  assert.equal(build(10), 13);
});

test("a program binary needs neither its headers nor its code", () => {
  const directory = temporaryFolder();
  fs.writeFileSync(join(directory, "value.h"), "#define VALUE 5");
  const binary = compileSync(INCLUDING, { directory, options: "-D EXTRA=1" }).binary();
  fs.rmSync(directory, { recursive: true });
  assert.equal(resultOf(loadProgramSync(binary)), 6);
  const { request } = decodeProgramBinary(binary);
  assert.equal(resultOf(startProgram({ request }, resolveOptions()).wait()), 6);
});

test("a warm start needs no compiler, and damaged entries are made again", () => {
  const cacheDir = join(temporaryFolder(), "cache");
  const run = () =>
    runScript(`
      const program = glasscl.compileSync("kernel void get(global int* out) { *out = 9; }", ${JSON.stringify({ cacheDir })});
      const out = new Int32Array(1);
      program.kernel().runSync({ global: [1] }, { out });
      const children = (await import("node:fs")).readFileSync("/proc/thread-self/children", "utf8");
      console.log(out[0], children === "" ? "warm" : "cold");`).stdout;
  assert.deepEqual([run(), run()], ["9 cold\n", "9 warm\n"]);
  assert.equal(fs.statSync(cacheDir).mode & 0o077, 0);
  for (const name of fs.readdirSync(cacheDir)) fs.truncateSync(join(cacheDir, name), 100);
  assert.equal(run(), "9 cold\n");
});

test("an entry under another's name, or that others could write, is a miss", () => {
  const cache = { cacheDir: temporaryFolder(), cacheSize: 2 ** 20 };
  const [key, other] = [contentKey(["a"]), contentKey(["b"])];
  const pathOf = (name) => join(cache.cacheDir, `${name}.glasscl`);
  writeCache(cache, key, "code");
  fs.copyFileSync(pathOf(key), pathOf(other));
  assert.deepEqual([readCache(cache, key), readCache(cache, other)], ["code", undefined]);
  fs.chmodSync(pathOf(key), 0o666);
  assert.equal(readCache(cache, key), undefined);
});

test("the cache keeps to its size and removes nothing else", () => {
  const cache = { cacheDir: temporaryFolder(), cacheSize: 2 ** 20 };
  fs.writeFileSync(join(cache.cacheDir, "notes.txt"), "mine");
  for (let i = 0; i < 300; i++) writeCache(cache, contentKey([`${i}`]), new Uint8Array(10_000));
  const sizes = fs.readdirSync(cache.cacheDir).map((name) => fs.statSync(join(cache.cacheDir, name)).size);
  assert.ok(sizes.reduce((a, b) => a + b) <= cache.cacheSize);
  assert.ok(readCache(cache, contentKey(["299"])));
  assert.equal(fs.readFileSync(join(cache.cacheDir, "notes.txt"), "utf8"), "mine");
});

test("a cache that cannot be written is only slow", () => {
  const file = join(temporaryFolder(), "file");
  fs.writeFileSync(file, "");
  assert.equal(resultOf(compileSync("kernel void get(global int* out) { *out = 4; }", { cacheDir: file })), 4);
});

test("a header that goes, or that changes while it is being compiled, gives new code", async () => {
  const directory = temporaryFolder();
  const path = join(directory, "value.h");
  const asking = 'kernel void get(global int* out) { *out = 0\n#if __has_include("value.h")\n+ 1\n#endif\n; }';
  fs.writeFileSync(path, "#define VALUE 1");
  assert.equal(resultOf(compileSync(asking, { directory })), 1);
  fs.rmSync(path);
  assert.equal(resultOf(compileSync(asking, { directory })), 0);

  fs.mkdirSync(join(directory, "second"));
  fs.writeFileSync(join(directory, "second/value.h"), "#define VALUE 1");
  const options = { directory, options: "-I second -D EXTRA=0" };
  const compiling = compile(INCLUDING, options);
  // The compiler finishes, but this thread has not yet looked for the files that could shadow the header.
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
  fs.writeFileSync(path, "#define VALUE 2");
  await compiling;
  assert.equal(resultOf(compileSync(INCLUDING, options)), 2);
});

test("a built file that is damaged is built again", () => {
  const script = `const { buildOnce } = await import(${JSON.stringify(new URL("support/folders.js", LIBRARY))});
    const fs = await import("node:fs");
    const build = () => buildOnce("x.txt", [], (path) => (console.log("built"), fs.writeFileSync(path, "whole")));
    build();
    fs.truncateSync(build(), 2);
    console.log(fs.readFileSync(build(), "utf8"));`;
  assert.equal(runScript(script, { XDG_CACHE_HOME: temporaryFolder() }).stdout, "built\nbuilt\nwhole\n");
});

test("a disk that fills in the middle of a write leaves nothing behind", () => {
  const cache = { cacheDir: temporaryFolder(), cacheSize: 2 ** 20 };
  const { stdout } = runScript(`
    const { readCache, writeCache } = await import(${JSON.stringify(new URL("compiler/service/disk-cache.js", LIBRARY))});
    const { setSoftLimit } = await import(${JSON.stringify(new URL("support/libc.js", LIBRARY))});
    const [RLIMIT_FSIZE, cache, key] = [1, ${JSON.stringify(cache)}, "a".repeat(32)];
    setSoftLimit(RLIMIT_FSIZE, 1000);
    writeCache(cache, key, new Uint8Array(5000));
    console.log(readCache(cache, key));`);
  assert.deepEqual([stdout, fs.readdirSync(cache.cacheDir)], ["undefined\n", []]);
});
