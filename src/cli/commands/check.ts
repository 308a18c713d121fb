/** `glasscl check`: invalid accesses, races, barrier divergence and uninitialised values. */
import { type Command, Option } from "commander";
import { startCompiler } from "../../compiler/service/scheduler.js";
import { InputError, KernelError } from "../../support/errors.js";
import { writeOutput } from "../../support/files.js";
import { integer } from "../../support/option-types.js";
import { resolveOptions } from "../../support/options.js";
import { count } from "../../support/terminal.js";
import { type CheckResult, type CheckSettings, check, summarise } from "../../tools/check/check.js";
import { CHECKS, type CheckName, DEFAULT_CHECKS, Findings } from "../../tools/check/finding.js";
import { describeFindings } from "../../tools/check/report.js";
import { readSuppressions } from "../../tools/check/suppress.js";
import { total } from "../../tools/host/summary.js";
import { printResult, typedFlag } from "../flags.js";
import { addSubject, isProgram, type SubjectFlags, subjectAction, watchProgram, withSubject } from "../subject.js";

interface Flags extends SubjectFlags, CheckSettings {
  dataRaces?: boolean;
  uninitialized?: boolean;
  checkApi?: boolean;
  maxErrors: number;
  log?: string;
  buildOptions?: string;
}

function parseChecks(written: string): CheckName[] {
  return written.split(",").map((word) => {
    const name = CHECKS.find((known) => known === word.trim());
    if (!name) throw new InputError(`there is no check "${word}"; the checks are ${CHECKS.join(", ")}`);
    return name;
  });
}

function settingsOf({ checks = DEFAULT_CHECKS, uniformWrites, quick, ...flags }: Flags): CheckSettings {
  const added = { races: flags.dataRaces || uniformWrites, uninitialized: flags.uninitialized, api: flags.checkApi };
  const asked = (name: CheckName) => checks.includes(name) || added[name as keyof typeof added];
  return { checks: CHECKS.filter(asked), uniformWrites, quick };
}

function report(flags: Flags, { findings: all, ...rest }: CheckResult & { launches?: number }): void {
  const findings = all.slice(0, flags.maxErrors);
  const result = { findings, omitted: all.length - findings.length, ...rest };
  const summary = [
    (all.length > 0 ? count(all.length, "finding") : "no findings") +
      (result.launches === undefined ? "" : ` in ${count(result.launches, "kernel run")}`),
    ...(result.omitted ? [`${result.omitted} not shown (--max-errors)`] : []),
    ...(result.suppressed ? [`${result.suppressed} suppressed`] : []),
  ].join(", ");
  const describe = (isPlain: boolean) => [describeFindings(findings, isPlain), summary].filter(Boolean).join("\n\n");
  if (flags.log) writeOutput(flags.log, `${describe(true)}\n`);
  printResult(flags, result, () => (flags.log ? `${summary}; see ${flags.log}` : describe(false)));
  if (all.length > 0) process.exitCode ||= 1;
  if (result.failure) throw new KernelError(result.failure);
}

async function checkProgram(words: string[], flags: Flags): Promise<void> {
  const suppressions = readSuppressions(resolveOptions({ suppressions: flags.suppressions }).suppressions);
  const module = new URL("../../tools/check/host/watcher.js", import.meta.url);
  const watch = { module, settings: settingsOf(flags), showsFailures: true };
  const records = await watchProgram<typeof import("../../tools/check/host/watcher.js")>(words, flags, watch);
  const found = new Findings();
  for (const finding of records.flatMap(({ result }) => result)) found.add(finding);
  const { count: launches, seconds } = total(records.flatMap(({ kernels }) => kernels.flatMap(({ codes }) => codes)));
  report(flags, { ...summarise(found.all, suppressions), launches, seconds });
}

export function define(command: Command): void {
  const oclgrind = [
    new Option("--data-races", "check for races, whatever --checks says"),
    new Option("--uninitialized", "check for uninitialised values, whatever --checks says"),
    new Option("--uniform-writes", "also report work-items that write the same value to one place"),
    new Option("--check-api", "also report a host program's OpenCL calls that fail"),
    new Option("-q, --quick", "run only the first and the last work-group"),
    typedFlag("maxErrors", integer(0, 2 ** 31), "how many findings to show").default(1000),
    new Option("--log <FILE>", "write the report to a file"),
    new Option("--build-options <OPTIONS>", "more build options"),
  ];
  addSubject(command)
    .description("Run a kernel with its accesses checked, and report its bugs as a compiler reports errors.")
    .option("--checks <LIST>", `some of ${CHECKS.join(", ")}; memory is always on (default: all but api)`, parseChecks);
  for (const flag of oclgrind) command.addOption(flag.helpGroup("As in Oclgrind:"));
  const action = subjectAction<Flags>({
    file: (path, flags) =>
      withSubject(path, flags, async (launch, signal) => report(flags, await check(launch, settingsOf(flags), signal))),
    program: checkProgram,
  });
  command.action((words: string[], flags: Flags) => {
    const options = [resolveOptions({ options: flags.options }).options, flags.buildOptions].filter(Boolean).join(" ");
    // The checker's passes are a module, and one process can then do all the compiling.
    if (!isProgram(words)) startCompiler({ loadsModules: true });
    return action(words, { ...flags, options });
  });
}
