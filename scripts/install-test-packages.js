/** Installs what the tests need beside the toolchain. Quick once it is there. */
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { installWithApt } from "../dist/support/install-toolchain.js";
import { LLVM_MAJOR, surveyToolchain } from "../dist/support/toolchain.js";

/** Each Debian package, and a file of it: a path in the toolchain, or else a program. */
const PACKAGES = {
  [`mlir-${LLVM_MAJOR}-tools`]: "bin/mlir-tblgen",
  [`libmlir-${LLVM_MAJOR}-dev`]: "include/mlir/IR/OpBase.td",
  [`llvm-${LLVM_MAJOR}-dev`]: "lib/libLLVMTableGen.a",
  [`lldb-${LLVM_MAJOR}`]: "bin/lldb",
  "ninja-build": "ninja",
  gdb: "gdb",
  chromium: "chromium",
};

const folders = [surveyToolchain().prefix, ...process.env.PATH.split(delimiter)];
const findMissing = () =>
  Object.keys(PACKAGES).filter((name) => !folders.some((folder) => existsSync(join(folder, PACKAGES[name]))));

if (findMissing().length > 0) installWithApt(findMissing(), "what the tests need");
if (findMissing().length > 0) console.error(`glasscl: some tests cannot run without ${findMissing().join(", ")}`);
