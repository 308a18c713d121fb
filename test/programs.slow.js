// Real OpenCL programs on the driver: `npm run test:programs`. Each runs twice, the second time from its own cache.
// It needs Debian's clinfo, clpeak, python3-pyopencl, clblast-tests, hashcat and darktable.
import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { openPicture } from "../dist/bench/darktable.js";
import { findOrInstall, PEERS } from "../dist/bench/peers.js";
import { TestHome } from "./programs/home.js";

/** Each row is a command, what its output must have, and what it must not. */
const PROGRAMS = [
  [["clinfo"], /Platform Name +glasscl/, /: error -?\d+>/],
  [["clpeak"], /Kernel launch latency/, /Tests skipped|\(-\d+\)/],
  [["/usr/bin/python3", fileURLToPath(new URL("programs/pyopencl_checks.py", import.meta.url))], /agrees/, /Warning/],
  ...["xaxpy", "xgemv", "xgemm"].map((routine) => [
    [`clblast_test_${routine}`],
    /[1-9]\d* test\(s\) passed/,
    /\b[1-9]\d* test\(s\) failed|compilation error\n[^:]*\\/,
  ]),
  ...["0", "100", "1400", "1700", "3200"].map((mode) => [
    ["hashcat", "-b", "-D", "1", "-m", mode],
    /Speed\.#1/,
    /self-test/i,
  ]),
];

for (const [[command, ...words], wanted, unwanted] of PROGRAMS) {
  test([command, ...words].join(" "), (context) => {
    const home = new TestHome(context);
    for (const { output } of [home.run(command, words), home.run(command, words)]) {
      assert.match(output, wanted);
      assert.doesNotMatch(output, unwanted);
      const speed = /Speed\.#1.*/.exec(output);
      if (speed) context.diagnostic(speed[0]);
    }
  });
}

const [WIDTH, HEIGHT] = [600, 400];

/** Gives a way to export a test picture. */
function openTestPicture(home) {
  const picture = Float32Array.from({ length: 3 * WIDTH * HEIGHT }, (_, index) => {
    const [x, y] = [Math.floor(index / 3) % WIDTH, Math.floor(index / 3 / WIDTH)];
    return [x / WIDTH, y / HEIGHT, 0.5 + 0.4 * Math.sin((x * y) / 3000)][index % 3];
  });
  writeFileSync(
    join(home.folder, "in.pfm"),
    Buffer.concat([Buffer.from(`PF\n${WIDTH} ${HEIGHT}\n-1.0\n`), Buffer.from(picture.buffer)]),
  );
  return openPicture(home, "in.pfm", ["--width", "400", "--hq", "true"]);
}

test("darktable builds its programs, and its export matches Intel's", (context) => {
  const expected = openTestPicture(new TestHome(context, findOrInstall(PEERS.intel)))();
  const home = new TestHome(context);
  const exportPicture = openTestPicture(home);
  for (const { output, pixels } of [expected, exportPicture(), exportPicture()]) {
    assert.match(output, /processed `output color profile' on GPU/);
    assert.doesNotMatch(output, /fall(ing)? back to cpu|on CPU/i);
    assert.equal(pixels.length, expected.pixels.length);
    // It builds with relaxed math. Its own CPU code differs from Intel's by half of this.
    assert.ok(pixels.every((value, index) => Math.abs(value - expected.pixels[index]) < 1e-3));
  }
  const cached = readdirSync(join(home.folder, "kernels"), { recursive: true });
  assert.equal(cached.filter((name) => name.endsWith(".cl.bin")).length, 36);
});
