/** `npm run bench:driver`: the cost of launches and transfers through the ICD loader, on glasscl and on its peers. */
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { buildIcdFile } from "../driver/link/stub.js";
import { present } from "../support/errors.js";
import { formatTable } from "../support/terminal.js";
import { findOrInstall, type InstalledPeer, PEERS } from "./peers.js";

const ROUNDS = 3;

function runTrial({ loader, icd, environment }: InstalledPeer): Record<string, number> {
  const script = fileURLToPath(new URL("driver-trial.js", import.meta.url));
  const env = { ...process.env, ...environment, OCL_ICD_VENDORS: icd };
  return JSON.parse(execFileSync(process.execPath, [script, loader], { env, encoding: "utf8" }));
}

const [pocl, intel] = [findOrInstall(present(PEERS.pocl)), findOrInstall(present(PEERS.intel))];
const platforms = { glasscl: { loader: intel.loader, icd: buildIcdFile(), environment: {} }, pocl, intel };

const rounds = Array.from({ length: ROUNDS }, () => Object.values(platforms).map(runTrial));
const rows = Object.keys(present(rounds[0]?.[0])).map((name) => [
  name,
  ...Object.keys(platforms).map((_, platform) =>
    Math.min(...rounds.map((round) => present(round[platform]?.[name]))).toFixed(1),
  ),
]);
console.log(formatTable([["microseconds", ...Object.keys(platforms)], ...rows]));
