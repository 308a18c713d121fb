// What the tests of the library share.

import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";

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
export function runScript(text, variables = {}, flags = []) {
  const module = `import * as glasscl from ${JSON.stringify(LIBRARY)};\n${text}`;
  return spawnSync(process.execPath, [...flags, "--input-type=module", "-e", module], {
    encoding: "utf8",
    timeout: 120_000,
    env: { ...process.env, ...variables },
  });
}

/** The processes that this thread has started and not yet reaped. */
export function childProcesses() {
  return readFileSync("/proc/thread-self/children", "utf8").split(" ").filter(Boolean).map(Number);
}

/** What a process holds of each thing that could leak. */
export function holdings(pid = "self") {
  const read = (file) => readFileSync(`/proc/${pid}/${file}`, "utf8");
  const threads = readdirSync(`/proc/${pid}/task`);
  return {
    threads: threads.length,
    descriptors: readdirSync(`/proc/${pid}/fd`).length,
    children: threads.flatMap((thread) => read(`task/${thread}/children`).match(/\d+/g) ?? []).length,
    mappings: read("maps").split("\n").length,
    megabytes: Math.round(Number(/VmRSS:\s*(\d+)/.exec(read("status"))[1]) / 1024),
  };
}

/** Runs the body of an async function in a worker thread, with `glasscl`, `parentPort` and `workerData`. */
export function startWorker(body, workerData) {
  const head = `const { parentPort, workerData } = require("node:worker_threads");`;
  const code = `${head} import(${JSON.stringify(LIBRARY)}).then(async (glasscl) => { ${body} });`;
  return new Worker(code, { eval: true, workerData, execArgv: [] });
}
