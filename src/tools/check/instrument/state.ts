/** What the checker's passes share: the tables that they fill, and calls to builtins/check/. */
import * as ir from "../../../llvm/index.js";
import { ADDRESS_SPACES } from "../../../opencl/features.js";
import { demangle } from "../../../opencl/mangling.js";
import { serviceSymbol } from "../../../opencl/signature.js";
import type { PassState } from "../../../passes/pass.js";
import { callFunction } from "../../../passes/prelink/lower-calls.js";
import { InputError, present } from "../../../support/errors.js";
import { MOST_SITES, OBJECT, type ObjectField, WORDS } from "../layout.js";
import type { Frame, InstrumentedKernel, InstrumentRequest, Site } from "../tables.js";

export interface CheckState extends PassState, Pick<InstrumentedKernel, "sites" | "objects" | "releases"> {
  request: InstrumentRequest;
  kernel: ir.Func;
  /** The work-item's linear global id, from the start of the kernel on. */
  position?: ir.Value;
}

export const RUNTIME = "__glasscl_check_";
/** Begins the names of the functions whose results stand for the value of a variable that has none yet. */
export const UNSET = "glasscl.unset.";
/** Metadata on the accesses of an async copy. */
export const ASYNC = "glasscl.async";

function stackOf({ module, request }: CheckState, instruction: ir.Instruction): Frame[] {
  const stack: Frame[] = [];
  for (let at = ir.nearestLocation(instruction); at; at = ir.inlinedAt(at)) {
    stack.push({ ...ir.describeLocation(at), function: ir.functionNameAt(module.context, at) });
  }
  return stack.length > 0 ? stack : [{ ...request.kernel.location, function: request.kernel.name }];
}

export function addSite(state: CheckState, instruction: ir.Instruction, site: Omit<Site, "stack">): number {
  if (state.sites.length === MOST_SITES) {
    throw new InputError(`the kernel ${state.request.kernel.name} has more than ${MOST_SITES} places to check`);
  }
  return state.sites.push({ ...site, stack: stackOf(state, instruction) }) - 1;
}

/** A site that could only be where an unset value came from. A huge kernel goes without, and keeps room for its checks. */
export function addOrigin(state: CheckState, instruction: ir.Instruction, site: Omit<Site, "stack">): number {
  return state.request.wanted.uninitialized && state.sites.length < MOST_SITES / 4
    ? addSite(state, instruction, site)
    : 0;
}

/** Calls `__glasscl_check_NAME`. A number is a `ulong`. */
export function callRuntime(
  builder: ir.Builder,
  name: string,
  values: ({ constant: number } | ir.Value)[],
  result = builder.context.void,
): ir.Value {
  const inputs = values.map((value) => (typeof value === "object" ? builder.i64(value.constant) : value));
  return callFunction(builder, RUNTIME + name, result, inputs);
}

/** Handles are numbers too, so a constant argument is marked as one. */
export const word = (constant: number) => ({ constant });

/** Calls a function of the runtime that may report, and so takes the work-item's position first. */
export function callReporter(state: CheckState, name: string, values: Parameters<typeof callRuntime>[2]): void {
  callRuntime(state.builder, name, [present(state.position), ...values]);
}

/** Reads a field of one of the launch's objects. */
export function loadField({ builder }: CheckState, object: ir.Value, field: ObjectField, type = builder.context.i64) {
  const { module, context } = builder;
  const symbol = serviceSymbol("tool");
  const state =
    module.findGlobal(symbol) ?? module.addGlobal(symbol, ir.arrayType(context.i8, 0), ADDRESS_SPACES.global);
  const start = builder.binary("mul", object, BigInt(8 * OBJECT.words));
  const at = builder.binary("add", start, BigInt(8 * (WORDS.objects + OBJECT.at[field])));
  const load = builder.load(type, builder.offset(state, at));
  ir.setMetadata(load, "invariant.load", context.node([]));
  return load;
}

/** What the source calls a function. */
export function sourceName(func: ir.Func): string {
  return demangle(ir.nameOf(func))?.name ?? ir.nameOf(func);
}

/** The source's name for what a value calls, or "". */
export function calledName(value: ir.Value): string {
  const func = ir.callee(value);
  return func ? sourceName(func) : "";
}

/** LLVM adds `.i` to what it inlines, and a number to a name that is taken. Clang puts a function's name first. */
export function variableName(value: ir.Value): string {
  const parts = ir.nameOf(value).split(".");
  if (!ir.isGlobal(value)) return parts[0] === "retval" ? "the function's result" : parts[0] || "a temporary";
  return parts.findLast((part) => /^[^\d]/.test(part)) ?? "a constant";
}

/** The bits of a scalar or a vector, as integers of the same shape. */
export function toBits(builder: ir.Builder, value: ir.Value): ir.Value {
  const type = ir.typeOf(value);
  return builder.cast(ir.isPointer(type) ? "ptrtoint" : "bitcast", value, bitsType(builder.context, type));
}

export const bitsType = (context: ir.Context, type: ir.Type): ir.Type =>
  ir.typeLike(type, context.int(ir.bitsOf(ir.scalarType(type))));

export const isAggregate = (type: ir.Type): boolean => ["struct", "array"].includes(ir.typeKind(type));

export const laneOf = (builder: ir.Builder, value: ir.Value, lane: number): ir.Value =>
  ir.isVector(ir.typeOf(value)) ? builder.extractElement(value, builder.i32(lane)) : value;

export const range = (length: number): number[] => Array.from({ length }, (_, index) => index);
