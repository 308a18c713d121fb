/** `npm run bench -- --waiting`: what a running program waits for, on glasscl and on its peers. */
import { parse } from "node:path";
import { printResult } from "../cli/flags.js";
import { InputError, InternalError } from "../support/errors.js";
import { geometricMean } from "../support/statistics.js";
import { trialOf } from "../tools/platform/trial-of.js";
import { openLaunch } from "../tools/subject/open.js";
import { runTrial, withTrialFile } from "./measure.js";
import type { InstalledPeer } from "./peers.js";
import type { Waiting } from "./waiting-trial.js";

const script = "waiting-trial.js";

/** Each column sets one of glasscl's two runs against the best peer's. */
const COLUMNS = [
  { title: "first, empty cache", run: "cold", key: "first" },
  { title: "first, warm cache", run: "warm", key: "first" },
  { title: "changing argument", run: "cold", key: "changing" },
  { title: "empty launch", run: "cold", key: "empty" },
] as const;

const formatLine = (name: string, cells: string[]) => name.padEnd(16) + cells.map((cell) => cell.padStart(26)).join("");

export async function benchWaiting(
  paths: string[],
  peers: Record<string, InstalledPeer>,
  flags: { seconds: number; json?: boolean },
) {
  if (Object.keys(peers).length === 0) throw new InputError("--waiting gives ratios, so it needs a peer");
  const rows: { name: string; ratios: (number | undefined)[] }[] = [];
  const print = flags.json ? console.error : console.log;
  print(
    formatLine(
      "ms, best peer's",
      COLUMNS.map(({ title }) => title),
    ),
  );
  for (const path of paths) {
    const { name } = parse(path);
    const trial = trialOf(await openLaunch(path), flags.seconds);
    const { theirs, ...ours } = withTrialFile(trial, (file) => {
      const run = (label: string, peer?: InstalledPeer) =>
        runTrial<Waiting>(file, `${name} on ${label}`, peer, { script, cache: `${file}.cache` });
      return { cold: run("glasscl"), warm: run("glasscl"), theirs: Object.entries(peers).map((peer) => run(...peer)) };
    });
    if (!ours.cold || !ours.warm) throw new InternalError(`${name} failed`);
    const cells = COLUMNS.map(({ run, key }) => {
      const [own, best] = [ours[run]?.[key], Math.min(...theirs.flatMap((peer) => peer?.[key] ?? []))];
      const milliseconds = [own ?? 0, best].map((time) => (time * 1e3).toPrecision(3)).join(" ");
      return own === undefined ? undefined : { ratio: best / own, text: `${milliseconds} ${(best / own).toFixed(2)}x` };
    });
    print(
      formatLine(
        name,
        cells.map((cell) => cell?.text ?? ""),
      ),
    );
    rows.push({ name, ratios: cells.map((cell) => cell?.ratio) });
  }
  const columns = COLUMNS.map(({ title }, column) => {
    const all = rows.flatMap(({ ratios }) => ratios[column] ?? []);
    return { title, mean: geometricMean(all), worst: Math.min(...all) };
  });
  const summary = (name: string, key: "mean" | "worst") =>
    formatLine(
      name,
      columns.map((column) => `${column[key].toFixed(2)}x`),
    );
  printResult(flags, { columns, rows }, () => `${summary("geometric mean", "mean")}\n${summary("worst", "worst")}`);
}
