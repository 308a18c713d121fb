/**
 * Replaces the masked accesses that are slow on a CPU without mask registers: all stores, and loads of chars and shorts.
 *
 *   under a constant mask   ->   a plain access for each run of lanes
 *   a store                 ->   a plain one if all lanes run; else the instruction if there is one, or a loop
 *   a load                  ->   a plain one if a lane runs and all lie in one page; else a loop
 *
 * LLVM would branch for each lane.
 */
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { powerOfTwoAbove } from "../../support/sizes.js";
import type { KernelState } from "../kernel-state.js";
import { anyLane, asInteger, knownLanes } from "./mask.js";
import { crossesPage } from "./row-loads.js";

const LONGEST_PIECE_BYTES = 8;

interface Access {
  instruction: ir.Instruction;
  pointer: ir.Value;
  running: ir.Value;
  /** What is stored, or what a load gives in idle lanes. */
  value: ir.Value;
  hasInstruction: boolean;
}

export function splitMasked({ module, builder, cpu }: KernelState): void {
  // Last first, so that each split moves little.
  for (const instruction of module.functions().flatMap(ir.allInstructions).reverse()) {
    const name = ir.intrinsicName(instruction);
    if (name !== "masked.load" && name !== "masked.store") continue;
    const isLoad = name === "masked.load";
    const [first, second, third] = ir.operands(instruction) as [ir.Value, ir.Value, ir.Value];
    const [pointer, running, value] = isLoad ? [first, second, third] : [second, third, first];
    const element = ir.elementType(ir.typeOf(value));
    const hasInstruction = cpu.vectorBytes === 32 && module.sizeOf(element) >= 4;
    if (ir.isPointer(element) || (isLoad && hasInstruction)) continue;
    const access = { instruction, pointer, running, value, hasInstruction };
    const known = knownLanes(running);
    if (known) inPieces(builder.before(instruction), access, known, isLoad);
    else (isLoad ? testLoad : testStore)(builder, access);
  }
}

/** Each piece starts at a multiple of its length, and so is one lane of the vector, read as longer integers. */
function inPieces(builder: ir.Builder, access: Access, running: readonly boolean[], isLoad: boolean): void {
  const type = ir.typeOf(access.value);
  const size = builder.module.sizeOf(ir.elementType(type));
  // One lane of poison would spoil its whole piece.
  let vector = ir.isUndefined(access.value) ? ir.zero(type) : builder.freeze(access.value);
  const visit = (first: number, count: number): void => {
    const lanes = running.slice(first, first + count);
    if (!lanes.includes(true)) return;
    if (lanes.includes(false) || count * size > LONGEST_PIECE_BYTES || running.length % count !== 0) {
      for (const start of [first, first + count / 2]) visit(start, count / 2);
      return;
    }
    const piece = builder.context.int(8 * size * count);
    const pieces = builder.cast("bitcast", vector, ir.vectorType(piece, running.length / count));
    const [pointer, lane] = [builder.offset(access.pointer, BigInt(first * size)), builder.i32(first / count)];
    if (isLoad)
      vector = builder.cast("bitcast", builder.insertElement(pieces, builder.load(piece, pointer, 1), lane), type);
    else builder.store(builder.extractElement(pieces, lane), pointer, 1);
  };
  visit(0, powerOfTwoAbove(running.length));
  if (isLoad) ir.replaceUses(access.instruction, vector);
  ir.erase(access.instruction);
}

function testStore(builder: ir.Builder, access: Access): void {
  const { instruction, pointer, running, value } = access;
  const copy = access.hasInstruction ? undefined : newCopy(builder, access);
  const rest = ir.splitBefore(builder, instruction);
  const partly = () => {
    if (!copy) return builder.copy(instruction);
    builder.store(value, copy);
    return copyRunning(builder, access, copy, pointer);
  };
  ir.buildIf(
    builder,
    builder.icmp("eq", asInteger(builder, running), -1n),
    () => builder.store(value, pointer, 1),
    partly,
  );
  builder.jump(rest);
  ir.erase(instruction);
}

function testLoad(builder: ir.Builder, access: Access): void {
  const { instruction, pointer, running, value } = access;
  const [type, copy] = [ir.typeOf(value), newCopy(builder, access)];
  const rest = ir.splitBefore(builder, instruction);
  const isInPage = builder.not(crossesPage(builder, pointer, ir.totalBits(type) / 8));
  const carefully = () => {
    copyRunning(builder, access, pointer, copy);
    return [builder.load(type, copy)];
  };
  const isSafe = builder.binary("and", anyLane(builder, running), builder.freeze(isInPage));
  const loaded = present(ir.buildChoice(builder, isSafe, () => [builder.load(type, pointer, 1)], carefully, true)[0]);
  ir.replace(instruction, ir.isUndefined(value) ? loaded : builder.select(running, loaded, value));
  builder.jump(rest);
}

const newCopy = (builder: ir.Builder, { instruction, value }: Access): ir.Value =>
  builder.atStart(ir.functionOf(ir.blockOf(instruction))).alloca(ir.typeOf(value));

function copyRunning(builder: ir.Builder, { running, value }: Access, from: ir.Value, to: ir.Value): void {
  const element = ir.elementType(ir.typeOf(value));
  ir.buildEachBit(builder, builder.cast("zext", asInteger(builder, running), builder.context.i64), (lane) =>
    builder.store(builder.load(element, builder.gep(element, from, [lane]), 1), builder.gep(element, to, [lane]), 1),
  );
}
