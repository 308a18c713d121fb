/**
 * Gives each thread its own copy of the start of a buffer that the kernel only ever adds to, as a histogram does:
 *
 *   atomic_inc(&bins[i])   ->   if (i < 262144) tally[i]++; else atomic_inc(&bins[i]);
 *
 * A thread adds its tally to the buffer after its last unit. No work-item can tell, since none reads the buffer, and no
 * other argument overlaps it. A piece of the tally is cleared when it is first used, so the cost follows the use.
 * `findTallies` runs on the scalar bodies, and `keepTallies` once they are inlined.
 */
import * as ir from "../../llvm/index.js";
import { BRACKETS } from "../../opencl/artifact.js";
import type { Parameter } from "../../opencl/signature.js";
import { present } from "../../support/errors.js";
import { COMBINABLE, updated } from "../atomic-operations.js";
import { BARRIER, type KernelState } from "../kernel-state.js";
import { isRelaxedUpdate } from "../scalar/pretest-atomics.js";
import { entryName } from "./build-entry.js";

/** It should fit in a core's own cache. */
const TALLY_BYTES = 2 ** 20;
const PIECE_BYTES = 256;
/** A byte for each piece follows the tally, and tells whether it is in use. */
const PIECES = TALLY_BYTES / PIECE_BYTES;
const markOf = ({ offset }: Parameter): string => `glasscl.tally.${offset}`;

export function findTallies(state: KernelState): void {
  for (const [index, input] of state.inputs.entries()) {
    if (input.kind !== "argument" || input.parameter.kind !== "buffer" || !input.noalias) continue;
    const atomics = state.bodies.flatMap(({ func }) => usesOf(present(ir.parameters(func)[index])));
    const [first] = atomics;
    const adds = (use: ir.Instruction) =>
      isRelaxedUpdate(use) &&
      COMBINABLE[ir.atomicOperation(use)] === "add" &&
      ir.typeOf(use) === ir.typeOf(first ?? use);
    if (!first || !atomics.every(adds)) continue;
    for (const atomic of atomics) ir.setMetadata(atomic, markOf(input.parameter), state.module.context.node([]));
    state.tallies.push({ parameter: input.parameter, type: ir.typeOf(first), offset: state.scratchBytes });
    state.scratchBytes += TALLY_BYTES + PIECES;
  }
}

/** All that is done with a pointer and those derived from it, apart from handing it to barriers. */
function usesOf(pointer: ir.Value): ir.Instruction[] {
  return ir
    .users(pointer)
    .filter(ir.isInstruction)
    .flatMap((user) => {
      if (ir.calleeName(user) === BARRIER) return [];
      return ["getelementptr", "addrspacecast"].includes(ir.opcode(user)) ? usesOf(user) : [user];
    });
}

export function keepTallies({ module, builder, tallies, request }: KernelState): void {
  const entry = present(module.findFunction(entryName(request.kernel.name)));
  const [, block, scratch, begin, end] = ir.parameters(entry) as [ir.Value, ir.Value, ir.Value, ir.Value, ir.Value];
  const { i8, i64 } = builder.context;
  for (const { parameter, type, offset } of tallies) {
    const atomics = ir.allInstructions(entry).filter((value) => ir.metadata(value, markOf(parameter)));
    const [model] = atomics;
    if (!model) continue;
    const buffer = builder
      .atStart(entry)
      .load(ir.typeOf(ir.operand(model, 0)), builder.offset(block, BigInt(parameter.offset)));
    const tally = builder.offset(scratch, BigInt(offset));
    const inUse = builder.offset(tally, BigInt(TALLY_BYTES));
    const clear = (start: ir.Value, bytes: number) => builder.store(ir.zero(ir.vectorType(i8, bytes)), start, 1);

    const rest = ir.splitBefore(builder, ir.terminator(ir.entryBlock(entry)));
    const open = () =>
      ir.buildCount(builder, builder.i64(0), builder.i64(PIECES), PIECE_BYTES, (at) =>
        clear(builder.offset(inUse, at), PIECE_BYTES),
      );
    const close = () =>
      eachNonZero(builder, i8, inUse, PIECES, (piece) => {
        const start = builder.binary("mul", piece, BigInt(PIECE_BYTES));
        eachNonZero(builder, type, builder.offset(tally, start), PIECE_BYTES / module.sizeOf(type), (index, count) =>
          builder.atomicRmw(
            "add",
            builder.gep(type, builder.offset(buffer, start), [index]),
            count,
            "monotonic",
            ir.syncScope(model),
          ),
        );
      });
    builder.locate(ir.nearestLocation(model));
    ir.buildIf(builder, builder.icmp("eq", end, 0n), () =>
      ir.buildIf(builder, builder.icmp("eq", begin, BigInt(BRACKETS.open)), open, close),
    );
    builder.jump(rest);

    for (const atomic of atomics) {
      const after = ir.splitBefore(builder, atomic);
      const place = builder.binary(
        "sub",
        builder.cast("ptrtoint", ir.operand(atomic, 0), i64),
        builder.cast("ptrtoint", buffer, i64),
      );
      const count = () => {
        const flag = builder.offset(inUse, builder.binary("udiv", place, BigInt(PIECE_BYTES)));
        const begins = () => {
          builder.store(ir.allOnes(i8), flag);
          clear(builder.offset(tally, builder.binary("and", place, -BigInt(PIECE_BYTES))), PIECE_BYTES);
          return [];
        };
        ir.buildChoice(builder, builder.icmp("ne", builder.load(i8, flag), 0n), () => [], begins, true);
        const total = builder.offset(tally, place);
        builder.store(
          updated(builder, ir.atomicOperation(atomic), builder.load(type, total), ir.operand(atomic, 1)),
          total,
        );
      };
      // Only an aligned place in the tally has none of these bits.
      const outside = builder.binary("and", place, ~BigInt(TALLY_BYTES - module.sizeOf(type)));
      ir.buildIf(builder, builder.icmp("eq", outside, 0n), count, () => builder.move(atomic));
      builder.jump(after);
    }
  }
}

/** Visits the elements of an array that are not zero. Its length must be a multiple of 32. */
function eachNonZero(
  builder: ir.Builder,
  type: ir.Type,
  array: ir.Value,
  length: number,
  visit: (index: ir.Value, value: ir.Value) => void,
): void {
  const { i32, i64 } = builder.context;
  ir.buildCount(builder, builder.i64(0), builder.i64(length), 32, (first) => {
    const found = builder.icmp("ne", builder.load(ir.vectorType(type, 32), builder.gep(type, array, [first]), 1), 0n);
    ir.buildEachBit(builder, builder.cast("bitcast", found, i32), (bit) => {
      const index = builder.binary("add", first, builder.cast("zext", bit, i64));
      visit(index, builder.load(type, builder.gep(type, array, [index])));
    });
  });
}
