/**
 * Guesses whether neighbouring work-items read close together, though at no fixed stride: their index is a rounded
 * function of the id, as in resampling, and depends on no data of their own. A guess must be tested at run time.
 */
import * as ir from "../llvm/index.js";
import { linearTerms } from "./addresses.js";
import { magnitude } from "./intervals.js";
import type { Shapes } from "./shapes.js";

/** An index that counts more bytes than this is of rows, or of records too long to lie close. */
const LARGEST_STEP = 8n;
const MOST_VISITS = 200;

const ROUNDS = ["fptosi", "fptoui", "udiv", "sdiv", "lshr", "ashr"];
// biome-ignore format: a list
const CONTINUOUS = [
  "add", "sub", "mul", "shl", "sext", "zext", "trunc", "freeze", "smin", "smax", "umin", "umax", "abs", "select", "phi",
  "sitofp", "uitofp", "fpext", "fptrunc", "fadd", "fsub", "fmul", "fdiv", "fneg", "fma", "fabs", "sqrt",
  "floor", "ceil", "round", "roundeven",
];

export function isSmooth(shapes: Shapes, pointer: ir.Value): boolean {
  const { root, terms, scale } = shapes.address(pointer);
  const varying = terms.filter(({ value }) => shapes.of(value).lane !== 0n);
  // LLVM knows the size of a variable, and may drop an access that goes past it.
  const isBuffer = ir.isArgument(root) || (ir.opcode(root) === "load" && shapes.of(root).lane === 0n);
  if (!isBuffer || varying.some(({ factor }) => magnitude(factor * scale) > LARGEST_STEP)) return false;
  const visited = new Set(varying.map(({ value }) => value));
  let isRounded = false;
  for (const value of visited) {
    if (shapes.of(value).lane !== undefined) continue;
    const name = ir.intrinsicName(value) ?? ir.opcode(value);
    if (visited.size > MOST_VISITS || !(ROUNDS.includes(name) || CONTINUOUS.includes(name) || linearTerms(value)))
      return false;
    isRounded ||= ROUNDS.includes(name);
    const inputs = ir.opcode(value) === "call" ? ir.callArguments(value) : ir.operands(value);
    for (const input of inputs.slice(name === "select" ? 1 : 0)) visited.add(input);
  }
  return isRounded;
}
