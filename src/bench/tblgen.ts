/** `npm run bench:tblgen`: how long `glasscl tblgen --why` takes, in plain runs of the generator. */
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { runCommandLine } from "../cli/command-line.js";
import { InternalError } from "../support/errors.js";
import { PACKAGE_ROOT } from "../support/folders.js";
import { median } from "../support/statistics.js";
import { formatSeconds, formatTable } from "../support/terminal.js";
import { surveyToolchain } from "../support/toolchain.js";
import { findProgram } from "../tools/tblgen/invocation.js";

const INCLUDE = join(surveyToolchain().prefix, "include");
const WORDS = ["-gen-op-defs", "-I", INCLUDE, join(INCLUDE, "mlir/Dialect/Arith/IR/ArithOps.td")];
const QUESTIONS = 20;
const PLAIN_RUNS_EACH = 5;
const MOST_PLAIN_RUNS = 50;

function time(program: string, words: string[]): { seconds: number; output: string } {
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync(program, words, { maxBuffer: 2 ** 28 });
  const seconds = (performance.now() - started) / 1000;
  if (status !== 0) throw new InternalError(`${program} failed: ${stderr}`);
  return { seconds, output: stdout.toString() };
}

await runCommandLine(async () => {
  const tool = findProgram("mlir-tblgen");
  const length = time(tool, WORDS).output.split("\n").length - 1;
  const rows = [["line", "plain run", "--why", "experiments", "ratio"]];
  const ratios: number[] = [];
  for (let question = 0; question < QUESTIONS; question++) {
    const line = String(Math.ceil(((question + 0.5) / QUESTIONS) * length));
    const plain = median(Array.from({ length: PLAIN_RUNS_EACH }, () => time(tool, WORDS).seconds));
    const main = join(PACKAGE_ROOT, "dist/cli/main.js");
    const { seconds, output } = time(process.execPath, [main, "tblgen", ...WORDS, "--why", line, "--json"]);
    ratios.push(seconds / plain);
    const runs = String(JSON.parse(output).runs);
    rows.push([line, formatSeconds(plain), formatSeconds(seconds), runs, (seconds / plain).toFixed(1)]);
  }
  const worst = Math.max(...ratios);
  console.log(formatTable(rows, "rrrrr"));
  console.log(
    `\nArithOps.td, ${length} lines: median ${median(ratios).toFixed(1)}, worst ${worst.toFixed(1)} plain runs`,
  );
  if (worst > MOST_PLAIN_RUNS) process.exitCode = 1;
});
