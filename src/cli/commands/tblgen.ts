/** `glasscl tblgen`: says which TableGen definitions made which generated lines. */
import { existsSync, readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { type Command, Option } from "commander";
import { InputError } from "../../support/errors.js";
import { writeOutput } from "../../support/files.js";
import { choice } from "../../support/option-types.js";
import { Progress } from "../../support/progress.js";
import { suggest } from "../../support/suggest.js";
import { count } from "../../support/terminal.js";
import { renderPage } from "../../tools/page/page.js";
import { buildPage } from "../../tools/tblgen/build-page.js";
import { DEBUGGERS, type DebuggerName, debug } from "../../tools/tblgen/debug.js";
import {
  chooseTool,
  describeInvocation,
  findProgram,
  type Invocation,
  readArguments,
  runOrFail,
} from "../../tools/tblgen/invocation.js";
import { recoverFromLog, recoverFromNinja } from "../../tools/tblgen/recover-invocation.js";
import { reportWhat, reportWhy } from "../../tools/tblgen/report.js";
import { Tracer } from "../../tools/tblgen/tracer.js";
import { addJsonFlag, type JsonFlag, printResult, typedFlag } from "../flags.js";

interface Flags extends JsonFlag {
  why?: string;
  what?: string;
  html?: string | true;
  tool?: string;
  log?: string;
  debug?: boolean;
  debugger?: DebuggerName;
}

const MOST_OTHER_MATCHES = 12;

/** `generated` is there when the command was recovered from a build. */
async function findInvocation(words: string[], { tool, log }: Flags): Promise<Invocation & { generated?: string }> {
  const [first] = words;
  if (!first && !log)
    throw new InputError("give the generator's arguments, or a generated file; see glasscl tblgen --help");
  const isGeneratedFile = words.length === 1 && first && !first.startsWith("-") && !first.endsWith(".td");
  if (log && words.length > 0 && !isGeneratedFile) throw new InputError("with --log, name only the generated file");
  const recovered = log ? recoverFromLog(log, first) : isGeneratedFile ? await recoverFromNinja(first) : undefined;
  if (recovered)
    return { ...recovered, tool: tool ? findProgram(tool) : findProgram(recovered.tool, recovered.folder) };
  return { tool: tool ? findProgram(tool) : await chooseTool(words), arguments: words, folder: process.cwd() };
}

function findLine(query: string, lines: string[]): number {
  if (/^\d+$/.test(query)) {
    if (lines[Number(query) - 1] !== undefined) return Number(query);
    throw new InputError(`there is no line ${query}: the output has ${count(lines.length, "line")}`);
  }
  const [first, ...others] = lines.flatMap((text, index) => (text.includes(query) ? [index + 1] : []));
  if (!first) throw new InputError(`no generated line contains ${JSON.stringify(query)}`);
  const listed = `${others.slice(0, MOST_OTHER_MATCHES).join(", ")}${others.length > MOST_OTHER_MATCHES ? ", …" : ""}`;
  if (others.length > 0) console.error(`The text is also on ${count(others.length, "later line")}: ${listed}`);
  return first;
}

async function answer(invocation: Invocation, flags: Flags): Promise<void> {
  const { why, what, html } = flags;
  // `--html Ops.td` would otherwise take the input for the page's name.
  if (typeof html === "string" && !/\.html?$/i.test(html))
    throw new InputError(`--html needs a name that ends in .html, not ${html}`);
  const { input, output } = readArguments(invocation);
  using progress = new Progress();
  using tracer = await Tracer.open(invocation, (text) => progress.show(text));
  const written = output && resolve(invocation.folder, output);
  if (written && existsSync(written) && !readFileSync(written).equals(tracer.output)) {
    console.error(
      `warning: ${output} differs from what the generator prints now; line numbers are those of the latter`,
    );
  }

  const [name = "", field] = what?.split(/\.(?=\w+$)/) ?? [];
  const asked =
    why !== undefined
      ? tracer.why(findLine(why, tracer.lines))
      : what !== undefined
        ? tracer.what(name, field)
        : tracer.everything();
  const trace = await asked;
  progress.clear();
  if (html) {
    const page = buildPage(trace, tracer.lines, tracer.sources, basename(output ?? "generated"));
    const path = html === true ? `${basename(input, ".td")}.html` : html;
    writeOutput(path, renderPage(page));
    console.error(`Wrote ${path}`);
  }
  if (flags.json || !html) printResult(flags, trace, () => (what ? reportWhat(trace, what) : reportWhy(trace)));
}

async function act(words: string[], flags: Flags): Promise<void> {
  const { generated, ...invocation } = await findInvocation(words, flags);
  if (flags.debug || flags.debugger) process.exitCode = await debug(invocation, flags.debugger ?? "gdb");
  else if ((flags.why ?? flags.what ?? flags.html ?? flags.json) !== undefined) await answer(invocation, flags);
  else if (generated) console.log(describeInvocation(invocation));
  else {
    const { output, diagnostics } = await runOrFail(invocation);
    process.stderr.write(diagnostics);
    process.stdout.write(output);
  }
}

/** A flag that is not ours goes to the generator, so only its complaint shows that one of ours was mistyped. */
function suggestOwnFlag(error: unknown, command: Command): never {
  if (!(error instanceof InputError)) throw error;
  const [, flag] = /Unknown command line argument '(--[^'=]+)/.exec(error.message) ?? [];
  const guess =
    flag &&
    suggest(
      flag,
      command.options.flatMap(({ long }) => long ?? []),
    );
  throw guess ? new InputError(`unknown option '${flag}'${guess}`) : error;
}

export function define(command: Command): void {
  const questions = ["why", "what", "html", "json"];
  const debuggers = choice(Object.keys(DEBUGGERS));
  addJsonFlag(command)
    .description(
      "Trace which TableGen definitions made which generated lines, by running the real generator on changed copies. " +
        "Without a question, run the generator, or print the command that makes a generated file.",
    )
    .argument("[words...]", "the generator's own arguments, or a generated file in a Ninja build folder")
    .allowUnknownOption()
    .addOption(new Option("--why <LINE|TEXT>", "say where a generated line comes from").conflicts("what"))
    .option("--what <RECORD[.FIELD]>", "list the generated lines that come from a record, a class or a field")
    .option("--html [FILE]", "write the sources and the output side by side, linked both ways")
    .option("--tool <PROGRAM>", "the generator (default: llvm-tblgen if it has the back end, or else mlir-tblgen)")
    .option("--log <FILE>", "take the command from a log of `ninja -v` or `bazel build -s`")
    .addOption(
      new Option("--debug", "run the generator under a debugger, stopped in its back end").conflicts(questions),
    )
    .addOption(typedFlag("debugger", debuggers, "the debugger for --debug (default: gdb)").conflicts(questions))
    .action((words: string[], flags: Flags) => act(words, flags).catch((error) => suggestOwnFlag(error, command)));
}
