/**
 * The one table of options. A row named `cacheDir` is the library's `{ cacheDir }`, the flag `--cache-dir`, the
 * variable `GLASSCL_CACHE_DIR` and a line of docs/options.md. A value that is given beats the environment's, which
 * beats the default.
 */

import { availableParallelism } from "node:os";
import { InputError } from "./errors.js";
import { userFolder } from "./folders.js";
import { LIMITS } from "./limits.js";
import {
  choice,
  integer,
  matching,
  type OptionType,
  path,
  paths,
  positiveNumber,
  size,
  text,
  toggle,
} from "./option-types.js";

/** `scalar` is the plain reference code, `quick` is vectorised and cheap to make, `tuned` is for a hot kernel. */
export const TIERS = ["scalar", "quick", "tuned"] as const;

export const DEVICES = ["cpu", "cuda"] as const;
export type DeviceName = (typeof DEVICES)[number];

/** NVIDIA's architectures, oldest first. Each runs the PTX of those before it. */
export const GPUS = ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"] as const;

export interface OptionRow<T = unknown> {
  type: OptionType<T>;
  help: string;
  /** The short flag of a toggle. */
  letter?: string;
  /** The default, in the words of the reference page. */
  otherwise: string;
  /** The default's value. Without one, the option may be undefined. */
  fallback?: () => T;
}

export const OPTIONS = {
  options: {
    type: text("OPTIONS"),
    help: 'OpenCL build options, such as "-D TILE=16 -I include"',
    otherwise: "none",
    fallback: () => "",
  },
  device: {
    type: choice(DEVICES),
    help: "where kernels run; cuda is the first NVIDIA GPU in CUDA_VISIBLE_DEVICES",
    otherwise: "cpu, or what a program binary is for; host programs see both",
  },
  tier: {
    type: choice(TIERS),
    help: "force the plain reference code, the first launch's code or a hot kernel's code",
    otherwise: "quick, then tuned once the kernel is hot",
  },
  candidate: {
    type: integer(0, 63),
    help: "with the tuned tier forced, which of its candidates to run",
    otherwise: "0, the cost model's choice",
  },
  block: {
    type: matching("LxVxR", /^\d+x\d+x\d+$/, "lanes x vectors x rows, such as 16x2x4"),
    help: "the lanes, vectors and rows of work-items that the tuned tier runs together, where the launch allows",
    otherwise: "the fastest",
  },
  threads: {
    type: integer(1, 1024),
    help: "how many threads run a launch",
    otherwise: "one for each core",
    fallback: availableParallelism,
  },
  timeout: {
    type: positiveNumber("SECONDS"),
    help: "stop a launch that runs longer than this",
    otherwise: "no limit",
  },
  compilerTimeout: {
    type: positiveNumber("SECONDS"),
    help: "give up a compilation that takes more of the processor's time than this",
    otherwise: "300",
    fallback: () => 300,
  },
  compilerMemory: {
    type: size,
    help: "give up a compilation that takes more memory than this",
    otherwise: "4G",
    fallback: () => 2 ** 32,
  },
  cpu: {
    type: text("NAME"),
    help: "generate code for this level, from x86-64 to x86-64-v4; running it needs a CPU that reaches it",
    otherwise: "this machine's",
  },
  gpu: {
    type: choice(GPUS),
    help: "generate PTX for this NVIDIA architecture",
    otherwise: `the GPU's own, and ${GPUS[0]} ahead of time`,
  },
  check: {
    type: toggle,
    help: "run every launch with all of `glasscl check`'s checks, and fail one that has findings",
    otherwise: "off",
    fallback: () => false,
  },
  suppressions: {
    type: paths("FILE"),
    help: "a file of findings that checking is not to report, by kind and kernel",
    otherwise: "none",
  },
  verify: {
    type: toggle,
    help: "verify the IR and its source locations after every pass",
    otherwise: "off",
    fallback: () => false,
  },
  debug: {
    type: toggle,
    letter: "g",
    help: "keep variables for gdb, and use the scalar tier unless another is forced; the same as the build option -g",
    otherwise: "off",
    fallback: () => false,
  },
  dumpObjects: {
    type: path("DIR"),
    help: "save each object that enters the JIT's linker in this folder",
    otherwise: "none",
  },
  perfMap: {
    type: toggle,
    help: "name each kernel's code in /tmp/perf-PID.map, and never unload it",
    otherwise: "on under perf record",
    // perf sets this variable for the command that it starts.
    fallback: () => process.env.PERF_BUILDID_DIR !== undefined,
  },
  plugin: {
    type: paths("FILE"),
    help: "a module with passes or target hooks of your own; the kernel cache is off while one is loaded",
    otherwise: "none",
  },
  printfBuffer: {
    type: size,
    help: "the room for what one launch prints: 16 bytes a call, 8 a value, and its strings",
    otherwise: "256M",
    fallback: () => 256 * 2 ** 20,
  },
  cacheDir: {
    type: path("DIR"),
    help: "where compiled kernels are kept",
    otherwise: "$XDG_CACHE_HOME/glasscl/kernels, or else under ~/.cache",
    fallback: () => userFolder("kernels"),
  },
  cacheSize: {
    type: size,
    help: "the most bytes that the kernel cache holds; 0 turns it off",
    otherwise: "512M",
    fallback: () => 512 * 2 ** 20,
  },
  deviceType: {
    type: choice(["cpu", "gpu", "accelerator"]),
    help: "the kind of device that OpenCL host programs see",
    otherwise: "cpu",
    fallback: () => "cpu" as const,
  },
  deviceName: {
    type: text("NAME"),
    help: "the device name that host programs see",
    otherwise: "the processor's",
  },
  deviceVendor: {
    type: text("NAME"),
    help: "the vendor that host programs see; a well-known one brings its vendor id",
    otherwise: "glasscl",
    fallback: () => "glasscl",
  },
  deviceVectorWidth: {
    type: integer(1, 16),
    help: "the preferred and native vector width that host programs see, for every type",
    otherwise: "1, since each work-item has one lane of the processor's vectors",
    fallback: () => 1,
  },
  deviceGroupSize: {
    type: integer(1, LIMITS.groupItems),
    help: "the most work-items that a host program may put in a group",
    otherwise: "4096",
    fallback: () => 4096,
  },
  deviceLocalMemory: {
    type: size,
    help: "the most local memory that a host program may give a group",
    otherwise: "512K",
    fallback: () => 2 ** 19,
  },
  deviceMemory: {
    type: size,
    help: "the most memory that a host program may allocate in all",
    otherwise: "three quarters of the machine's",
  },
  deviceAllocation: {
    type: size,
    help: "the largest buffer that a host program may allocate",
    otherwise: "a quarter of the device's memory, or 1G if that is more",
  },
  observer: {
    type: path("MODULE"),
    help: "a JavaScript module that watches a host program's builds, transfers and launches",
    otherwise: "none",
  },
} satisfies Record<string, OptionRow>;

type Table = typeof OPTIONS;
export type OptionName = keyof Table;
type ValueOf<Name extends OptionName> = Table[Name]["type"] extends OptionType<infer T> ? T : never;

/** Options as a caller gives them. */
export type Options = { [Name in OptionName]?: ValueOf<Name> };

/** Options once the environment and the defaults have filled the gaps. */
export type ResolvedOptions = {
  [Name in OptionName]: ValueOf<Name> | (Table[Name] extends { fallback: unknown } ? never : undefined);
};

export const OPTION_NAMES = Object.keys(OPTIONS) as OptionName[];

export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

export function variableOf(name: string): string {
  return `GLASSCL_${name.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
}

/** Reads a flag's or a variable's text. `origin` names it in an error. */
export function parseOption<T>(type: OptionType<T>, written: string, origin: string): T {
  return checkOption(type, type.parse(written), origin, JSON.stringify(written));
}

function checkOption<T>(type: OptionType<T>, value: unknown, origin: string, shown: string): T {
  if (!type.accepts(value)) throw new InputError(`${origin} must be ${type.expected}, not ${shown}`);
  return value;
}

/** Checks the given options and fills in the rest. A key that is not in the table is an error. */
export function resolveOptions(given: Options = {}, environment = process.env): ResolvedOptions {
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(OPTIONS, name));
  if (unknown) throw new InputError(`there is no option "${unknown}"; the options are ${OPTION_NAMES.join(", ")}`);

  const resolve = (name: OptionName): unknown => {
    const { type, fallback }: OptionRow = OPTIONS[name];
    const value = given[name];
    if (value !== undefined) {
      return checkOption(type, value, `the option "${name}"`, typeof value === "string" ? `"${value}"` : String(value));
    }
    const written = environment[variableOf(name)];
    return written ? parseOption(type, written, variableOf(name)) : fallback?.();
  };
  return Object.fromEntries(OPTION_NAMES.map((name) => [name, resolve(name)])) as ResolvedOptions;
}
