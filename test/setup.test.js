/** `glasscl setup` where the toolchain is missing, against stand-ins for apt that write down what they are asked. */
import assert from "node:assert/strict";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { installToolchain } from "../dist/support/install-toolchain.js";
import { surveyToolchain } from "../dist/support/toolchain.js";
import { scratchFolder } from "./support/command.js";

/** Gives the commands that ran. `statuses` says which fail. */
function install(statuses = {}) {
  const script = (name) =>
    `#!/bin/sh\necho "${name} $*" >> "\${0%/*}/log"\ncase "$1" in ${Object.entries(statuses)
      .map(([verb, status]) => `${verb}) exit ${status};;`)
      .join(" ")} esac\necho known\n`;
  const programs = {
    "apt-get": script("apt-get"),
    "apt-cache": script("apt-cache"),
    sudo: '#!/bin/sh\ncase "$1" in -*) ;; *) exec "$@";; esac\n',
    env: '#!/bin/sh\nexec /usr/bin/env "$@"\n',
  };
  const folder = scratchFolder(programs);
  for (const name of Object.keys(programs)) chmodSync(join(folder, name), 0o755);
  process.env.PATH = folder;
  installToolchain();
  return readFileSync(join(folder, "log"), "utf8");
}

test("it updates the lists, then installs the packages", () => {
  assert.match(
    install(),
    /apt-get update[\s\S]*apt-get install --yes --no-install-recommends clang-22 llvm-22 libclc-22\n$/,
  );
});

test("a source that cannot be reached is no obstacle if the packages are known", () => {
  assert.match(install({ update: 100 }), /apt-get install/);
});

test("a release without LLVM 22 gets the commands that add LLVM's own repository", () => {
  assert.throws(() => install({ show: 100 }), /has no LLVM 22[\s\S]*llvm-toolchain-\$VERSION_CODENAME-22/);
});

test("a failure of apt is named", () => {
  assert.throws(() => install({ update: 100, show: 100 }), /`apt-get update` failed/);
  assert.throws(() => install({ install: 100 }), /`apt-get install .*` failed/);
});

test("the toolchain is found where Debian's packages put it, without their development files", () => {
  const files = [
    "llvm-22/bin/clang-22",
    "llvm-22/bin/llvm-objdump",
    "clc/nvptx64--.bc",
    "x86_64-linux-gnu/libLLVM.so.22.1",
  ];
  const folder = scratchFolder(Object.fromEntries(files.map((file) => [file, ""])));
  process.env.GLASSCL_TOOLCHAIN = join(folder, "llvm-22");
  assert.deepEqual(surveyToolchain().missing, []);
});
