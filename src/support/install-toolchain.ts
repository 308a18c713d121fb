/** Installs the toolchain with apt. Only `glasscl setup` and the tests' set-up call this: the library never installs anything. */
import { spawnSync } from "node:child_process";
import { InputError } from "./errors.js";
import { DEBIAN_PACKAGES, LLVM_MAJOR } from "./toolchain.js";

const INSTALL = ["apt-get", "install", "--yes", "--no-install-recommends"];

/** Adding a package source changes whom the machine trusts, so that is left to its owner. */
const FROM_LLVM = `This release's archive has no LLVM ${LLVM_MAJOR}. LLVM's own repository has it:
  wget -qO- https://apt.llvm.org/llvm-snapshot.gpg.key | sudo tee /etc/apt/trusted.gpg.d/llvm.asc >/dev/null
  . /etc/os-release
  echo "deb https://apt.llvm.org/$VERSION_CODENAME/ llvm-toolchain-$VERSION_CODENAME-${LLVM_MAJOR} main" |
    sudo tee /etc/apt/sources.list.d/llvm-${LLVM_MAJOR}.list
  sudo apt-get update && sudo ${[...INSTALL, ...DEBIAN_PACKAGES].join(" ")}`;

function succeedsQuietly(program: string, ...words: string[]): boolean {
  return spawnSync(program, words, { stdio: "ignore" }).status === 0;
}

/** The words that run a command as root, if there is a way to. Without a terminal, sudo cannot ask for a password. */
function rootPrefix(): string[] | undefined {
  if (process.getuid?.() === 0) return ["env"];
  return succeedsQuietly("sudo", ...(process.stdin.isTTY ? ["--version"] : ["-n", "true"]))
    ? ["sudo", "env"]
    : undefined;
}

/** Does nothing without apt or a way to be root: `findToolchain` then says what to install. */
export function installWithApt(packages = DEBIAN_PACKAGES, purpose = `LLVM ${LLVM_MAJOR}, clang and libclc`): void {
  const [program, ...prefix] = (succeedsQuietly("apt-get", "--version") && rootPrefix()) || [];
  if (!program) return;

  const asRoot = (words: string[]) => {
    console.error(`glasscl: running ${program === "sudo" ? "sudo " : ""}${words.join(" ")}`);
    return spawnSync(program, [...prefix, "DEBIAN_FRONTEND=noninteractive", ...words], { stdio: ["inherit", 2, 2] });
  };
  console.error(`glasscl: installing ${purpose}`);
  // One unreachable source fails the update, though the packages may be in another.
  const isUpdated = asRoot(["apt-get", "update", "--quiet", "--error-on=any"]).status === 0;
  if (!packages.every((name) => succeedsQuietly("apt-cache", "show", name))) {
    throw new InputError(isUpdated ? FROM_LLVM : "`apt-get update` failed; mend that and run `glasscl setup` again");
  }
  const install = [...INSTALL, ...packages];
  if (asRoot(install).status !== 0) throw new InputError(`\`${install.join(" ")}\` failed`);
}
