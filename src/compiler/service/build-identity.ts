/** Names this very compiler: glasscl's own code and built-ins, the toolchain, and the Node that serialises artifacts. */
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { contentKey, PACKAGE_ROOT } from "../../support/folders.js";
import { findToolchain } from "../../support/toolchain.js";

const FOLDERS = ["builtins", "dist/analysis", "dist/compiler", "dist/llvm", "dist/opencl", "dist/passes"];

/** The change time, unlike the modification time, cannot be set back by an installer. */
function stamp(path: string): string {
  const { size, ctimeMs } = statSync(path);
  return `${path} ${size} ${ctimeMs}`;
}

function filesUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory()) return filesUnder(path);
    return /\.(map|ts)$/.test(entry.name) ? [] : [path];
  });
}

let identity: string | undefined;

export function buildIdentity(): string {
  if (identity) return identity;
  const { version, clang, libclc } = findToolchain();
  const files = [clang, libclc, ...FOLDERS.flatMap((folder) => filesUnder(join(PACKAGE_ROOT, folder)))];
  identity = contentKey([[version, process.versions.v8, ...files.map(stamp)].join("\n")]);
  return identity;
}
