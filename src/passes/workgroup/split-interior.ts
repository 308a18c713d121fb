/**
 * Gives the inside of a launch a body of its own. Guards and clamped indices matter only near the edges:
 *
 *   in[clamp(x - 3, 0, 1023)]   is   in[x - 3]   for x in [3, 1023]
 *
 * This finds a large box of ids in which such decisions go as they do at the centre, and adds a main body whose ranges
 * say so. The old body stays for the edge. The new one only calls it, so inlining and `foldDecided` must follow.
 */
import { Flow } from "../../analysis/flow.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { type Box, DIMENSIONS, type KernelState, perDimension } from "../kernel-state.js";
import { isDecision, outcome, rangesOf } from "../scalar/fold-decided.js";
import { addBodyFunction, inputRanges, wholeBox } from "./bodies.js";
import { SHORT_ROW } from "./tiling.js";

/** A larger body is not worth compiling twice. */
const SIZE_LIMIT = 4000;
/** One decision may cost this share of the box, and all together that much. */
const [STEP_LOSS, TOTAL_LOSS] = [0.2, 0.5];
const SEARCH_LIMIT = 48;

export function splitInterior(state: KernelState): void {
  const { module, builder, byGroups } = state;
  const edge = present(state.bodies[0]);
  if (ir.allInstructions(edge.func).length > SIZE_LIMIT) return;
  const whole = wholeBox(state);
  state.interior = whole && findInterior(state, new Flow(edge.func), whole);
  // Without groups, the edge also takes the blocks that stick out of the range.
  if (byGroups && !state.interior) return;
  const ranges = inputRanges(state, state.interior);
  const func = addBodyFunction(state, "interior", ranges);
  ir.describeGenerated(module, func, edge.func);
  const call = builder.atEnd(ir.appendBlock(func)).call(edge.func, ir.parameters(func));
  ir.addAttribute(call, "function", "alwaysinline");
  builder.ret();
  state.bodies.unshift({ ...edge, func, ranges });
}

const volume = (box: Box): number => box.reduce((product, { low, high }) => product * Number(high - low + 1n), 1);

function findInterior(state: KernelState, flow: Flow, whole: Box): Box | undefined {
  const within = (box: Box) => rangesOf(flow, inputRanges(state, box));
  const keepsRows = !state.byGroups && whole[0].high < SHORT_ROW;
  // What is not decided in the middle quarter cannot be in a box that is worth having.
  const centre = perDimension((dimension) => {
    const { high } = whole[dimension];
    return dimension === 0 && keepsRows ? whole[0] : { low: high / 2n - high / 8n, high: high / 2n + high / 8n };
  });
  const atCentre = within(centre);
  let [box, ranges, searches] = [whole, within(whole), 0];
  for (const decision of flow.blocks.flatMap(ir.instructions).filter(isDecision)) {
    if (outcome(ranges, decision) || !outcome(atCentre, decision)) continue;
    if (searches++ === SEARCH_LIMIT) break;
    const found = grow(centre, box, (part) => outcome(within(part), decision) !== undefined);
    if (volume(found) < Math.max((1 - STEP_LOSS) * volume(box), (1 - TOTAL_LOSS) * volume(whole))) continue;
    [box, ranges] = [found, within(found)];
  }
  return box === whole ? undefined : box;
}

/** Pushes each side of a box out in turn, as far as a property holds and a limit allows. */
function grow(start: Box, limit: Box, holds: (box: Box) => boolean): Box {
  let box = start;
  for (const dimension of DIMENSIONS) {
    for (const side of ["low", "high"] as const) {
      const moved = (to: bigint) => box.with(dimension, { ...box[dimension], [side]: to }) as Box;
      let [good, bad] = [box[dimension][side], limit[dimension][side]];
      if (good !== bad && holds(moved(bad))) good = bad;
      while (good - bad > 1n || bad - good > 1n) {
        const middle = (good + bad) / 2n;
        if (holds(moved(middle))) good = middle;
        else bad = middle;
      }
      box = moved(good);
    }
  }
  return box;
}
