/** The typed IR layer, which passes and plug-ins are written against. */
/// <reference types="node" preserve="true" />
export type { Block, Func, Global, Instruction, Metadata, Type, Value } from "./api.js";
export * from "./attributes.js";
export * from "./back-ends.js";
export * from "./builder.js";
export * from "./debug-info.js";
export * from "./functions.js";
export * from "./instructions.js";
export * from "./locations.js";
export * from "./machine.js";
export { Context, Module } from "./module.js";
export * from "./structured.js";
export * from "./surgery.js";
export * from "./types.js";
export * from "./values.js";
