/**
 * Gives each thread its own copy of the start of a buffer that the kernel only ever adds to, as a histogram does:
 *
 *   atomic_inc(&bins[i])   ->   if (i < 4096) tally[i]++; else atomic_inc(&bins[i]);
 *
 * The tally is added to the buffer when the entry point returns. No work-item can tell, since none reads the buffer,
 * and no other argument overlaps it. `findTallies` runs on the scalar bodies, and `keepTallies` once they are inlined.
 */
import * as ir from "../../llvm/index.js";
import type { Parameter } from "../../opencl/signature.js";
import { present } from "../../support/errors.js";
import { COMBINABLE, updated } from "../atomic-operations.js";
import { BARRIER, type KernelState } from "../kernel-state.js";
import { isRelaxedUpdate } from "../scalar/pretest-atomics.js";
import { entryName } from "./build-entry.js";

const TALLY_BYTES = 16384;
/** The tally is searched for changes in pieces of this size. */
const PIECE_BYTES = 256;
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
    state.scratchBytes += TALLY_BYTES;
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
  const [, block, scratch] = ir.parameters(entry) as [ir.Value, ir.Value, ir.Value];
  const { i8, i64 } = builder.context;
  for (const { parameter, type, offset } of tallies) {
    const atomics = ir.allInstructions(entry).filter((value) => ir.metadata(value, markOf(parameter)));
    const [model] = atomics;
    if (!model) continue;
    const pointerType = ir.typeOf(ir.operand(model, 0));
    const buffer = builder.atStart(entry).load(pointerType, builder.offset(block, BigInt(parameter.offset)));
    const tally = builder.offset(scratch, BigInt(offset));
    builder.intrinsic(
      "memset",
      [tally, ir.zero(i8), builder.i64(TALLY_BYTES), ir.zero(builder.context.i1)],
      [ir.typeOf(tally), i64],
    );

    for (const end of ir
      .blocks(entry)
      .map(ir.terminator)
      .filter((value) => ir.opcode(value) === "ret")) {
      const rest = ir.splitBefore(builder, end);
      handIn(builder.locate(ir.nearestLocation(model)), tally, buffer, type, ir.syncScope(model));
      builder.jump(rest);
    }
    for (const atomic of atomics) {
      const rest = ir.splitBefore(builder, atomic);
      const place = builder.binary(
        "sub",
        builder.cast("ptrtoint", ir.operand(atomic, 0), i64),
        builder.cast("ptrtoint", buffer, i64),
      );
      const count = () => {
        const entry = builder.offset(tally, place);
        builder.store(
          updated(builder, ir.atomicOperation(atomic), builder.load(type, entry), ir.operand(atomic, 1)),
          entry,
        );
      };
      // Only an aligned place in the tally has none of these bits.
      const outside = builder.binary("and", place, ~BigInt(TALLY_BYTES - module.sizeOf(type)));
      ir.buildIf(builder, builder.icmp("eq", outside, 0n), count, () => builder.move(atomic));
      builder.jump(rest);
    }
  }
}

function handIn(builder: ir.Builder, tally: ir.Value, buffer: ir.Value, type: ir.Type, scope: number): void {
  const size = builder.module.sizeOf(type);
  ir.buildCount(builder, builder.i64(0), builder.i64(TALLY_BYTES), PIECE_BYTES, (start) => {
    const piece = builder.load(ir.vectorType(type, PIECE_BYTES / size), builder.offset(tally, start), size);
    ir.buildIf(builder, builder.icmp("ne", builder.intrinsic("vector.reduce.or", [piece]), 0n), () =>
      ir.buildCount(builder, start, builder.binary("add", start, BigInt(PIECE_BYTES)), size, (place) => {
        const count = builder.load(type, builder.offset(tally, place));
        ir.buildIf(builder, builder.icmp("ne", count, 0n), () =>
          builder.atomicRmw("add", builder.offset(buffer, place), count, "monotonic", scope),
        );
      }),
    );
  });
}
