/**
 * Finds the loads, or the stores, of a basic block that touch neighbouring elements and can be done at once: the fields
 * of a struct, the components of a vector, the turns of an unrolled loop. Loads are done at the first and stores at the
 * last, so nothing between them may touch the same memory.
 */
import * as ir from "../llvm/index.js";
import { present } from "../support/errors.js";
import type { Address, Addresses } from "./addresses.js";
import { magnitude } from "./intervals.js";
import { isPerItem, type Shapes } from "./shapes.js";

export interface AccessGroup {
  kind: "load" | "store";
  /** By rising offset in bytes, from 0. Their types have one size. */
  members: { access: ir.Instruction; offset: number }[];
  /** The first member's pointer and type. */
  pointer: ir.Value;
  type: ir.Type;
  /** The member at which all are done. */
  leader: ir.Instruction;
}

export const accessedType = (access: ir.Value): ir.Type =>
  ir.typeOf(ir.opcode(access) === "store" ? ir.operand(access, 0) : access);

interface Access {
  instruction: ir.Instruction;
  kind: "load" | "store";
  address: Address;
  size: number;
}

/** The most bytes that a group may cover, and whether it must start at a multiple of that. */
type Reach = { span: number; aligned: boolean };

/** How many accesses a group stays open for, which bounds the work in a long block. */
const HORIZON = 160;

/** The plain loads and stores of some code, in groups. An access with no reach stays alone. */
export function findRuns(
  module: ir.Module,
  addresses: Addresses,
  code: readonly ir.Instruction[],
  reachOf: (access: ir.Instruction) => Reach | undefined,
): AccessGroup[] {
  const runs: Access[][] = [];
  /** The runs that may still grow, each with the accesses that are done after its first member. */
  let open: { run: Access[]; passed: Set<Access> }[] = [];
  for (const instruction of code) {
    const kind = ir.opcode(instruction);
    if (isPerItem(instruction) || kind === "fence") open = [];
    if ((kind !== "load" && kind !== "store") || isPerItem(instruction)) continue;
    const type = accessedType(instruction);
    const access: Access = {
      instruction,
      kind,
      address: addresses.of(present(ir.accessedPointer(instruction))),
      size: module.sizeOf(type),
    };
    const isPlain = (ir.isInteger(type) || ir.isFloat(type)) && ir.bitsOf(type) === 8 * access.size;
    const reach = isPlain ? reachOf(instruction) : undefined;
    const home =
      reach &&
      open.find(
        ({ run, passed }) =>
          fits(run, access, reach) && !(kind === "load" && [...passed].some((other) => conflict(other, access))),
      );
    home?.run.push(access);
    // A store brings the rest of its run down with it, past the first of any loads that are still open.
    const arriving = home && kind === "store" ? home.run : [access];
    for (const other of open) if (other !== home) for (const each of arriving) other.passed.add(each);
    open = open.filter(
      (other) =>
        other === home ||
        (other.passed.size < HORIZON &&
          !(other.run[0]?.kind === "store" && other.run.some((member) => conflict(member, access)))),
    );
    if (home) continue;
    const run = [access];
    runs.push(run);
    if (reach) open.push({ run, passed: new Set() });
  }
  return runs.map((run) => {
    const sorted = run.toSorted((a, b) => Number(a.address.constant - b.address.constant));
    const { instruction: first, kind, address } = present(sorted[0]);
    return {
      kind,
      members: sorted.map((member) => ({
        access: member.instruction,
        offset: Number(member.address.constant - address.constant),
      })),
      pointer: present(ir.accessedPointer(first)),
      type: accessedType(first),
      leader: present(run.at(kind === "load" ? 0 : -1)).instruction,
    };
  });
}

function fits(run: readonly Access[], { kind, address, size }: Access, { span, aligned }: Reach): boolean {
  const cell = (constant: bigint) => Math.floor(Number(constant) / span);
  return run.every((member) => {
    if (member.kind !== kind || member.size !== size || member.address.key !== address.key) return false;
    const distance = Number(magnitude(member.address.constant - address.constant));
    return (
      distance > 0 &&
      distance % size === 0 &&
      distance + size <= span &&
      (!aligned || cell(member.address.constant) === cell(address.constant))
    );
  });
}

function isObject(root: ir.Value): boolean {
  if (!ir.isArgument(root)) return ir.isGlobal(root) || ir.opcode(root) === "alloca";
  const func = ir.functionOfParameter(root);
  return ir.hasAttribute(func, ir.parameters(func).indexOf(root), "noalias");
}

/** Whether two roots are known to point into different objects. */
export function areSeparate(first: ir.Value, second: ir.Value): boolean {
  const excludes = (one: ir.Value, other: ir.Value) => isObject(one) && (isObject(other) || ir.isArgument(other));
  return first !== second && (excludes(first, second) || excludes(second, first));
}

/** Whether the order of two accesses by one work-item can matter. */
function conflict(a: Access, b: Access): boolean {
  if (a.kind === "load" && b.kind === "load") return false;
  const [first, second] = [a.address, b.address];
  if (first.key === second.key)
    return first.constant < second.constant + BigInt(b.size) && second.constant < first.constant + BigInt(a.size);
  return !areSeparate(first.root, second.root);
}

/** The group of each plain load and store. Only accesses that are neither uniform nor contiguous gain from company. */
export function findAccessGroups(
  module: ir.Module,
  shapes: Shapes,
  code: readonly ir.Instruction[],
): Map<ir.Instruction, AccessGroup> {
  const groups = findRuns(module, shapes.subject.addresses, code, (access) => {
    const pointer = present(ir.accessedPointer(access));
    const { root, scale, terms } = shapes.subject.addresses.of(pointer);
    const size = module.sizeOf(accessedType(access));
    const stride = shapes.of(pointer).lane;
    const step = Number(magnitude(stride ?? (terms.length === 1 ? scale * present(terms[0]).factor : scale)));
    if (shapes.subject.arrays.get(root)?.interleaved || (stride !== undefined && step <= size)) return undefined;
    // One work-item's elements, and not also its neighbour's.
    const isRecord = step > size && step <= size * shapes.block.lanes;
    return isRecord ? { span: step, aligned: false } : { span: size * shapes.block.lanes, aligned: false };
  });
  return new Map(groups.flatMap((group) => group.members.map(({ access }) => [access, group] as const)));
}
