/**
 * Merges the small fields of one word into a single access, which is then contiguous where the fields were strided:
 *
 *   four loads of i8 from a uchar4   ->   one load of i32, and shifts
 */
import { accessedType, findRuns } from "../../analysis/access-groups.js";
import { rootOf } from "../../analysis/addresses.js";
import { gcd, magnitude } from "../../analysis/intervals.js";
import { likelyStride } from "../../analysis/likely-strides.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import type { KernelState } from "../kernel-state.js";
import { plainShapes } from "./survey.js";

const WORD_BYTES = 4n;
/** Work-items whose addresses are this far apart share no vector load. */
const FAR = 16n;

export function packAccesses(state: KernelState): void {
  const { module, builder } = state;
  const isSmall = (value: ir.Value) => ir.accessedPointer(value) && module.sizeOf(accessedType(value)) < WORD_BYTES;
  for (const body of state.bodies.filter(({ func }) => ir.allInstructions(func).some(isSmall))) {
    const shapes = plainShapes(state, body);
    const {
      addresses,
      ranges: { flow },
    } = shapes.subject;
    const wordOf = (access: ir.Instruction) => {
      const pointer = present(ir.accessedPointer(access));
      const stride = likelyStride(shapes, pointer) ?? FAR;
      const word = magnitude(stride) >= FAR ? WORD_BYTES : gcd(stride, WORD_BYTES);
      return stride !== 0n && ir.opcode(rootOf(pointer)) !== "alloca" && word > module.sizeOf(accessedType(access))
        ? Number(word)
        : undefined;
    };
    const runs = flow.blocks.flatMap((block) =>
      findRuns(module, addresses, ir.instructions(block), (access) => {
        const word = wordOf(access);
        return word === undefined ? undefined : { span: word, aligned: true };
      }),
    );
    const whole = runs.filter(({ members, type, leader }) => members.length * module.sizeOf(type) === wordOf(leader));
    // The address is made from the leader's own, which is sure to be available there.
    const plans = whole.map((run) => ({
      ...run,
      back: -present(run.members.find(({ access }) => access === run.leader)).offset,
    }));
    for (const { kind, members, leader, type, back } of plans) {
      const piece = builder.context.int(8 * module.sizeOf(type));
      const word = builder.context.int(8 * module.sizeOf(type) * members.length);
      const pointer = builder.before(leader).offset(present(ir.accessedPointer(leader)), BigInt(back));
      if (kind === "load") {
        const loaded = builder.load(word, pointer, 1);
        for (const { access, offset } of members) {
          const bits = builder.cast("trunc", builder.binary("lshr", loaded, BigInt(8 * offset)), piece);
          ir.replaceUses(access, builder.cast("bitcast", bits, ir.typeOf(access)));
        }
      } else {
        const placed = members.map(({ access, offset }) => {
          const bits = builder.cast("bitcast", builder.freeze(ir.operand(access, 0)), piece);
          return builder.binary("shl", builder.cast("zext", bits, word), BigInt(8 * offset));
        });
        builder.store(
          placed.reduce((a, b) => builder.binary("or", a, b)),
          pointer,
          1,
        );
      }
      for (const { access } of members) ir.erase(access);
    }
  }
}
