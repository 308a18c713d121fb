/**
 * Makes masks cheap on a CPU that has no mask registers. LLVM packs and unpacks a vector of bits wherever it crosses
 * from one block to another, so it crosses as the lanes that comparisons give: of 32 bits, or of 64 if those fit a register.
 *
 * instcombine would undo this, so it runs last.
 */
import * as ir from "../../llvm/index.js";
import { entryOf } from "../../support/maps.js";
import type { Cpu, KernelState } from "../kernel-state.js";

export function emulateMasks({ module, builder, cpu }: KernelState): void {
  for (const func of module.functions().filter((func) => !ir.isDeclaration(func)))
    widenBetweenBlocks(builder, func, cpu);
}

function widenBetweenBlocks(builder: ir.Builder, func: ir.Func, cpu: Cpu): void {
  const { i1, i32, i64 } = builder.context;
  const isMask = (value: ir.Value) => ir.isVector(ir.typeOf(value)) && ir.elementType(ir.typeOf(value)) === i1;
  const code = ir.allInstructions(func);
  const lead = code
    .filter((value) => ["icmp", "fcmp", "select"].includes(ir.opcode(value)))
    .map((value) => ir.typeOf(ir.operand(value, 1)))
    .filter((type) => ir.isVector(type) && ir.elementType(type) !== i1)
    .reduce((total, type) => total + (builder.module.sizeOf(ir.elementType(type)) === 8 ? 1 : -1), 0);
  const wideType = (mask: ir.Value) =>
    ir.typeLike(ir.typeOf(mask), lead > 0 && 8 * ir.laneCount(ir.typeOf(mask)) <= cpu.vectorBytes ? i64 : i32);
  const masks = code.filter(isMask);
  const phis = masks.filter((mask) => ir.opcode(mask) === "phi");
  const uses = masks.map((mask) => ({ mask, users: ir.users(mask).filter(ir.isInstruction) }));
  const wide = new Map<ir.Value, ir.Value>(phis.map((phi) => [phi, builder.before(phi).phi(wideType(phi))]));
  const widened = (mask: ir.Value) =>
    entryOf(wide, mask, () =>
      (ir.isInstruction(mask) ? builder.after(mask) : builder).cast("sext", mask, wideType(mask)),
    );

  for (const phi of phis)
    for (const { value, block } of ir.incoming(phi)) ir.addIncoming(widened(phi), widened(value), block);
  for (const { mask, users } of uses) {
    for (const user of users) {
      if (ir.opcode(user) === "phi" || (ir.blockOf(user) === ir.blockOf(mask) && ir.opcode(mask) !== "phi")) continue;
      const lanes = widened(mask);
      const bits = builder.before(user).icmp("slt", lanes, 0n);
      for (const [index, input] of ir.operands(user).entries()) if (input === mask) ir.setOperand(user, index, bits);
    }
  }
  for (const phi of phis) ir.replace(phi, ir.poison(ir.typeOf(phi)));
}
