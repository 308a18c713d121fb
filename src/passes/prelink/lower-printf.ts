/**
 * Checks each call to printf against its format, and turns it into stores to a record, which the runtime formats.
 *
 *   printf("%d %v2hlf\n", n, v)
 *   =>  record = printfBuffer(40)                                    the target's hook
 *       if (record) *record = { 40, format, work-item + 1, n, v.x, v.y }
 *       record ? 0 : -1
 *
 * One call is one record, so its output is never split, and there is no call left to keep it from being vectorised.
 */
import { constantAddress, constantImage } from "../../analysis/constant-bytes.js";
import * as ir from "../../llvm/index.js";
import { type Conversion, PRINTF_HEADER_WORDS, parsePrintfFormat } from "../../opencl/printf-format.js";
import { present } from "../../support/errors.js";
import { type Call, callFunction, lowerCalls } from "./lower-calls.js";
import { refuse } from "./refuse.js";
import type { ProgramState } from "./state.js";

/** The one value that a variable is ever given, if `value` reads such a variable. */
function onlyValueOf(value: ir.Value): ir.Value | undefined {
  if (ir.opcode(value) !== "load") return undefined;
  const variable = ir.operand(value, 0);
  if (ir.isGlobal(variable)) return ir.isReadOnly(variable) ? ir.initializer(variable) : undefined;
  const [store, ...others] = ir.users(variable).filter((user) => ir.opcode(user) !== "load" && !ir.intrinsicName(user));
  const isSetOnce = ir.opcode(variable) === "alloca" && store && others.length === 0 && ir.opcode(store) === "store";
  return isSetOnce && ir.operand(store, 1) === variable ? ir.operand(store, 0) : undefined;
}

function literalAt(builder: ir.Builder, pointer: ir.Value): string | undefined {
  const address = constantAddress(builder.module, onlyValueOf(pointer) ?? pointer);
  const contents = address && ir.isReadOnly(address.global) && ir.initializer(address.global);
  const image = contents && constantImage(builder, contents);
  return image ? Buffer.from(image.bytes).toString("latin1", address.offset).split("\0")[0] : undefined;
}

function describe(kind: string, lanes: number): string {
  return lanes > 1 ? `a vector of ${lanes} ${kind}s` : `${kind === "integer" ? "an" : "a"} ${kind}`;
}

function checkArgument(call: ir.Instruction, { written, takes, lanes }: Conversion, value?: ir.Value): ir.Value {
  if (!value) refuse(call, `printf has no argument for "${written}"`);
  const [type, wanted] = [ir.typeOf(value), describe(takes === "string" ? "pointer" : takes, lanes)];
  const element = ir.scalarType(type);
  const kind = ir.isFloat(element) ? "float" : ir.isInteger(element) ? "integer" : "pointer";
  const given = describe(kind, ir.laneCount(type));
  if (given !== wanted) refuse(call, `printf's "${written}" takes ${describe(takes, lanes)}, but is given ${given}`);
  return value;
}

/** The 64-bit word for each lane of an argument that is not a string. */
function wordsOf(builder: ir.Builder, { takes, letter, lanes }: Conversion, value: ir.Value): ir.Value[] {
  const { i64, double } = builder.context;
  if (takes === "pointer") return [builder.cast("ptrtoint", value, i64)];
  return Array.from({ length: lanes }, (_, lane) => {
    const part = lanes > 1 ? builder.extractElement(value, builder.i32(lane)) : value;
    if (takes === "float") return builder.cast("fpext", part, double);
    return builder.resize(part, i64, "di".includes(letter) ? "sext" : "zext");
  });
}

function lower({ instruction, values }: Call, { builder, hooks, tables }: ProgramState): ir.Value {
  const { context } = builder;
  const reserve = hooks.printfBuffer ?? refuse(instruction, "this target does not support printf");
  const text = literalAt(builder, present(values.shift())) ?? refuse(instruction, "printf's format must be a literal");
  const format = parsePrintfFormat(text);
  if ("problem" in format) refuse(instruction, format.problem);

  const words: ir.Value[] = [];
  const strings: { start: ir.Value; length: ir.Value }[] = [];
  for (const conversion of format.filter((piece) => typeof piece !== "string")) {
    const value = checkArgument(instruction, conversion, values.shift());
    if (conversion.takes === "string") {
      const start = builder.cast("addrspacecast", value, context.ptr);
      const length = callFunction(builder, "__glasscl_string_length", context.i64, [start]);
      strings.push({ start, length });
      words.push(length);
    } else {
      const bits = ir.bitsOf(ir.scalarType(ir.typeOf(value)));
      // A vector without a length modifier shows its whole elements.
      if (conversion.lanes > 1 && !/[hl]/.test(conversion.written) && bits === 64) conversion.bits = bits;
      words.push(...wordsOf(builder, conversion, value));
    }
  }

  const fixedBytes = builder.i64(8 * (PRINTF_HEADER_WORDS + words.length));
  const exactBytes = strings.reduce((sum, { length }) => builder.binary("add", sum, length), fixedBytes);
  const bytes = builder.binary("and", builder.binary("add", exactBytes, 7n), -8n);
  const record = reserve(builder, bytes);
  const hasRoom = builder.icmp("ne", record, ir.zero(ir.typeOf(record)));

  const { location } = builder;
  const after = ir.splitBefore(builder, instruction, "printf.end");
  const write = ir.appendBlock(ir.functionOf(after), "printf.write");
  builder.branch(hasRoom, write, after);
  builder.atEnd(write, location);
  builder.store(builder.binary("or", bytes, BigInt(tables.printf.push(format) - 1) << 32n), record);
  for (const [index, word] of words.entries())
    builder.store(word, builder.offset(record, BigInt(8 * (PRINTF_HEADER_WORDS + index))));
  let end = builder.offset(record, fixedBytes);
  for (const { start, length } of strings) {
    callFunction(builder, "__glasscl_copy_string", context.void, [end, start, length]);
    end = builder.offset(end, length);
  }
  // Last, so that a record is left out if its launch is stopped before it is whole.
  const item = callFunction(builder, "_Z20get_global_linear_idv", context.i64);
  builder.store(builder.binary("add", item, 1n), builder.offset(record, 8n));
  builder.jump(after);
  return builder.before(instruction).select(hasRoom, builder.i32(0), builder.i32(-1));
}

export const lowerPrintf = lowerCalls("lower-printf", [{ name: "printf", lower }]);
