/** What `opt` is asked to do, which is also what `reduce` asks of it for each candidate. */
import { extname } from "node:path";
import { flagOf, type ResolvedOptions } from "../../support/options.js";
import { Sandbox } from "../sandbox/sandbox.js";

export const FORMS = { llvm: ".ll", bc: ".bc", asm: ".s", obj: ".o" } as const;
export type Form = keyof typeof FORMS;

export interface Job
  extends Partial<Pick<ResolvedOptions, "options" | "tier" | "candidate" | "cpu" | "gpu" | "plugin">> {
  file: string;
  /** The items of the pipeline. */
  passes: string[];
  /** Without a form, the passes run and nothing is written. */
  emit?: Form;
  target?: string;
  kernel?: string;
  /** The path of what a reproducer keeps of a compilation, beside its IR. */
  request?: string;
}

export const isIr = (path: string): boolean => [".ll", ".bc"].includes(extname(path).toLowerCase());
export const generatesCode = (form: Form | undefined): boolean => form === "asm" || form === "obj";

export const formOf = (path: string): Form | undefined =>
  extname(path) === ".ptx" ? "asm" : (Object.keys(FORMS) as Form[]).find((form) => FORMS[form] === extname(path));

export const DEFAULT_MEBIBYTES = 4096;

export function openOptSandbox({ timeLimit, memoryLimit }: { timeLimit?: number; memoryLimit: number }) {
  const limits = { seconds: () => timeLimit ?? Number.POSITIVE_INFINITY, bytes: memoryLimit * 2 ** 20 };
  return new Sandbox<typeof import("./tasks.js")>(OPT_TASKS, limits);
}

export const OPT_TASKS = new URL("tasks.js", import.meta.url);

/** Settings as the flags of a command line. */
export function flagsOf(settings: Record<string, string | number | string[] | undefined>): string[] {
  return Object.entries(settings).flatMap(([name, given]) =>
    [given ?? []].flat().flatMap((value) => (value === "" ? [] : [flagOf(name), String(value)])),
  );
}

/** The words after `glasscl opt` or `glasscl reduce`. */
export function wordsOf({ file, passes, ...settings }: Job): string[] {
  return [file, ...flagsOf({ passes: passes.join(), ...settings })];
}
