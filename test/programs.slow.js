// Real OpenCL programs on the driver: `npm run test:programs`. Each runs twice, the second time from its own cache.
// It needs Debian's clinfo, clpeak, python3-pyopencl, clblast-tests, hashcat and darktable.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { findOrInstall, PEERS } from "../dist/bench/peers.js";
import { createHome, GLASSCL, run } from "./programs/run.js";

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

for (const [command, wanted, unwanted] of PROGRAMS) {
  test(command.join(" "), (context) => {
    const home = createHome();
    for (const output of [run(home, command), run(home, command)]) {
      assert.match(output, wanted);
      assert.doesNotMatch(output, unwanted);
      const speed = /Speed\.#1.*/.exec(output);
      if (speed) context.diagnostic(speed[0]);
    }
  });
}

const [WIDTH, HEIGHT] = [600, 400];

/** Gives a way to export a test picture with darktable, which uses a CPU device only once its settings say so. */
function openDarktable(platform) {
  const home = createHome();
  const picture = Float32Array.from({ length: 3 * WIDTH * HEIGHT }, (_, index) => {
    const [x, y] = [Math.floor(index / 3) % WIDTH, Math.floor(index / 3 / WIDTH)];
    return [x / WIDTH, y / HEIGHT, 0.5 + 0.4 * Math.sin((x * y) / 3000)][index % 3];
  });
  writeFileSync(
    join(home, "in.pfm"),
    Buffer.concat([Buffer.from(`PF\n${WIDTH} ${HEIGHT}\n-1.0\n`), Buffer.from(picture.buffer)]),
  );
  let exports = 0;
  const exportPicture = () => {
    const name = `out${exports++}.pfm`;
    const core = ["--core", "--configdir", home, "--cachedir", join(home, "kernels"), "-d", "opencl", "-d", "perf"];
    const log = run(
      home,
      ["darktable-cli", "in.pfm", name, "--width", "400", "--hq", "true", ...core, "--conf", "opencl=true"],
      platform,
    );
    const bytes = readFileSync(join(home, name));
    const [, width, height] = /^PF\n(\d+) (\d+)/.exec(bytes.toString("latin1", 0, 32));
    return { log, pixels: new Float32Array(Uint8Array.from(bytes.subarray(-12 * width * height)).buffer) };
  };
  exportPicture();
  const settings = join(home, "darktablerc");
  // The eighth field disables the device. The ninth is its benchmark's time, which darktable would measure.
  writeFileSync(
    settings,
    readFileSync(settings, "utf8").replace(/^(cldevice_v4_\w+=(?:\S+ ){7})1 \S+/m, (_, kept) => `${kept}0 0.01`),
  );
  return { home, exportPicture };
}

test("darktable builds its programs, and its export matches Intel's", () => {
  const expected = openDarktable(findOrInstall(PEERS.intel)).exportPicture();
  const { home, exportPicture } = openDarktable(GLASSCL);
  for (const { log, pixels } of [expected, exportPicture(), exportPicture()]) {
    assert.match(log, /processed `output color profile' on GPU/);
    assert.doesNotMatch(log, /fall(ing)? back to cpu|on CPU/i);
    assert.equal(pixels.length, expected.pixels.length);
    // It builds with relaxed math. Its own CPU code differs from Intel's by half of this.
    assert.ok(pixels.every((value, index) => Math.abs(value - expected.pixels[index]) < 1e-3));
  }
  const binaries = readdirSync(join(home, "kernels"), { recursive: true }).filter((name) => name.endsWith(".cl.bin"));
  assert.equal(binaries.length, 36);
});
