/** The table of commands. Only the one that is asked for is loaded. */
import type { Command } from "commander";

export interface CommandModule {
  /** Adds the command's arguments, flags and action. An action fails by throwing a `GlassclError`. */
  define(command: Command): void;
  /** Flags of another tool that commander cannot read, such as `-passes`, and the command's own for them. */
  SPELLINGS?: Record<string, string>;
}

interface Row {
  summary: string;
  /** The words after the command's name. */
  examples: string[];
  /** Its page in `docs/`. */
  page: string;
  load(): Promise<CommandModule>;
}

export const COMMANDS: Record<string, Row> = {
  setup: {
    summary: "find or install the toolchain",
    examples: ["", "--check"],
    page: "cli.md",
    load: () => import("./commands/setup.js"),
  },
  icd: {
    summary: "make glasscl an OpenCL platform for other programs",
    examples: ["", "--install"],
    page: "driver.md",
    load: () => import("./commands/icd.js"),
  },
  run: {
    summary: "run a kernel, print its outputs and its time, and check them",
    examples: ["saxpy.json --hot", "saxpy.cl --global 4 -a 'x=[1,2,3,4]' -a y.length=4 -a a=2", "-- ./app"],
    page: "cli.md",
    load: () => import("./commands/run.js"),
  },
  compile: {
    summary: "compile ahead of time to a program binary, LLVM IR, assembly or an object",
    examples: ["saxpy.cl", "saxpy.cl --emit llvm", "saxpy.cl -o saxpy.ptx"],
    page: "cli.md",
    load: () => import("./commands/compile.js"),
  },
  asm: {
    summary: "show the machine code that runs, beside the source",
    examples: ["saxpy.json", "saxpy.json --tier quick --syntax att"],
    page: "asm.md",
    load: () => import("./commands/asm.js"),
  },
  profile: {
    summary: "show executions, time and lane use for each line and basic block",
    examples: ["saxpy.json --html profile.html", "--kernel 'gemm*' -- ./app"],
    page: "profile.md",
    load: () => import("./commands/profile.js"),
  },
  check: {
    summary: "find invalid accesses, races, barrier divergence and uninitialised values",
    examples: ["saxpy.json", "--checks memory -- ./app"],
    page: "check.md",
    load: () => import("./commands/check.js"),
  },
  explain: {
    summary: "show what the vectoriser did on each line, and the IR after each pass",
    examples: ["saxpy.json", "saxpy.json --dump-ir after:vectorize"],
    page: "explain.md",
    load: () => import("./commands/explain.js"),
  },
  capture: {
    summary: "save a host program's builds and launches as launch files",
    examples: ["-o launches -- ./app"],
    page: "host-programs.md",
    load: () => import("./commands/capture.js"),
  },
  opt: {
    summary: "run our passes, LLVM's and plug-ins on IR, and generate code with any back end",
    examples: [
      "saxpy.cl --passes 'cpu<vectorize>,instcombine'",
      "saxpy.cl -passes='default<O2>' --target aarch64 --emit asm",
    ],
    page: "opt.md",
    load: () => import("./commands/opt.js"),
  },
  reduce: {
    summary: "shrink a crash, a hang or a wrong result, and name the pass behind it",
    examples: [
      "wrong.json",
      "crash.ll --passes my-pass --plugin my-pass.js",
      "wrong.json --platform pocl",
      "big.ll --test ./fails.sh",
    ],
    page: "reduce.md",
    load: () => import("./commands/reduce.js"),
  },
  tblgen: {
    summary: "trace which TableGen definitions made which generated lines",
    examples: [
      "-gen-op-defs -I include Ops.td --why 1234",
      "-gen-op-defs -I include Ops.td --what My_AddOp.assemblyFormat",
      "build/include/Ops.cpp.inc --html ops.html",
      "--log bazel.log Ops.cpp.inc --debug",
    ],
    page: "tblgen.md",
    load: () => import("./commands/tblgen.js"),
  },
};
