// The driver under faults, load and bad input. `npm run test:driver` runs the same at the counts that the docs give.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { temporaryFolder } from "./support/library.js";

const choose = ([quick, long]) => (process.env.TEST_AT_LENGTH ? long : quick);

const folder = temporaryFolder();
const [PID_FILE, observer, plugin] = ["pid", "observer.mjs", "plugin.mjs"].map((name) => join(folder, name));
writeFileSync(
  observer,
  `import { writeFileSync } from "node:fs";
  export default () => writeFileSync(process.env.PID_FILE, String(process.pid));`,
);
writeFileSync(
  plugin,
  `const run = ({ module }) => String(module).includes("fatal") && process.kill(process.pid, "SIGSEGV");
  export default { beforeCodegen: [{ name: "crash", run }] };`,
);

function run(context, script, words, variables) {
  const path = fileURLToPath(new URL(`driver/${script}.js`, import.meta.url));
  const { status, stdout, stderr } = spawnSync(process.execPath, [path, ...words], {
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    env: { ...process.env, ...variables },
  });
  assert.equal(status, 0, stderr.slice(-2000));
  context.diagnostic(stdout.trim());
  return { ...JSON.parse(stdout), messages: stderr.match(/^glasscl: .*/gm) ?? [] };
}

/** The counts, and the message that each round must give. */
const LOADS = {
  faults: [[300, 10_000], /kernel stray touched invalid memory/],
  "endless kernels": [[10, 2000], /kernel endless timed out/, { GLASSCL_TIMEOUT: "0.02" }],
  "crashes in a build": [[3, 1000], /crashed/],
  "crashes in a launch": [[2, 50], /the compiler crashed \(SIGSEGV\)/, { GLASSCL_PLUGIN: plugin }],
  builds: [[100, 10_000]],
  launches: [[50_000, 10_000_000]],
};

/** V8's heap grows for a while, and a second compiler starts when a kernel gets hot. */
const SLACK = { megabytes: 48, threads: 1, descriptors: 6, mappings: 200, children: 2 };

for (const [name, [counts, message, variables]] of Object.entries(LOADS)) {
  const count = choose(counts);
  test(`${count} ${name} leave the driver usable, and no larger`, (context) => {
    const { early, late, messages } = run(context, "stress", [name, count], {
      ...variables,
      PID_FILE,
      GLASSCL_OBSERVER: observer,
    });
    assert.equal(messages.length, message ? count : 0);
    for (const line of messages) assert.match(line, message);
    for (const [what, slack] of Object.entries(SLACK)) assert.ok(late[what] <= early[what] + slack, what);
  });
}

const SMALL_DEVICE = { GLASSCL_DEVICE_MEMORY: "64M", GLASSCL_DEVICE_ALLOCATION: "1M", GLASSCL_TIMEOUT: "0.05" };
const unexpected = (messages, allowed) => [...new Set(messages.filter((line) => !allowed.test(line)))];

for (let seed = 1; seed <= choose([1, 4]); seed++) {
  test(`calls with spoilt arguments give results or error codes, seed ${seed}`, (context) => {
    const { statuses, succeeded, messages } = run(context, "fuzz-calls", [seed, choose([2000, 25_000])], SMALL_DEVICE);
    assert.deepEqual(unexpected(messages, /kernel f (was enqueued after|timed out)/), []);
    assert.ok(Object.keys(statuses).every((status) => status <= 0 && status >= -70));
    assert.ok(succeeded > 90 && Object.keys(statuses).length > 25);
  });

  test(`messages of noise are answered, and a broken post ends the session, seed ${seed}`, (context) => {
    const { succeeded, refused, status, messages } = run(
      context,
      "fuzz-messages",
      [seed, choose([2000, 25_000])],
      SMALL_DEVICE,
    );
    assert.deepEqual(unexpected(messages, /had returned, but then failed/), [
      "glasscl: the host program has written over the calls that it had posted",
    ]);
    assert.ok(succeeded > 100 && refused > 100 && status === 0);
  });
}
