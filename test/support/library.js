// What the tests of the library share.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const LIBRARY = new URL("../../dist/index.js", import.meta.url).href;

export function temporaryFolder(prefix = "glasscl é ") {
  const folder = mkdtempSync(join(tmpdir(), prefix));
  process.setMaxListeners(0).on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function useTemporaryCache() {
  process.env.GLASSCL_CACHE_DIR = temporaryFolder();
}

/** Runs a module in a new process, with the library as `glasscl`. */
export function runScript(text, variables = {}) {
  const module = `import * as glasscl from ${JSON.stringify(LIBRARY)};\n${text}`;
  return spawnSync(process.execPath, ["--input-type=module", "-e", module], {
    encoding: "utf8",
    timeout: 120_000,
    env: { ...process.env, ...variables },
  });
}

/** The processes that this thread has started and not yet reaped. */
export function childProcesses() {
  return readFileSync("/proc/thread-self/children", "utf8").split(" ").filter(Boolean).map(Number);
}
