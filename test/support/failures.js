/** The ways in which a launch can go wrong, for each tool to meet. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { allocate, compileSync, InternalError, KernelError } from "../../dist/index.js";
import { asm, check, explain, launchOf, profile, run } from "../../dist/tools/index.js";
import { scratchFolder } from "./command.js";

export const TOOLS = {
  run,
  asm,
  explain,
  profile,
  /** It survives a bad access, and reports what it cannot survive. */
  async check(launch) {
    const { failure, findings } = await check(launch);
    throw new KernelError(failure ?? `kernel k touched invalid memory: ${findings[0].kind}`);
  },
};

export const SOURCE = `kernel void k(volatile global int* x, int how) {
  int i = get_global_id(0);
  if (how == 0) x[i + 1000] = 1;
  if (how == 1) __builtin_trap();
  while (how == 2 && !x[i]) {}
}`;

const CRASH = 'export default { beforeInline: [{ name: "crash", run: () => process.kill(process.pid, "SIGSEGV") }] };';
export const CRASHING_PLUGIN = join(scratchFolder({ "crash.mjs": CRASH }), "crash.mjs");

export const FAILURES = {
  "bad access": { how: 0, error: KernelError, message: /kernel k touched invalid memory/ },
  trap: { how: 1, error: KernelError, message: /kernel k reached an instruction that cannot run/ },
  "endless kernel": { how: 2, options: { timeout: 0.002 }, error: KernelError, message: /kernel k timed out/ },
  "crash of the compiler": {
    how: 3,
    options: { plugin: [CRASHING_PLUGIN] },
    error: InternalError,
    message: /the compiler crashed \(SIGSEGV\)/,
  },
};

const programs = new Map();

/** `use` takes an open launch, and must fail as is right for the failure. */
export async function provoke(use, failure) {
  const { how, options, error, message } = FAILURES[failure];
  if (!programs.has(failure)) programs.set(failure, compileSync(SOURCE, options));
  const launch = launchOf(programs.get(failure), "k", { global: [64] }, { x: new Int32Array(allocate(256)), how });
  await assert.rejects(
    async () => use(launch),
    (thrown) => thrown instanceof error && message.test(thrown.message),
  );
}
