/** Runs in the compiler's process: compiles a program and one of its kernels again, and notes what each pass did. */
import { compileKernel } from "../../compiler/compile-kernel.js";
import { compileProgram } from "../../compiler/compile-program.js";
import type { Plugin } from "../../compiler/plugins.js";
import type { Module } from "../../llvm/index.js";
import type { KernelRequest, ProgramRequest } from "../../opencl/artifact.js";

/** One row of the pipelines, from `clang` to `generate-code`. */
export interface Stage {
  pass: string;
  milliseconds: number;
  /** The module after the pass. Absent if the pass changed nothing, or if no IR was asked for. */
  ir?: string;
}

interface Input {
  program: ProgramRequest;
  kernel: KernelRequest;
  withIr: boolean;
}

export function task({ program, kernel, withIr }: Input, { plugins }: { plugins: Plugin[] }): Stage[] {
  const stages: Stage[] = [];
  let last: string | undefined;
  const afterPass = (pass: string, module: Module, milliseconds: number) => {
    // The first line names the buffer that the module was read from.
    const ir = withIr ? module.toString().replace(/^; ModuleID.*\n/, "") : undefined;
    stages.push({ pass, milliseconds, ir: ir === last ? undefined : ir });
    last = ir;
  };
  compileProgram(program, { plugins, afterPass, verify: kernel.verify });
  compileKernel(kernel, { plugins, afterPass });
  return stages;
}
