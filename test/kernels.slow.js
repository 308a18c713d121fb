// Kernels that others wrote, on the driver: `npm run test:kernels`. It needs Debian's hashcat and clblast-tests.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { findOrInstall, PEERS } from "../dist/bench/peers.js";
import { TestHome } from "./programs/home.js";

const HASHCAT_MODES = {
  200: "MySQL323",
  400: "phpass",
  500: "md5crypt",
  600: "BLAKE2b-512",
  900: "MD4",
  1000: "NTLM",
  6000: "RIPEMD-160",
  6100: "Whirlpool",
  6900: "GOST R 34.11-94",
  7500: "Kerberos 5 with RC4",
  8500: "RACF with DES",
  8900: "scrypt",
  10100: "SipHash",
  10800: "SHA2-384",
  10900: "PBKDF2-HMAC-SHA256",
  11500: "CRC32",
  11700: "Streebog-256",
  15400: "ChaCha20",
  17400: "SHA3-256",
  26401: "AES-128",
};

for (const [mode, name] of Object.entries(HASHCAT_MODES)) {
  test(`hashcat ${mode}: ${name}`, (context) => {
    const { output } = new TestHome(context).run("hashcat", ["-b", "-D", "1", "-m", mode]);
    assert.match(output, /Speed\.#1/);
    assert.doesNotMatch(output, /self-test/i);
  });
}

/** A program tests one routine in each precision: SAXPY, DAXPY and so on. Gives whether each that ran has passed. */
function runRoutines(program, home) {
  const parts = home.run(program, [], [0, 1]).output.split("Starting tests for the ").slice(1);
  const passes = (part) =>
    /[1-9]\d* test\(s\) passed/.test(part) && / 0 test\(s\) failed/.test(part) && !/^ +[-:.]*\\[-:.\\]*$/m.test(part);
  return new Map(parts.map((part) => [/\w+/.exec(part)[0], passes(part)]));
}

const programs = readdirSync("/usr/bin").filter((name) => name.startsWith("clblast_test_x"));
test("CLBlast's tests are installed", () => assert.ok(programs.length > 0));

for (const program of programs) {
  test(`${program} passes wherever it does on PoCL`, (context) => {
    const ours = runRoutines(program, new TestHome(context));
    assert.ok(ours.size > 0);
    const failed = [...ours.keys()].filter((routine) => !ours.get(routine));
    if (failed.length === 0) return;
    const theirs = runRoutines(program, new TestHome(context, findOrInstall(PEERS.pocl)));
    assert.deepEqual(
      failed.filter((routine) => theirs.get(routine)),
      [],
    );
    context.diagnostic(`neither passes ${failed.join(", ")}`);
  });
}
