/** `npm run bench:programs`: hashcat, CLBlast and darktable on glasscl's driver and on its peers. */
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { runCommandLine } from "../cli/command-line.js";
import { typedFlag } from "../cli/flags.js";
import { buildIcdFile } from "../driver/link/stub.js";
import { InputError, present } from "../support/errors.js";
import { integer } from "../support/option-types.js";
import { geometricMean } from "../support/statistics.js";
import { formatTable } from "../support/terminal.js";
import { openDarktable } from "./darktable.js";
import { Home } from "./homes.js";
import { choosePeers, PEERS } from "./peers.js";

/** `speed` is in the program's own unit, and `seconds` is the whole command's time. */
type Run = () => { speed: number; seconds: number };

function figure(pattern: RegExp, output: string): number {
  const found = pattern.exec(output);
  if (!found) throw new InputError(`nothing matches ${pattern} in:\n${output}`);
  return Number(found[1]);
}

const hashcat =
  (mode: string) =>
  (home: Home): Run =>
  () => {
    const { output, seconds } = home.run("hashcat", ["-b", "-D", "1", "-m", mode, "--force", "--machine-readable"]);
    return { speed: figure(/^1:.*:(\d+)$/m, output) / 1e6, seconds };
  };

const PICTURE = [3000, 2000] as const;

const PROGRAMS: Record<string, { unit: string; open(home: Home): Run }> = {
  "hashcat-0": { unit: "MH/s", open: hashcat("0") },
  "hashcat-1400": { unit: "MH/s", open: hashcat("1400") },
  "hashcat-1700": { unit: "MH/s", open: hashcat("1700") },
  sgemm: {
    unit: "GFLOPS",
    open: (home) => () => {
      const { output, seconds } = home.run(process.execPath, [
        fileURLToPath(new URL("sgemm-trial.js", import.meta.url)),
      ]);
      return { speed: figure(/([\d.]+) GFLOPS/, output), seconds };
    },
  },
  darktable: {
    unit: "Mpixel/s",
    open(home) {
      const exportPicture = openDarktable(home, ...PICTURE);
      return () => {
        const { output, seconds } = exportPicture();
        if (!/`demosaic' on GPU/.test(output)) throw new InputError(`darktable did not use the device:\n${output}`);
        const pipeline = figure(/pixel pipeline processing took ([\d.]+) secs/, output);
        return { speed: (PICTURE[0] * PICTURE[1]) / 1e6 / pipeline, seconds };
      };
    },
  },
};

/** The platforms take turns, so that a slow spell of the machine falls on all alike. */
function takeTurns(open: (home: Home) => Run, platforms: Record<string, Home["platform"]>, rounds: number) {
  const homes = Object.entries(platforms).map(([label, platform]) => ({ label, home: new Home(platform) }));
  try {
    const entrants = homes.map(({ label, home }) => {
      const run = open(home);
      return { label, run, cold: run(), warm: [] as ReturnType<Run>[] };
    });
    for (let round = 0; round < rounds; round++) for (const { run, warm } of entrants) warm.push(run());
    return entrants.map(({ label, cold, warm }) => {
      const speed = Math.max(...warm.map(({ speed }) => speed));
      return { label, figures: [speed, cold.speed, Math.min(...warm.map(({ seconds }) => seconds)), cold.seconds] };
    });
  } finally {
    for (const { home } of homes) home[Symbol.dispose]();
  }
}

function bench(names: string[], flags: { peers: string | false; rounds: number }): void {
  const platforms = { glasscl: { icd: buildIcdFile(), environment: {} }, ...choosePeers(flags.peers) };
  const ratios: number[] = [];
  for (const name of names.length > 0 ? names : Object.keys(PROGRAMS)) {
    const program = PROGRAMS[name];
    if (!program) throw new InputError(`there is no program "${name}"; there are ${Object.keys(PROGRAMS).join(", ")}`);
    const rows = takeTurns(program.open, platforms, flags.rounds);
    const [ours, ...theirs] = rows.map(({ figures }) => present(figures[0]));
    if (theirs.length > 0) ratios.push(present(ours) / Math.max(...theirs));
    const cells = rows.map(({ label, figures }) => [label, ...figures.map((value) => value.toFixed(1))]);
    console.log(formatTable([[name, program.unit, "cold", "seconds", "cold"], ...cells], "lrrrr"));
    if (theirs.length > 0) console.log(`${ratios.at(-1)?.toFixed(2)}x the best peer\n`);
  }
  if (ratios.length > 1) console.log(`geometric mean ${geometricMean(ratios).toFixed(2)}x`);
}

await runCommandLine(() =>
  new Command("npm run bench:programs --")
    .description("Time real OpenCL programs with empty caches, and then from their own.")
    .argument("[programs...]", `any of ${Object.keys(PROGRAMS).join(", ")} (default: all)`)
    .addOption(typedFlag("rounds", integer(1, 100), "runs after the cold one, of which the best counts").default(3))
    .option("--peers <NAMES>", "the peers, with commas between", Object.keys(PEERS).join(","))
    .option("--no-peers", "time glasscl alone")
    .exitOverride()
    .action(bench)
    .parseAsync(),
);
