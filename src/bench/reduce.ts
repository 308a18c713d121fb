/** `npm run bench:reduce`: `glasscl reduce` beside C-Vise and llvm-reduce, on planted bugs. docs/reduce.md has the method. */
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { join as joinWords, quote } from "shlex";
import { runCommandLine } from "../cli/command-line.js";
import { typedFlag } from "../cli/flags.js";
import { InputError } from "../support/errors.js";
import { PACKAGE_ROOT } from "../support/folders.js";
import { choice } from "../support/option-types.js";
import { Scratch } from "../support/scratch.js";
import { findToolchain } from "../support/toolchain.js";
import { tokenise } from "../tools/reduce/source/tokens.js";
import { endTree } from "../tools/sandbox/watchdog.js";

/** A bug with a `tier` is a wrong result there. Any other is a failure of the pass, whose message `says` this. */
interface Bug {
  name: string;
  kernel: string;
  pass: string;
  says?: string;
  tier?: string;
}

/** One input, our words for it, and the body of the script that a user would give the peer, in which `$1` is a candidate. */
interface Contest {
  form: "source" | "ir";
  words: string[];
  script: string;
}

const PLANTED = join(PACKAGE_ROOT, "bench/planted");
const GLASSCL = [process.execPath, join(PACKAGE_ROOT, "dist/cli/main.js")];
/** How many times our time a peer must take. It is stopped somewhat later, which proves the ratio as a lower bound. */
const RATIOS = { source: { goal: 3, stop: 3.3 }, ir: { goal: 1, stop: 1.5 } };
/** The longest that a timer can wait, near enough. */
const ENDLESS_SECONDS = 2e6;
const JOBS = `${availableParallelism()}`;

function contestsOf({ name, kernel, pass, says, tier }: Bug): Contest[] {
  const [glasscl, plugin] = [joinWords(GLASSCL), ["--plugin", join(PLANTED, "plugins", `${name}.js`)]];
  if (says) {
    const flags = [...plugin, "--passes", pass, "--time-limit", "1"];
    // Without the pass's name, C-Vise strays from a segmentation fault in the pass to one in clang.
    const sought = quote(`error: ${pass} .*${says}`);
    const script = `${glasscl} opt "$1" ${joinWords(flags)} -o /dev/null 2>&1 | grep -qz ${sought}`;
    return [
      { form: "source", words: [`${kernel}.cl`, ...flags], script },
      { form: "ir", words: [`${kernel}.ll`, ...flags], script },
    ];
  }
  const { args } = JSON.parse(readFileSync(join(PLANTED, `${kernel}.json`), "utf8"));
  const outputs = Object.keys(args).filter((key) => args[key].output);
  const run = (folder: string) =>
    `${glasscl} run ${kernel}.json --timeout 1 --cache-size 0 ${outputs.map((key) => `--save ${key}=${folder}/${key}`).join(" ")}`;
  const script = [
    `cp ${quote(join(PLANTED, `${kernel}.json`))} .`,
    `${run("right")} --tier scalar`,
    `${run("wrong")} --tier ${tier} ${joinWords(plugin)}`,
    "! diff -rq right wrong",
    `${glasscl} check ${kernel}.json --timeout 2 --cache-size 0`,
  ];
  return [{ form: "source", words: [`${kernel}.json`, ...plugin], script: script.join(" &&\n") }];
}

async function time([program = "", ...words]: string[], cwd: string, cap = ENDLESS_SECONDS) {
  const started = performance.now();
  const child = spawn(program, words, {
    cwd,
    env: { ...process.env, TMPDIR: cwd },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const complaints = child.stderr.toArray();
  const stop = () => endTree(child);
  const timer = setTimeout(stop, cap * 1000);
  const interrupt = () => process.exit(130);
  process.on("exit", stop).on("SIGINT", interrupt);
  const [status] = await once(child, "exit");
  process.off("exit", stop).off("SIGINT", interrupt);
  clearTimeout(timer);
  const seconds = (performance.now() - started) / 1000;
  if (status !== 0 && seconds < cap)
    throw new InputError(`${joinWords([program, ...words])} failed:\n${(await complaints).join("")}`);
  return { seconds, isCapped: status !== 0 };
}

/** Neither comments nor layout count. */
function tokensIn(path: string): number {
  const text = readFileSync(path, "utf8");
  if (path.endsWith(".cl")) return tokenise(text).length;
  return tokenise(text.replace(/^(;|source_filename).*| ; .*/gm, "").replaceAll("#", "")).length;
}

async function hold(bug: Bug, { form, words, script }: Contest, root: string, finish: boolean) {
  const input = `${bug.kernel}.${form === "ir" ? "ll" : "cl"}`;
  const prepare = (side: string) => {
    const folder = join(root, `${bug.name}-${form}-${side}`);
    mkdirSync(folder);
    for (const file of [`${bug.kernel}.cl`, `${bug.kernel}.json`])
      copyFileSync(join(PLANTED, file), join(folder, file));
    if (form === "ir")
      spawnSync(process.execPath, [...GLASSCL.slice(1), "opt", `${bug.kernel}.cl`, "-o", input], { cwd: folder });
    // C-Vise gives no argument, and runs the script beside a candidate of the input's name.
    writeFileSync(join(folder, "test.sh"), `#!/bin/sh\nset -- "\${1:-${input}}"\n${script}\n`, { mode: 0o755 });
    return folder;
  };
  const [here, there] = [prepare("ours"), prepare("peer")];
  const before = tokensIn(join(here, input));
  const result = `result.${form === "ir" ? "ll" : "cl"}`;
  const ours = await time([...GLASSCL, "reduce", ...words, "-o", result, "--jobs", JOBS], here);
  const peer =
    form === "ir"
      ? [join(findToolchain().binDirectory, "llvm-reduce"), input, "--test=./test.sh", `-j=${JOBS}`, "-o", result]
      : ["cvise", "--n", JOBS, "--tidy", "--skip-key-off", "./test.sh", input];
  const theirs = await time(peer, there, finish ? undefined : RATIOS[form].stop * ours.seconds);
  const left = [result, input].map((file) => join(there, file)).find(existsSync) ?? "";
  const over = theirs.isCapped ? ">" : "";
  const [ratio, tokens, peerTokens] = [theirs.seconds / ours.seconds, tokensIn(join(here, result)), tokensIn(left)];
  const isMet = ratio >= RATIOS[form].goal && tokens <= peerTokens;
  if (!isMet) process.exitCode = 1;
  return [
    ...[bug.name, form, `${before}`, ours.seconds.toFixed(1), `${tokens}`],
    ...[over + theirs.seconds.toFixed(1), `${peerTokens}`, `${over}${ratio.toFixed(1)}x`, isMet ? "met" : "missed"],
  ];
}

async function bench(
  names: string[],
  { finish = false, form }: { finish?: boolean; form?: Contest["form"] },
): Promise<void> {
  const all: Bug[] = JSON.parse(readFileSync(join(PLANTED, "bugs.json"), "utf8"));
  const unknown = names.find((name) => !all.some((bug) => bug.name === name));
  if (unknown)
    throw new InputError(`there is no bug ${unknown}; the bugs are ${all.map(({ name }) => name).join(", ")}`);
  if (form !== "ir" && spawnSync("cvise", ["--version"]).error) {
    throw new InputError("C-Vise is not installed: apt-get install cvise, or pass --form ir");
  }
  const scratch = new Scratch("bench");
  process.on("exit", () => scratch[Symbol.dispose]());
  const print = ([name = "", ...cells]: string[]) =>
    console.log(name.padEnd(20) + cells.map((cell) => cell.padStart(12)).join(""));
  print(["", "form", "tokens", "glasscl s", "tokens", "peer s", "tokens", "speed-up", "goal"]);
  for (const bug of all.filter(({ name }) => names.length === 0 || names.includes(name))) {
    for (const contest of contestsOf(bug))
      if ((form ?? contest.form) === contest.form) print(await hold(bug, contest, scratch.folder, finish));
  }
}

await runCommandLine(() =>
  new Command("npm run bench:reduce --")
    .description("Time glasscl reduce against C-Vise on source and llvm-reduce on IR.")
    .argument("[bugs...]", "names from bench/planted/bugs.json (default: all)")
    .option("--finish", "let each peer run to its end, and not only until the ratio is proved")
    .addOption(typedFlag("form", choice(["source", "ir"]), "only this form of input"))
    .exitOverride()
    .action(bench)
    .parseAsync(),
);
