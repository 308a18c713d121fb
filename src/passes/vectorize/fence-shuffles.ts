/**
 * Cuts long chains of shuffles with fences, which cost no instruction:
 *
 *   shuffle(shuffle(shuffle(a)))   ->   shuffle(fence(shuffle(shuffle(a))))
 *
 * LLVM 22's x86 back end merges such chains, and on a deep one that shares its links it can take the wrong element.
 */
import { Flow } from "../../analysis/flow.js";
import * as ir from "../../llvm/index.js";
import type { KernelState } from "../kernel-state.js";
import { buildFence } from "./fence.js";

const LONGEST_CHAIN = 2;

export function fenceShuffles({ module, builder }: KernelState): void {
  const isShuffle = (value: ir.Value) => ir.opcode(value) === "shufflevector";
  for (const func of module.functions().filter((func) => !ir.isDeclaration(func))) {
    const lengths = new Map<ir.Value, number>();
    for (const value of new Flow(func).blocks.flatMap(ir.instructions)) {
      if (!isShuffle(value) && ir.opcode(value) !== "bitcast") continue;
      const before = Math.max(...ir.operands(value).map((input) => lengths.get(input) ?? 0));
      const length = before + Number(isShuffle(value));
      const links = length < LONGEST_CHAIN ? [] : ir.users(value).filter(isShuffle);
      lengths.set(value, length);
      const type = ir.typeOf(value);
      if (links.length === 0 || ir.isPointer(ir.elementType(type))) continue;
      if (![128, 256, 512, 1024].includes(ir.totalBits(type))) continue;
      const fenced = buildFence(builder.after(value), value);
      for (const link of links)
        for (const [index, input] of ir.operands(link).entries())
          if (input === value) ir.setOperand(link, index, fenced);
    }
  }
}
