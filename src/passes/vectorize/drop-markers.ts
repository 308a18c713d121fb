/** Drops the calls that only tell LLVM something. The vectoriser would make each of them once for every work-item. */
import * as ir from "../../llvm/index.js";
import type { KernelState } from "../kernel-state.js";

const MARKERS = [
  "lifetime.start",
  "lifetime.end",
  "assume",
  "experimental.noalias.scope.decl",
  "prefetch",
  "sideeffect",
];

export function dropMarkers({ bodies }: KernelState): void {
  for (const value of bodies.flatMap(({ func }) => ir.allInstructions(func)))
    if (MARKERS.includes(ir.intrinsicName(value) ?? "")) ir.erase(value);
}
