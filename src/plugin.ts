/** What a plug-in uses besides the IR layer, `glasscl/llvm`. docs/plugins.md is the guide. */
/// <reference types="node" preserve="true" />
export type { Plugin } from "./compiler/plugins.js";
export { ADDRESS_SPACES } from "./opencl/features.js";
export { type ArgumentType, demangle, spellType } from "./opencl/mangling.js";
export type { Pass, PassState } from "./passes/pass.js";
export type { EnqueueOperands, MemoryScope, TargetHooks } from "./passes/prelink/hooks.js";
export { type Call, type CallLowering, callFunction, lowerCalls } from "./passes/prelink/lower-calls.js";
export { refuse } from "./passes/prelink/refuse.js";
export type { ProgramState } from "./passes/prelink/state.js";
