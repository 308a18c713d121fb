/** The SUBJECT argument and its flags, which every tool takes in the same way. */
import { type Command, Option } from "commander";
import { InputError } from "../support/errors.js";
import { flagOf, type Options } from "../support/options.js";
import { type OpenLaunch, openLaunch } from "../tools/subject/open.js";
import type { LaunchFlags } from "../tools/subject/subject.js";
import { addJsonFlag, addOptionFlags, type JsonFlag, optionsOf } from "./flags.js";
import { FLAG_GROUPS } from "./help.js";
import type * as HostProgram from "./host-program.js";

export type SubjectFlags = LaunchFlags & Options & JsonFlag;

function sizesFlag(flag: string, help: string): Option {
  return new Option(`${flag} <X[,Y[,Z]]>`, help).argParser((written) => {
    if (!/^\d+([,x]\d+){0,2}$/.test(written) || /(^|[,x])0(x|\d)/.test(written)) {
      throw new InputError(`${flag} must be 1 to 3 whole numbers, such as 1024 or 640,480, not "${written}"`);
    }
    return written.split(/[,x]/).map(Number);
  });
}

/** The parser of a flag that may be given many times. */
export const collect = (value: string, earlier: string[] = []) => [...earlier, value];

export function addLaunchFlags(command: Command): Command {
  const flags = [
    new Option(
      "-k, --kernel <NAME>",
      "the kernel, if the source has more than one; of a program, those to watch: a,b*",
    ),
    sizesFlag("--global", "the number of work-items in each dimension"),
    sizesFlag("--local", "the size of a work-group"),
    sizesFlag("--offset", "the first global id"),
    new Option(
      "-a, --arg <NAME[.KEY]=VALUE>",
      "an argument, as in a launch file: a=0.5, x=[1,2,3], x=data.npy, y.length=1024, y.fill=2",
    ).argParser(collect),
  ];
  for (const flag of flags) command.addOption(flag.helpGroup(FLAG_GROUPS.launch));
  return command;
}

export function addSubject(command: Command, others = ""): Command {
  command.argument(
    "<subject...>",
    `a launch file (.json), an Oclgrind .sim file, a .cl file with --global and --arg, or -- PROGRAM ARGS${others}`,
  );
  return addJsonFlag(addOptionFlags(addLaunchFlags(command)));
}

/** Opens the subject and hands it to a tool. From then on Ctrl-C aborts `signal`, so the tool can say where it was. */
export async function withSubject<Result>(
  path: string,
  flags: SubjectFlags,
  tool: (launch: OpenLaunch, signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const { kernel, global, local, offset, arg } = flags;
  const launch = await openLaunch(path, { kernel, global, local, offset, arg }, optionsOf(flags));
  if (launch.program.log) console.error(launch.program.log.trimEnd());

  const interruption = new AbortController();
  const interrupt = () => interruption.abort();
  process.once("SIGINT", interrupt);
  try {
    return await tool(launch, interruption.signal);
  } finally {
    process.off("SIGINT", interrupt);
  }
}

/** Loads the driver's code only when the subject is a program. */
export const watchProgram: typeof HostProgram.watchProgram = async (words, flags, watch) =>
  (await import("./host-program.js")).watchProgram(words, flags, watch);

export function refuseFlags<Flags>(flags: Flags, names: (keyof Flags & string)[]): void {
  const given = names.find((name) => flags[name] !== undefined);
  if (given) throw new InputError(`${flagOf(given)} does not apply to a program, which makes its own launches`);
}

/** Whether all the words came after `--`, which commander has dropped. */
export function isProgram(words: string[]): boolean {
  return process.argv.at(-words.length - 1) === "--";
}

/** A command's action, which hands the subject to the function for its kind. */
export function subjectAction<Flags extends SubjectFlags>(kinds: {
  file(path: string, flags: Flags): Promise<void>;
  program(words: string[], flags: Flags): Promise<void>;
}) {
  return (words: string[], flags: Flags): Promise<void> => {
    if (isProgram(words)) {
      refuseFlags(flags, ["global", "local", "offset", "arg"]);
      return kinds.program(words, flags);
    }
    const [path = "", extra] = words;
    if (extra !== undefined) throw new InputError(`unexpected "${extra}": give one file, or -- and then a program`);
    return kinds.file(path, flags);
  };
}
