/**
 * Merges the small fields of one word into a single access, which is then contiguous where the fields were strided:
 *
 *   four loads of i8 from a uchar4   ->   one load of i32, and shifts
 */
import { accessedType, findRuns } from "../../analysis/access-groups.js";
import { Addresses } from "../../analysis/addresses.js";
import { Flow } from "../../analysis/flow.js";
import { gcd } from "../../analysis/intervals.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import type { KernelState } from "../kernel-state.js";
import { rangesOf } from "../scalar/fold-decided.js";

const WORD_BYTES = 4n;

export function packAccesses({ module, builder, bodies, request }: KernelState): void {
  for (const { func, ranges } of bodies) {
    const flow = new Flow(func);
    const addresses = new Addresses(module, rangesOf(flow, ranges), request.facts.compact);
    const wordOf = (access: ir.Instruction) => {
      const { root, terms, scale } = addresses.of(present(ir.accessedPointer(access)));
      const word = terms.reduce((all, { factor }) => gcd(all, factor * scale), WORD_BYTES);
      return terms.length > 0 && ir.opcode(root) !== "alloca" && word > module.sizeOf(accessedType(access))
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
