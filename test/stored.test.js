/** Files that earlier releases wrote must still open. Those in test/stored never change; a new format adds its own. */
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { InputError, loadProgramSync } from "../dist/index.js";
import { openLaunch, run } from "../dist/tools/index.js";
import { ROOT, scratchFolder } from "./support/command.js";

const STORED = join(ROOT, "test/stored");
const binary = readFileSync(join(STORED, "program-1.clbin"));

for (const name of readdirSync(STORED, { recursive: true }).filter((file) => file.endsWith(".json"))) {
  test(`${name} gives its expected results`, async () => {
    const { outputs } = await run(await openLaunch(join(STORED, name)));
    assert.ok(outputs.length > 0 && outputs.every(({ expect }) => expect.agrees));
  });
}

const LATER = [
  ["x.json", '{"novel": 1,\n"version": 2}', /x\.json:2:1: version must be 1, .* a later glasscl/],
  ["x.clbin", "glasscl program 2\nnovel", /x\.clbin: .* has format 2, and this glasscl reads format 1/],
  ["x.clbin", binary.toString().replaceAll("\n", "\r\n"), /x\.clbin: the program binary is damaged/],
];

for (const [name, text, message] of LATER) {
  test(`refuses ${message.source}`, async () => {
    await assert.rejects(openLaunch(join(scratchFolder({ [name]: text }), name), { global: [1] }), { message });
  });
}

test("a program binary that is changed or cut short at any byte is refused", () => {
  for (let at = 0; at < binary.length; at++) {
    assert.throws(() => loadProgramSync(binary.subarray(0, at)), InputError);
    assert.throws(
      () => loadProgramSync(Buffer.from(binary).fill(binary[at] ^ (1 << (at % 8)), at, at + 1)),
      InputError,
    );
  }
});
