/**
 * Makes each enqueued block a kernel of its own, and gives the four forms of `enqueue_kernel` to the target as one.
 *
 *   __enqueue_kernel_basic(queue, flags, range, @__k_block_invoke_kernel, block)
 *   =>  enqueue(queue, flags, range, 0, null, null, index of @__k_block_invoke, block, 0, null)
 *
 * A child takes the block's captured values as a buffer, and then the block's `local` pointers.
 */

import * as ir from "../../llvm/index.js";
import { hasBuildOption } from "../../opencl/build-options.js";
import { DEFAULT_SUB_GROUP_SIZE } from "../../opencl/features.js";
import type { DataType, Parameter } from "../../opencl/signature.js";
import { present } from "../../support/errors.js";
import { LIMITS } from "../../support/limits.js";
import { type Call, callFunction, lowerCalls } from "./lower-calls.js";
import { refuse } from "./refuse.js";
import type { ProgramState } from "./state.js";

const ENQUEUE_FAILURE = -101;
const VOID: DataType = { kind: "opaque", name: "void", size: 1 };

/** Clang wraps a block's function in a kernel that has no line table, so the function itself becomes the kernel. */
function indexOfChild(wrapper: ir.Value, { kernels, tables }: ProgramState): number {
  const body = present(
    ir
      .allInstructions(wrapper as ir.Func)
      .map(ir.callee)
      .find(Boolean),
    "a block's function",
  );
  const known = kernels.get(body);
  if (known) return tables.blocks.indexOf(known);

  const parameters = ir.parameters(body).map((_, index): Parameter => {
    const common = { typeName: "void*", qualifiers: [], offset: 8 * index, element: VOID };
    if (index > 0) return { ...common, name: `local${index}`, kind: "local" };
    return { ...common, name: "block", kind: "buffer", space: "constant", written: false };
  });
  const signature = {
    name: ir.nameOf(body),
    location: ir.describeLocation(present(ir.functionLocation(body), "a block's line")),
    parameters,
    argumentBytes: 8 * parameters.length,
    localBytes: 0,
    observesGroups: true,
  };
  kernels.set(body, signature);
  ir.setLinkage(body, "external");
  return tables.blocks.push(signature) - 1;
}

function lowerEnqueueKernel({ instruction, name, values }: Call, state: ProgramState): ir.Value {
  const { builder, hooks, request } = state;
  const enqueue = hooks.enqueue ?? refuse(instruction, "this target does not support enqueue_kernel");
  const [none, nothing] = [builder.i32(0), ir.zero(builder.context.ptr)];
  const take = (isGiven = true, otherwise = none) => (isGiven ? present(values.shift()) : otherwise);
  const [hasEvents, hasLocals] = [name.includes("events"), name.includes("varargs")];
  const status = enqueue(builder, {
    queue: take(),
    flags: take(),
    range: take(),
    waitCount: take(hasEvents),
    waitList: take(hasEvents, nothing),
    event: take(hasEvents, nothing),
    kernelIndex: builder.i32(indexOfChild(take(), state)),
    block: take(),
    localCount: take(hasLocals),
    localSizes: take(hasLocals, nothing),
  });
  // The specification gives the reason for a failure only under -g.
  if (hasBuildOption(request.options, "-g")) return status;
  return builder.select(builder.icmp("eq", status, 0n), status, builder.i32(ENQUEUE_FAILURE));
}

export const lowerEnqueue = lowerCalls("lower-enqueue", [
  { name: /^__enqueue_kernel_/, lower: lowerEnqueueKernel },
  { name: "__get_kernel_work_group_size_impl", lower: (_, { builder }) => builder.i32(LIMITS.groupItems) },
  {
    name: "__get_kernel_preferred_work_group_size_multiple_impl",
    lower: (_, { builder }) => builder.i32(DEFAULT_SUB_GROUP_SIZE),
  },
  {
    name: /^__get_kernel_(sub_group_count|max_sub_group_size)_for_ndrange_impl$/,
    lower: ({ name, values }, { builder }) => {
      const symbol = name.includes("count") ? "__glasscl_range_sub_groups" : "__glasscl_range_sub_group_size";
      return callFunction(builder, symbol, builder.context.i32, [
        present(values[0]),
        builder.i32(DEFAULT_SUB_GROUP_SIZE),
      ]);
    },
  },
]);

/** A block holds its function's address, which nothing reads, and which would keep the function from being inlined away. */
export function forgetBlockAddresses({ module, builder }: ProgramState): void {
  for (const func of module.functions().filter((candidate) => ir.nameOf(candidate).includes("_block_invoke"))) {
    const calls = ir.callsTo(func);
    ir.replaceUses(func, ir.zero(builder.context.ptr));
    // The callee is a call's last operand.
    for (const call of calls) ir.setOperand(call, ir.callArguments(call).length, func);
  }
}
