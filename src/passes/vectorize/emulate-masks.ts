/**
 * Makes masks cheap on a CPU that has no mask registers. LLVM packs and unpacks a vector of bits wherever it is shuffled
 * or crosses from one block to another. So there it has the lanes that comparisons give:
 *
 *   shuffle(%mask)   ->   shuffle(sext %mask) < 0
 *
 * instcombine would undo this, so it runs last.
 */
import { Flow } from "../../analysis/flow.js";
import * as ir from "../../llvm/index.js";
import type { Cpu, KernelState } from "../kernel-state.js";
import { isMask } from "./mask.js";
import { WideLanes } from "./wide-lanes.js";

export function emulateMasks({ module, builder, cpu }: KernelState): void {
  for (const func of module.functions().filter((func) => !ir.isDeclaration(func))) widenMasks(builder, func, cpu);
}

/** Whether an instruction only moves a mask's lanes. */
const moves = (mask: ir.Value): boolean =>
  ["phi", "shufflevector", "insertelement", "freeze"].includes(ir.opcode(mask)) ||
  (ir.opcode(mask) === "select" && !isMask(ir.operand(mask, 0)));

function widenMasks(builder: ir.Builder, func: ir.Func, cpu: Cpu): void {
  const { i32, i64 } = builder.context;
  const masks = new Flow(func).blocks.flatMap(ir.instructions).filter(isMask);
  const compared = masks
    .filter((mask) => ir.opcode(mask).endsWith("cmp"))
    .map((mask) => ir.typeOf(ir.operand(mask, 0)));
  const longs = compared.filter(
    (type) => builder.module.sizeOf(ir.elementType(type)) === 8 && builder.module.sizeOf(type) <= cpu.vectorBytes,
  );
  const wide = new WideLanes(builder, func, 2 * longs.length > compared.length ? i64 : i32, "sext");
  const uses = masks.map((mask) => ({ mask, users: ir.users(mask).filter(ir.isInstruction) }));
  const move = (mask: ir.Instruction) => {
    const kind = ir.opcode(mask);
    const isLanes = (input: ir.Value, index: number) => isMask(input) || (kind === "insertelement" && index === 1);
    const inputs = ir.operands(mask).map((input, index) => (isLanes(input, index) ? wide.of(input) : input));
    const [a, b, c] = inputs as [ir.Value, ir.Value, ir.Value];
    builder.before(mask);
    if (kind === "shufflevector") return builder.shuffle(a, b, ir.shuffleMask(mask));
    if (kind === "insertelement") return builder.insertElement(a, b, c);
    return kind === "freeze" ? builder.freeze(a) : builder.select(a, b, c);
  };

  const movers = new Set(masks.filter(moves));
  wide.rebuild(movers, move);
  for (const { mask, users } of uses) {
    for (const user of users) {
      if (movers.has(user) || (ir.blockOf(user) === ir.blockOf(mask) && !movers.has(mask))) continue;
      const lanes = wide.of(mask);
      const bits = builder.before(user).icmp("slt", lanes, 0n);
      for (const [index, input] of ir.operands(user).entries()) if (input === mask) ir.setOperand(user, index, bits);
    }
  }
  for (const mask of movers) ir.replace(mask, ir.poison(ir.typeOf(mask)));
}
