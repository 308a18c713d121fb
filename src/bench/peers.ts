/** The other CPU implementations of OpenCL, installed from conda-forge when they are first wanted; and the GPU's peer. */
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../support/errors.js";
import { cacheHome } from "../support/folders.js";
import { findHost } from "../support/host.js";
import { NVCC } from "../tools/platform/trial.js";

interface Peer {
  package: string;
  version: string;
  icd: string;
  environment?: Record<string, string>;
  lacksPipesAndQueues?: boolean;
}

const INTEL = { package: "intel-opencl-rt", version: "2026.2", icd: "intel-ocl-cpu.icd" };

/** Results are compared with those of the last peer that ran. */
export const PEERS: Record<string, Peer> = {
  pocl: { package: "pocl-cpu", version: "7.1", icd: "pocl.icd", lacksPipesAndQueues: true },
  // Forced to 16 lanes, it is faster on some kernels.
  intel16: { ...INTEL, environment: { CL_CONFIG_CPU_VECTORIZER_MODE: "16" } },
  intel: INTEL,
};

export interface InstalledPeer extends Pick<Peer, "lacksPipesAndQueues"> {
  /** The ICD loader that came with the peer, or `NVCC`. */
  loader: string;
  icd?: string;
  environment: Record<string, string>;
}

function install(peer: Peer, prefix: string): void {
  const wanted = `${peer.package}=${peer.version}`;
  const installer = ["micromamba", "mamba", "conda"].find((name) => spawnSync(name, ["--version"]).status === 0);
  if (!installer) {
    throw new InputError(
      `${wanted} comes from conda-forge, which needs micromamba, mamba or conda; or pass --no-peers`,
    );
  }
  console.error(`installing ${wanted} from conda-forge into ${prefix}`);
  const words = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge", wanted];
  if (spawnSync(installer, words, { stdio: ["ignore", 2, 2] }).status !== 0) {
    throw new InputError(`${installer} could not install ${wanted}; pass --no-peers to go on without it`);
  }
}

export function findOrInstall(peer: Peer): InstalledPeer {
  const prefix = join(cacheHome(), "opencl-peers", peer.package);
  const icd = join(prefix, "etc/OpenCL/vendors", peer.icd);
  if (!existsSync(icd)) install(peer, prefix);
  const libraries = join(prefix, "lib");
  return {
    ...peer,
    loader: join(libraries, "libOpenCL.so.1"),
    icd,
    environment: { ...peer.environment, LD_LIBRARY_PATH: libraries },
  };
}

/** `names` has commas between. */
export function choosePeers(names: string | false) {
  const chosen = (names ? names.split(",") : []).map((name) => {
    const peer = PEERS[name];
    if (!peer) throw new InputError(`there is no peer "${name}"; the peers are ${Object.keys(PEERS).join(", ")}`);
    return [name, findOrInstall(peer)] as const;
  });
  return Object.fromEntries(chosen);
}

/** NVIDIA's own OpenCL, or else nvcc. */
export function findGpuPeer(): Record<string, InstalledPeer> {
  const icd = join(findHost().vendorsFolder, "nvidia.icd");
  if (existsSync(icd)) return { nvidia: { loader: "libOpenCL.so.1", icd, environment: {} } };
  if (spawnSync("nvcc", ["--version"]).status === 0) return { nvcc: { loader: NVCC, environment: {} } };
  throw new InputError(`there is neither ${icd} nor nvcc to compare with; pass --no-peers`);
}
