/** Everything that differs between host platforms. Another platform is another row. */
import { InputError } from "./errors.js";

export interface Host {
  triple: string;
  /** The name of the back end in LLVM's C API, as in `LLVMInitializeX86Target`. */
  backEnd: string;
  /** The file name of LLVM's shared library, given `major.minor`. */
  libLLVMName(version: string): string;
  /** The folder in `/usr/lib` where Debian keeps shared libraries. */
  libraryFolder: string;
  sharedLibrarySuffix: string;
  /** Where the ICD loader looks for platforms. */
  vendorsFolder: string;
}

const HOSTS: Record<string, Host> = {
  "linux-x64": {
    triple: "x86_64-unknown-linux-gnu",
    backEnd: "X86",
    libLLVMName: (version) => `libLLVM.so.${version}`,
    libraryFolder: "x86_64-linux-gnu",
    sharedLibrarySuffix: ".so",
    vendorsFolder: "/etc/OpenCL/vendors",
  },
};

export function findHost(): Host {
  const platform = `${process.platform}-${process.arch}`;
  const host = HOSTS[platform];
  if (!host) throw new InputError(`glasscl runs on ${Object.keys(HOSTS).join(", ")}; this machine is ${platform}`);
  return host;
}
