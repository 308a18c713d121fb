/**
 * Puts an access under a test of its bounds, where it also tells the race detector of itself.
 *
 *   %x = load float, %p     ->     if (offset < bytes - 3 && offset % 4 == 0) { read(site, ...); %x = load float, %p }
 *                                  else { refuse(site, object, offset); %x = 0 }
 *
 * The test is plain arithmetic and a branch, so the vectoriser turns it into a mask.
 */
import * as ir from "../../../llvm/index.js";
import { present } from "../../../support/errors.js";
import { NULL_OBJECT } from "../tables.js";
import type { Access } from "./accesses.js";
import type { Origins, Place, Provenance } from "./provenance.js";
import { addOrigin, addSite, type CheckState, callReporter, loadField, word } from "./state.js";
import { tellRaces } from "./tell-races.js";
import type { UnsetMemory } from "./unset-memory.js";

export interface Target extends Access, Place, Origins {
  site: number;
  isValid: ir.Value;
}

export interface Instruments {
  state: CheckState;
  provenance: Provenance;
  unset: UnsetMemory | undefined;
  /** The work-item's number in its group, if races are checked. */
  racer: ir.Value | undefined;
}

function aim({ state, provenance }: Instruments, instruction: ir.Instruction, access: Access): Target {
  const { action, scope, isAsync, alignment } = access;
  const place = provenance.resolve(access.pointer);
  const objects = place.objects.map((id) => present(state.objects[id]));
  for (const object of objects) {
    object.isAccessed = true;
    object.isWritten ||= action !== "read";
  }
  const name = objects.length === 1 && !place.isComputed ? objects[0]?.name : undefined;
  const isValid = judge(state, { ...access, ...place });
  const isHarmless = ir.intValue(isValid) === -1n && objects.every(({ space }) => space === "private");
  const site = { action, scope, isAsync, alignment, name };
  const add = !isHarmless ? addSite : action === "write" ? () => 0 : addOrigin;
  return { ...access, ...place, isValid, site: add(state, instruction, site) };
}

function judge(state: CheckState, target: Access & Place & Origins): ir.Value {
  const { builder, objects } = state;
  const { action, object, offset, bytes, alignment, pointer } = target;
  const sole = target.objects.length === 1 ? objects[present(target.objects[0])] : undefined;
  const fixed = sole?.space === "constant" && action !== "read" ? 0 : sole?.bytes;
  // The load that is half of a store to some lanes needs no leave to read.
  const field = action === "read" && target.lanes?.length !== 0 ? "readable" : "writable";
  const room = fixed === undefined || target.isComputed ? loadField(state, object, field) : builder.i64(fixed);
  const [known, length] = [ir.intValue(room), ir.intValue(bytes)];
  const limit =
    known !== undefined && length !== undefined
      ? builder.i64(known < length ? 0n : known + 1n - length)
      : builder.intrinsic("usub.sat", [builder.binary("add", room, 1n), bytes]);
  const isInside = builder.icmp("ult", offset, limit);
  const isAligned = (value: ir.Value) => builder.icmp("eq", builder.binary("and", value, BigInt(alignment - 1)), 0n);
  if (alignment === 1) return isInside;
  // A typed array is aligned only to its scalars, so it is the offset that counts, unless the kernel rounds addresses.
  const aligned = target.isComputed
    ? builder.binary("or", isAligned(offset), isAligned(builder.cast("ptrtoint", pointer, builder.context.i64)))
    : isAligned(offset);
  return builder.binary("and", isInside, aligned);
}

/** Emits a guarded copy of an instruction, and gives its result, if it has one. `after` follows the copy. */
export function guardAccess(
  instruments: Instruments,
  instruction: ir.Instruction,
  accesses: Access[],
  after: () => void,
): ir.Value | undefined {
  const { state, unset, racer } = instruments;
  const { builder } = state;
  for (const { pointer } of accesses) unset?.demand(pointer, instruction, "address");
  const targets = accesses.map((access) => aim(instruments, instruction, access)) as [Target, ...Target[]];
  const type = ir.typeOf(instruction);
  const hasResult = ir.typeKind(type) !== "void";
  const hasBits = !!unset?.shadows.isSuspect(instruction);
  const bitsType = hasBits ? unset?.shadows.typeFor(type) : undefined;

  const perform = () => {
    // No access to the null object gets here.
    const reached = targets.map((target) => ({
      ...target,
      objects: target.objects.filter((id) => id !== NULL_OBJECT),
    }));
    if (racer) tellRaces(state, instruction, reached, racer);
    const bits = unset?.access(instruction, reached as typeof targets);
    const result = builder.copy(instruction);
    after();
    return [...(hasResult ? [result] : []), ...(bitsType ? [bits ?? ir.zero(bitsType)] : [])];
  };
  const refuse = () => {
    for (const { site, object, offset, bytes, lanes, isValid } of targets) {
      const report = () => void callReporter(state, "refuse", [word(site), object, offset, bytes]);
      if (targets.length > 1) ir.buildIf(builder, builder.not(isValid), report);
      else if (lanes?.length !== 0) report();
    }
    return [...(hasResult ? [type] : []), ...(bitsType ? [bitsType] : [])].map(ir.zero);
  };
  const all = targets.map(({ isValid }) => isValid).reduce((both, test) => builder.binary("and", both, test));
  const [result, bits] = ir.buildChoice(builder, all, perform, refuse, true);
  if (unset && bits) unset.shadows.define(instruction, { bits, origin: unset.originOf(targets[0]) });
  return result;
}
