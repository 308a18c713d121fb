/**
 * Works out each work-item's place from the block, the thread and the copy that runs it, and gives each copy local
 * memory of its own. Until now a block was a group, and a group of a free kernel was one work-item.
 *
 *   a free kernel:   ctaid.x   ->   (ctaid.x * threads + tid.x) * copies + copy, and a return if that is past the range
 *   any other:       ctaid.x   ->   ctaid.x * copies + copy
 */
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { DIMENSIONS, type Dimension } from "../kernel-state.js";
import { callFunction } from "../prelink/lower-calls.js";
import { replaceConstant } from "../workgroup/bind-launch.js";
import { addLocalVariable, limitRegister } from "./build-ptx-entry.js";
import { localVariables, strideOf } from "./choose-layout.js";
import { COPY, type GpuState, registerName } from "./state.js";

function copyLocalVariables(state: GpuState, copy: ir.Instruction, count: number): void {
  const { module, builder, kernel } = state;
  for (const variable of localVariables(state)) {
    const stride = strideOf(state, variable);
    const all = addLocalVariable(module, `${ir.nameOf(variable)}$copies`, count * stride, ir.alignment(variable));
    const own = builder.after(copy).offset(all, builder.binary("mul", copy, BigInt(stride)));
    replaceConstant(builder, kernel, variable, own);
  }
}

export function applyLayout(state: GpuState): void {
  const { module, builder, kernel, request } = state;
  const { threads, copies } = present(state.layout);
  const count = copies[0] * copies[1];
  if (!threads && count === 1) return;
  const { global, local = [1, 1, 1] } = request.facts;
  const { i32 } = module.context;
  const last = ir.blocks(kernel).find((block) => ir.opcode(ir.terminator(block)) === "ret");
  const oldPlaces = DIMENSIONS.map((axis) =>
    ir.callsTo(module.declare(registerName("ctaid", axis), ir.functionType(i32, []))),
  );

  const start = present(ir.instructions(ir.entryBlock(kernel)).find((value) => ir.opcode(value) !== "alloca"));
  const body = ir.splitBefore(builder, start, "inside");
  const copy = count > 1 ? (callFunction(builder, COPY, i32) as ir.Instruction) : builder.i32(0);
  const read = (name: "tid" | "ctaid", axis: Dimension, limit: number) => {
    const value = callFunction(builder, registerName(name, axis), i32);
    limitRegister(module, name, axis, limit);
    return value;
  };
  const scale = (value: ir.Value, factor: number, addend: ir.Value) =>
    builder.binary("add", builder.binary("mul", value, BigInt(factor)), addend);

  let isInside = ir.allOnes(module.context.i1);
  for (const axis of DIMENSIONS) {
    const units = present(global)[axis] / (threads ? 1 : local[axis]);
    const [each, width] = [copies[axis], threads?.[axis] ?? 1];
    const block = read("ctaid", axis, Math.ceil(units / each / width));
    const thread = threads ? scale(block, width, read("tid", axis, width)) : block;
    const within = builder.binary(axis === 0 ? "urem" : "udiv", copy, BigInt(copies[0]));
    const place = each > 1 ? scale(thread, each, within) : thread;
    for (const call of present(oldPlaces[axis])) ir.replace(call, place);
    if (units % (each * width) === 0) continue;
    // A test that is the same for all of a thread's copies costs less.
    const [value, end] = units % each === 0 ? [thread, units / each] : [place, units];
    isInside = builder.binary("and", isInside, builder.icmp("ult", value, BigInt(end)));
  }
  const head = builder.block;
  if (ir.isConstant(isInside)) builder.jump(body);
  else {
    const end = last === head ? body : last;
    const outside = end ? ir.splitBefore(builder, ir.terminator(end), "outside") : ir.appendBlock(kernel, "outside");
    if (end) builder.jump(outside);
    else builder.atEnd(outside).ret();
    builder.atEnd(head).branch(isInside, body, outside);
  }
  if (threads) ir.addAttribute(kernel, "function", "nvvm.reqntid", `${threads}`);
  if (ir.isInstruction(copy)) copyLocalVariables(state, copy, count);
}
