/** The most turns that a loop can take. */
import * as ir from "../llvm/index.js";
import { constantDifference } from "./addresses.js";
import { type Loop, onEntry, onRepeat } from "./flow.js";
import { anything, least, magnitude, onlyValue, within } from "./intervals.js";
import { findCounter, Ranges } from "./ranges.js";

/** How many turns of a loop that has no linear counter are played through. */
const TURNS_PLAYED = 130;

export interface TripCount {
  turns: number;
  /** If not, it is only a bound, which may be far too high. */
  isFixed: boolean;
}

export function tripCount(ranges: Ranges, loop: Loop): TripCount | undefined {
  const [latch, ...others] = loop.latches;
  const test = latch && others.length === 0 ? ir.branchCondition(ir.terminator(latch)) : undefined;
  if (!latch || !test) return undefined;
  const phis = ir.phis(loop.header).filter((phi) => ir.isInteger(ir.typeOf(phi)) && ir.incoming(phi).length === 2);
  for (const phi of phis) {
    const counter = findCounter(ranges.flow, phi);
    const range = counter && ranges.of(phi);
    // Any narrower range shows that the counter does not wrap.
    if (!counter || !range || within(anything(ir.bitsOf(ir.typeOf(phi))), range)) continue;
    const { start, bound, step, predicate, testsNext } = counter;
    const distance = constantDifference(bound, start);
    const inRange = (range.high - range.low) / magnitude(step) + 1n;
    const ends = [ranges.of(bound), ranges.of(start)] as const;
    const wraps = !within(
      { low: ends[0].low - ends[1].high, high: ends[0].high - ends[1].low },
      anything(ir.bitsOf(ir.typeOf(phi))),
    );
    if (distance === undefined || wraps) return { turns: Number(inRange), isFixed: false };
    const reach = (step > 0n ? distance : -distance) - (predicate.endsWith("e") && predicate !== "ne" ? 0n : 1n);
    const passing = reach < 0n ? 0n : reach / magnitude(step) + (testsNext ? 0n : 1n);
    return { turns: Number(least(inRange, passing + 1n)), isFixed: true };
  }

  // Counters that shift or multiply. Each phi is given, or it would take its range from this turn and not the last.
  const goesOn = ir.successors(latch)[0] === loop.header ? -1n : 0n;
  // What comes from outside is given too, since it may depend on an earlier run of this loop.
  const outside = [...new Set([...loop.blocks].flatMap(ir.instructions).flatMap(ir.operands))]
    .filter((value) => ir.isInstruction(value) && !loop.blocks.has(ir.blockOf(value)) && ir.isInteger(ir.typeOf(value)))
    .map((value) => [value, ranges.of(value)] as const);
  let played = new Ranges(ranges.flow, new Map(outside));
  for (let turns = 1; turns <= TURNS_PLAYED; turns++) {
    const before = played;
    played = new Ranges(
      ranges.flow,
      new Map([
        ...outside,
        ...phis.map((phi) => [phi, before.of((turns > 1 ? onRepeat : onEntry)(loop, phi).value)] as const),
      ]),
    );
    const outcome = onlyValue(played.of(test));
    if (outcome !== goesOn) return outcome === undefined ? undefined : { turns, isFixed: true };
  }
  return undefined;
}
