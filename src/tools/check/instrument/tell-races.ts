/** Tells the race detector of each access to shared memory, and of each atomic or fence that may synchronise. */
import * as ir from "../../../llvm/index.js";
import { present } from "../../../support/errors.js";
import { SYNCHRONISATION } from "../layout.js";
import { isAtomic, scopeOf } from "./accesses.js";
import type { Target } from "./guard-access.js";
import { type CheckState, callRuntime, isAggregate, laneOf, range, toBits, word } from "./state.js";

/** Part of an access. A piece of a plain store has the value that it writes. */
interface Piece {
  at: number;
  bytes: ir.Value;
  value?: ir.Value;
}

const WORD_BYTES = 8;

function piecesOf({ builder, module }: CheckState, instruction: ir.Instruction, { bytes, lanes }: Target): Piece[] {
  const isPlainStore = ir.opcode(instruction) === "store" && !isAtomic(instruction);
  const value = isPlainStore ? ir.operand(instruction, 0) : instruction;
  const type = ir.typeOf(value);
  if (isAggregate(type) || !(isPlainStore || lanes)) return [{ at: 0, bytes }];
  let whole = isPlainStore ? toBits(builder, value) : value;
  if (!lanes && ir.laneCount(type) !== 3) {
    const size = module.storeSizeOf(type);
    const piece = builder.context.int(8 * Math.min(size, WORD_BYTES));
    whole = builder.cast("bitcast", whole, size > WORD_BYTES ? ir.vectorType(piece, size / WORD_BYTES) : piece);
  }
  const size = module.sizeOf(ir.scalarType(ir.typeOf(whole)));
  return (lanes ?? range(ir.laneCount(ir.typeOf(whole)))).map((lane) => ({
    at: lane * size,
    bytes: builder.i64(size),
    value: isPlainStore ? laneOf(builder, whole, lane) : undefined,
  }));
}

/** Whether a write leaves the memory as it was. */
function changesNothing({ builder, kernel }: CheckState, write: ir.Instruction, pointer: ir.Value, piece: Piece) {
  const { i1, i8, ptr } = builder.context;
  const generic = (value: ir.Value) => builder.cast("addrspacecast", value, ptr);
  const to = generic(builder.offset(pointer, BigInt(piece.at)));
  if (piece.value) return callRuntime(builder, `store${ir.intValue(piece.bytes)}`, [to, piece.value], i1);
  const intrinsic = ir.intrinsicName(write);
  if (!intrinsic) return ir.zero(i1);
  let from = ir.operand(write, 1);
  if (intrinsic === "memset") {
    const { block, location } = builder;
    const byte = builder.atStart(kernel).alloca(i8);
    builder.atEnd(block, location).store(from, byte);
    from = byte;
  }
  return callRuntime(
    builder,
    "store_bytes",
    [to, generic(from), word(Number(intrinsic !== "memset")), piece.bytes],
    i1,
  );
}

export function tellRaces(state: CheckState, instruction: ir.Instruction, targets: Target[], racer: ir.Value): void {
  const { builder } = state;
  for (const target of targets.toReversed()) {
    const { site, object, offset, pointer, action, alignment, isAsync } = target;
    const shared = target.objects
      .map((id) => present(state.objects[id]))
      .filter(({ space, parameter }) => space === "global" || space === "local" || parameter !== undefined);
    for (const piece of shared.length > 0 ? piecesOf(state, instruction, target) : []) {
      const multiples = alignment | piece.at | Number(ir.intValue(piece.bytes) ?? 1n);
      for (const each of shared) each.grain = Math.min(each.grain, multiples & -multiples);
      const start = builder.binary("add", offset, BigInt(piece.at));
      const inputs = [word(site), isAsync ? word(0) : racer, object, start, piece.bytes];
      if (action === "read") callRuntime(builder, "read", inputs);
      else callRuntime(builder, "write", [...inputs, changesNothing(state, instruction, pointer, piece)]);
    }
  }
}

/** How an atomic or a fence takes part in synchronisation. It is 0 for any other instruction. */
export function synchronisationOf(context: ir.Context, instruction: ir.Instruction): number {
  const code = ir.opcode(instruction);
  if (code !== "fence" && !isAtomic(instruction)) return 0;
  const scope = scopeOf(context, instruction);
  if (scope === "work_item") return 0;
  const order = ir.ordering(instruction);
  const { reads, writes, acquires, releases, reachesDevice } = SYNCHRONISATION;
  const parts = [
    code !== "fence" && code !== "store" && reads,
    code !== "fence" && code !== "load" && writes,
    code !== "store" && ["acquire", "acq_rel", "seq_cst"].includes(order) && acquires,
    code !== "load" && ["release", "acq_rel", "seq_cst"].includes(order) && releases,
    scope === "device" && reachesDevice,
  ];
  return parts.reduce<number>((all, part) => all | Number(part), 0);
}

export function tellSynchronisation(builder: ir.Builder, racer: ir.Value, how: number, pointer?: ir.Value): void {
  callRuntime(builder, "synchronise", [racer, pointer ? toBits(builder, pointer) : word(0), word(how)]);
}
