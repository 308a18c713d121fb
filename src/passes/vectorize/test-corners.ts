/**
 * Tests without vectors whether all the items of a block go round a loop again, where that compares a counter with a limit:
 *
 *   all(i + <0, 1, ..., 31> < n)   ->   i < n && i + 31 < n && i <= i + 31
 */
import { greatest, least } from "../../analysis/intervals.js";
import type { Scope } from "../../analysis/scopes.js";
import { isUniform, VARYING } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { knownLanes, type Mask } from "./mask.js";
import { exitingBlocks } from "./row-loads.js";
import type { Widener } from "./widener.js";

/** `items` is constant. The test is never true unless all of them repeat, and there is none for a loop of another form. */
export function testCorners(widener: Widener, { loop }: Scope, items: Mask): ir.Value | undefined {
  const { builder, shapes, block } = widener;
  const [exiting, ...others] = exitingBlocks(present(loop));
  if (!loop || !exiting || others.length > 0 || exiting !== loop.latches[0]) return undefined;
  const compare = ir.branchCondition(ir.terminator(exiting));
  if (!compare || ir.opcode(compare) !== "icmp" || ["eq", "ne"].includes(ir.intPredicate(compare))) return undefined;
  const sides = ir.operands(compare);
  const [counter, ...rest] = sides.filter((side) => !isUniform(shapes.of(side)));
  if (!counter || rest.length > 0 || !ir.isInteger(ir.typeOf(counter))) return undefined;
  const { lane, row } = shapes.of(counter);
  if (lane === undefined || row === undefined) return undefined;

  const steps = widener
    .parts(VARYING)
    .flatMap((part) =>
      present(knownLanes(items.at(VARYING, part))).flatMap((runs, index) =>
        runs ? [lane * BigInt(part.vector * block.lanes + index) + row * BigInt(part.row)] : [],
      ),
    );
  const [low, high] = [least(...steps), greatest(...steps)];
  if (high - low >= 1n << BigInt(ir.bitsOf(ir.typeOf(counter)))) return undefined;
  const [first, last] = [low, high].map((step) => builder.binary("add", widener.scalar(counter, 0), step));
  const predicate = ir.intPredicate(compare);
  const repeats = (corner: ir.Value) => {
    const [left, right] = sides.map((side) => (side === counter ? corner : widener.scalar(side, 0)));
    const holds = builder.icmp(predicate, present(left), present(right));
    return ir.successors(exiting)[0] === loop.header ? holds : builder.not(holds);
  };
  const isInOrder = builder.icmp(predicate.startsWith("u") ? "ule" : "sle", present(first), present(last));
  return [present(first), present(last)].reduce(
    (all, corner) => builder.binary("and", all, repeats(corner)),
    isInOrder,
  );
}
