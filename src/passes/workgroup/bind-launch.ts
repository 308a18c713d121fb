/**
 * Makes the body: a function for one work-item, whose parameters are the kernel's arguments, its `local` variables and
 * the item's ids. What the launch facts state becomes a constant.
 *
 *   kernel(ptr %x, i32 %n) { call @__glasscl_global_id(0) }   ->   body(ptr noalias %x, ..., i32 %global.0) { zext %global.0 }
 *
 * It needs everything inlined into the kernel.
 */
import * as ir from "../../llvm/index.js";
import { LAUNCH_FIELDS, SCRATCH_ALIGNMENT } from "../../opencl/artifact.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import { GROUP_PRIMITIVE } from "../../opencl/signature.js";
import { present } from "../../support/errors.js";
import { roundUp } from "../../support/sizes.js";
import {
  BARRIER,
  DIMENSIONS,
  type Dimension,
  type Input,
  type KernelState,
  ONE_ITEM,
  type OneKernel,
} from "../kernel-state.js";
import { addBodyFunction, hasEvenGroups, inputRanges } from "./bodies.js";

export function bindLaunch(state: KernelState): void {
  const { module, builder, kernel, request } = state;
  const variables = module
    .globals()
    .filter((global) => ir.addressSpace(ir.typeOf(global)) === ADDRESS_SPACES.local && ir.isUsed(global));
  const sharesMemory = variables.length > 0 || request.kernel.parameters.some(({ kind }) => kind === "local");
  const needsGroups = sharesMemory || callsOf(module, "barrier").length > 0 || !!request.kernel.subGroupSize;
  state.byGroups = needsGroups || isWatchedInGroups(state) || (!request.facts.local && seesGroups(state));
  const variableInputs = variables.map((variable) => placeVariable(state, variable));
  state.inputs = [...argumentInputs(state), ...variableInputs, ...launchInputs(state)];

  const ranges = inputRanges(state, undefined);
  const func = addBodyFunction(state, "item", ranges);
  ir.setSubprogram(func, ir.subprogramOf(kernel));
  ir.setSubprogram(kernel, undefined);
  for (const block of ir.blocks(kernel)) ir.moveBlockInto(block, func);
  state.bodies = [
    { func, ranges, block: ONE_ITEM, masked: false, spans: false, lockstep: false, suspends: false, frameBytes: 0 },
  ];

  const parameters = ir.parameters(func);
  for (const [index, old] of ir.parameters(kernel).entries()) {
    ir.replaceUses(old, argumentValue(state, func, index));
  }
  for (const [index, variable] of variables.entries()) {
    replaceConstant(builder, func, variable, present(parameters[state.inputs.indexOf(present(variableInputs[index]))]));
  }
  lowerQueries(state, parameters);
  lowerBarriers(state, parameters);
  ir.eraseFunction(kernel);
  state.kernel = func;
}

/** A tool may watch groups through its service. */
const isWatchedInGroups = ({ request: { kernel, tier, facts } }: KernelState): boolean =>
  kernel.observesGroups && kernel.services?.tool !== undefined && !(tier === "tuned" && facts.local);

/** Shared headers often ask for ids that the kernel never uses. */
const seesGroups = ({ module }: KernelState): boolean =>
  module.functions().some((func) => GROUP_PRIMITIVE.test(ir.nameOf(func)) && ir.isUsed(func));

const callsOf = (module: ir.Module, primitive: string): ir.Instruction[] => {
  const func = module.findFunction(`__glasscl_${primitive}`);
  return func ? ir.callsTo(func) : [];
};

function argumentInputs({ kernel, request: { facts, kernel: signature } }: KernelState): Input[] {
  return signature.parameters.map((parameter, index) => {
    const type = ir.typeOf(present(ir.parameters(kernel)[index]));
    const noalias = ir.isPointer(type) && (parameter.kind !== "buffer" || facts.disjoint === true);
    return {
      kind: "argument",
      parameter,
      type,
      noalias,
      bytes: facts.localBytes?.[index] ?? facts.tableBytes?.[index],
    };
  });
}

/** What stands for one of the kernel's parameters in the body: the body's own, with all that is known of it filled in. */
export function argumentValue(
  { module, builder, kernel, request: { facts } }: OneKernel,
  func: ir.Func,
  index: number,
): ir.Value {
  const parameter = present(ir.parameters(func)[index]);
  const known = facts.integers?.[index];
  if (known !== undefined) return ir.constantInt(ir.typeOf(parameter), known);
  const members = (facts.members?.[index] ?? []).map(({ offset, size, value }) => ({
    offset,
    size,
    constant: ir.constantInt(builder.context.int(8 * size), value),
  }));
  const struct = ir.attributeType(kernel, index, "byval");
  builder.atStart(func);
  if (!struct) {
    const lanes = ir.isVector(ir.typeOf(parameter)) ? members : [];
    return lanes.reduce(
      (vector, { offset, size, constant }) => builder.insertElement(vector, constant, builder.i32(offset / size)),
      parameter,
    );
  }
  const copy = builder.alloca(struct);
  builder.copyBytes(copy, parameter, builder.i64(module.sizeOf(struct)));
  for (const { offset, constant } of members) builder.store(constant, builder.offset(copy, BigInt(offset)), 1);
  return copy;
}

function placeVariable(state: KernelState, variable: ir.Global): Input {
  const offset = roundUp(state.scratchBytes, Math.max(1, ir.alignment(variable)));
  const bytes = state.module.sizeOf(ir.valueType(variable));
  state.scratchBytes = offset + roundUp(bytes, SCRATCH_ALIGNMENT);
  return { kind: "variable", offset, bytes, type: ir.typeOf(variable), noalias: true };
}

function launchInputs({ builder: { context }, request, byGroups }: KernelState): Input[] {
  const id = { type: request.facts.compact ? context.i32 : context.i64, noalias: false };
  const kinds = byGroups ? (["global", "local", "group", "extent"] as const) : (["global"] as const);
  return [
    ...kinds.flatMap((kind) => DIMENSIONS.map((dimension) => ({ kind, dimension, ...id }))),
    ...Array.from({ length: LAUNCH_FIELDS.groups + 3 }, (_, field) => ({ kind: "launch" as const, field, ...id })),
    { kind: "arguments", type: context.ptr, noalias: false },
    { kind: "live", type: context.i32, noalias: false },
    { kind: "frame", type: context.ptr, noalias: true },
    { kind: "starting", type: context.i1, noalias: false },
  ];
}

/** Replaces a global with a value of the function that uses it, also inside constant expressions. */
export function replaceConstant(builder: ir.Builder, func: ir.Func, constant: ir.Value, value: ir.Value): void {
  for (const user of ir.users(constant)) {
    const code = ir.opcode(user);
    const inputs = ir.operands(user).map((input) => (input === constant ? value : input));
    if (ir.isInstruction(user)) {
      for (const [index, input] of inputs.entries()) ir.setOperand(user, index, input);
    } else if (code !== "other" && ir.isUsed(user)) {
      if (ir.isInstruction(value)) builder.after(value);
      else builder.atStart(func);
      const [first, ...rest] = [present(inputs[0]), ...inputs.slice(1)];
      if (ir.isCast(code)) replaceConstant(builder, func, user, builder.cast(code, first, ir.typeOf(user)));
      else if (ir.isBinary(code)) replaceConstant(builder, func, user, builder.binary(code, first, present(rest[0])));
      else replaceConstant(builder, func, user, builder.gep(ir.steppedType(user), first, rest));
    }
  }
}

function lowerQueries(state: KernelState, parameters: readonly ir.Value[]): void {
  const {
    module,
    builder,
    inputs,
    byGroups,
    bodies,
    request: { facts },
  } = state;
  const input = (matches: (input: Input) => boolean): ir.Value => {
    const index = inputs.findIndex(matches);
    const range = present(bodies[0]?.ranges.get(index));
    return range.low === range.high
      ? ir.constantInt(present(inputs[index]).type, range.low)
      : present(parameters[index]);
  };
  const field = (index: number) => input((each) => each.kind === "launch" && each.field === index);
  const id = (kind: Input["kind"], dimension: Dimension) =>
    input((each) => each.kind === kind && "dimension" in each && each.dimension === dimension);
  const size = (name: "global" | "local" | "offset" | "groups") => (dimension: Dimension) =>
    field(LAUNCH_FIELDS[name] + dimension);
  const position = (dimension: Dimension) => builder.binary("sub", id("global", dimension), size("offset")(dimension));
  const localId = (dimension: Dimension) =>
    byGroups ? id("local", dimension) : builder.binary("urem", position(dimension), size("local")(dimension));
  const extent = (dimension: Dimension) => {
    if (hasEvenGroups(facts)) return size("local")(dimension);
    if (byGroups) return id("extent", dimension);
    const rest = builder.binary(
      "sub",
      size("global")(dimension),
      builder.binary("sub", position(dimension), localId(dimension)),
    );
    return builder.intrinsic("umin", [size("local")(dimension), rest]);
  };
  /** Each query, with what it gives past the third dimension. */
  const queries: Record<string, [(dimension: Dimension) => ir.Value, number]> = {
    global_id: [(dimension) => id("global", dimension), 0],
    local_id: [localId, 0],
    group_id: [
      (dimension) =>
        byGroups ? id("group", dimension) : builder.binary("udiv", position(dimension), size("local")(dimension)),
      0,
    ],
    global_size: [size("global"), 1],
    local_size: [extent, 1],
    enqueued_local_size: [size("local"), 1],
    num_groups: [size("groups"), 1],
    global_offset: [size("offset"), 0],
  };
  for (const [name, [answer, beyond]] of Object.entries(queries)) {
    for (const call of callsOf(module, name)) {
      builder.before(call);
      const asked = ir.operand(call, 0);
      const choose = (rest: ir.Value, dimension: Dimension) => {
        const matches = builder.icmp("eq", asked, BigInt(dimension));
        if (ir.intValue(matches) === 0n) return rest;
        const value = builder.cast("zext", answer(dimension), builder.context.i64);
        return ir.isConstant(matches) ? value : builder.select(matches, value, rest);
      };
      ir.replace(call, DIMENSIONS.reduce(choose, builder.i64(beyond)));
    }
  }
  for (const call of callsOf(module, "lanes_count"))
    ir.replace(call, builder.i32(present(state.request.kernel.subGroupSize)));
  for (const call of callsOf(module, "work_dim")) {
    ir.replace(call, builder.before(call).cast("trunc", field(LAUNCH_FIELDS.dimensions), builder.context.i32));
  }
}

/** A barrier is handed each `noalias` pointer that other items may write through, or LLVM would move accesses across it. */
function lowerBarriers({ module, builder, inputs }: KernelState, parameters: readonly ir.Value[]): void {
  const shared = parameters.filter((_, index) => {
    const input = present(inputs[index]);
    if (input.kind !== "argument") return input.kind === "variable";
    return input.parameter.kind === "local" || (input.parameter.kind === "buffer" && input.parameter.written);
  });
  for (const call of callsOf(module, "barrier")) {
    const barrier = module.declare(BARRIER, ir.functionType(builder.context.void, shared.map(ir.typeOf)));
    for (const attribute of ["convergent", "nounwind", "willreturn"]) ir.addAttribute(barrier, "function", attribute);
    builder.before(call).call(barrier, shared);
    ir.erase(call);
  }
}
