/**
 * A rough count of the cycles that a block of work-items takes. It only has to rank blocks: the runtime times the best
 * few on real launches. A loop takes the longer of its instructions' throughput and its longest chain's latency.
 */
import { type AccessGroup, findAccessGroups } from "../../analysis/access-groups.js";
import type { Loop } from "../../analysis/flow.js";
import { magnitude } from "../../analysis/intervals.js";
import { likelyStride } from "../../analysis/likely-strides.js";
import { isPerItem, type Shapes } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import { present } from "../../support/errors.js";
import { BARRIER, type Cpu, PROBE } from "../kernel-state.js";
import { DIVISIONS } from "./divide.js";
import { partCount } from "./widener.js";

/** Cycles for one register's worth of work: how often it can start, and how long it takes. */
const TIMINGS: Partial<Record<string, [throughput: number, latency: number]>> = {
  fadd: [0.5, 3],
  fsub: [0.5, 3],
  fmul: [0.5, 3],
  fma: [0.5, 4],
  fcmp: [0.5, 4],
  mul: [0.5, 3],
  fdiv: [5, 14],
  sqrt: [7, 18],
  udiv: [12, 25],
  sdiv: [12, 25],
  urem: [14, 28],
  srem: [14, 28],
  sitofp: [1, 4],
  uitofp: [1, 4],
  fptosi: [1, 4],
  fptoui: [1, 4],
  load: [1, 6],
  phi: [0, 0],
  bitcast: [0, 0],
  freeze: [0, 0],
  alloca: [0, 0],
};
const PLAIN: [number, number] = [0.35, 1];
const COST = {
  scalar: 0.25,
  broadcast: 0.5,
  gatherLane: 1.3,
  scatterLane: 3,
  serialLane: 3,
  branch: 2,
  call: 4,
  barrier: 14,
};
/** How much of a long chain in straight code the CPU cannot hide behind what follows. */
const EXPOSED_LATENCY = 0.45;

export interface Workload {
  module: ir.Module;
  cpu: Cpu;
  needed: ReadonlySet<ir.Value>;
  turns: ReadonlyMap<Loop, number>;
}

/** How much code one vector comes to, in instructions. A division of 64 bits becomes many. */
export function codeSize(needed: ReadonlySet<ir.Value>): number {
  const isLong = (value: ir.Value) =>
    DIVISIONS.includes(ir.opcode(value)) && ir.bitsOf(ir.scalarType(ir.typeOf(value))) > 32;
  return [...needed].reduce((total, value) => total + (isLong(value) ? 50 : 1), 0);
}

export interface Estimate {
  cyclesPerItem: number;
  /** Whether a loop loads vectors that all rows share. */
  sharesColumns: boolean;
}

export function estimateCost(workload: Workload, shapes: Shapes, lockstep: boolean): Estimate {
  const model = new Model(workload, shapes, lockstep);
  const { lanes, vectors, rows } = shapes.block;
  const cyclesPerItem = (COST.call + model.scope(undefined)) / (lanes * vectors * rows);
  return { cyclesPerItem, sharesColumns: model.sharesColumns };
}

class Model {
  sharesColumns = false;

  constructor(
    private readonly workload: Workload,
    private readonly shapes: Shapes,
    private readonly lockstep: boolean,
  ) {}

  /** One run of the function, or one turn of a loop. */
  scope(loop: Loop | undefined): number {
    const { shapes, workload } = this;
    const { flow } = shapes.subject.ranges;
    const blocks = flow.blocks.filter((block) => flow.loopOf(block) === loop);
    const code = blocks.flatMap(ir.instructions).filter((value) => workload.needed.has(value));
    const parts = shapes.block.vectors * shapes.block.rows;
    let throughput = 0;
    for (const block of blocks) {
      const own = ir.instructions(block).filter((value) => workload.needed.has(value));
      const groups = findAccessGroups(workload.module, shapes, own);
      const weight = flow.isRare(block) ? 0.01 : 1;
      for (const instruction of own)
        throughput += weight * this.#throughput(instruction, groups.get(instruction), loop);
    }
    const excess = Math.max(0, this.#pressure(code) / workload.cpu.vectorRegisters - 0.9);
    const own = Math.max(throughput * (1 + Math.min(0.5, 0.4 * excess)), this.#latency(code, loop));
    const inner = flow.loops
      .filter(({ parent }) => parent === loop)
      .map((child) => present(workload.turns.get(child)) * this.scope(child));
    // The more items run together, the longer they wait for the slowest, and the fewer blocks they can skip.
    const waste =
      blocks.some((block) => shapes.isDivergentBranch(block)) && !this.lockstep ? 1 + 0.08 * Math.log2(parts) : 1;
    return waste * inner.reduce((total, cycles) => total + cycles, own);
  }

  /** The vector registers that one part of a value fills. */
  #registers(value: ir.Value): number {
    const type = ir.typeOf(ir.opcode(value) === "store" ? ir.operand(value, 0) : value);
    const lanes = this.shapes.block.lanes * ir.laneCount(type);
    return Math.max(1, (lanes * ir.bitsOf(ir.scalarType(type))) / 8 / this.workload.cpu.vectorBytes);
  }

  #parts(value: ir.Value): number {
    return partCount(this.shapes.of(value), this.shapes.block);
  }

  #isWide(value: ir.Value): boolean {
    return this.shapes.of(value).lane === undefined || (this.shapes.block.lanes === 1 && ir.isVector(ir.typeOf(value)));
  }

  #throughput(instruction: ir.Instruction, group: AccessGroup | undefined, loop: Loop | undefined): number {
    const { shapes } = this;
    const { lanes, vectors, rows } = shapes.block;
    const code = ir.opcode(instruction);
    if (ir.calleeName(instruction) === BARRIER) return this.lockstep ? 0 : COST.barrier + 3 * vectors * rows;
    if (ir.calleeName(instruction)?.startsWith(PROBE)) return 0;
    if (isPerItem(instruction)) return COST.serialLane * lanes * vectors * rows;
    if (code === "br")
      return shapes.isDivergentBranch(ir.blockOf(instruction)) ? COST.branch + vectors * rows : COST.scalar;
    if (group) return this.#access(group, loop) / group.members.length;
    const [throughput] = TIMINGS[ir.intrinsicName(instruction) ?? code] ?? PLAIN;
    if (!this.#isWide(instruction))
      return (
        Math.max(COST.scalar, throughput * (ir.isInteger(ir.typeOf(instruction)) ? 0.3 : 0.8)) *
        this.#parts(instruction) *
        Math.sign(throughput)
      );
    const broadcasts = ir
      .operands(instruction)
      .filter(
        (input) =>
          ir.isInstruction(input) &&
          !this.#isWide(input) &&
          ir.opcode(input) !== "load" &&
          (loop?.blocks.has(ir.blockOf(input)) ?? true),
      );
    return broadcasts.reduce(
      (total, input) => total + COST.broadcast * this.#parts(input),
      throughput * this.#registers(instruction) * this.#parts(instruction),
    );
  }

  #access({ kind, members, pointer, type, leader }: AccessGroup, loop: Loop | undefined): number {
    const { shapes } = this;
    const { lanes, vectors, rows } = shapes.block;
    const { lane, row } = shapes.of(pointer);
    const rowCount = row === 0n ? 1 : rows;
    if (lane === 0n) return 0.5 * rowCount * members.length;
    this.sharesColumns ||= kind === "load" && row === 0n && rows > 1 && loop !== undefined;
    const size = this.workload.module.sizeOf(type);
    const likely = lane ?? likelyStride(shapes, pointer);
    const isOwned = this.lockstep && ir.addressSpace(ir.typeOf(pointer)) === ADDRESS_SPACES.local;
    const spread = likely === undefined ? lanes : Math.min(lanes, Math.max(1, Number(magnitude(likely)) / size));
    const byLane =
      lanes *
      (kind === "load" ? COST.gatherLane : COST.scatterLane) *
      (members.length > 1 && kind === "load" ? 2 : members.length);
    const byWindows = spread === 1 ? 1.2 * this.#registers(leader) : 1.2 * spread + members.length * Math.log2(spread);
    const each = isOwned
      ? 2 * members.length
      : likely === undefined || spread > 4 * members.length
        ? byLane
        : byWindows + (lane === undefined ? 3 : 0);
    // Short runs in many rows use caches and prefetchers badly.
    const streams =
      ir.addressSpace(ir.typeOf(pointer)) === ADDRESS_SPACES.global
        ? 0.7 * rowCount + (loop ? 0 : 3 * (rowCount - 1))
        : 0;
    return each * vectors * rowCount + streams;
  }

  /** The longest chain from a loop's phi to itself, or part of the longest chain in straight code. */
  #latency(code: readonly ir.Instruction[], loop: Loop | undefined): number {
    const phis = loop ? ir.phis(loop.header) : [];
    const [anywhere, carried] = [new Map<ir.Value, number>(), new Map<ir.Value, number>(phis.map((phi) => [phi, 0]))];
    let longest = 0;
    for (const instruction of code.filter((value) => !carried.has(value))) {
      const [, latency] = TIMINGS[ir.intrinsicName(instruction) ?? ir.opcode(instruction)] ?? PLAIN;
      const inputs = ir.operands(instruction);
      const total = latency + Math.max(0, ...inputs.map((input) => anywhere.get(input) ?? 0));
      anywhere.set(instruction, total);
      longest = Math.max(longest, total);
      const chains = inputs.flatMap((input) => carried.get(input) ?? []);
      if (chains.length > 0) carried.set(instruction, latency + Math.max(...chains));
    }
    const recurrences = phis.flatMap(ir.incoming).map(({ value }) => carried.get(value) ?? 0);
    // A short turn overlaps with the next few.
    return Math.max(EXPOSED_LATENCY * longest * Math.min(1, code.length / 60), ...recurrences);
  }

  /** The most vector registers that are live at once, if the code ran in its written order. */
  #pressure(code: readonly ir.Instruction[]): number {
    const live = new Set<ir.Value>();
    const size = (value: ir.Value) =>
      this.#isWide(value) && ir.bitsOf(ir.scalarType(ir.typeOf(value))) > 1
        ? this.#registers(value) * this.#parts(value)
        : 0;
    let [now, most] = [0, 0];
    const use = (instruction: ir.Instruction) => {
      for (const input of ir.operands(instruction).filter((value) => ir.isInstruction(value) && !live.has(value))) {
        now += live.has(input) ? 0 : size(input);
        live.add(input);
      }
    };
    for (const instruction of code.toReversed()) {
      if (ir.opcode(instruction) === "phi") continue;
      if (live.delete(instruction)) now -= size(instruction);
      use(instruction);
      most = Math.max(most, now);
    }
    return most;
  }
}
