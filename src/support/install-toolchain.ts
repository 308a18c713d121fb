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

/**
 * Installs those of the packages that the archive has, and gives the others. Without apt or a way to be root it does
 * nothing, and gives undefined.
 */
export function installWithApt(packages: string[], purpose: string): string[] | undefined {
  const [program, ...prefix] = (succeedsQuietly("apt-get", "--version") && rootPrefix()) || [];
  if (!program) return undefined;

  const asRoot = (words: string[]) => {
    console.error(`glasscl: running ${program === "sudo" ? "sudo " : ""}${words.join(" ")}`);
    const all = [...prefix, "DEBIAN_FRONTEND=noninteractive", ...words];
    return spawnSync(program, all, { stdio: ["inherit", 2, 2] }).status === 0;
  };
  console.error(`glasscl: installing ${purpose}`);
  // One unreachable source fails the update, though the packages may be in another.
  const isUpdated = asRoot(["apt-get", "update", "--quiet", "--error-on=any"]);
  // A name that is only virtual prints nothing.
  const known = packages.filter((name) => spawnSync("apt-cache", ["show", name]).stdout?.length > 0);
  if (!isUpdated && known.length === 0) throw new InputError("`apt-get update` failed; mend that and try again");
  const install = [...INSTALL, ...known];
  if (known.length > 0 && !asRoot(install)) throw new InputError(`\`${install.join(" ")}\` failed`);
  return packages.filter((name) => !known.includes(name));
}

/** Where it can do nothing, `findToolchain` says what to install. */
export function installToolchain(): void {
  const lacking = installWithApt(DEBIAN_PACKAGES, `LLVM ${LLVM_MAJOR}, clang and libclc`);
  if (lacking?.length) throw new InputError(FROM_LLVM);
}
