/**
 * Makes the kernel an entry point with the parameters that opencl/ptx.ts lists. What the launch facts state becomes a
 * constant. It needs everything inlined.
 *
 *   kernel(ptr addrspace(3) %tile) { call @__glasscl_launch_global() }
 *   ->  ptx_kernel(i64 %tile, [18 x i64] %launch) { getelementptr @local_arguments, %tile; extractvalue %launch, 0 ... }
 */
import { mayWriteThrough } from "../../analysis/may-write.js";
import * as ir from "../../llvm/index.js";
import type { LaunchFacts } from "../../opencl/artifact.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import {
  BUFFER_ALIGNMENT,
  GPU_LIMITS,
  LOCAL_ALIGNMENT,
  PTX_LAUNCH_FIELDS,
  PTX_LAUNCH_WORDS,
  type PtxLaunch,
  placesLocalArguments,
} from "../../opencl/ptx.js";
import { SERVICES, serviceSymbol } from "../../opencl/signature.js";
import { present } from "../../support/errors.js";
import { DIMENSIONS, type OneKernel, perDimension } from "../kernel-state.js";
import { argumentValue, replaceConstant } from "../workgroup/bind-launch.js";
import { type GpuState, registerName } from "./state.js";

const PTX_KERNEL_CONVENTION = 71;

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

/** Small ids let LLVM prove that indices do not wrap. */
export function limitRegister(module: ir.Module, name: "tid" | "ctaid", axis: number, count: number): void {
  const register = module.findFunction(registerName(name, axis));
  if (register) ir.addRangeAttribute(register, "result", 32, 0n, BigInt(count));
}

export function addLocalVariable(module: ir.Module, name: string, bytes: number, alignment: number): ir.Global {
  const type = ir.arrayType(module.context.i8, bytes);
  const variable = module.addGlobal(name, type, ADDRESS_SPACES.local);
  ir.setInitializer(variable, ir.poison(type));
  ir.setLinkage(variable, "internal");
  ir.setAlignment(variable, alignment);
  return variable;
}

const isAtomic = (value: ir.Value) =>
  ["fence", "atomicrmw", "cmpxchg"].includes(ir.opcode(value)) ||
  (ir.accessedPointer(value) !== undefined && ir.ordering(value) !== "none");

/** An atomic operation whose scope is the group shows which work-items are in one. */
function isFree({ module, kernel, request: { tier, facts, kernel: signature } }: OneKernel): boolean {
  const { global } = facts;
  const group = module.context.syncScope("block");
  return (
    tier === "tuned" &&
    !signature.observesGroups &&
    DIMENSIONS.every((axis) => global && global[axis] <= GPU_LIMITS.grid[axis]) &&
    !ir.allInstructions(kernel).some((value) => isAtomic(value) && ir.syncScope(value) === group)
  );
}

function bindLaunchFields(state: GpuState, entry: ir.Func, launch: ir.Value): void {
  const { module, builder, request } = state;
  const facts: LaunchFacts = state.isFree ? { ...request.facts, local: [1, 1, 1], evenGroups: true } : request.facts;
  const known: Partial<Record<string, readonly number[]>> = knownFields(facts);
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
  for (const axis of DIMENSIONS) {
    if (local?.[axis] === 1) replaceCalls(state, registerName("tid", axis), ir.zero);
    else if (local) limitRegister(module, "tid", axis, present(local[axis]));
    if (known.firstGroup) limitRegister(module, "ctaid", axis, present(known.groups?.[axis]));
  }
  // Either one keeps the registers of a thread few enough for the group to be launched.
  const size = local ?? request.kernel.requiredLocalSize;
  ir.addAttribute(entry, "function", size ? "nvvm.reqntid" : "nvvm.maxntid", `${size ?? GPU_LIMITS.groupItems}`);
}

function bindArguments(state: OneKernel, entry: ir.Func): void {
  const { module, builder, kernel, request } = state;
  const { facts } = request;
  // On a buffer that is written, `noalias` would let accesses cross barriers and fences.
  const atomics = ir.allInstructions(entry).filter(isAtomic);
  const isAlone = !request.kernel.observesGroups && atomics.length === 0;
  // LLVM 22 crashes where it would send an atomic load through the read-only cache.
  const mayBeCached = !atomics.some((atomic) => ir.opcode(atomic) === "load");
  let localArguments: ir.Global | undefined;
  for (const [index, parameter] of request.kernel.parameters.entries()) {
    const old = present(ir.parameters(kernel)[index]);
    const struct = ir.attributeType(kernel, index, "byval");
    // A struct that is only read needs no copy, and its arrays stay out of the thread's slow memory.
    const isInPlace = struct && !facts.members?.[index] && !mayWriteThrough(old);
    let value = isInPlace ? present(ir.parameters(entry)[index]) : argumentValue(state, entry, index);
    if (struct) {
      ir.addTypeAttribute(entry, index, "byval", struct);
      ir.addAttribute(entry, index, "align", ir.attributeNumber(kernel, index, "align") ?? module.alignmentOf(struct));
    } else if (parameter.kind === "local" && placesLocalArguments(request)) {
      value = addLocalVariable(module, `glasscl$local${index}`, present(facts.localBytes?.[index]), LOCAL_ALIGNMENT);
    } else if (parameter.kind === "local") {
      localArguments ??= module.addGlobal("glasscl$local", ir.arrayType(module.context.i8, 0), ADDRESS_SPACES.local);
      ir.setAlignment(localArguments, LOCAL_ALIGNMENT);
      value = builder.atStart(entry).offset(localArguments, value);
    } else if (parameter.kind === "buffer") {
      if (facts.aligned) ir.addAttribute(entry, index, "align", BUFFER_ALIGNMENT);
      const isApart = (facts.disjoint && mayBeCached) || parameter.space === "constant";
      if (isApart && (isAlone || !parameter.written)) ir.addAttribute(entry, index, "noalias");
      // Such loads take the read-only cache.
      if (isApart && !parameter.written) ir.addAttribute(entry, index, "readonly");
    }
    ir.replaceUses(old, value);
  }
}

export function buildPtxEntry(state: GpuState): void {
  state.isFree = isFree(state);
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
