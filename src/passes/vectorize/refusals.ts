/** Finds what keeps a body from being vectorised. */
import { rootOf } from "../../analysis/addresses.js";
import type { Flow } from "../../analysis/flow.js";
import { isPerItem, isUniform, type Shapes } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import type { Remark } from "../../opencl/artifact.js";
import { present } from "../../support/errors.js";

/** The copies of a vector's work-items must lie within reach of a 32-bit offset. */
const LARGEST_ARRAY = 32 * 2 ** 20;

export function refusal(reason: string, instruction: ir.Instruction): Remark {
  const location = ir.nearestLocation(instruction);
  return { kind: "scalar", reason, location: location && ir.describeLocation(location) };
}

/** The work-items of a sub-group run together by definition, and may not wait for each other. */
export function findRefusal(shapes: Shapes, hasSubGroups: boolean): Remark | undefined {
  const { flow } = shapes.subject.ranges;
  for (const [array, { bytes }] of shapes.subject.arrays) {
    if (bytes > LARGEST_ARRAY && ir.isInstruction(array))
      return refusal("a private array is too large to have a copy for each lane", array);
  }
  for (const instruction of flow.blocks.flatMap(ir.instructions)) {
    if (!hasSubGroups && isPerItem(instruction) && steersItsLoop(shapes, instruction)) {
      return refusal(
        "this loop waits on an atomic or volatile access, and work-items that ran together could deadlock",
        instruction,
      );
    }
    const type = ir.typeOf(instruction);
    if (shapes.block.lanes === 1 || ir.typeKind(type) === "void") continue;
    const isTakenApart =
      ir.typeKind(type) === "struct" &&
      ["call", "cmpxchg"].includes(ir.opcode(instruction)) &&
      ir.fieldTypes(type).every(ir.isScalar) &&
      ir.users(instruction).every((user) => ir.opcode(user) === "extractvalue");
    const isShared = isUniform(shapes.of(instruction));
    const hasNoForm = isShared
      ? ir.opcode(instruction) === "getelementptr" && ir.isVector(type)
      : !ir.isScalar(type) && !isTakenApart;
    const awkward =
      ["extractelement", "bitcast"].includes(ir.opcode(instruction)) &&
      !isShared &&
      ir.isVector(ir.typeOf(ir.operand(instruction, 0)));
    if (hasNoForm || awkward)
      return refusal(`a value of type ${ir.printType(type)} could not be split into scalars`, instruction);
  }
  return undefined;
}

/** Whether an access's result can decide when a loop around it ends. */
function steersItsLoop({ subject }: Shapes, access: ir.Instruction): boolean {
  const { flow } = subject.ranges;
  if (!flow.loopOf(ir.blockOf(access)) || ir.opcode(access) === "call" || takesNumber(flow, access)) return false;
  const scopes = new Map(subject.scope.all().map((scope) => [scope.loop, scope]));
  const reached = new Set<ir.Value>([access]);
  for (const value of reached) {
    for (const user of ir.users(value).filter(ir.isInstruction)) {
      const block = ir.blockOf(user);
      const scope = present(scopes.get(flow.loopOf(block)));
      if (ir.opcode(user) !== "br") reached.add(user);
      else if (scope.loop) {
        const mayLeave = scope.postDominator(block) === undefined;
        if (mayLeave && scope.loop.blocks.has(ir.blockOf(access))) return true;
        for (const join of [...scope.joins(block), mayLeave ? scope.exit : undefined]) {
          if (typeof join === "number") for (const phi of ir.phis(join)) reached.add(phi);
        }
      }
    }
  }
  return false;
}

const isIncrement = (access: ir.Instruction): boolean =>
  ir.opcode(access) === "atomicrmw" &&
  ir.atomicOperation(access) === "add" &&
  (ir.intValue(ir.operand(access, 1)) ?? 0n) > 0n;

/** Taking the next number from a counter waits for no one, unless the counter is also set back, as a lock is. */
function takesNumber(flow: Flow, access: ir.Instruction): boolean {
  if (!isIncrement(access)) return false;
  const counter = ir.operand(access, 0);
  return !flow.blocks.flatMap(ir.instructions).some((other) => {
    const pointer = ir.opcode(other) === "load" ? undefined : ir.accessedPointer(other);
    const mayReset = isPerItem(other) ? pointer && rootOf(pointer) === rootOf(counter) : pointer === counter;
    return mayReset && !isIncrement(other);
  });
}
