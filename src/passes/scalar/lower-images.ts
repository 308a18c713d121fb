/**
 * Replaces the fields of images, and samplers, with what the launch facts state, or with loads from the argument block,
 * and inlines the image built-ins. That goes from the outside in, so LLVM copies only the code for the known format.
 *
 *   %format = call @__glasscl_image_field(%image, 0)          %pixel = load i32, ptr %address
 *   call @__glasscl_image_fetch(%image, %format, ...)    ->   ...
 *
 * It needs the body that bind-launch makes.
 */
import * as ir from "../../llvm/index.js";
import { IMAGE_FIELDS, imageFieldOffset } from "../../opencl/image.js";
import { present } from "../../support/errors.js";
import type { KernelState } from "../kernel-state.js";
import { inputOf } from "../workgroup/bodies.js";

const PREFIX = "__glasscl_image_";
const FIELD = `${PREFIX}field`;

export const usesImages = ({ module }: KernelState): boolean => module.findFunction(FIELD) !== undefined;

export function lowerImages(state: KernelState): void {
  const { module, builder, kernel, request } = state;
  const parameters = ir.parameters(kernel);
  for (const [index, bits] of Object.entries(request.facts.samplers ?? {})) {
    const sampler = present(parameters[Number(index)]);
    ir.replaceUses(sampler, builder.atStart(kernel).cast("inttoptr", builder.i64(bits), ir.typeOf(sampler)));
  }

  const fieldValue = (call: ir.Instruction): ir.Value => {
    // The language has no way to choose between images at run time.
    const index = parameters.indexOf(ir.operand(call, 0));
    const { offset } = present(request.kernel.parameters[index], "the parameter that an image comes from");
    const field = Number(ir.intValue(ir.operand(call, 1)));
    const known = request.facts.images?.[index]?.[present(IMAGE_FIELDS[field])];
    if (known !== undefined) return builder.i32(known);
    const block = inputOf(state, kernel, "arguments");
    const address = builder.atStart(kernel).offset(block, BigInt(offset + imageFieldOffset(field)));
    return builder.load(builder.context.i32, address, 4);
  };

  const callsInKernel = (func: ir.Func) =>
    ir.callsTo(func).filter((call) => ir.functionOf(ir.blockOf(call)) === kernel);
  // Inlining drops the functions that it has emptied, so they are looked up each time.
  const imageCalls = () =>
    module.functions().flatMap((func) => (ir.nameOf(func).startsWith(PREFIX) ? callsInKernel(func) : []));
  for (let calls = imageCalls(), fold = "function(instsimplify),"; calls.length > 0; calls = imageCalls(), fold = "") {
    for (const call of calls) {
      if (ir.calleeName(call) === FIELD) ir.replace(call, fieldValue(call));
      else ir.addAttribute(call, "function", "alwaysinline");
    }
    ir.runLlvmPasses(module, `${fold}always-inline`);
  }
}
