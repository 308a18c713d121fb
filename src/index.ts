/** The library. docs/library.md is its manual. */
/// <reference types="node" preserve="true" />
export { startCompiler } from "./compiler/service/scheduler.js";
export type { Remark, Tier } from "./opencl/artifact.js";
export type { ChannelOrder, ChannelType, Sampler } from "./opencl/image.js";
export type { DataType, KernelSignature, Parameter } from "./opencl/signature.js";
export type { Argument, Arguments, LocalSize } from "./runtime/arguments.js";
export { type JitObject, onObject } from "./runtime/cpu/observers.js";
export { keepOnDevice, type Resident } from "./runtime/cuda/mirror.js";
export type { RunOptions, RunReport } from "./runtime/device-kernel.js";
export type { Range } from "./runtime/geometry.js";
export type { Image } from "./runtime/images.js";
export type { Kernel } from "./runtime/kernel.js";
export { allocate, release } from "./runtime/memory.js";
export { Pipe } from "./runtime/pipe.js";
export type { CompileOptions, KernelOptions, Program } from "./runtime/program.js";
export { compile, compileSync, loadProgram, loadProgramSync } from "./runtime/program.js";
export { CompileError, GlassclError, InputError, InternalError, KernelError } from "./support/errors.js";
export type { Options } from "./support/options.js";
export type { Finding } from "./tools/check/finding.js";
export { CheckError } from "./tools/check/option.js";
