/** Completes each signature with what only the linked code shows: its writes, and its use of groups and services. */
import { CallGraph, enclosingFunction, instructionsUsing } from "../../analysis/call-graph.js";
import { mayReadThrough, mayWriteThrough } from "../../analysis/may-write.js";
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import { GROUP_PRIMITIVE, SERVICES, serviceSymbol } from "../../opencl/signature.js";
import { present } from "../../support/errors.js";
import { roundUp } from "../../support/sizes.js";
import type { ProgramState } from "./state.js";

export function surveyKernels({ module, kernels, hooks }: ProgramState): void {
  const graph = new CallGraph();
  const globals = module.globals();
  const localVariables = globals
    .filter((global) => ir.addressSpace(ir.typeOf(global)) === ADDRESS_SPACES.local)
    .map((global) => ({
      bytes: module.sizeOf(ir.valueType(global)),
      users: instructionsUsing(global).map(enclosingFunction),
    }));

  for (const [kernel, signature] of kernels) {
    const reached = graph.reachedFrom(kernel);
    signature.localBytes = localVariables
      .filter(({ users }) => users.some((user) => reached.has(user)))
      .reduce((sum, { bytes }) => sum + bytes, 0);
    signature.observesGroups =
      signature.localBytes > 0 ||
      signature.parameters.some(({ kind }) => kind === "local") ||
      [...reached].some((func) => GROUP_PRIMITIVE.test(ir.nameOf(func)));

    if ([...reached].some((func) => ir.nameOf(func).startsWith("__glasscl_lanes_"))) {
      signature.subGroupSize ??= hooks.subGroupSize;
      signature.observesGroups = true;
    } else delete signature.subGroupSize;

    for (const service of SERVICES) {
      const global = globals.find((candidate) => ir.nameOf(candidate) === serviceSymbol(service));
      if (!global || !instructionsUsing(global).some((use) => reached.has(enclosingFunction(use)))) continue;
      const offset = roundUp(signature.argumentBytes, 8);
      signature.services = { ...signature.services, [service]: offset };
      signature.argumentBytes = offset + 8;
    }

    const values = ir.parameters(kernel);
    for (const [index, parameter] of signature.parameters.entries()) {
      if (parameter.kind !== "buffer" || parameter.image) continue;
      parameter.written = parameter.space === "global" && mayWriteThrough(present(values[index]));
      if (parameter.written && !mayReadThrough(present(values[index]))) parameter.unread = true;
    }
  }
}
