/** `npm run bench`: glasscl beside the other CPU implementations of OpenCL. docs/benchmark.md has the method. */
import { existsSync, readdirSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join, resolve } from "node:path";
import { Command } from "commander";
import { runCommandLine } from "../cli/command-line.js";
import { addJsonFlag, type JsonFlag, printResult, typedFlag } from "../cli/flags.js";
import { openGpu } from "../runtime/cuda/driver.js";
import { CompileError, InputError } from "../support/errors.js";
import { PACKAGE_ROOT } from "../support/folders.js";
import { integer, positiveNumber } from "../support/option-types.js";
import { geometricMean } from "../support/statistics.js";
import { count } from "../support/terminal.js";
import { benchChecker } from "./checker.js";
import { measure, type Row, type Timing } from "./measure.js";
import { choosePeers, findGpuPeer, PEERS } from "./peers.js";
import { benchProfiler } from "./profiler.js";
import { SMALL_LAUNCHES } from "./small-launches.js";
import { benchWaiting } from "./waiting.js";

const WORKLOADS = join(PACKAGE_ROOT, "bench/workloads");

interface Flags extends JsonFlag {
  seconds: number;
  rounds: number;
  peers: string | false;
  profiler?: boolean;
  check?: boolean;
  gpu?: boolean;
  waiting?: boolean;
}

function launchFiles(names: string[]): string[] {
  const workloads = readdirSync(WORKLOADS).flatMap((file) => /^(.*)\.json$/.exec(file)?.[1] ?? []);
  return (names.length > 0 ? names : workloads).map((name) => {
    if (workloads.includes(name)) return join(WORKLOADS, `${name}.json`);
    // npm runs a script in the package's folder, and says where the user was.
    const path = resolve(process.env.INIT_CWD ?? ".", name);
    if (!existsSync(path)) throw new InputError(`"${name}" is no file; the workloads are ${workloads.join(", ")}`);
    return path;
  });
}

/** How many times faster than the best peer glasscl is. A wrong result has no speed. */
function speedUp({ timings: { glasscl, ...peers }, verdict }: Row, key: keyof Omit<Timing, "note">): number[] {
  if (!glasscl || verdict !== "right") return [];
  return [Math.min(...Object.values(peers).flatMap((timing) => timing?.[key] ?? [])) / glasscl[key]];
}

function formatLine(name: string, cells: [time: string, first: string][], ratio: string, note: string): string {
  const columns = cells.map(([time, first]) => time.padStart(11) + first.padStart(6)).join("");
  return `${name.padEnd(16)}${columns}${ratio.padStart(10)}  ${note}`.trimEnd();
}

function formatRow(row: Row): string {
  const milliseconds = (seconds = Number.NaN, digits = 0) => (seconds >= 0 ? (seconds * 1e3).toFixed(digits) : "-");
  const [ratio] = speedUp(row, "seconds");
  return formatLine(
    row.name,
    Object.values(row.timings).map((timing) => [milliseconds(timing?.seconds, 3), milliseconds(timing?.firstSeconds)]),
    ratio ? `${ratio.toFixed(2)}x` : row.verdict === "unchecked" ? "" : row.verdict.toUpperCase(),
    row.timings.glasscl?.note ?? "",
  );
}

function summarise(rows: Row[], gpu?: string) {
  const [ratios = [], firsts = []] = (["seconds", "firstSeconds"] as const).map((key) =>
    rows.flatMap((row) => speedUp(row, key)),
  );
  return {
    machine: gpu ?? `${cpus()[0]?.model}, ${count(availableParallelism(), "core")}`,
    rows,
    meanSeconds: geometricMean(rows.flatMap(({ timings }) => timings.glasscl?.seconds ?? [])),
    againstBestPeer:
      ratios.length > 0
        ? { mean: geometricMean(ratios), worst: Math.min(...ratios), firstResult: geometricMean(firsts) }
        : undefined,
    wrong: rows.filter(({ verdict }) => verdict === "wrong" || verdict === "failed").length,
  };
}

function formatSummary({ machine, rows, meanSeconds, againstBestPeer: against, wrong }: ReturnType<typeof summarise>) {
  const times = (ratio: number) => `${ratio.toFixed(2)}x`;
  const comparison = against
    ? `against the best peer: geometric mean ${times(against.mean)}, worst ${times(against.worst)}, first result ${times(against.firstResult)}`
    : "not compared with a peer";
  const mean = `glasscl: geometric mean ${(meanSeconds * 1e3).toFixed(3)} ms; ${wrong} of ${rows.length} wrong or failed`;
  return ["", machine, mean, comparison].join("\n");
}

async function bench(names: string[], flags: Flags): Promise<void> {
  if (flags.check) return benchChecker(launchFiles(names.length > 0 ? names : Object.keys(SMALL_LAUNCHES)), flags);
  const gpu = flags.gpu ? openGpu() : undefined;
  // Every process that this one starts takes the device from here.
  if (gpu) process.env.GLASSCL_DEVICE = "cuda";
  const paths = launchFiles(names);
  if (flags.profiler) return benchProfiler(paths, flags);
  const peers = gpu && flags.peers ? findGpuPeer() : choosePeers(flags.peers);
  if (flags.waiting) return benchWaiting(paths, peers, flags);
  const print = flags.json ? console.error : console.log;
  const heads = ["glasscl", ...Object.keys(peers)].map((name): [string, string] => [name, "first"]);
  print(formatLine("milliseconds", heads, "speed-up", "lanes×vectors×rows"));
  const rows: Row[] = [];
  for (const path of paths) {
    const row = await measure(path, peers, flags).catch((error) => {
      if (!(gpu && error instanceof CompileError)) throw error;
      print(`left out: ${error.message}`);
    });
    if (!row) continue;
    print(formatRow(row));
    rows.push(row);
  }
  const summary = summarise(rows, gpu?.name);
  printResult(flags, summary, formatSummary);
  if (summary.wrong > 0) process.exitCode = 1;
}

await runCommandLine(() =>
  addJsonFlag(new Command("npm run bench --"))
    .description("Time launch files on glasscl and on its peers, and compare their results.")
    .argument("[launches...]", "names in bench/workloads, or launch files (default: every workload)")
    .addOption(typedFlag("seconds", positiveNumber("SECONDS"), "how long to warm up, and then to time").default(0.3))
    .addOption(typedFlag("rounds", integer(1, 100), "take turns this many times, and keep the best").default(1))
    .option("--peers <NAMES>", "the peers, with commas between", Object.keys(PEERS).join(","))
    .option("--no-peers", "time glasscl alone")
    .option("--gpu", "time the cuda device, beside NVIDIA's OpenCL or else nvcc")
    .option("--waiting", "measure first results, empty launches and changing arguments instead")
    .option("--profiler", "measure the cost and the truth of glasscl profile instead")
    .option("--check", "measure glasscl check beside Oclgrind instead")
    .exitOverride()
    .action(bench)
    .parseAsync(),
);
