/** Builds glasscl's own C, once for each user and each version of its text. */
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "./errors.js";
import { buildOnce, PACKAGE_ROOT } from "./folders.js";
import { findHost } from "./host.js";
import { findToolchain } from "./toolchain.js";

const FOLDER = join(PACKAGE_ROOT, "native");

// The libraries have threads and signal handlers, so they must outlive whoever loaded them.
const FLAGS = ["-O2", "-std=gnu17", "-shared", "-fPIC", "-pthread", "-Wl,-z,nodelete", "-Wl,-Bsymbolic"];

/** Gives the path of the shared library made from `native/NAME.c` followed by the `generated` text. */
export function buildNativeLibrary(name: string, generated = ""): string {
  const host = findHost();
  const source = `#include "${name}.c"\n${generated}`;
  const files = readdirSync(FOLDER).filter((file) => file === `${name}.c` || file.endsWith(".h"));
  const inputs = [host.triple, ...FLAGS, source, ...files.map((file) => readFileSync(join(FOLDER, file)))];
  return buildOnce(name + host.sharedLibrarySuffix, inputs, (output) => {
    const words = [...FLAGS, `-I${FOLDER}`, "-x", "c", "-", "-o", output];
    const { status, stderr, error } = spawnSync(findToolchain().clang, words, { input: source, cwd: FOLDER });
    if (status !== 0) {
      const advice = "It needs a linker and the C library's headers: on Debian and Ubuntu, binutils and libc6-dev.";
      throw new InputError(`cannot build native/${name}.c. ${advice}\n${stderr ?? error?.message}`);
    }
  });
}
