/** Runs the analyses that the vectoriser and its cost model share. */
import { Addresses } from "../../analysis/addresses.js";
import { Flow } from "../../analysis/flow.js";
import { gcd } from "../../analysis/intervals.js";
import { findPrivateArrays } from "../../analysis/private-arrays.js";
import { Scope } from "../../analysis/scopes.js";
import { isPerItem, powerOfTwoIn, type Shape, Shapes, type Subject, VARYING } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { LAUNCH_FIELDS } from "../../opencl/artifact.js";
import { present } from "../../support/errors.js";
import { type Body, type Dimension, type Input, type KernelState, type Layout, ONE_ITEM } from "../kernel-state.js";
import { rangesOf } from "../scalar/fold-decided.js";
import { knownField } from "../workgroup/bodies.js";
import { blockExtent, gridOrigin } from "../workgroup/tiling.js";

const isItemId = (input: Input): input is Input & { kind: "global" | "local" } =>
  input.kind === "global" || input.kind === "local";

export function survey({ module, request }: KernelState, { func, ranges: parameterRanges }: Body): Subject {
  const flow = new Flow(func);
  const ranges = rangesOf(flow, parameterRanges);
  const addresses = new Addresses(module, ranges, request.facts.compact);
  return { ranges, addresses, scope: new Scope(flow), arrays: findPrivateArrays(module, func, addresses) };
}

export function shapesOf(
  state: KernelState,
  subject: Subject,
  body: Pick<Body, "func" | "block" | "spans" | "lockstep">,
  layout: Layout,
): Shapes {
  const { block } = body;
  const { facts } = state.request;
  const extent = blockExtent(block, layout);
  // The edge's blocks start wherever the main body's tiles do, or at 0.
  const origin =
    body.func === state.bodies[0]?.func && !state.byGroups ? gridOrigin(block, layout, state.interior) : undefined;
  const given = new Map<ir.Value, Shape>();
  for (const [index, input] of state.inputs.entries()) {
    if (!isItemId(input)) continue;
    const { dimension } = input;
    const known = (name: "local" | "offset") => knownField(facts, LAUNCH_FIELDS[name] + dimension) ?? 1;
    const starts = [startsAtZero(body, layout, dimension) ? 0 : extent[dimension], origin?.[dimension] ?? 0];
    if (input.kind === "global") starts.push(known("offset"), state.byGroups ? known("local") : 0);
    given.set(present(ir.parameters(body.func)[index]), {
      lane: BigInt(dimension === layout.along && block.lanes > 1),
      row: BigInt(dimension === layout.across && block.rows > 1),
      multiple: powerOfTwoIn(starts.map(BigInt).reduce(gcd)),
    });
  }
  return new Shapes(subject, block, given);
}

/** Whether each block is the first of its group, or of the range, in a dimension. */
export const startsAtZero = (
  { spans, lockstep }: Pick<Body, "spans" | "lockstep">,
  { along }: Layout,
  dimension: Dimension,
): boolean => lockstep || (spans && dimension === along);

/** The shapes for one vector along the first dimension, which is what passes see before a block is chosen. */
export function plainShapes(state: KernelState, body: Body, rows = 1): Shapes {
  const block = { ...ONE_ITEM, rows, lanes: state.cpu.vectorBytes / 4 };
  return shapesOf(state, survey(state, body), { ...body, block }, state.layout);
}

/** The shapes if nothing is known of the items' ids. What is uniform here is so in every block, along any dimension. */
export function loosestShapes(state: KernelState, subject: Subject, lanes: number): Shapes {
  const ids = ir.parameters(subject.ranges.flow.func).filter((_, index) => isItemId(present(state.inputs[index])));
  return new Shapes(subject, { ...ONE_ITEM, lanes }, new Map(ids.map((id) => [id, VARYING])));
}

/** What has an effect, and all that it needs. An address needs only its root and terms, not the arithmetic on them. */
export function neededValues({ ranges: { flow }, addresses }: Subject): Set<ir.Value> {
  const hasEffect = (value: ir.Instruction) => ["store", "fence", "br"].includes(ir.opcode(value)) || isPerItem(value);
  const needed = new Set<ir.Value>(flow.blocks.flatMap(ir.instructions).filter(hasEffect));
  const addAddress = (pointer: ir.Value) => {
    const { root, terms } = addresses.of(pointer);
    for (const value of [root, ...terms.map((term) => term.value)]) needed.add(value);
  };
  for (const value of needed) {
    if (!ir.isInstruction(value)) continue;
    const code = ir.opcode(value);
    const type = ir.typeOf(code === "store" ? ir.operand(value, 0) : value);
    const isPlainAccess =
      (code === "load" || code === "store") &&
      !isPerItem(value) &&
      [8, 16, 32, 64].includes(ir.bitsOf(type)) &&
      ir.isScalar(type);
    if (code === "getelementptr" || code === "addrspacecast") addAddress(value);
    else if (isPlainAccess) {
      addAddress(present(ir.accessedPointer(value)));
      if (code === "store") needed.add(ir.operand(value, 0));
    } else for (const input of ir.operands(value)) needed.add(input);
  }
  return needed;
}
