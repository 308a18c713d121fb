/**
 * Cuts long chains of shuffles with fences, which cost no instruction:
 *
 *   shuffle(shuffle(shuffle(a)))   ->   shuffle(fence(shuffle(shuffle(a))))
 *
 * LLVM 22's x86 back end merges such chains, and on a deep one that shares its links it can take the wrong element.
 *
 * With AVX-512, a shuffle that leaves a gap after each element is fenced from all its users:
 *
 *   shuffle(a, <0, poison, 1, poison, ...>)   ->   fence(shuffle(a, <0, poison, 1, poison, ...>))
 *
 * The back end makes an `any_extend` of it. If it finds only after legalising that a user wants just the low half, it
 * narrows that to a form for which it has no instruction, and aborts.
 *
 * Arithmetic on 64 bytes is fenced from shuffles too, since the back end may loop for ever on one that reads half of it.
 */
import { Flow } from "../../analysis/flow.js";
import * as ir from "../../llvm/index.js";
import type { Cpu, KernelState } from "../kernel-state.js";
import { buildFence } from "./fence.js";

const LONGEST_CHAIN = 2;
const REGISTER_BITS = 512;
/** The sizes of element that x86 can extend. */
const EXTENDED_BITS = [8, 16, 32];

const isShuffle = (value: ir.Value) => ir.opcode(value) === "shufflevector";
const isArithmetic = (value: ir.Value) => ["add", "sub", "and", "or", "xor"].includes(ir.opcode(value) ?? "");

/** Whether some register of the result, read as elements of one of those sizes, has only its even ones defined. */
function leavesGaps(shuffle: ir.Value): boolean {
  const mask = ir.shuffleMask(shuffle);
  const laneBits = ir.totalBits(ir.typeOf(shuffle)) / mask.length;
  const sizes = EXTENDED_BITS.filter((bits) => bits >= laneBits);
  for (let first = 0, lanes = REGISTER_BITS / laneBits; first + lanes / 2 < mask.length; first += lanes) {
    const places = mask.slice(first, first + lanes).flatMap((pick, lane) => (pick < 0 ? [] : lane * laneBits));
    const spreads = (bits: number) => places.some((at) => at >= bits) && places.every((at) => at % (2 * bits) < bits);
    if (sizes.some(spreads)) return true;
  }
  return false;
}

/** The users that must not see how a vector is made. `chain` counts the shuffles that lead to it. */
function usersToFence(value: ir.Value, chain: number, { vectorBytes }: Cpu): ir.Value[] {
  const type = ir.typeOf(value);
  if (!ir.isVector(type) || ir.isPointer(ir.elementType(type))) return [];
  const bits = ir.totalBits(type);
  const isWide = vectorBytes * 8 === REGISTER_BITS && bits > REGISTER_BITS / 2 && bits % 32 === 0;
  if (isWide && isShuffle(value) && leavesGaps(value)) return ir.users(value);
  const computesBytes = isWide && isArithmetic(value) && bits === 8 * ir.laneCount(type);
  const endsChain = chain >= LONGEST_CHAIN && [128, 256, 512, 1024].includes(bits);
  return computesBytes || endsChain ? ir.users(value).filter(isShuffle) : [];
}

export function fenceShuffles({ module, builder, cpu }: KernelState): void {
  for (const func of module.functions().filter((func) => !ir.isDeclaration(func))) {
    const lengths = new Map<ir.Value, number>();
    for (const value of new Flow(func).blocks.flatMap(ir.instructions)) {
      if (isShuffle(value) || ir.opcode(value) === "bitcast") {
        const before = Math.max(...ir.operands(value).map((input) => lengths.get(input) ?? 0));
        lengths.set(value, before + Number(isShuffle(value)));
      } else if (!isArithmetic(value)) continue;
      const users = usersToFence(value, lengths.get(value) ?? 0, cpu);
      if (users.length === 0) continue;
      const fenced = buildFence(builder.after(value), value);
      for (const user of users)
        for (const [index, input] of ir.operands(user).entries())
          if (input === value) ir.setOperand(user, index, fenced);
    }
  }
}
