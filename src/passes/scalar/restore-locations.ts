/**
 * LLVM takes the source location from an instruction that it hoists, for the sake of stepping in a debugger. A profile
 * would then charge it to whichever line stands beside it. This gives it the location of an instruction that uses it.
 *
 *   %x = load float, ptr %p                       %x = load float, ptr %p, !dbg line 10
 *   loop: fsub %x, %y, !dbg line 10       ->      loop: fsub %x, %y, !dbg line 10
 */
import * as ir from "../../llvm/index.js";
import type { PassState } from "../pass.js";

export function restoreLocations({ module }: PassState): void {
  // Backwards, so that a chain of hoisted instructions is mended from its end.
  for (const instruction of module.functions().filter(ir.subprogramOf).flatMap(ir.allInstructions).reverse()) {
    if (ir.locationOf(instruction)) continue;
    // A store that has left a loop has no users, but what it stores was made on its line.
    const related = ir.opcode(instruction) === "store" ? ir.operands(instruction) : ir.users(instruction);
    const location = related.filter(ir.isInstruction).map(ir.realLocationOf).find(Boolean);
    if (location) ir.setLocation(instruction, location);
  }
}
