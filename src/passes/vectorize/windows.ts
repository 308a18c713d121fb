/**
 * Loads and stores at constant offsets from one pointer, as whole vectors ("windows") and shuffles:
 *
 *   p[2 * lane] and p[2 * lane + 1]   ->   two loads of 16 floats, and a shuffle for each
 *
 * Nothing outside the span that running lanes touch is read, and nothing but their own elements is written, unless the
 * memory is owned: local memory of known size, which no other thread sees. There the windows lie on a fixed grid, so
 * that a load finds the store before it, in the compiler and in the CPU alike.
 */
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { powerOfTwoAbove } from "../../support/sizes.js";
import { asInteger, either, isFull, knownLanes } from "./mask.js";
import { lengthen, NONE, type Pick, permute } from "./permute.js";
import type { Widener } from "./widener.js";
import { spanOf, WindowPlan } from "./window-plan.js";

/** One vector's worth of accesses: each lane's offset in bytes, and the lanes that run. */
export interface Strand {
  offsets: number[];
  running: ir.Value;
}

export function loadVector(
  builder: ir.Builder,
  type: ir.Type,
  pointer: ir.Value,
  running: ir.Value,
  idle = ir.poison,
): ir.Value {
  if (isFull(running)) return builder.load(type, pointer, 1);
  return builder.intrinsic("masked.load", [pointer, running, idle(type)], [type, ir.typeOf(pointer)]);
}

export function storeVector(builder: ir.Builder, value: ir.Value, pointer: ir.Value, running: ir.Value): void {
  if (isFull(running)) builder.store(value, pointer, 1);
  else builder.intrinsic("masked.store", [value, pointer, running], [ir.typeOf(value), ir.typeOf(pointer)]);
}

export class Windows {
  readonly #plan: WindowPlan;
  readonly #size: number;
  readonly #type: ir.Type;
  /** The offset in bytes of element 0. */
  readonly #origin: number;
  readonly #masksKnown: boolean;
  readonly #owned: boolean;
  readonly #whole: boolean;

  constructor(
    private readonly widener: Widener,
    element: ir.Type,
    private readonly base: ir.Value,
    private readonly strands: readonly Strand[],
    ownedBytes: number | undefined,
  ) {
    const size = widener.builder.module.sizeOf(element);
    const masks = strands.map(({ running }) => knownLanes(running));
    const live = strands.map(({ offsets }, strand) =>
      offsets.map((offset, lane) => ((masks[strand]?.[lane] ?? true) ? offset : undefined)),
    );
    this.#size = size;
    this.#masksKnown = !masks.includes(undefined);
    this.#origin = (live.flat().find((offset) => offset !== undefined) ?? 0) % size;
    this.#owned = ownedBytes !== undefined && this.#origin === 0;
    // A lane that is outside owned memory must be idle, if the kernel is right.
    const isOutside = (offset: number) => this.#owned && (offset < 0 || offset >= present(ownedBytes));
    const elements = live.map((offsets) =>
      offsets.map((offset) => (offset === undefined || isOutside(offset) ? undefined : (offset - this.#origin) / size)),
    );
    this.#whole = elements.flat().every((index) => Number.isInteger(index ?? 0));
    const [first, last] = spanOf(elements);
    const { lanes } = widener.block;
    const length = this.#owned
      ? lanes
      : Math.max(lanes, Math.min(powerOfTwoAbove(last - first + 1), widener.cpu.vectorBytes / size));
    this.#type = ir.vectorType(element, length);
    this.#plan = new WindowPlan(elements, length, this.#owned);
  }

  get count(): number {
    return this.#plan.starts.length;
  }

  /** Under a mask that is not constant, an element's bit must come from exactly one lane. */
  canServe(kind: "load" | "store"): boolean {
    const needsBits = !this.#masksKnown && (kind === "store" || !this.#owned);
    return this.#whole && !(needsBits && this.#plan.hasShared);
  }

  load(): ir.Value[] {
    const { builder } = this.widener;
    const length = ir.laneCount(this.#type);
    const isSafe = this.#owned || (this.#masksKnown && this.#plan.staysInside);
    const masks = isSafe ? undefined : this.#masks(this.#plan.sources(), this.#masksKnown);
    const loaded = this.#plan.starts.map((start, window) =>
      loadVector(
        builder,
        this.#type,
        this.#pointer(start),
        masks?.[window] ?? ir.allOnes(ir.vectorType(builder.context.i1, length)),
      ),
    );
    return permute(builder, this.#type, (window) => present(loaded[window]), this.#plan.picks);
  }

  store(values: readonly ir.Value[]): void {
    const { builder } = this.widener;
    const sources = this.#plan.sources();
    // Blending before the shuffles spares shuffling the masks too.
    const old = this.#owned && !this.#masksKnown ? this.load() : undefined;
    const masks = this.#masks(sources, this.#masksKnown || this.#owned);
    const lengthened = values.map((value, strand) => {
      const blended = old ? builder.select(present(this.strands[strand]).running, value, present(old[strand])) : value;
      return lengthen(builder, blended, ir.laneCount(this.#type));
    });
    for (const [window, value] of permute(
      builder,
      this.#type,
      (strand) => present(lengthened[strand]),
      sources,
    ).entries()) {
      const [pointer, running] = [this.#pointer(present(this.#plan.starts[window])), present(masks[window])];
      if (this.#owned && !isFull(running))
        builder.store(builder.select(running, value, builder.load(this.#type, pointer, 1)), pointer, 1);
      else storeVector(builder, value, pointer, running);
    }
  }

  #pointer(index: number): ir.Value {
    return this.widener.builder.offset(this.base, BigInt(this.#origin + index * this.#size));
  }

  #masks(sources: readonly Pick[][], allRun: boolean): ir.Value[] {
    const { builder } = this.widener;
    const length = ir.laneCount(this.#type);
    const used = sources.map((picks) =>
      this.widener.constants(
        builder.context.i1,
        picks.map((pick) => Number(pick !== NONE)),
      ),
    );
    if (allRun) return used;
    // Each element tests its lane's bit in a copy of the mask. LLVM's shuffles of bits are slow, and some are miscompiled.
    const word = builder.context.int(Math.max(this.widener.block.lanes, 8 * Math.min(this.#size, 4)));
    const maskOf = (pick: Pick) =>
      pick === NONE ? undefined : present(this.strands[Math.floor(pick / length)]).running;
    return sources.map((picks) => {
      const tests = [...new Set(picks.flatMap((pick) => maskOf(pick) ?? []))].map((running) => {
        const copies = this.widener.shared(`${length} ${word} copies of ${running}`, () =>
          builder.splat(builder.cast("zext", asInteger(builder, running), word), length),
        );
        const bits = this.widener.constants(
          word,
          picks.map((pick) => (maskOf(pick) === running ? 2 ** (pick % length) : 0)),
        );
        return builder.icmp("ne", builder.binary("and", copies, bits), 0n);
      });
      return either(builder, tests);
    });
  }
}
