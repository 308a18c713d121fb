/** Finds what keeps a body from being vectorised. */
import { rootOf } from "../../analysis/addresses.js";
import type { Flow } from "../../analysis/flow.js";
import { findRetry } from "../../analysis/retry-loops.js";
import { isPerItem, isUniform, type Shapes, type Subject } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import type { Remark } from "../../opencl/artifact.js";
import { present } from "../../support/errors.js";
import { RETRY } from "../kernel-state.js";

/** The copies of a vector's work-items must lie within reach of a 32-bit offset. */
const LARGEST_ARRAY = 32 * 2 ** 20;

export function refusal(reason: string, instruction: ir.Instruction): Remark {
  const location = ir.nearestLocation(instruction);
  return { kind: "scalar", reason, location: location && ir.describeLocation(location) };
}

/**
 * The work-items of a sub-group run together by definition, and may not wait for each other. `findShapes` is absent
 * for a body that keeps its own vectors, and is seldom called.
 */
export function findRefusal(subject: Subject, hasSubGroups: boolean, findShapes?: () => Shapes): Remark | undefined {
  const { flow } = subject.ranges;
  let shapes: Shapes | undefined;
  for (const [array, { bytes }] of subject.arrays) {
    if (bytes > LARGEST_ARRAY && ir.isInstruction(array))
      return refusal("a private array is too large to have a copy for each lane", array);
  }
  for (const instruction of flow.blocks.flatMap(ir.instructions)) {
    if (!hasSubGroups && isPerItem(instruction) && steersItsLoop(subject, instruction)) {
      return refusal(
        "this loop waits on an atomic or volatile access, and work-items that ran together could deadlock",
        instruction,
      );
    }
    const type = ir.typeOf(instruction);
    const readsVector =
      ["extractelement", "bitcast"].includes(ir.opcode(instruction)) &&
      ir.isVector(ir.typeOf(ir.operand(instruction, 0)));
    if (!findShapes || ir.typeKind(type) === "void" || (ir.isScalar(type) && !readsVector)) continue;
    shapes ??= findShapes();
    const isTakenApart =
      ir.typeKind(type) === "struct" &&
      ["call", "cmpxchg"].includes(ir.opcode(instruction)) &&
      ir.fieldTypes(type).every(ir.isScalar) &&
      ir.users(instruction).every((user) => ir.opcode(user) === "extractvalue");
    const isShared = isUniform(shapes.of(instruction));
    const hasNoForm = isShared
      ? ir.opcode(instruction) === "getelementptr" && ir.isVector(type)
      : !ir.isScalar(type) && !isTakenApart;
    if (hasNoForm || (readsVector && !isShared))
      return refusal(`a value of type ${ir.printType(type)} could not be split into scalars`, instruction);
  }
  return undefined;
}

/** Whether an access's result can decide when a loop around it ends. */
function steersItsLoop(subject: Subject, access: ir.Instruction): boolean {
  const { flow } = subject.ranges;
  const isAccess = ir.opcode(access) !== "call" || ir.calleeName(access)?.startsWith(RETRY);
  if (!flow.loopOf(ir.blockOf(access)) || !isAccess || takesNumber(flow, access)) return false;
  const scopes = new Map(subject.scope.all().map((scope) => [scope.loop, scope]));
  const reached = new Set<ir.Value>([access]);
  for (const value of reached) {
    for (const user of ir.users(value).filter(ir.isInstruction)) {
      const block = ir.blockOf(user);
      const scope = present(scopes.get(flow.loopOf(block)));
      if (ir.opcode(user) !== "br") reached.add(user);
      else if (scope.loop) {
        const mayLeave = scope.postDominator(block) === undefined;
        if (mayLeave && scope.loop.blocks.has(ir.blockOf(access)) && !findRetry(flow, scope.loop)) return true;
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

/** Taking the next number from a counter waits for no one. A lock is set back, and its taker asks whether it was first. */
function takesNumber(flow: Flow, access: ir.Instruction): boolean {
  const asksIfFirst = (user: ir.Value) =>
    ir.opcode(user) === "icmp" && [0n, 1n].includes(ir.intValue(ir.operand(user, 1)) ?? -1n);
  if (!isIncrement(access) || ir.users(access).some(asksIfFirst)) return false;
  const counter = ir.operand(access, 0);
  return !flow.blocks.flatMap(ir.instructions).some((other) => {
    const pointer = ir.opcode(other) === "load" ? undefined : ir.accessedPointer(other);
    const mayReset = isPerItem(other) ? pointer && rootOf(pointer) === rootOf(counter) : pointer === counter;
    return mayReset && !isIncrement(other);
  });
}
