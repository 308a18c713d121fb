/**
 * Makes masks cheap on a CPU that has no mask registers. A masked store is slow there, and most masked accesses become
 * a branch for each lane, so each first tests for a full mask. And LLVM packs and unpacks a vector of bits wherever it
 * crosses from one block to another, so it crosses as the 32-bit lanes that comparisons give.
 *
 * instcombine would undo the second, so this runs last.
 */
import * as ir from "../../llvm/index.js";
import { entryOf } from "../../support/maps.js";
import type { KernelState } from "../kernel-state.js";
import { asInteger } from "./mask.js";

export function emulateMasks({ module, builder, cpu }: KernelState): void {
  for (const func of module.functions().filter((func) => !ir.isDeclaration(func))) {
    // Last first, so that each split moves little.
    for (const access of ir
      .allInstructions(func)
      .reverse()
      .filter((value) => ir.opcode(value) === "call")) {
      const name = ir.intrinsicName(access);
      const isSlowLoad =
        name === "masked.load" && (cpu.vectorBytes < 32 || ir.bitsOf(ir.scalarType(ir.typeOf(access))) < 32);
      if (isSlowLoad || name === "masked.store") testForFull(builder, access, isSlowLoad);
    }
    widenBetweenBlocks(builder, func);
  }
}

function testForFull(builder: ir.Builder, access: ir.Instruction, isLoad: boolean): void {
  if (ir.isConstant(ir.operand(access, isLoad ? 1 : 2))) return;
  const rest = ir.splitBefore(builder, access);
  const [first, second, third] = ir.operands(access) as [ir.Value, ir.Value, ir.Value];
  const result = (made: ir.Value) => (isLoad ? [made] : []);
  const plain = () => result(isLoad ? builder.load(ir.typeOf(access), first, 1) : builder.store(first, second, 1));
  const isFull = builder.icmp("eq", asInteger(builder, isLoad ? second : third), -1n);
  const [loaded] = ir.buildChoice(builder, isFull, plain, () => result(builder.copy(access)));
  builder.jump(rest);
  if (loaded) ir.replace(access, loaded);
  else ir.erase(access);
}

function widenBetweenBlocks(builder: ir.Builder, func: ir.Func): void {
  const { i1, i32 } = builder.context;
  const isMask = (value: ir.Value) => ir.isVector(ir.typeOf(value)) && ir.elementType(ir.typeOf(value)) === i1;
  const wideType = (mask: ir.Value) => ir.typeLike(ir.typeOf(mask), i32);
  const masks = ir.allInstructions(func).filter(isMask);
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
