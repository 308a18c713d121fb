/**
 * Makes one AVX-512 instruction of any bitwise function of three vectors, however it is spelled:
 *
 *   (a & b) | (c & (a ^ b))   ->   ternlog(a, b, c, 0xe8)
 *
 * LLVM only fuses two operations at a time, and instcombine turns the selects and majorities of hashes into more.
 */
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import type { KernelState } from "../kernel-state.js";

const OPERATIONS: Partial<Record<ir.Opcode, (a: number, b: number) => number>> = {
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
};
/** The truth table of each input alone. */
const INPUT_TABLES = [0xf0, 0xcc, 0xaa];
const LEAST_FUSED = 3;
/** These bound the work for one instruction. */
const MOST_CONES = 12;
const LARGEST_CONE = 10;

/** A value as a function of a few inputs. `inner` has the instructions between them, the value itself first. */
interface Cone {
  inputs: ir.Value[];
  inner: ir.Instruction[];
}

const isOnes = (value: ir.Value) => value === ir.allOnes(ir.typeOf(value));

export function fuseLogic({ module, builder }: KernelState): void {
  for (const block of module.functions().flatMap(ir.blocks)) {
    const cones = findCones(block);
    for (const [root, options] of [...cones].reverse()) {
      if (!cones.has(root)) continue;
      const saving = (freed: ir.Value[]) => freed.filter((value) => !ir.operands(value).some(isOnes)).length;
      const [best] = options
        .filter(({ inner }) => inner.length >= LEAST_FUSED)
        .map((cone) => ({ cone, freed: freedBy(cone) }))
        .sort((a, b) => saving(b.freed) - saving(a.freed));
      if (!best || saving(best.freed) < LEAST_FUSED) continue;
      ir.replaceUses(root, emit(builder.before(root), root, best.cone.inputs));
      for (const value of best.freed) {
        cones.delete(value);
        ir.erase(value);
      }
    }
  }
}

function findCones(block: ir.Block): Map<ir.Instruction, Cone[]> {
  const cones = new Map<ir.Instruction, Cone[]>();
  const conesOf = (value: ir.Value): Cone[] => [
    { inputs: isOnes(value) ? [] : [value], inner: [] },
    ...(cones.get(value as ir.Instruction) ?? []),
  ];
  for (const value of ir.instructions(block)) {
    if (!OPERATIONS[ir.opcode(value)] || ![256, 512, 1024].includes(ir.totalBits(ir.typeOf(value)))) continue;
    const joined = conesOf(ir.operand(value, 0)).flatMap((left) =>
      conesOf(ir.operand(value, 1)).map((right) => ({
        inputs: [...new Set([...left.inputs, ...right.inputs])],
        inner: [...new Set([value, ...left.inner, ...right.inner])],
      })),
    );
    const fits = ({ inputs, inner }: Cone) =>
      inputs.length > 0 &&
      inputs.length <= INPUT_TABLES.length &&
      inner.length <= LARGEST_CONE &&
      !inner.some((each) => inputs.includes(each));
    cones.set(value, joined.filter(fits).slice(-MOST_CONES));
  }
  return cones;
}

/** The instructions that nothing needs once a cone is fused, each after all of its users. */
function freedBy({ inner }: Cone): ir.Instruction[] {
  const freed = new Set(inner.slice(0, 1));
  for (const value of freed) {
    for (const input of inner.filter((each) => ir.operands(value).includes(each)))
      if (ir.users(input).every((user) => freed.has(user as ir.Instruction))) freed.add(input);
  }
  return [...freed];
}

function truthTable(value: ir.Value, inputs: readonly ir.Value[]): number {
  if (isOnes(value)) return 0xff;
  const side = (index: number) => truthTable(ir.operand(value, index), inputs);
  return INPUT_TABLES[inputs.indexOf(value)] ?? present(OPERATIONS[ir.opcode(value)])(side(0), side(1));
}

function emit(builder: ir.Builder, root: ir.Value, inputs: readonly ir.Value[]): ir.Value {
  const words = ir.totalBits(ir.typeOf(root)) / 32;
  const length = Math.min(words, 16);
  const lanes = (count: number, first = 0) => Array.from({ length: count }, (_, lane) => first + lane);
  const wholes = INPUT_TABLES.map((_, index) =>
    builder.cast("bitcast", present(inputs[index] ?? inputs[0]), ir.vectorType(builder.context.i32, words)),
  );
  const table = builder.i32(truthTable(root, inputs));
  const fused = (values: ir.Value[]) =>
    builder.intrinsic(`x86.avx512.pternlog.d.${32 * length}`, [...values, table], []);
  const half = (first: number) => fused(wholes.map((whole) => builder.shuffle(whole, undefined, lanes(length, first))));
  const result = words === length ? fused(wholes) : builder.shuffle(half(0), half(length), lanes(words));
  return builder.cast("bitcast", result, ir.typeOf(root));
}
