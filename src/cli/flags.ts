/** Flags that commands share: rows of the option table, and `--json`. */
import { type Command, Option } from "commander";
import type { OptionType } from "../support/option-types.js";
import {
  flagOf,
  OPTION_NAMES,
  OPTIONS,
  type OptionName,
  type OptionRow,
  type Options,
  parseOption,
} from "../support/options.js";
import { FLAG_GROUPS } from "./help.js";

/** A flag whose value is read and checked as `type` says. `name` is in camel case, as the action receives it. */
export function typedFlag<T>(name: string, type: OptionType<T>, help: string, letter?: string): Option {
  const flag = flagOf(name);
  const names = letter ? `-${letter}, ${flag}` : flag;
  if (!type.placeholder) return new Option(names, help);
  return new Option(`${names} <${type.placeholder}>`, help).argParser((written, earlier: unknown) => {
    const value = parseOption(type, written, flag);
    return type.repeats ? [earlier ?? [], value].flat() : value;
  });
}

export function addOptionFlags(command: Command, names: readonly OptionName[] = OPTION_NAMES): Command {
  for (const name of names) {
    const { type, help, otherwise, letter }: OptionRow = OPTIONS[name];
    const flag = typedFlag<unknown>(name, type, type.placeholder ? `${help} (default: ${otherwise})` : help, letter);
    command.addOption(flag.helpGroup(FLAG_GROUPS[/^device./.test(name) ? "device" : "runtime"]));
  }
  return command;
}

/** The rows of the option table among a command's parsed flags. */
export function optionsOf(flags: Options): Options {
  return Object.fromEntries(OPTION_NAMES.flatMap((name) => (name in flags ? [[name, flags[name]]] : [])));
}

export interface JsonFlag {
  json?: boolean;
}

export function addJsonFlag(command: Command): Command {
  return command.option("--json", "print the result as JSON");
}

/** JSON has no form for a 64-bit integer past 2^53, a NaN or an infinity, so those become strings. */
function jsonValue(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
}

/** Prints a command's result on standard output, as JSON or for people. */
export function printResult<Result>(flags: JsonFlag, result: Result, describe: (result: Result) => string): void {
  console.log(flags.json ? JSON.stringify(result, jsonValue, 2) : describe(result));
}
