/** `npm run bench -- --profiler`: what `glasscl profile` costs beside `glasscl run`, and how true its figures are. */
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join, parse } from "node:path";
import { type JsonFlag, printResult } from "../cli/flags.js";
import { PACKAGE_ROOT } from "../support/folders.js";
import { Scratch } from "../support/scratch.js";
import { geometricMean, sum } from "../support/statistics.js";
import { formatShare, formatTable } from "../support/terminal.js";
import type { Profile } from "../tools/profile/summarise.js";
import { readSubject } from "../tools/subject/open.js";

function measureProfiler(path: string, rounds: number) {
  using scratch = new Scratch("bench");
  const cache = scratch.folder;
  const command = (...words: string[]): { wall: number; result: Profile } => {
    const started = performance.now();
    const all = [join(PACKAGE_ROOT, "dist/cli/main.js"), ...words, path, "--json", "--cache-dir", cache];
    const printed = execFileSync(process.execPath, all, { encoding: "utf8", maxBuffer: 2 ** 30 });
    return { wall: (performance.now() - started) / 1000, result: JSON.parse(printed) };
  };
  const cold = (name: string) => {
    rmSync(cache, { recursive: true, force: true });
    return command(name).wall;
  };
  const first = { run: cold("run"), profile: cold("profile") };
  const turns = Array.from({ length: rounds }, () => ({
    run: command("run"),
    profile: command("profile"),
    hot: command("run", "--hot"),
  }));
  const least = (read: (turn: (typeof turns)[number]) => number) => Math.min(...turns.map(read));
  const { source } = readSubject(path);
  return {
    name: parse(path).name,
    first,
    again: { run: least(({ run }) => run.wall), profile: least(({ profile }) => profile.wall) },
    timeRatio: least(({ profile }) => profile.result.seconds) / least(({ hot }) => hot.result.seconds),
    onLines: least(({ profile }) => sum(profile.result.lines.map(({ file, share }) => (file === source ? share : 0)))),
    borrowed: least(({ profile }) => profile.result.borrowedShare),
  };
}

export function benchProfiler(paths: string[], flags: JsonFlag & { rounds: number }): void {
  const rows = paths.map((path) => measureProfiler(path, flags.rounds));
  const meanCost = (key: "first" | "again") => geometricMean(rows.map((row) => row[key].profile / row[key].run));
  const result = { rows, cost: { first: meanCost("first"), again: meanCost("again") } };
  printResult(flags, result, ({ cost }) => {
    const heads = [
      "seconds",
      "first run",
      "profile",
      "cached run",
      "profile",
      "time ÷ unprofiled",
      "on lines",
      "borrowed",
    ];
    const cells = rows.map(({ name, first, again, timeRatio, onLines, borrowed }) => [
      name,
      ...[first.run, first.profile, again.run, again.profile, timeRatio].map((value) => value.toFixed(2)),
      ...[onLines, borrowed].map((share) => formatShare(share)),
    ]);
    const means = `${cost.first.toFixed(2)}x with an empty cache, ${cost.again.toFixed(2)}x with a full one`;
    return `${formatTable([heads, ...cells], "lrrrrrrr")}\n\nprofile ÷ run, geometric mean: ${means}`;
  });
}
