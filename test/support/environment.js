/** Loaded before each test file: the verifier is on, and the kernel cache is a scratch folder. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const cache = mkdtempSync(join(tmpdir(), "glasscl-test-cache-"));
process.on("exit", () => rmSync(cache, { recursive: true, force: true }));

process.env.GLASSCL_CACHE_DIR = cache;
process.env.GLASSCL_VERIFY = "1";
