/** Finds LLVM, clang and libclc by looking at files alone. `PATH` is not trusted: an older LLVM may be first on it. */
import { existsSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { InputError, present } from "./errors.js";
import { findHost } from "./host.js";

export const LLVM_MAJOR = 22;
const LLVM_VERSION = `${LLVM_MAJOR}.1`;

export const DEBIAN_PACKAGES = [`clang-${LLVM_MAJOR}`, `llvm-${LLVM_MAJOR}`, `libclc-${LLVM_MAJOR}`];

export interface Toolchain {
  libLLVM: string;
  clang: string;
  /** libclc's `nvptx64--.bc`, which is target-neutral. */
  libclc: string;
  /** Holds `llvm-objdump`, `llvm-tblgen` and LLVM's other tools. */
  binDirectory: string;
  /** Names this very build of LLVM, so it serves in cache keys: `22.1-` and a stamp that changes with an upgrade. */
  version: string;
}

export type ToolchainParts = Record<"libLLVM" | "clang" | "libclc" | "llvm-objdump", string | undefined>;

/** The installation prefixes to try, in order. */
function prefixes(): string[] {
  const chosen = process.env.GLASSCL_TOOLCHAIN;
  if (chosen) return [chosen];
  return [`/usr/lib/llvm-${LLVM_MAJOR}`, `/usr/lib64/llvm${LLVM_MAJOR}`, "/usr/local", "/usr"];
}

function partsUnder(prefix: string): ToolchainParts {
  const first = (...paths: string[]) => paths.map((path) => join(prefix, path)).find(existsSync);
  const library = findHost().libLLVMName(LLVM_VERSION);
  const libclc = "clc/nvptx64--.bc";
  return {
    // Debian keeps libLLVM and libclc beside the prefix. Only its development package links to the first from inside.
    libLLVM: first(`lib/${library}`, `lib64/${library}`, `../${findHost().libraryFolder}/${library}`),
    clang: first(`bin/clang-${LLVM_MAJOR}`),
    libclc: first(`share/${libclc}`, `lib/${libclc}`, `lib64/${libclc}`, `../${libclc}`),
    "llvm-objdump": first("bin/llvm-objdump"),
  };
}

/** The prefix that has the most parts, and where each is. */
export function surveyToolchain(): { prefix: string; parts: ToolchainParts; missing: string[] } {
  let best: ReturnType<typeof surveyToolchain> | undefined;
  for (const prefix of prefixes()) {
    const parts = partsUnder(prefix);
    const missing = Object.entries(parts).flatMap(([name, path]) => (path ? [] : [name]));
    if (missing.length === 0) return { prefix, parts, missing };
    // Without this release's libLLVM, the other parts belong to some other LLVM.
    if (!best || (parts.libLLVM && missing.length < best.missing.length)) best = { prefix, parts, missing };
  }
  return present(best);
}

function describeMissing(missing: string[]): string {
  const chosen = process.env.GLASSCL_TOOLCHAIN;
  return [
    `glasscl needs LLVM ${LLVM_MAJOR}, and cannot find ${missing.join(", ")}${chosen ? ` in GLASSCL_TOOLCHAIN (${chosen})` : ""}.`,
    "Run `glasscl setup`, or install it yourself. On Debian and Ubuntu:",
    `  sudo apt-get install --no-install-recommends ${DEBIAN_PACKAGES.join(" ")}`,
    "For an LLVM in another place, set GLASSCL_TOOLCHAIN to the folder that holds its bin/ and lib/.",
  ].join("\n");
}

let found: Toolchain | undefined;

export function findToolchain(): Toolchain {
  if (found) return found;
  const { prefix, parts, missing } = surveyToolchain();
  if (missing.length > 0) throw new InputError(describeMissing(missing));
  const libLLVM = realpathSync(present(parts.libLLVM));
  const { size, mtimeMs } = statSync(libLLVM);
  found = {
    libLLVM,
    clang: present(parts.clang),
    libclc: present(parts.libclc),
    binDirectory: join(prefix, "bin"),
    version: `${LLVM_VERSION}-${size.toString(36)}${Math.floor(mtimeMs / 1000).toString(36)}`,
  };
  return found;
}
