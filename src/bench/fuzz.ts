/** `npm run fuzz`: the differential fuzzer's command line. docs/fuzzing.md is its manual. */
import { resolve } from "node:path";
import { Command } from "commander";
import { runCommandLine } from "../cli/command-line.js";
import { addJsonFlag, addOptionFlags, type JsonFlag, optionsOf, printResult, typedFlag } from "../cli/flags.js";
import { InternalError, present } from "../support/errors.js";
import { choice, integer, path } from "../support/option-types.js";
import type { Options } from "../support/options.js";
import { count, formatTable } from "../support/terminal.js";
import { type Campaign, type Finding, runCampaign, Tally } from "../tools/fuzz/campaign.js";
import { type Judging, judge } from "../tools/fuzz/judge.js";
import { runOnPeer } from "./measure.js";
import { findOrInstall, PEERS } from "./peers.js";

type Flags = JsonFlag & Options & Omit<Campaign, keyof Judging> & { peer?: string; sample?: boolean };

const PROGRESS_KERNELS = 100;
const SHOWN_BLOCKS = 6;

/** npm runs a script in the package's folder, and says where the user was. */
const fromUser = (given: string) => resolve(process.env.INIT_CWD ?? ".", given);

function peerNamed(name: string): Judging["peer"] {
  const peer = findOrInstall(present(PEERS[name]));
  return (launch) => {
    const results = runOnPeer(launch, name, peer);
    if (!results) throw new InternalError(`${name} could not run the kernel`);
    return results;
  };
}

function describeFinding({ path, variant, detail, reduced }: Finding): string {
  const found = `${path}: ${variant}: ${detail.trim().split("\n").slice(0, 8).join("\n  ")}`;
  return reduced
    ? `${found}\n  reduced${reduced.pass ? `, with ${reduced.pass} to blame` : ""}: ${reduced.command}`
    : found;
}

function describeTally({ kernels, failed, blocks, refusals }: Tally): string {
  const byCount = (counts: Record<string, number>) => Object.entries(counts).sort(([, a], [, b]) => b - a);
  const rows = Object.entries(blocks).map(([variant, counts]) => {
    const total = Object.values(counts).reduce((sum, some) => sum + some);
    const commonest = byCount(counts).map(([block, some]) => `${block} (${some})`);
    return [variant, `${total}`, `${total - (counts["1×1×1"] ?? 0)}`, commonest.slice(0, SHOWN_BLOCKS).join(", ")];
  });
  return [
    formatTable([["code", "ran", "vectorised", "commonest lanes×vectors×rows"], ...rows], "lrr"),
    ...byCount(refusals).map(([reason, some]) => `scalar in ${count(some, "kernel")}: ${reason}`),
    `${count(kernels, "kernel")}, ${failed} failed`,
  ].join("\n");
}

async function replay(paths: string[], judging: Judging): Promise<Tally> {
  const tally = new Tally();
  for (const path of paths.map(fromUser)) {
    const verdict = await judge(path, judging);
    tally.add(verdict);
    if (verdict.failure) tally.findings.push({ ...verdict.failure, path });
  }
  for (const finding of tally.findings) console.error(describeFinding(finding));
  return tally;
}

function showProgress({ kernels, failed }: Tally, finding?: Finding): void {
  if (finding) console.error(describeFinding(finding));
  if (kernels % PROGRESS_KERNELS === 0) console.error(`${count(kernels, "kernel")} so far, ${failed} failed`);
}

async function fuzz(paths: string[], flags: Flags): Promise<void> {
  const judging = {
    options: optionsOf(flags),
    sample: flags.sample,
    peer: flags.peer ? peerNamed(flags.peer) : undefined,
  };
  const campaign = {
    ...flags,
    ...judging,
    out: fromUser(flags.out),
    platform: flags.peer && findOrInstall(present(PEERS[flags.peer])).icd,
  };
  const tally = await (paths.length > 0 ? replay(paths, judging) : runCampaign(campaign, showProgress));
  printResult(flags, tally, describeTally);
  if (tally.failed > 0) process.exitCode = 1;
}

await runCommandLine(() =>
  addOptionFlags(addJsonFlag(new Command("npm run fuzz --")), ["cpu", "threads"])
    .description("Compare the scalar code of random kernels with every other code that glasscl makes for them.")
    .argument("[launches...]", "launch files to judge, in place of random kernels")
    .addOption(typedFlag("count", integer(1, 1e9), "how many kernels").default(100))
    .addOption(typedFlag("seed", integer(0, 2 ** 48), "the first kernel's number").default(1))
    .addOption(typedFlag("peer", choice(Object.keys(PEERS)), "use integer kernels, and compare with this peer too"))
    .option("--sample", "judge one tuned code of each kernel, in place of all, without verifying the IR")
    .addOption(typedFlag("out", path("DIR"), "where failing cases are saved").default("fuzz-failures"))
    .addOption(typedFlag("shrinkSeconds", integer(0, 1e6), "how long to shrink each failing kernel").default(60))
    .addOption(typedFlag("failures", integer(1, 1e6), "stop after saving this many cases").default(10))
    .exitOverride()
    .action(fuzz)
    .parseAsync(),
);
