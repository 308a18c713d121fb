/**
 * Makes the kernel an entry point with the parameters that opencl/ptx.ts lists. What the launch facts state becomes a
 * constant. It needs everything inlined.
 *
 *   kernel(ptr addrspace(3) %tile) { call @__glasscl_launch_global() }
 *   ->  ptx_kernel(i64 %tile, [18 x i64] %launch) { getelementptr @local_arguments, %tile; extractvalue %launch, 0 ... }
 */
import * as ir from "../../llvm/index.js";
import type { LaunchFacts } from "../../opencl/artifact.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import { GPU_LIMITS, PTX_LAUNCH_FIELDS, PTX_LAUNCH_WORDS, type PtxLaunch } from "../../opencl/ptx.js";
import { SERVICES, serviceSymbol } from "../../opencl/signature.js";
import { present } from "../../support/errors.js";
import { DIMENSIONS, type OneKernel, perDimension } from "../kernel-state.js";
import { replaceConstant } from "../workgroup/bind-launch.js";

const PTX_KERNEL_CONVENTION = 71;
/** That of a `long16`. */
const LOCAL_ALIGNMENT = 128;

/** PTX names are ASCII. */
export const ptxEntryName = (kernel: string): string =>
  kernel.replace(/^_$|^WARP_SZ$|\W/gu, (part) => `$${Buffer.from(part).toString("hex")}`);

function knownFields({ global, local, offset, dimensions, evenGroups }: LaunchFacts): Partial<PtxLaunch> {
  const groups = global && local && perDimension((axis) => Math.ceil(global[axis] / local[axis]));
  const isOneGrid = groups && DIMENSIONS.every((axis) => groups[axis] <= GPU_LIMITS.grid[axis]);
  return {
    global,
    local,
    offset,
    groups,
    firstGroup: isOneGrid ? [0, 0, 0] : undefined,
    dimensions: dimensions === undefined ? undefined : [dimensions],
    evenGroups: evenGroups === undefined ? undefined : [Number(evenGroups)],
  };
}

function replaceCalls({ module }: OneKernel, symbol: string, make: (type: ir.Type) => ir.Value): void {
  const func = module.findFunction(symbol);
  const calls = func ? ir.callsTo(func) : [];
  const value = calls[0] && make(ir.typeOf(calls[0]));
  for (const call of calls) ir.replace(call, present(value));
}

function bindLaunchFields(state: OneKernel, entry: ir.Func, launch: ir.Value): void {
  const { module, builder, request } = state;
  const known: Partial<Record<string, readonly number[]>> = knownFields(request.facts);
  for (const [name, first] of Object.entries(PTX_LAUNCH_FIELDS)) {
    replaceCalls(state, `__glasscl_launch_${name}`, (type) => {
      builder.atStart(entry);
      const word = (index: number) => {
        const constant = known[name]?.[index];
        return constant === undefined ? builder.extractValue(launch, first + index) : builder.i64(constant);
      };
      if (!ir.isVector(type)) return word(0);
      return DIMENSIONS.reduce(
        (all, axis) => builder.insertElement(all, word(axis), builder.i32(axis)),
        ir.poison(type),
      );
    });
  }
  replaceCalls(state, "__glasscl_lanes_count", () => builder.i32(present(request.kernel.subGroupSize)));
  replaceCalls(state, "__glasscl_thread_memory", () =>
    builder.atStart(entry).alloca(ir.arrayType(module.context.i64, 3)),
  );

  const { local } = known;
  // Small ids let LLVM prove that indices do not wrap.
  for (const [name, counts = []] of Object.entries({ tid: local, ctaid: known.firstGroup && known.groups })) {
    for (const [axis, count] of counts.entries()) {
      const register = module.findFunction(`llvm.nvvm.read.ptx.sreg.${name}.${"xyz"[axis]}`);
      if (register) ir.addRangeAttribute(register, "result", 32, 0n, BigInt(count));
    }
  }
  // Either one keeps the registers of a thread few enough for the group to be launched.
  const size = local ?? request.kernel.requiredLocalSize;
  ir.addAttribute(entry, "function", size ? "nvvm.reqntid" : "nvvm.maxntid", `${size ?? GPU_LIMITS.groupItems}`);
}

function bindArguments({ module, builder, kernel, request }: OneKernel, entry: ir.Func): void {
  const { facts } = request;
  let localArguments: ir.Global | undefined;
  for (const [index, parameter] of request.kernel.parameters.entries()) {
    const old = present(ir.parameters(kernel)[index]);
    const integer = facts.integers?.[index];
    let value = integer === undefined ? present(ir.parameters(entry)[index]) : ir.constantInt(ir.typeOf(old), integer);
    const struct = ir.attributeType(kernel, index, "byval");
    if (struct) {
      ir.addTypeAttribute(entry, index, "byval", struct);
      ir.addAttribute(entry, index, "align", ir.attributeNumber(kernel, index, "align") ?? module.alignmentOf(struct));
    } else if (parameter.kind === "local") {
      localArguments ??= module.addGlobal("glasscl$local", ir.arrayType(module.context.i8, 0), ADDRESS_SPACES.local);
      ir.setAlignment(localArguments, LOCAL_ALIGNMENT);
      value = builder.atStart(entry).offset(localArguments, value);
    } else if (
      parameter.kind === "buffer" &&
      !parameter.written &&
      (facts.disjoint || parameter.space === "constant")
    ) {
      // Such loads take the read-only cache. On a buffer that is written, `noalias` would let accesses cross barriers.
      for (const attribute of ["noalias", "readonly"]) ir.addAttribute(entry, index, attribute);
    }
    ir.replaceUses(old, value);
  }
}

export function buildPtxEntry(state: OneKernel): void {
  const { module, builder, kernel, request } = state;
  const { context } = module;
  const { name, parameters, services: used = {} } = request.kernel;
  const services = SERVICES.filter((service) => service in used);
  const types = [
    ...ir
      .parameters(kernel)
      .map((value, index) => (parameters[index]?.kind === "local" ? context.i64 : ir.typeOf(value))),
    ...services.map(() => context.pointer(ADDRESS_SPACES.global)),
    ir.arrayType(context.i64, PTX_LAUNCH_WORDS),
  ];
  ir.setName(kernel, "");
  const entry = module.addFunction(ptxEntryName(name), ir.functionType(context.void, types));
  ir.setCallingConvention(entry, PTX_KERNEL_CONVENTION);
  for (const attribute of ["convergent", "nounwind"]) ir.addAttribute(entry, "function", attribute);
  ir.setSubprogram(entry, ir.subprogramOf(kernel));
  ir.setSubprogram(kernel, undefined);
  for (const block of ir.blocks(kernel)) ir.moveBlockInto(block, entry);

  bindArguments(state, entry);
  const values = ir.parameters(entry).slice(parameters.length);
  for (const [index, service] of services.entries()) {
    const global = module.globals().find((candidate) => ir.nameOf(candidate) === serviceSymbol(service));
    if (global) replaceConstant(builder, entry, global, present(values[index]));
  }
  bindLaunchFields(state, entry, present(values.at(-1)));
  ir.eraseFunction(kernel);
  state.kernel = entry;
}
