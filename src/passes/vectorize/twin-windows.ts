/**
 * Windows for AVX2, whose shuffles are cheap only within each half of a register. Where the upper lanes repeat the lower
 * ones' pattern at some distance, a window is 16 bytes from each of the two places, and no shuffle need cross:
 *
 *   p[4 * lane + 0..3]   ->   (p[0..3], p[16..19]), (p[4..7], p[20..23]), ..., and a transposition in both halves at once
 *
 * Chars and shorts are shuffled to and from 32-bit lanes. All lanes must run.
 */
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { inChunks } from "../../support/sizes.js";
import { isFull } from "./mask.js";
import { concatenate, HALF_BYTES, NONE, type Pick, permuteHalves, slice } from "./permute.js";
import type { Widener } from "./widener.js";
import { WindowPlan } from "./window-plan.js";
import { loadVector, type Strand, storeVector } from "./windows.js";

export class TwinWindows {
  readonly #size: number;
  /** Half a window, and a whole one. */
  readonly #half: ir.Type;
  readonly #whole: ir.Type;

  private constructor(
    private readonly widener: Widener,
    private readonly element: ir.Type,
    private readonly base: ir.Value,
    /** The offset in bytes of element 0, for the lower halves and for the upper ones. */
    private readonly origins: [lower: number, upper: number],
    /** Of the lower halves of the strands' registers. */
    private readonly plan: WindowPlan,
  ) {
    this.#size = widener.builder.module.sizeOf(element);
    this.#half = ir.vectorType(element, plan.length);
    this.#whole = ir.vectorType(element, 2 * plan.length);
  }

  static find(widener: Widener, element: ir.Type, base: ir.Value, strands: readonly Strand[]): TwinWindows | undefined {
    const size = widener.builder.module.sizeOf(element);
    const perHalf = lanesInHalf(size);
    if (widener.cpu.vectorBytes !== 2 * HALF_BYTES || widener.block.lanes % (2 * perHalf) !== 0) return undefined;
    if (ir.isPointer(element) || !strands.every(({ running }) => isFull(running))) return undefined;
    const registers = strands.flatMap(({ offsets }) => inChunks(offsets, 2 * perHalf));
    const [lower, upper] = [present(registers[0]?.[0]), present(registers[0]?.[perHalf])];
    const halves = registers.map((offsets) => offsets.slice(0, perHalf));
    const repeats = (offsets: number[], register: number) =>
      offsets.every(
        (offset, lane) =>
          (offset - lower) % size === 0 && registers[register]?.[lane + perHalf] === offset + upper - lower,
      );
    if (!halves.every(repeats)) return undefined;
    const elements = halves.map((offsets) => offsets.map((offset) => (offset - lower) / size));
    return new TwinWindows(widener, element, base, [lower, upper], new WindowPlan(elements, HALF_BYTES / size));
  }

  load(): ir.Value[] {
    const { builder, block } = this.widener;
    const { plan } = this;
    const loaded = plan.sources().map((sources, window) => {
      const wanted = this.#mask(plan.staysInside ? sources.map(() => 0) : sources);
      return concatenate(
        builder,
        this.#pointers(window).map((pointer) => loadVector(builder, this.#half, pointer, wanted, ir.zero)),
      );
    });
    // Copies fill the rest of a lane, since poison there would spoil all of it.
    const picks = plan.picks.map((picks) => picks.flatMap((pick) => new Array<Pick>(this.#padding).fill(pick)));
    const registers = permuteHalves(builder, this.#whole, (window) => present(loaded[window]), picks);
    return inChunks(registers, block.lanes / (2 * lanesInHalf(this.#size))).map((parts) => {
      const lanes = builder.cast("bitcast", concatenate(builder, parts), this.#integers(this.#padding));
      return builder.cast(
        "bitcast",
        builder.cast("trunc", lanes, this.#integers(1)),
        this.widener.wideType(this.element),
      );
    });
  }

  store(values: readonly ir.Value[]): void {
    const { builder } = this.widener;
    const { length } = this.plan;
    const perRegister = 2 * lanesInHalf(this.#size);
    const registers = values.flatMap((value) => {
      const lanes = builder.cast(
        "zext",
        builder.cast("bitcast", value, this.#integers(1)),
        this.#integers(this.#padding),
      );
      return Array.from({ length: this.widener.block.lanes / perRegister }, (_, register) =>
        builder.cast("bitcast", slice(builder, lanes, register * perRegister, perRegister), this.#whole),
      );
    });
    const sources = this.plan.sources();
    const picks = sources.map((picks) =>
      picks.map((pick) => (pick === NONE ? NONE : pick + (pick % length) * (this.#padding - 1))),
    );
    const windows = permuteHalves(builder, this.#whole, (register) => present(registers[register]), picks);
    for (const half of [0, 1]) {
      for (const [window, value] of windows.entries()) {
        const [pointer, wanted] = [present(this.#pointers(window)[half]), this.#mask(present(sources[window]))];
        storeVector(builder, slice(builder, value, half * length, length), pointer, wanted);
      }
    }
  }

  /** How many elements' room a lane has. */
  get #padding(): number {
    return Math.max(1, 4 / this.#size);
  }

  #integers(elements: number): ir.Type {
    return this.widener.wideType(this.widener.builder.context.int(8 * this.#size * elements));
  }

  #pointers(window: number): ir.Value[] {
    const start = present(this.plan.starts[window]) * this.#size;
    return this.origins.map((origin) => this.widener.builder.offset(this.base, BigInt(origin + start)));
  }

  #mask(picks: readonly Pick[]): ir.Value {
    return this.widener.constants(
      this.widener.builder.context.i1,
      picks.map((pick) => Number(pick !== NONE)),
    );
  }
}

const lanesInHalf = (size: number) => HALF_BYTES / Math.max(4, size);
