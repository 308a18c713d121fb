/** Works out where the lanes of one part access memory, keeping as much as possible scalar or constant. */
import { type Address, SMALL_OFFSET, type Term } from "../../analysis/addresses.js";
import { gcd, magnitude } from "../../analysis/intervals.js";
import { laneSteps } from "../../analysis/lane-patterns.js";
import type { Shape } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { buildSum } from "./build-sum.js";
import { knownLanes } from "./mask.js";
import type { Part, Widener } from "./widener.js";

/** Each lane at a constant number of bytes from one pointer. */
export interface KnownSite {
  kind: "known";
  base: ir.Value;
  offsets: number[];
}

/** Each lane at `base + unit * sext(index)`. The base is one pointer, or a vector of them. */
export interface IndexedSite {
  kind: "indexed";
  base: ir.Value;
  index: ir.Value;
  unit: bigint;
}

export type Site = KnownSite | IndexedSite;

/** A vector of integers, as one of its lanes and constant steps from that. */
interface Steps {
  first: ir.Value;
  steps: bigint[];
}

export class Sites {
  readonly #builder: ir.Builder;

  constructor(private readonly widener: Widener) {
    this.#builder = widener.builder;
  }

  /** The address for the first item of a row. The pointer must have a stride along rows. */
  scalar(pointer: ir.Value, row: number): ir.Value {
    const { base, offset } = this.#rowStart(pointer, row);
    return this.#builder.offset(base, offset);
  }

  /** A row's address if it is running, and else that of a row that is. Addresses a constant apart share the choice. */
  orRunningRow(pointer: ir.Value, row: number, running: readonly ir.Value[]): ir.Value {
    const { widener } = this;
    const { builder, shapes } = widener;
    const [{ key, constant }, stride] = [shapes.address(pointer), shapes.of(pointer).row];
    // With a constant stride the choice is among constants, and so can leave a loop.
    const option = (each: number) => {
      if (stride !== undefined) return builder.i64(stride * BigInt(each));
      const { base, offset } = this.#rowStart(pointer, each);
      return builder.offset(base, offset - constant);
    };
    const name = `${stride ?? key} among ${running.join()}`;
    const any = widener.shared(name, () =>
      running.reduce(
        (other, runs, each) => (each === 0 ? other : builder.select(runs, option(each), other)),
        option(0),
      ),
    );
    const chosen = widener.shared(`${row} or ${name}`, () => builder.select(present(running[row]), option(row), any));
    if (stride === undefined) return builder.offset(chosen, constant);
    const { base, offset } = this.#rowStart(pointer, 0);
    return builder.offset(
      widener.shared(`${base} + ${chosen}`, () => builder.offset(base, chosen)),
      offset,
    );
  }

  /** `running` is the part's mask. Only its constant lanes matter here. */
  of(pointer: ir.Value, part: Part, running: ir.Value): Site {
    const { widener } = this;
    const { builder, shapes, block } = widener;
    const address = shapes.address(pointer);
    const stride = shapes.of(pointer).lane;
    if (stride !== undefined && magnitude(stride) < SMALL_OFFSET * 16n) {
      const { base, offset } = this.#rowStart(pointer, part.row);
      const start = { base, offset };
      if (magnitude(offset) > SMALL_OFFSET) [start.base, start.offset] = [builder.offset(base, offset), 0n];
      return {
        kind: "known",
        base: start.base,
        offsets: widener.eachLane((lane) => Number(start.offset + stride * BigInt(part.vector * block.lanes + lane))),
      };
    }

    const type = widener.wideType(builder.context.int(address.bits));
    const isShared = (term: Term) => shapes.of(term.value).lane === 0n;
    const shared = this.#sum(address.terms.filter(isShared), ir.elementType(type), (value) =>
      widener.scalar(value, part.row),
    );
    const spread = this.#sum(
      address.terms.filter((term) => !isShared(term)),
      type,
      (value) => widener.vector(value, part),
    );
    const rootStride = shapes.of(address.root).lane;
    if (rootStride === undefined || magnitude(rootStride) * BigInt(block.lanes) > SMALL_OFFSET) {
      const base = builder.offset(widener.vector(address.root, part), address.constant);
      return {
        kind: "indexed",
        base,
        index: this.#add(builder.splat(shared, block.lanes), spread),
        unit: address.scale,
      };
    }
    const root = widener.scalar(address.root, part.row);
    const start = address.constant + rootStride * BigInt(part.vector * block.lanes);
    const constants = this.#relative(spread, running, address.scale) ?? this.#patterned(address, spread, part);
    if (constants) {
      const { base, offset } = this.#apply(address, root, this.#add(shared, constants.first));
      const offsets = constants.steps.map((step, lane) =>
        Number(offset + start + step * address.scale + rootStride * BigInt(lane)),
      );
      if (offsets.every(Number.isSafeInteger)) return { kind: "known", base, offsets };
    }
    const unit = gcd(address.scale, rootStride);
    const scaled = this.#times(this.#add(builder.splat(shared, block.lanes), spread), address.scale / unit);
    const byLane = widener.constants(
      ir.elementType(type),
      widener.eachLane((lane) => (BigInt(lane) * rootStride) / unit),
    );
    return { kind: "indexed", base: builder.offset(root, start), index: this.#add(scaled, byLane), unit };
  }

  /** Any site as an indexed one, moved by some bytes. */
  indexed(site: Site, bytes = 0): IndexedSite {
    const builder = this.#builder;
    if (site.kind === "indexed") return { ...site, base: builder.offset(site.base, BigInt(bytes)) };
    const first = present(site.offsets[0]);
    const steps = site.offsets.map((offset) => offset - first);
    const type = builder.context.int(steps.every((step) => Math.abs(step) < 2 ** 31) ? 32 : 64);
    return {
      kind: "indexed",
      base: builder.offset(site.base, BigInt(first + bytes)),
      index: this.widener.constants(type, steps),
      unit: 1n,
    };
  }

  /** A site as a vector of pointers, each moved by some bytes. */
  pointers(site: Site, bytes = 0): ir.Value {
    const { base, index, unit } = this.indexed(site, bytes);
    // x86 scales an index by at most 8. Doing the rest in the index's own width keeps a gather to one instruction.
    const step = gcd(unit, 8n);
    return this.#builder.gep(ir.arrayType(this.#builder.context.i8, Number(step)), base, [
      this.#times(index, unit / step),
    ]);
  }

  /** The address of an indexed site's lane, given its index. */
  at(site: IndexedSite, index: ir.Value): ir.Value {
    const builder = this.#builder;
    return builder.offset(site.base, this.#times(builder.cast("sext", index, builder.context.i64), site.unit));
  }

  #rowStart(pointer: ir.Value, row: number): { base: ir.Value; offset: bigint } {
    const { widener } = this;
    const address = widener.shapes.address(pointer);
    const shape: Shape = widener.shapes.of(pointer);
    // Rows at a constant distance share the first row's base.
    const from = shape.row === undefined ? row : 0;
    const type = this.#builder.context.int(address.bits);
    const index = widener.shared(`index ${address.key} ${from}`, () =>
      this.#sum(address.terms, type, (value) => widener.scalar(value, from)),
    );
    const { base, offset } = this.#apply(address, widener.scalar(address.root, from), index);
    return { base, offset: offset + address.constant + (shape.row ?? 0n) * BigInt(row) };
  }

  /** `root + scale * sext(index)`, with a constant index left as an offset. */
  #apply({ scale }: Address, root: ir.Value, index: ir.Value): { base: ir.Value; offset: bigint } {
    const builder = this.#builder;
    const constant = ir.intValue(index);
    if (constant !== undefined) return { base: root, offset: constant * scale };
    const move = () => builder.offset(root, this.#times(builder.cast("sext", index, builder.context.i64), scale));
    return { base: this.widener.shared(`${root} + ${scale} * ${index}`, move), offset: 0n };
  }

  /** A constant vector as its first running lane and the small steps from that. Lanes known to be idle get step 0. */
  #relative(vector: ir.Value, running: ir.Value, scale: bigint): Steps | undefined {
    const lanes = knownLanes(running) ?? this.widener.eachLane(() => true);
    const at = (lane: number) => ir.intValue(ir.constantElement(vector, lane) ?? vector);
    const first = at(Math.max(0, lanes.indexOf(true)));
    if (first === undefined) return undefined;
    const steps = lanes.map((runs, lane) => (runs ? (at(lane) ?? first + SMALL_OFFSET) - first : 0n));
    return steps.every((step) => magnitude(step * scale) < SMALL_OFFSET)
      ? { first: ir.constantInt(ir.elementType(ir.typeOf(vector)), first), steps }
      : undefined;
  }

  #patterned(address: Address, vector: ir.Value, part: Part): Steps | undefined {
    const steps = laneSteps(this.widener.shapes, address, part.vector);
    return steps && { first: this.#builder.extractElement(vector, this.#builder.i32(0)), steps };
  }

  #sum(terms: readonly Term[], type: ir.Type, form: (value: ir.Value) => ir.Value): ir.Value {
    return buildSum(
      this.#builder,
      terms.map(({ value, factor }) => ({ value: form(value), factor })),
      type,
    );
  }

  #add(left: ir.Value, right: ir.Value): ir.Value {
    const zero = ir.zero(ir.typeOf(left));
    return left === zero ? right : right === zero ? left : this.#builder.binary("add", left, right);
  }

  #times(value: ir.Value, factor: bigint): ir.Value {
    return factor === 1n ? value : this.#builder.binary("mul", value, factor);
  }
}
