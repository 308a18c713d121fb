/** Checks the calls to built-ins that are not accesses: barriers, what is like one, and the image functions. */
import * as ir from "../../../llvm/index.js";
import { IMAGE_SHAPES } from "../../../opencl/image.js";
import { present } from "../../../support/errors.js";
import { SYNCHRONISATION } from "../layout.js";
import type { Instruments } from "./guard-access.js";
import {
  addSite,
  type CheckState,
  calledName,
  callReporter,
  callRuntime,
  laneOf,
  range,
  toBits,
  word,
} from "./state.js";
import { tellSynchronisation } from "./tell-races.js";

const BOTH_FENCES = 3;
/** The values of `memory_scope_device` and `memory_scope_all_devices`. */
const DEVICE_SCOPES = [2n, 3n];

/** What all the work-items of a group must reach, and the fence flags of each. Only the barriers have any. */
const GATHERINGS: [RegExp, (builder: ir.Builder, call: ir.Instruction) => ir.Value][] = [
  [/^(work_group_)?barrier$/, (builder, call) => builder.cast("zext", ir.operand(call, 0), builder.context.i64)],
  [/^wait_group_events$/, (builder) => builder.i64(BOTH_FENCES)],
  [/^(__)?work_group_(?!commit)/, (builder) => builder.i64(0)],
];

export function isDeviceBarrier(call: ir.Instruction): boolean {
  const scope = calledName(call) === "work_group_barrier" ? ir.callArguments(call)[1] : undefined;
  return scope !== undefined && DEVICE_SCOPES.includes(ir.intValue(scope) ?? 2n);
}

/** After the call. */
export function tellGathering(state: CheckState, call: ir.Instruction, item: ir.Value): void {
  const { builder } = state;
  const name = calledName(call);
  if (name === "sub_group_barrier") callRuntime(builder, "sub_group_barrier", [item]);
  const flags = GATHERINGS.find(([pattern]) => pattern.test(name))?.[1](builder, call);
  if (!flags) return;
  callRuntime(builder, "barrier", [word(addSite(state, call, { action: "barrier", name })), item, flags]);
  if (state.releases && isDeviceBarrier(call)) {
    tellSynchronisation(builder, item, SYNCHRONISATION.releases | SYNCHRONISATION.reachesDevice);
  }
  if (name !== "wait_group_events") return;
  const count = builder.cast("sext", ir.operand(call, 0), builder.context.i64);
  callRuntime(builder, "wait", [item, count, builder.cast("addrspacecast", ir.operand(call, 1), builder.context.ptr)]);
}

/** The built-ins themselves drop an access that is outside the image. */
export function tellImage({ state, provenance, unset }: Instruments, call: ir.Instruction): void {
  const { builder, objects, request } = state;
  const { float } = builder.context;
  const [, verb] = /^(read|write)_image/.exec(calledName(call)) ?? [];
  if (verb !== "read" && verb !== "write") return;
  const [image, ...rest] = ir.callArguments(call);
  const id = present(provenance.originsOf(present(image)).objects[0]);
  const object = present(objects[id]);
  const parameter = request.kernel.parameters[object.parameter ?? -1];
  if (parameter?.kind !== "buffer" || !parameter.image) return;
  object.isWritten ||= verb === "write";
  const sampler = verb === "read" && rest.length === 2 ? rest.shift() : undefined;
  const [coordinates, colour] = [present(rest[0]), rest[1]];
  const { sizes } = IMAGE_SHAPES[parameter.image.shape];
  unset?.demand(coordinates, call, "address", range(sizes.length));
  // A sampled read takes the nearest layer.
  const axes = sizes.filter((size) => size !== "layers" || !sampler).length;
  const at = range(3).map((axis) => {
    const value = axis < axes ? laneOf(builder, coordinates, axis) : ir.zero(float);
    return builder.cast("sitofp", value, float);
  });
  const site = addSite(state, call, { action: verb, name: object.name });
  callReporter(state, "coordinates", [word(site), word(id), sampler ? toBits(builder, sampler) : word(0), ...at]);
  if (colour) unset?.demandOutput(colour, site);
}
