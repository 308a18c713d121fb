/** A built-in that stays a call runs for one work-item, so its own vectors must not be split along with the body's. */
import * as ir from "../../llvm/index.js";
import type { PassState } from "../pass.js";

const keptCalls = ({ module }: PassState) =>
  module.functions().filter((func) => !ir.isDeclaration(func) && ir.hasAttribute(func, "function", "noinline"));

export function shieldCalls(state: PassState): void {
  for (const func of keptCalls(state)) ir.addAttribute(func, "function", "optnone");
}

export function unshieldCalls(state: PassState): void {
  for (const func of keptCalls(state)) ir.removeAttribute(func, "function", "optnone");
}
