/** Making bodies, and what is known of their parameters. */
import { exactly, type Interval } from "../../analysis/intervals.js";
import * as ir from "../../llvm/index.js";
import { COMPACT_LIMIT, LAUNCH_FIELDS, type LaunchFacts } from "../../opencl/artifact.js";
import { present } from "../../support/errors.js";
import {
  BARRIER,
  type Body,
  type Box,
  DIMENSIONS,
  type Dimension,
  type Input,
  type KernelState,
  perDimension,
} from "../kernel-state.js";

/** More work-items than any group has. */
const GROUP_LIMIT = 1n << 16n;

/** Adds an empty function with a body's parameters. It stays external, so that LLVM leaves its signature alone. */
export function addBodyFunction(
  { module, inputs, request }: KernelState,
  role: string,
  ranges: ReadonlyMap<number, Interval>,
): ir.Func {
  const signature = ir.functionType(
    module.context.void,
    inputs.map(({ type }) => type),
  );
  const func = module.addFunction(`${request.kernel.name}.${role}`, signature);
  ir.addAttribute(func, "function", "nounwind");
  ir.addAttribute(func, "function", "convergent");
  ir.addAttribute(func, "function", "no-builtins", "");
  // A store through a null pointer must fault, and not be deleted.
  ir.addAttribute(func, "function", "null_pointer_is_valid");
  for (const [index, parameter] of ir.parameters(func).entries()) {
    const input = present(inputs[index]);
    ir.setName(
      parameter,
      "parameter" in input
        ? input.parameter.name
        : "dimension" in input
          ? `${input.kind}.${"xyz"[input.dimension]}`
          : input.kind,
    );
    if (input.noalias) ir.addAttribute(func, index, "noalias");
    if (input.noalias && input.kind === "argument" && input.parameter.kind === "value")
      ir.addAttribute(func, index, "readonly");
    if (ir.isInteger(input.type)) ir.addAttribute(func, index, "noundef");
  }
  promiseRanges(func, ranges);
  return func;
}

export function promiseRanges(func: ir.Func, ranges: ReadonlyMap<number, Interval>): void {
  const types = ir.parameters(func).map(ir.typeOf);
  for (const [index, { low, high }] of ranges)
    ir.addRangeAttribute(func, index, ir.bitsOf(present(types[index])), low, high + 1n);
}

export const inputOf = ({ inputs }: KernelState, func: ir.Func, kind: Input["kind"]): ir.Value =>
  present(ir.parameters(func)[inputs.findIndex((input) => input.kind === kind)]);

export const barriersIn = ({ func }: Body): ir.Instruction[] =>
  ir.allInstructions(func).filter((value) => ir.calleeName(value) === BARRIER);

/** Whether every group is known to be whole. */
export const hasEvenGroups = ({ evenGroups, global, local }: LaunchFacts): boolean =>
  evenGroups === true ||
  (!!global && !!local && DIMENSIONS.every((dimension) => global[dimension] % local[dimension] === 0));

/** The value of a field of the launch block, if the facts give it. */
export function knownField({ dimensions, global, local, offset }: LaunchFacts, field: number): number | undefined {
  if (field === LAUNCH_FIELDS.dimensions) return dimensions;
  const groups = global && local && perDimension((dimension) => Math.ceil(global[dimension] / local[dimension]));
  const dimension = (field - LAUNCH_FIELDS.global) % 3;
  const start = field - dimension;
  if (dimension >= (dimensions ?? 3)) return start === LAUNCH_FIELDS.offset ? 0 : 1;
  return [global, local, offset, groups][(start - LAUNCH_FIELDS.global) / 3]?.[dimension];
}

/** All the coordinates of the launch, if its size is known. */
export function wholeBox({ request: { facts }, byGroups }: KernelState): Box | undefined {
  const counts = perDimension((dimension) =>
    knownField(facts, LAUNCH_FIELDS[byGroups ? "groups" : "global"] + dimension),
  );
  return counts.includes(undefined)
    ? undefined
    : perDimension((dimension) => ({ low: 0n, high: BigInt(present(counts[dimension]) - 1) }));
}

/** The ranges of the ids and sizes, for the work-items in a box or in the whole launch. */
export function inputRanges(
  { inputs, byGroups, request: { facts } }: KernelState,
  box: Box | undefined,
): Map<number, Interval> {
  const limit = facts.compact ? BigInt(COMPACT_LIMIT) : 1n << 62n;
  const field = (index: number): Interval => {
    const known = knownField(facts, index);
    if (known !== undefined) return exactly(BigInt(known));
    const isOf = (name: "local" | "offset") => index >= LAUNCH_FIELDS[name] && index < LAUNCH_FIELDS[name] + 3;
    return { low: isOf("offset") ? 0n : 1n, high: isOf("local") ? GROUP_LIMIT : limit };
  };
  const below = (size: Interval): Interval => ({ low: 0n, high: size.high - 1n });
  const globalId = (dimension: Dimension): Interval => {
    const [offset, local] = [field(LAUNCH_FIELDS.offset + dimension), field(LAUNCH_FIELDS.local + dimension)];
    const part = box?.[dimension];
    const items = part && byGroups ? { low: part.low * local.low, high: (part.high + 1n) * local.high - 1n } : part;
    const { low, high } = items ?? below(field(LAUNCH_FIELDS.global + dimension));
    return { low: offset.low + low, high: offset.high + high < limit ? offset.high + high : limit };
  };
  const rangeOf = (input: Input): Interval | undefined => {
    if (input.kind === "launch") return field(input.field);
    if (!("dimension" in input)) return undefined;
    const local = field(LAUNCH_FIELDS.local + input.dimension);
    if (input.kind === "global") return globalId(input.dimension);
    if (input.kind === "group") return box?.[input.dimension] ?? below(field(LAUNCH_FIELDS.groups + input.dimension));
    return input.kind === "local" ? below(local) : { low: 1n, high: local.high };
  };
  return new Map(
    inputs.flatMap((input, index) => {
      const range = rangeOf(input);
      return range ? [[index, range] as const] : [];
    }),
  );
}
