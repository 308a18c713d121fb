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
import { entryOf } from "../../support/maps.js";
import { powerOfTwoAbove } from "../../support/sizes.js";
import { asInteger, either, isFull, knownLanes } from "./mask.js";
import { lengthen, NONE, type Pick, permute } from "./permute.js";
import type { Widener } from "./widener.js";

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

/** A lane of a strand. */
interface User {
  strand: number;
  lane: number;
}

export class Windows {
  /** The first element of each window, in order. */
  readonly #starts: number[] = [];
  readonly #users = new Map<number, User[]>();
  /** For each strand and lane, its place in the windows laid end to end. */
  readonly #picks: Pick[][];
  readonly #size: number;
  readonly #type: ir.Type;
  /** The offset in bytes of element 0. */
  readonly #origin: number;
  readonly #masksKnown: boolean;
  readonly #span: [first: number, last: number];
  readonly #owned: boolean;
  #whole = true;

  constructor(
    private readonly widener: Widener,
    element: ir.Type,
    private readonly base: ir.Value,
    private readonly strands: readonly Strand[],
    ownedBytes: number | undefined,
  ) {
    const size = widener.builder.module.sizeOf(element);
    const masks = strands.map(({ running }) => knownLanes(running));
    const live = strands
      .flatMap(({ offsets }, strand) => offsets.map((offset, lane) => ({ strand, lane, offset })))
      .filter(({ strand, lane }) => masks[strand]?.[lane] ?? true);
    this.#size = size;
    this.#masksKnown = !masks.includes(undefined);
    this.#origin = (live[0]?.offset ?? 0) % size;
    // A lane that is outside owned memory must be idle, if the kernel is right.
    this.#owned = ownedBytes !== undefined && this.#origin === 0;
    for (const { offset, ...user } of live) {
      if (this.#owned && (offset < 0 || offset >= present(ownedBytes))) continue;
      const index = (offset - this.#origin) / size;
      this.#whole &&= Number.isInteger(index);
      entryOf(this.#users, index, (): User[] => []).push(user);
    }

    const indices = [...this.#users.keys()].sort((a, b) => a - b);
    const [first, last] = [indices[0] ?? 0, indices.at(-1) ?? 0];
    const { lanes } = widener.block;
    const length = this.#owned
      ? lanes
      : Math.max(lanes, Math.min(powerOfTwoAbove(last - first + 1), widener.cpu.vectorBytes / size));
    this.#span = [first, last];
    this.#type = ir.vectorType(element, length);
    this.#picks = strands.map(() => widener.eachLane(() => NONE));
    for (const index of indices) {
      if (index >= (this.#starts.at(-1) ?? Number.NEGATIVE_INFINITY) + length) {
        this.#starts.push(this.#owned ? index - (index % length) : Math.max(first, Math.min(index, last + 1 - length)));
      }
      const pick = (this.#starts.length - 1) * length + index - present(this.#starts.at(-1));
      for (const { strand, lane } of present(this.#users.get(index))) present(this.#picks[strand])[lane] = pick;
    }
  }

  get count(): number {
    return this.#starts.length;
  }

  /** Under a mask that is not constant, an element's bit must come from exactly one lane. */
  canServe(kind: "load" | "store"): boolean {
    const needsBits = !this.#masksKnown && (kind === "store" || !this.#owned);
    return this.#whole && !(needsBits && [...this.#users.values()].some((users) => users.length > 1));
  }

  load(): ir.Value[] {
    const { builder } = this.widener;
    const length = ir.laneCount(this.#type);
    const isSafe = this.#owned || (this.#masksKnown && this.#span[1] - this.#span[0] + 1 >= length);
    const masks = isSafe ? undefined : this.#masks(this.#sources(), this.#masksKnown);
    const loaded = this.#starts.map((start, window) =>
      loadVector(
        builder,
        this.#type,
        this.#pointer(start),
        masks?.[window] ?? ir.allOnes(ir.vectorType(builder.context.i1, length)),
      ),
    );
    return permute(builder, this.#type, (window) => present(loaded[window]), this.#picks);
  }

  store(values: readonly ir.Value[]): void {
    const { builder } = this.widener;
    const sources = this.#sources();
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
      const [pointer, running] = [this.#pointer(present(this.#starts[window])), present(masks[window])];
      if (this.#owned && !isFull(running))
        builder.store(builder.select(running, value, builder.load(this.#type, pointer, 1)), pointer, 1);
      else storeVector(builder, value, pointer, running);
    }
  }

  #pointer(index: number): ir.Value {
    return this.widener.builder.offset(this.base, BigInt(this.#origin + index * this.#size));
  }

  /** The inverse of the picks: for each element of each window, the last lane that uses it. */
  #sources(): Pick[][] {
    const length = ir.laneCount(this.#type);
    const sources = this.#starts.map(() => new Array<Pick>(length).fill(NONE));
    for (const [strand, picks] of this.#picks.entries()) {
      for (const [lane, pick] of picks.entries())
        if (pick !== NONE) present(sources[Math.floor(pick / length)])[pick % length] = strand * length + lane;
    }
    return sources;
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
