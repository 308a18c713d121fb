/**
 * A rough count of the cycles that a block of work-items takes. It only has to rank blocks: the runtime times the best
 * few on real launches. A loop takes the longer of its instructions' throughput and its longest chain's latency.
 *
 * One model serves all blocks whose values have the same shapes, whatever their numbers of vectors and rows.
 */
import { type AccessGroup, findAccessGroups } from "../../analysis/access-groups.js";
import type { Flow, Loop } from "../../analysis/flow.js";
import { magnitude } from "../../analysis/intervals.js";
import { laneSteps } from "../../analysis/lane-patterns.js";
import { likelyStride } from "../../analysis/likely-strides.js";
import { findRowWalks } from "../../analysis/row-walks.js";
import type { Node } from "../../analysis/scopes.js";
import { type Block, isPerItem, type Shape, type Shapes, UNIFORM, VARYING } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import { present } from "../../support/errors.js";
import { BARRIER, type Cpu, PROBE, RETRY } from "../kernel-state.js";
import { DIVISIONS } from "./divide.js";
import { isLocalUpdate } from "./emit-per-item.js";
import { loadsNear } from "./load-near.js";
import { scannedLength } from "./scan-array.js";

/** Cycles for one register's worth of work: how often it can start, and how long it takes. */
// biome-ignore format: a table
const TIMINGS: Partial<Record<string, [throughput: number, latency: number]>> = {
  fadd: [0.5, 3], fsub: [0.5, 3], fmul: [0.5, 3], fma: [0.5, 4], fcmp: [0.5, 4], mul: [0.5, 3],
  fdiv: [5, 14], sqrt: [7, 18], udiv: [12, 25], sdiv: [12, 25], urem: [14, 28], srem: [14, 28],
  sitofp: [1, 4], uitofp: [1, 4], fptosi: [1, 4], fptoui: [1, 4], load: [1, 6],
  phi: [0, 0], bitcast: [0, 0], freeze: [0, 0], alloca: [0, 0],
};
const PLAIN: [number, number] = [0.35, 1];
const COST = {
  scalar: 0.25,
  broadcast: 0.5,
  gatherLane: 2.2,
  scatterLane: 3,
  near: 6,
  lineLane: 5,
  serialLane: 3,
  lockedLane: 15,
  branch: 2,
  call: 4,
  barrier: 14,
  spill: 1.5,
};
/** How much of a long chain in straight code the CPU cannot hide behind what follows. */
const EXPOSED_LATENCY = 0.7;
const WORKING_REGISTERS = 3;
const GATHER_LATENCY = 60;
const FAR_BYTES = 512n;
/** A CPU prefetches about so many sequences of addresses, and a loop that follows more waits for each cache line. */
const MOST_STREAMS = 24;
const STREAMS_PENALTY = 1.6;
const LONG_ROW_BYTES = 2048n;
/** Few blocks of work-items have one that reaches code with a smaller chance. */
const LEAST_CHANCE = 0.01;

const timing = (value: ir.Value) => TIMINGS[ir.intrinsicName(value) ?? ir.opcode(value)] ?? PLAIN;

const isLocked = (value: ir.Value) =>
  ir.calleeName(value)?.startsWith(RETRY) || (ir.opcode(value) === "atomicrmw" && !isLocalUpdate(value));

/** In bytes, if the lanes' addresses follow a constant pattern. */
function meanStep(shapes: Shapes, pointer: ir.Value): bigint | undefined {
  const address = shapes.address(pointer);
  const steps = shapes.of(address.root).lane === 0n ? laneSteps(shapes, address, 0)?.map(Number) : undefined;
  return steps && BigInt(Math.ceil((Number(address.scale) * (Math.max(...steps) - Math.min(...steps))) / steps.length));
}

export interface Workload {
  module: ir.Module;
  cpu: Cpu;
  needed: ReadonlySet<ir.Value>;
  turns: ReadonlyMap<Loop, number>;
  chances: ReadonlyMap<Node, number>;
}

/** How much code one vector comes to, in instructions. A division of 64 bits becomes many. */
export function codeSize(needed: ReadonlySet<ir.Value>): number {
  const isLong = (value: ir.Value) =>
    DIVISIONS.includes(ir.opcode(value)) && ir.bitsOf(ir.scalarType(ir.typeOf(value))) > 32;
  return [...needed].reduce((total, value) => total + (isLong(value) ? 50 : 1), 0);
}

/** Whether most of the arithmetic is on 64 bits. */
export function isMostlyLong(flow: Flow, needed: ReadonlySet<ir.Value>): boolean {
  const arithmetic = [...needed]
    .filter(ir.isInstruction)
    .filter((value) => ir.isBinary(ir.opcode(value)) || ir.intrinsicName(value));
  const lead = (value: ir.Instruction) =>
    flow.weightOf(ir.blockOf(value)) * (ir.totalBits(ir.typeOf(value)) === 64 ? 1 : -1);
  return arithmetic.reduce((total, value) => total + lead(value), 0) > 0;
}

/** An amount that is owed once, for each vector of a row, for each row, and for each vector of each row. */
class Amount {
  constructor(private readonly terms: [number, number, number, number] = [0, 0, 0, 0]) {}

  /** Adds some for each part of a value of a shape. */
  add({ lane, row }: Pick<Shape, "lane" | "row">, amount: number): void {
    this.terms[(Number(lane === undefined) + 2 * Number(row === undefined)) as 0 | 1 | 2 | 3] += amount;
  }

  at({ vectors, rows }: Pick<Block, "vectors" | "rows">): number {
    const [once, perVector, perRow, perPart] = this.terms;
    return once + perVector * vectors + rows * (perRow + perPart * vectors);
  }

  copy(): Amount {
    return new Amount([...this.terms]);
  }
}

/** One run of the function, or one turn of a loop. */
interface Stretch {
  cycles: Amount;
  registers: Amount;
  /** The registers that pass from one turn to the next. */
  carried: Amount;
  /** How many long rows of a buffer it walks along at once. */
  streams: Amount;
  latency: number;
  barriers: number;
  diverges: boolean;
  inner: { turns: number; stretch: Stretch }[];
}

export class CostModel {
  /** Whether a loop loads vectors that all rows share. */
  sharesColumns = false;
  /** Whether even one vector walks along more rows than the hardware can prefetch. */
  hasTooManyStreams = false;
  /** The instructions that scanning arrays and loading each lane's record add to one vector's code. */
  extraSize = 0;
  readonly #whole: Stretch;

  constructor(
    private readonly workload: Workload,
    private readonly shapes: Shapes,
    private readonly lockstep: boolean,
  ) {
    this.#whole = this.#stretch(undefined);
  }

  cyclesPerItem(block: Block): number {
    const parts = block.vectors * block.rows;
    const { vectorRegisters } = this.workload.cpu;
    const cycles = ({
      cycles: own,
      registers,
      carried,
      streams,
      latency,
      barriers,
      diverges,
      inner,
    }: Stretch): number => {
      const excess = Math.max(0, registers.at(block) / vectorRegisters - 0.9);
      const spilled = Math.max(0, carried.at(block) + WORKING_REGISTERS - vectorRegisters);
      const throughput =
        own.at(block) * (1 + Math.min(0.6, 1.2 * excess) + Math.min(1, 0.3 * excess)) +
        COST.spill * spilled +
        (this.lockstep ? 0 : barriers * (COST.barrier + 3 * parts));
      // The more items run together, the longer they wait for the slowest, and the fewer blocks they can skip.
      const waste = diverges && !this.lockstep ? 1 + 0.08 * Math.log2(parts) : 1;
      return (
        waste *
        (streams.at(block) > MOST_STREAMS ? STREAMS_PENALTY : 1) *
        inner.reduce((total, { turns, stretch }) => total + turns * cycles(stretch), Math.max(throughput, latency))
      );
    };
    return (COST.call + cycles(this.#whole)) / (block.lanes * parts);
  }

  #stretch(loop: Loop | undefined): Stretch {
    const { shapes, workload } = this;
    const { flow } = shapes.subject.ranges;
    const blocks = [...(loop?.blocks ?? flow.blocks)].filter(
      (block) =>
        flow.loopOf(block) === loop && !flow.isRare(block) && (block === loop?.header || this.#isReached(block)),
    );
    const cycles = new Amount();
    const code = blocks.flatMap((block) => {
      const own = ir.instructions(block).filter((value) => workload.needed.has(value));
      const groups = findAccessGroups(workload.module, shapes, own);
      for (const instruction of own) {
        const group = groups.get(instruction);
        if (!group) this.#addOperation(cycles, instruction, loop);
        else if (group.leader === instruction) this.#addAccess(cycles, group, loop);
      }
      return own;
    });
    const carried = new Amount();
    for (const phi of (loop ? ir.phis(loop.header) : []).filter((phi) => workload.needed.has(phi) && this.#isWide(phi)))
      carried.add(shapes.of(phi), this.#registers(ir.typeOf(phi)));
    return {
      cycles,
      carried,
      registers: this.#pressure(code, loop),
      streams: this.#streams(loop),
      latency: this.#latency(blocks.flatMap(ir.instructions), loop),
      barriers: code.filter((value) => ir.calleeName(value) === BARRIER).length,
      diverges: blocks.some(
        (block) => shapes.isDivergentBranch(block) && !ir.successors(block).some((to) => flow.isRare(to)),
      ),
      inner: flow
        .loopsIn(loop)
        .filter(({ header }) => this.#isReached(header))
        .map((child) => ({ turns: present(workload.turns.get(child)), stretch: this.#stretch(child) })),
    };
  }

  #streams(loop: Loop | undefined): Amount {
    const { shapes, workload } = this;
    const walks = loop && loop.children.length === 0 ? findRowWalks(workload.module, shapes, loop) : [];
    const pointers = walks.map(({ access }) => present(ir.accessedPointer(access)));
    const streams = new Amount();
    for (const pointer of new Map(pointers.map((each) => [shapes.address(each).key, each])).values()) {
      const { lane = 0n, row } = shapes.of(pointer);
      if (magnitude(lane) >= LONG_ROW_BYTES)
        streams.add({ lane: undefined, row: row === 0n ? row : undefined }, shapes.block.lanes);
    }
    this.hasTooManyStreams ||= streams.at({ vectors: 1, rows: 1 }) > MOST_STREAMS;
    return streams;
  }

  #isReached(block: ir.Block): boolean {
    return present(this.workload.chances.get(block)) >= LEAST_CHANCE;
  }

  /** The vector registers that one part of a value fills. */
  #registers(type: ir.Type): number {
    const bits = this.shapes.block.lanes * ir.totalBits(type);
    return Math.max(1, bits / 8 / this.workload.cpu.vectorBytes);
  }

  #isWide(value: ir.Value): boolean {
    return this.shapes.of(value).lane === undefined || (this.shapes.block.lanes === 1 && ir.isVector(ir.typeOf(value)));
  }

  #addOperation(cycles: Amount, instruction: ir.Instruction, loop: Loop | undefined): void {
    const { shapes } = this;
    const [throughput] = timing(instruction);
    const called = ir.calleeName(instruction);
    if (called === BARRIER || called?.startsWith(PROBE) || throughput === 0) return;
    if (isPerItem(instruction))
      cycles.add(VARYING, COST[isLocked(instruction) ? "lockedLane" : "serialLane"] * shapes.block.lanes);
    else if (ir.opcode(instruction) === "br") {
      const diverges = shapes.isDivergentBranch(ir.blockOf(instruction));
      cycles.add(UNIFORM, diverges ? COST.branch : COST.scalar);
      cycles.add(VARYING, Number(diverges));
    } else if (this.#isWide(instruction)) {
      cycles.add(shapes.of(instruction), throughput * this.#registers(ir.typeOf(instruction)));
      for (const input of ir.operands(instruction).filter(ir.isInstruction)) {
        const isMadeHere = ir.opcode(input) !== "load" && (loop?.blocks.has(ir.blockOf(input)) ?? true);
        if (isMadeHere && !this.#isWide(input)) cycles.add(shapes.of(input), COST.broadcast);
      }
    } else
      cycles.add(
        shapes.of(instruction),
        Math.max(COST.scalar, throughput * (ir.isInteger(ir.typeOf(instruction)) ? 0.3 : 0.8)),
      );
  }

  #addAccess(cycles: Amount, group: AccessGroup, loop: Loop | undefined): void {
    const { kind, members, pointer, type } = group;
    const { shapes } = this;
    const { lanes, rows } = shapes.block;
    const { lane, row: rowStride } = shapes.of(pointer);
    const row = rowStride === 0n ? 0n : undefined;
    if (lane === 0n) {
      cycles.add({ lane, row }, 0.5 * members.length);
      return;
    }
    const scanned = scannedLength(shapes, group);
    if (scanned) {
      cycles.add(VARYING, scanned * this.#registers(type) * (kind === "load" ? 1 : 2.5));
      this.extraSize += 2 * scanned;
      return;
    }
    this.sharesColumns ||= kind === "load" && row === 0n && rows > 1 && loop !== undefined;
    const space = ir.addressSpace(ir.typeOf(pointer));
    const size = this.workload.module.sizeOf(type);
    const likely = lane ?? meanStep(shapes, pointer) ?? likelyStride(shapes, pointer);
    const spread = likely === undefined ? lanes : Math.min(lanes, Math.max(1, Number(magnitude(likely)) / size));
    const isNear = lane === undefined && loadsNear(this.workload.module, this.workload.cpu, shapes, group);
    const byLane = isNear
      ? COST.near + members.length
      : kind === "load"
        ? lanes * COST.gatherLane * (1 + (members.length - 1) / 3)
        : lanes * COST.scatterLane * members.length;
    const byWindows = spread === 1 ? 1.2 * this.#registers(type) : 1.2 * spread + members.length * Math.log2(spread);
    const isScattered = likely === undefined || spread > 4 * members.length;
    const each =
      this.lockstep && space === ADDRESS_SPACES.local
        ? 2 * members.length
        : isScattered
          ? byLane
          : byWindows + (lane === undefined ? 3 : 0);
    // Rows that lie side by side in memory are transposed: one window for each lane serves them all.
    const isTransposed = isScattered && lane !== undefined && rows > 1 && rowStride === BigInt(size * members.length);
    cycles.add({ lane: undefined, row }, isTransposed ? 4 * members.length : each);
    if (isTransposed) cycles.add({ lane: undefined, row: 0n }, 3 * lanes);
    else if (isScattered && kind === "load" && members.length > 2) this.extraSize += 5 * lanes;
    if (space !== ADDRESS_SPACES.global) return;
    // With no loop to use the rest of them, each lane brings in a cache line for a few bytes.
    if (!loop && !isTransposed && lane !== undefined && magnitude(lane) >= FAR_BYTES)
      cycles.add({ lane: undefined, row }, COST.lineLane * lanes);
    // Short runs in many rows use caches and prefetchers badly, most of all in code that only streams.
    const streaming = loop ? 0 : 3;
    cycles.add({ lane: 0n, row }, 0.7 + streaming);
    cycles.add(UNIFORM, -streaming);
  }

  /** The longest chain from a loop's phi to itself, or part of the longest chain in straight code. */
  #latency(code: readonly ir.Instruction[], loop: Loop | undefined): number {
    const phis = loop ? ir.phis(loop.header) : [];
    const [anywhere, carried] = [new Map<ir.Value, number>(), new Map<ir.Value, number>(phis.map((phi) => [phi, 0]))];
    let longest = 0;
    for (const instruction of code.filter((value) => !carried.has(value))) {
      const inputs = ir.operands(instruction);
      const gathers = ir.opcode(instruction) === "load" && this.#isWide(present(inputs[0]));
      const latency = gathers ? GATHER_LATENCY : timing(instruction)[1];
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

  /**
   * The most vector registers that are live at once, if the code ran in its written order. What a loop does not change
   * and seldom uses needs none, since an instruction can read it from memory.
   */
  #pressure(code: readonly ir.Instruction[], loop: Loop | undefined): Amount {
    const isInside = (value: ir.Value) => ir.isInstruction(value) && (loop?.blocks.has(ir.blockOf(value)) ?? true);
    const staysInMemory = (value: ir.Value) => !isInside(value) && ir.users(value).filter(isInside).length <= 2;
    const TYPICAL = { vectors: 2, rows: 2 };
    const live = new Set<ir.Value>();
    const now = new Amount();
    let most = now.copy();
    const count = (value: ir.Value, sign: number) => {
      const type = ir.typeOf(value);
      if (this.#isWide(value) && ir.bitsOf(ir.scalarType(type)) > 1)
        now.add(this.shapes.of(value), sign * this.#registers(type));
    };
    for (const instruction of code.toReversed()) {
      if (ir.opcode(instruction) === "phi") continue;
      if (live.delete(instruction)) count(instruction, -1);
      for (const input of ir.operands(instruction)) {
        if (!ir.isInstruction(input) || live.has(input) || staysInMemory(input)) continue;
        live.add(input);
        count(input, 1);
      }
      if (now.at(TYPICAL) > most.at(TYPICAL)) most = now.copy();
    }
    return most;
  }
}
