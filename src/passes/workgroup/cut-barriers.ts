/**
 * Turns a body with barriers into one that returns at each, and resumes there when it is called again:
 *
 *   %a = ...; barrier; use %a     ->     entry: switch (state) to start or resume
 *                                        start:  %a = ...; frame.a = %a; state = 1; return
 *                                        resume: use frame.a
 *
 * Each block of work-items has a frame with its state, its private arrays and the values that outlive a barrier. Any
 * control flow works, and since it runs after the vectoriser, a uniform or strided value is saved as one scalar. A block
 * that is the whole group needs none of this: its barriers just go.
 */
import { derivedPointers, isDeriving } from "../../analysis/addresses.js";
import { Flow } from "../../analysis/flow.js";
import * as ir from "../../llvm/index.js";
import { SCRATCH_ALIGNMENT } from "../../opencl/artifact.js";
import { present } from "../../support/errors.js";
import { roundUp } from "../../support/sizes.js";
import type { Body, Cpu, KernelState } from "../kernel-state.js";
import { isDebugged } from "../scalar/pin-variables.js";
import { isMask } from "../vectorize/mask.js";
import { barriersIn, inputOf } from "./bodies.js";

/** The frame begins with an `i32`: this when the block has finished, else the number of the barrier it waits at. */
export const FINISHED = 0;
/** Larger private arrays go to the frame even without barriers. */
const STACK_LIMIT = 16384;
/** What uses a pointer without keeping it, besides a store through it. */
const ADDRESSING = ["load", "masked.load", "masked.store", "atomicrmw", "icmp"];

const FRAME_ALIGNMENT = SCRATCH_ALIGNMENT / 2;

export function cutBarriers(state: KernelState): void {
  for (const body of state.bodies) {
    const { module, builder } = state;
    const barriers = barriersIn(body);
    body.suspends = barriers.length > 0 && !body.lockstep;
    const frame = new Frame(builder, body, inputOf(state, body.func, "frame"));
    const resumes = body.suspends ? barriers.map((barrier) => splitAt(builder, barrier)) : [];
    const mirrored = new Set<ir.Instruction>();
    for (const alloca of ir.allInstructions(body.func).filter((value) => ir.opcode(value) === "alloca")) {
      const bytes = module.sizeOf(ir.allocatedType(alloca));
      if (isDebugged(state.request)) mirrored.add(alloca);
      else if (body.suspends || bytes > STACK_LIMIT) frame.hold(alloca, bytes);
    }
    if (body.suspends) for (const alloca of mirrored) frame.mirror(alloca, barriers);
    for (const barrier of barriers) ir.erase(barrier);
    if (body.suspends) {
      for (const value of crossing(new Flow(body.func), new Set(resumes)))
        if (!mirrored.has(value)) frame.save(value, state.cpu);
      addResumption(builder, body.func, resumes, frame.pointer, inputOf(state, body.func, "starting"));
      for (const alloca of mirrored) builder.atStart(body.func).move(alloca);
      escapeOnEntry(builder, body.func);
    }
    body.frameBytes = roundUp(body.frameBytes, FRAME_ALIGNMENT);
  }
}

function splitAt(builder: ir.Builder, barrier: ir.Instruction): ir.Block {
  const resume = ir.splitBefore(builder, barrier, "resume");
  builder.jump(resume);
  return resume;
}

/** The blocks in which an instruction's user needs it. For a phi, those are predecessors. */
const useSites = (value: ir.Value, user: ir.Instruction): ir.Block[] =>
  ir.opcode(user) === "phi"
    ? ir
        .incoming(user)
        .filter((entry) => entry.value === value)
        .map(({ block }) => block)
    : [ir.blockOf(user)];

/** The values that are live where a block resumes. */
function crossing(flow: Flow, resumes: ReadonlySet<ir.Block>): ir.Instruction[] {
  return flow.blocks.flatMap(ir.instructions).filter((value) => {
    const live = new Set(
      ir
        .users(value)
        .filter(ir.isInstruction)
        .flatMap((user) => useSites(value, user)),
    );
    for (const block of live) {
      if (block === ir.blockOf(value)) continue;
      if (resumes.has(block)) return true;
      for (const from of flow.predecessors(block)) live.add(from);
    }
    return false;
  });
}

class Frame {
  constructor(
    private readonly builder: ir.Builder,
    private readonly body: Body,
    readonly pointer: ir.Value,
  ) {
    if (body.suspends) this.#reserve(4, 4);
  }

  hold(alloca: ir.Instruction, bytes: number): void {
    const { builder } = this;
    const align = ir.alignment(alloca);
    const slack = Math.max(0, align - FRAME_ALIGNMENT);
    const offset = this.#reserve(bytes + slack, align - slack);
    this.#replaceEachUse(alloca, () => {
      const place = builder.offset(this.pointer, offset + BigInt(slack));
      if (slack === 0) return place;
      return builder.intrinsic("ptrmask", [place, builder.i64(-align)], [ir.typeOf(place), builder.context.i64]);
    });
    ir.erase(alloca);
  }

  /** Leaves a variable on the stack, where a debugger looks for it, and keeps a copy while other items run. */
  mirror(alloca: ir.Instruction, barriers: readonly ir.Instruction[]): void {
    const { builder } = this;
    const bytes = builder.module.sizeOf(ir.allocatedType(alloca));
    const offset = this.#reserve(bytes, 1);
    for (const user of ir.users(alloca))
      if (ir.isInstruction(user) && ir.intrinsicName(user)?.startsWith("lifetime")) ir.erase(user);
    for (const barrier of barriers) {
      builder.before(barrier).copyBytes(alloca, builder.offset(this.pointer, offset), builder.i64(bytes));
      const [suspension] = ir.users(ir.blockValue(ir.blockOf(barrier))).filter(ir.isInstruction);
      builder.before(present(suspension)).copyBytes(builder.offset(this.pointer, offset), alloca, builder.i64(bytes));
    }
  }

  /** Without mask registers, a mask is kept as the lanes that a comparison gives. */
  save(value: ir.Instruction, cpu: Cpu): void {
    const { builder } = this;
    const isWidened = isMask(value) && cpu.vectorBytes < 64;
    const type = isWidened ? ir.typeLike(ir.typeOf(value), builder.context.i32) : ir.typeOf(value);
    const align = Math.min(builder.module.alignmentOf(type), FRAME_ALIGNMENT);
    const offset = this.#reserve(builder.module.sizeOf(type), align);
    this.#replaceEachUse(value, () => {
      const saved = builder.load(type, builder.offset(this.pointer, offset), align);
      return isWidened ? builder.icmp("slt", saved, 0n) : saved;
    });
    builder.store(builder.after(value).cast("sext", value, type), builder.offset(this.pointer, offset), align);
  }

  #reserve(bytes: number, align: number): bigint {
    const offset = roundUp(this.body.frameBytes, align);
    this.body.frameBytes = offset + bytes;
    return BigInt(offset);
  }

  #replaceEachUse(value: ir.Instruction, make: () => ir.Value): void {
    const atEnd = new Map<ir.Block, ir.Value>();
    const makeBefore = (place: ir.Instruction) => {
      this.builder.before(place);
      return make();
    };
    for (const user of ir.users(value).filter(ir.isInstruction)) {
      if (ir.intrinsicName(user)?.startsWith("lifetime")) {
        ir.erase(user);
        continue;
      }
      const entries = ir.opcode(user) === "phi" ? ir.incoming(user) : [];
      for (const [index, input] of ir.operands(user).entries()) {
        if (input !== value) continue;
        const from = entries[index]?.block;
        if (from && !atEnd.has(from)) atEnd.set(from, makeBefore(ir.terminator(from)));
        ir.setOperand(user, index, from ? present(atEnd.get(from)) : makeBefore(user));
      }
    }
  }
}

function addResumption(
  builder: ir.Builder,
  func: ir.Func,
  resumes: readonly ir.Block[],
  frame: ir.Value,
  starting: ir.Value,
): void {
  const numbers = new Map(resumes.map((resume, index) => [resume, builder.i32(FINISHED + 1 + index)]));
  for (const block of ir.blocks(func)) {
    const end = ir.terminator(block);
    const state = ir.opcode(end) === "ret" ? builder.i32(FINISHED) : numbers.get(ir.successors(block)[0] ?? block);
    if (!state || ir.opcode(end) === "unreachable") continue;
    builder.before(end).store(state, frame);
    builder.ret();
    ir.erase(end);
  }
  const [start, entry, dispatch, finished] = [
    ir.entryBlock(func),
    ir.appendBlock(func),
    ir.appendBlock(func, "dispatch"),
    ir.appendBlock(func, "finished"),
  ];
  ir.moveBlockAfter(entry, start);
  ir.moveBlockAfter(start, entry);
  builder.atEnd(entry).branch(starting, start, dispatch);
  const choice = builder.atEnd(dispatch).switch(builder.load(builder.context.i32, frame), finished);
  for (const [resume, number] of numbers) ir.addCase(choice, number, resume);
  builder.atEnd(finished).ret();
}

/**
 * A pointer that is read back after a barrier was stored by an earlier call. The inliner would see no escape on the way
 * to it, and conclude that it cannot point into a `noalias` parameter. So a parameter that escapes at all does so at
 * once, into a variable that mem2reg removes after inlining.
 */
function escapeOnEntry(builder: ir.Builder, func: ir.Func): void {
  for (const [index, parameter] of ir.parameters(func).entries()) {
    if (!ir.hasAttribute(func, index, "noalias") || !escapes(parameter)) continue;
    builder.store(parameter, builder.atStart(func).alloca(ir.typeOf(parameter)));
  }
}

function escapes(parameter: ir.Value): boolean {
  const keeps = (user: ir.Value, pointer: ir.Value) =>
    ir.opcode(user) === "store"
      ? ir.operand(user, 0) === pointer
      : !isDeriving(user) && !ADDRESSING.includes(ir.intrinsicName(user) ?? ir.opcode(user));
  // The inliner cannot follow a vector of pointers.
  return [...derivedPointers(parameter)].some(
    (pointer) => ir.isVector(ir.typeOf(pointer)) || ir.users(pointer).some((user) => keeps(user, pointer)),
  );
}
