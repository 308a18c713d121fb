/**
 * Rewrites each body to run a whole block of work-items:
 *
 *   %x = load float, ptr gep(%in, %id)          %x = masked.load <16 x float>, ptr gep(%in, %id), %running
 *   br (%x > 0), %then, %done             ->    %taken = %running & (%x > 0)
 *                                               br any(%taken), %then, %done
 *
 * It needs vector types split, reducible control flow without switches, loops in LCSSA form with one exit, and a block
 * chosen by `chooseBlocks`. mem2reg must follow.
 */
import { type AccessGroup, findAccessGroups } from "../../analysis/access-groups.js";
import { crossLane } from "../../analysis/cross-lane.js";
import { isPerItem, type Shapes } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { LAUNCH_FIELDS } from "../../opencl/artifact.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import { present } from "../../support/errors.js";
import { BARRIER, type Body, type Input, type KernelState, PROBE } from "../kernel-state.js";
import { isSlowArithmetic } from "../scalar/branch-round-slow-arms.js";
import { addBodyFunction, inputOf, knownField } from "../workgroup/bodies.js";
import { emitArithmetic, mayTrap, widensWhole } from "./emit-arithmetic.js";
import { combines, emitCombinedAtomic } from "./emit-combined-atomic.js";
import { type BlockEmitter, ControlEmitter } from "./emit-control.js";
import { emitCrossLane } from "./emit-cross-lane.js";
import { hasVectorLayout, MemoryEmitter } from "./emit-memory.js";
import { emitPerItem } from "./emit-per-item.js";
import { emitProbe } from "./emit-probe.js";
import { knownLanes, Mask } from "./mask.js";
import { sizeOf } from "./plans.js";
import { Sites } from "./sites.js";
import { neededValues, shapesOf, startsAtZero, survey } from "./survey.js";
import { Widener } from "./widener.js";

export function vectorize(state: KernelState): void {
  for (const body of state.bodies) {
    const { lanes, rows } = body.block;
    if (lanes * rows > 1) vectorizeBody(state, body);
  }
}

function vectorizeBody(state: KernelState, body: Body): void {
  const { builder, inputs, layout } = state;
  const scalar = body.func;
  const shapes = shapesOf(state, survey(state, body), body, layout);
  const wide = addBodyFunction(state, "block", new Map());
  ir.setSubprogram(wide, ir.subprogramOf(scalar));
  builder.atEnd(ir.appendBlock(wide));

  const widener = new Widener(builder, shapes, state.cpu);
  const sizes = new Map<ir.Value, number>(
    state.module
      .globals()
      .filter(ir.isReadOnly)
      .map((table) => [table, state.module.sizeOf(ir.valueType(table))]),
  );
  for (const [index, input] of inputs.entries()) {
    const parameter = present(ir.parameters(wide)[index]);
    const first = knownFirstId(state, body, input);
    widener.define(present(ir.parameters(scalar)[index]), () =>
      first === undefined ? parameter : ir.constantInt(input.type, first),
    );
    if ("bytes" in input && input.bytes !== undefined) sizes.set(parameter, input.bytes);
  }
  const sites = new Sites(widener);
  const memory = new MemoryEmitter(widener, sites, sizes, state.request.tier === "tuned");
  const live = body.spans ? builder.i32(present(sizeOf(state, layout.along))) : inputOf(state, wide, "live");
  const running = Mask.build(widener, ({ vector }) => {
    const places = widener.constants(
      builder.context.i32,
      widener.eachLane((lane) => vector * body.block.lanes + lane),
    );
    return body.masked
      ? builder.icmp("slt", places, builder.splat(live, body.block.lanes))
      : ir.allOnes(widener.wideType(builder.context.i1));
  });
  const everyItem = Mask.build(widener, () => ir.allOnes(widener.wideType(builder.context.i1)));
  const isHot = state.request.tier === "tuned" && body === state.bodies[0];
  const together = isHot ? (running.values.every(knownLanes) ? running : everyItem) : undefined;
  const instructions = new InstructionEmitter(widener, sites, memory, body.lockstep);
  new ControlEmitter(widener, instructions, together).emitScope(shapes.subject.scope, running);
  builder.ret();

  if (body === state.bodies[0]) state.remarks.push(...widener.remarks);
  ir.eraseFunction(scalar);
  body.func = wide;
}

/** The id of a block's first item, if it is always the same. Masks and offsets made from it are then constants. */
function knownFirstId({ byGroups, layout, request }: KernelState, body: Body, input: Input): number | undefined {
  if (
    !("dimension" in input) ||
    input.kind !== (byGroups ? "local" : "global") ||
    !startsAtZero(body, layout, input.dimension)
  )
    return undefined;
  return byGroups ? 0 : knownField(request.facts, LAUNCH_FIELDS.offset + input.dimension);
}

/** The most vector instructions that are cheaper than a test of the mask, which may be mispredicted. */
const UNTESTED_LIMIT = 12;

/**
 * A masked store to a page that is not yet writable takes hundreds of cycles. If its mask is empty the page stays so,
 * and every later launch pays again.
 */
const storesToBuffer = (value: ir.Value): boolean =>
  ir.opcode(value) === "store" && ir.addressSpace(ir.typeOf(ir.operand(value, 1))) === ADDRESS_SPACES.global;

class InstructionEmitter implements BlockEmitter {
  readonly #needed: Set<ir.Value>;
  readonly #shapes: Shapes;

  constructor(
    private readonly widener: Widener,
    private readonly sites: Sites,
    private readonly memory: MemoryEmitter,
    private readonly lockstep: boolean,
  ) {
    this.#shapes = widener.shapes;
    this.#needed = neededValues(widener.shapes.subject);
  }

  isNeeded(value: ir.Value): boolean {
    return this.#needed.has(value);
  }

  emit(block: ir.Block, mask: Mask): void {
    const groups = findAccessGroups(this.widener.builder.module, this.#shapes, this.#code(block));
    for (const instruction of this.#code(block)) {
      this.widener.builder.locate(ir.nearestLocation(instruction));
      this.#emitInstruction(instruction, mask, groups.get(instruction));
    }
  }

  runsEmpty(block: ir.Block): boolean {
    const { module } = this.widener.builder;
    const code = this.#code(block);
    return (
      code.length <= UNTESTED_LIMIT &&
      code.every((instruction) => {
        if (this.#isSerial(instruction) || mayTrap(instruction) || ir.opcode(instruction) === "fence") return false;
        if (isSlowArithmetic(instruction) || storesToBuffer(instruction)) return false;
        const pointer = ir.accessedPointer(instruction);
        const accessed = ir.opcode(instruction) === "store" ? ir.operand(instruction, 0) : instruction;
        if (!pointer) return true;
        const { lane } = this.#shapes.of(pointer);
        // A whole group seldom skips a block, and its local memory is reached by shuffles.
        const isShuffled = this.lockstep && lane !== 0n && ir.addressSpace(ir.typeOf(pointer)) === ADDRESS_SPACES.local;
        return isShuffled || lane === BigInt(module.sizeOf(ir.typeOf(accessed)));
      })
    );
  }

  #code(block: ir.Block): ir.Instruction[] {
    return ir
      .instructions(block)
      .slice(ir.phis(block).length, -1)
      .filter((instruction) => this.#needed.has(instruction));
  }

  #isSerial(instruction: ir.Instruction): boolean {
    const { module, context } = this.widener.builder;
    if (isPerItem(instruction)) return true;
    const pointer = ir.accessedPointer(instruction);
    if (pointer) return this.#shapes.of(pointer).lane !== 0n && !hasVectorLayout(module, instruction);
    return (
      ir.opcode(instruction) === "call" &&
      this.#shapes.of(instruction).lane === undefined &&
      !widensWhole(context, instruction)
    );
  }

  #emitInstruction(instruction: ir.Instruction, mask: Mask, group: AccessGroup | undefined): void {
    const { widener, sites } = this;
    const { builder, block } = widener;
    const code = ir.opcode(instruction);
    const across = crossLane(instruction);
    if (across) emitCrossLane(widener, instruction, across, mask);
    else if (code === "fence" || ir.calleeName(instruction) === BARRIER) {
      builder.copy(
        instruction,
        code === "fence" ? [] : ir.callArguments(instruction).map((pointer) => widener.scalar(pointer, 0)),
      );
    } else if (ir.calleeName(instruction)?.startsWith(PROBE)) emitProbe(widener, instruction, mask);
    else if (combines(widener, instruction)) emitCombinedAtomic(widener, instruction, mask);
    else if (this.#isSerial(instruction)) emitPerItem(widener, instruction, mask);
    else if (code === "load" || code === "store") {
      if (present(group).leader === instruction) this.memory.emit(present(group), mask);
    } else if (code === "alloca") {
      const { bytes } = present(this.#shapes.subject.arrays.get(instruction));
      const type = ir.arrayType(builder.context.i8, bytes * block.lanes * block.vectors * block.rows);
      widener.define(instruction, () =>
        widener.variable(type, Math.max(ir.alignment(instruction), widener.cpu.vectorBytes)),
      );
    } else if (code === "getelementptr" || code === "addrspacecast") {
      const [shape, type] = [this.#shapes.of(instruction), ir.typeOf(instruction)];
      const everyLane = ir.allOnes(widener.wideType(builder.context.i1));
      widener.define(instruction, (part) =>
        shape.lane === undefined
          ? builder.cast(
              "addrspacecast",
              sites.pointers(sites.of(instruction, part, everyLane)),
              widener.wideType(type),
            )
          : builder.cast("addrspacecast", sites.scalar(instruction, part.row), type),
      );
    } else emitArithmetic(widener, instruction, mask);
  }
}
