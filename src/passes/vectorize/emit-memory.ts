/**
 * Widens loads and stores. In order of preference, a part's access is: one scalar; one vector; windows and shuffles;
 * one vector if a test at run time finds the lanes consecutive; a short vector for each lane; a gather or a scatter.
 */
import { type AccessGroup, accessedType } from "../../analysis/access-groups.js";
import { likelyStride } from "../../analysis/likely-strides.js";
import { isUniform, type Shape, VARYING } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import { present } from "../../support/errors.js";
import { entryOf } from "../../support/maps.js";
import { powerOfTwoAbove } from "../../support/sizes.js";
import { gatherSmall, pieceOf } from "./gather-small.js";
import { loadNear, loadsNear } from "./load-near.js";
import { loadRows } from "./load-rows.js";
import { lookUp } from "./look-up.js";
import { anyLane, firstLane, isEmpty, isFull, knownLanes, type Mask, restrict } from "./mask.js";
import { scanArray, scannedLength } from "./scan-array.js";
import { hasScatter, scatterEach } from "./scatter-each.js";
import type { IndexedSite, KnownSite, Site, Sites } from "./sites.js";
import { TwinWindows } from "./twin-windows.js";
import type { Part, Widener } from "./widener.js";
import { loadVector, storeVector, Windows } from "./windows.js";

/** One part of a group's access. `values` has a vector for each member: what is stored, or what was loaded. */
interface Access {
  part: Part;
  site: Site;
  running: ir.Value;
  values: ir.Value[];
}

const REASONS = {
  uniform: "all work-items of a row use one address",
  contiguous: "neighbouring work-items use consecutive addresses",
  tested: "the addresses are tested at run time, and mostly consecutive",
  shuffled: "the addresses follow a constant pattern",
  table: "the table is small enough to be read from registers",
  near: "the addresses are tested at run time, and mostly close together",
  scanned: "the private array is short enough to go through",
  rows: "each work-item's elements are loaded together, and transposed",
  apart: "neighbouring work-items' addresses are far apart",
  unknown: "the addresses depend on data, or are not linear in the work-item's id",
};

/** The most windows for each vector of results that beat a gather, or a scatter. Before AVX-512, masked stores are slow. */
const WINDOWS_PER_VECTOR = { load: 4, store: 8, slowStore: 2 };

/** A larger table beats a gather, but not a vector that a test allows, nor a short vector for each lane. */
const TINY_TABLE_BYTES = 256;

export class MemoryEmitter {
  readonly #builder: ir.Builder;

  /** `sizes` has the objects whose size is known. */
  constructor(
    private readonly widener: Widener,
    private readonly sites: Sites,
    private readonly sizes: ReadonlyMap<ir.Value, number>,
    private readonly isTuned: boolean,
  ) {
    this.#builder = widener.builder;
  }

  emit(group: AccessGroup, mask: Mask): void {
    const { widener } = this;
    const { shapes } = widener;
    const { kind, members, pointer, type } = group;
    if (shapes.of(pointer).lane === 0n) {
      widener.remark("uniform", REASONS.uniform);
      for (const { access } of members)
        (kind === "load" ? this.#loadUniform : this.#storeUniform).call(this, access, mask);
      return;
    }
    const stored = kind === "store" ? members.map(({ access }) => ir.operand(access, 0)) : [];
    const sameInRows = [pointer, ...stored].every((value) => shapes.of(value).row === 0n);
    const shape: Shape = { ...VARYING, row: sameInRows ? 0n : undefined };
    const wide = widener.wideType(type);
    const accesses = widener.parts(shape).map((part): Access => {
      const running = mask.at(shape, part);
      const values =
        kind === "load" || isEmpty(running)
          ? members.map(() => ir.poison(wide))
          : stored.map((value) => this.#builder.cast("bitcast", widener.vector(value, part), wide));
      return { part, site: this.sites.of(pointer, part, running), running, values };
    });
    const remarked = widener.remarks.length;
    const rest = accesses.filter((access) => !isEmpty(access.running) && !this.#asOneVector(group, access));
    for (const together of this.#sharingWindows(rest)) {
      if (!this.#asWindows(group, together)) for (const access of together) this.#laneByLane(group, access);
    }
    // The last way taken is the costliest.
    widener.remarks.splice(remarked, widener.remarks.length - remarked - 1);
    if (kind === "store") return;
    for (const [member, { access }] of members.entries()) {
      const own = widener.wideType(ir.typeOf(access));
      widener.define(access, (_, index) =>
        this.#builder.cast("bitcast", present(accesses[index]?.values[member]), own),
      );
    }
  }

  /** The size of local memory that starts at a pointer. No other thread sees it, and it is padded to whole vectors. */
  #ownedBytes(base: ir.Value): number | undefined {
    return ir.addressSpace(ir.typeOf(base)) === ADDRESS_SPACES.local ? this.sizes.get(base) : undefined;
  }

  #loadUniform(load: ir.Instruction, mask: Mask): void {
    const { widener } = this;
    const [pointer, shape] = [ir.operand(load, 0), widener.shapes.of(load)];
    const running = widener.parts(shape).map((part) => mask.rowRuns(shape, part));
    widener.define(load, ({ row }) => {
      if (isEmpty(present(running[row]))) return ir.poison(ir.typeOf(load));
      const safe = isFull(present(running[row]))
        ? this.sites.scalar(pointer, row)
        : this.sites.orRunningRow(pointer, row, running);
      return this.#builder.load(ir.typeOf(load), safe, 1);
    });
  }

  /** If several items store different values, any one may win. */
  #storeUniform(store: ir.Instruction, mask: Mask): void {
    const { widener } = this;
    const builder = this.#builder;
    const value = ir.operand(store, 0);
    const [valueShape, pointerShape] = [widener.shapes.of(value), widener.shapes.of(ir.operand(store, 1))];
    const shape = {
      ...VARYING,
      lane: valueShape.lane === 0n ? 0n : undefined,
      row: valueShape.row === 0n && isUniform(pointerShape) ? 0n : undefined,
    };
    const put = (part: Part, stored: () => ir.Value) => () =>
      builder.store(stored(), this.sites.scalar(ir.operand(store, 1), part.row), 1);
    for (const part of widener.parts(shape)) {
      if (shape.lane === 0n)
        ir.buildIf(
          builder,
          mask.rowRuns(shape, part),
          put(part, () => widener.scalar(value, part.row)),
        );
      else {
        const running = mask.at(shape, part);
        ir.buildIf(
          builder,
          anyLane(builder, running),
          put(part, () => builder.extractElement(widener.vector(value, part), firstLane(builder, running))),
        );
      }
    }
  }

  #transfer(kind: "load" | "store", pointer: ir.Value, { running, values }: Access): ir.Value[] {
    const value = present(values[0]);
    if (kind === "load") return [loadVector(this.#builder, ir.typeOf(value), pointer, running)];
    storeVector(this.#builder, value, pointer, running);
    return [];
  }

  #asOneVector({ kind, members, type }: AccessGroup, access: Access): boolean {
    const { site } = access;
    if (site.kind !== "known" || members.length > 1 || this.#ownedBytes(site.base) !== undefined) return false;
    const [first, size] = [present(site.offsets[0]), this.#builder.module.sizeOf(type)];
    if (site.offsets.some((offset, lane) => offset !== first + lane * size)) return false;
    this.widener.remark("contiguous", REASONS.contiguous);
    access.values = this.#transfer(kind, this.#builder.offset(site.base, BigInt(first)), access);
    return true;
  }

  /** Parts may share windows if they have one base, and either their masks are constant or the memory is owned. */
  #sharingWindows(accesses: readonly Access[]): Access[][] {
    const sets = new Map<ir.Value | Access, Access[]>();
    for (const access of accesses) {
      const { site, running } = access;
      const key =
        site.kind === "known" && (this.#ownedBytes(site.base) !== undefined || knownLanes(running))
          ? site.base
          : access;
      entryOf(sets, key, (): Access[] => []).push(access);
    }
    return [...sets.values()];
  }

  #asWindows({ kind, members, type }: AccessGroup, accesses: readonly Access[]): boolean {
    const { site } = present(accesses[0]);
    if (site.kind !== "known") return false;
    const strands = accesses.flatMap(({ site, running }) =>
      members.map(({ offset }) => ({ offsets: (site as KnownSite).offsets.map((start) => start + offset), running })),
    );
    const owned = this.#ownedBytes(site.base);
    const plain = new Windows(this.widener, type, site.base, strands, owned);
    const isMasked = owned === undefined && !strands.every(({ running }) => knownLanes(running));
    const way = kind === "store" && isMasked && this.widener.cpu.vectorBytes < 64 ? "slowStore" : kind;
    if (!plain.canServe(kind) || plain.count > WINDOWS_PER_VECTOR[way] * strands.length) return false;
    const mixes = owned === undefined && (plain.count > 1 || this.#builder.module.sizeOf(type) < 4);
    const windows = (mixes && TwinWindows.find(this.widener, type, site.base, strands)) || plain;
    this.widener.remark("shuffled", REASONS.shuffled);
    if (kind === "store") windows.store(accesses.flatMap(({ values }) => values));
    else {
      const loaded = windows.load();
      for (const access of accesses) access.values = loaded.splice(0, members.length);
    }
    return true;
  }

  #laneByLane(group: AccessGroup, access: Access): void {
    const { site } = access;
    if (scannedLength(this.widener.shapes, group)) {
      this.widener.remark("shuffled", REASONS.scanned);
      const stored = group.kind === "store" ? access.values[0] : undefined;
      access.values = scanArray(this.widener, this.sites, group, { ...access, stored });
      return;
    }
    const hasOneBase = site.kind === "indexed" && !ir.isVector(ir.typeOf(site.base));
    const stride = hasOneBase ? likelyStride(this.widener.shapes, group.pointer) : undefined;
    if (this.#fromTable(group, access, stride !== undefined || group.members.length > 2)) return;
    const gather = () =>
      hasOneBase && group.kind === "load" && group.members.length > 1
        ? this.#loadRows(group, site, access)
        : this.#gatherOrScatter(group, access);
    const { builder, cpu, shapes } = this.widener;
    const general = () => {
      const isNear = hasOneBase && this.isTuned && loadsNear(builder.module, cpu, shapes, group);
      if (!isNear || site.unit % BigInt(builder.module.sizeOf(group.type)) !== 0n) return gather();
      const values = loadNear(this.widener, this.sites, group, site, access.running, gather);
      this.widener.remark("shuffled", REASONS.near);
      return values;
    };
    access.values =
      hasOneBase && stride !== undefined && stride % site.unit === 0n
        ? this.#tested(group, site, access, stride, general)
        : general();
  }

  #fromTable({ kind, members, pointer, type }: AccessGroup, access: Access, hasOtherWay: boolean): boolean {
    const { widener } = this;
    const { root, terms, scale, constant } = widener.shapes.address(pointer);
    const start = ir.isInstruction(root) ? undefined : widener.scalar(root, 0);
    const bytes = start && this.sizes.get(start);
    const size = BigInt(this.#builder.module.sizeOf(type));
    const isAligned = [constant, ...terms.map(({ factor }) => factor * scale)].every((step) => step % size === 0n);
    if (kind === "store" || !start || !bytes || !isAligned || (hasOtherWay && bytes > TINY_TABLE_BYTES)) return false;
    const values = members.flatMap(
      ({ offset }) =>
        lookUp(widener, { start, bytes }, this.sites.indexed(access.site, offset), widener.wideType(type)) ?? [],
    );
    if (values.length === 0) return false;
    widener.remark("shuffled", REASONS.table);
    access.values = values;
    return true;
  }

  /** Tests whether the lanes have the stride that they probably have, and if so treats their offsets as known. */
  #tested(
    group: AccessGroup,
    site: IndexedSite,
    access: Access,
    stride: bigint,
    otherwise: () => ir.Value[],
  ): ir.Value[] {
    const { widener } = this;
    const builder = this.#builder;
    const { kind, members, type } = group;
    const size = builder.module.sizeOf(type);
    if (stride === 0n ? kind === "store" : stride < 0n || stride > size * powerOfTwoAbove(members.length))
      return otherwise();
    const index = builder.freeze(site.index);
    const first = builder.extractElement(index, builder.i32(0));
    const steps = widener.constants(
      ir.typeOf(first),
      widener.eachLane((lane) => (BigInt(lane) * stride) / site.unit),
    );
    const strays = builder.icmp("ne", index, builder.binary("add", builder.splat(first, widener.block.lanes), steps));
    let holds = builder.not(anyLane(builder, restrict(builder, access.running, strays)));
    if (stride === 0n) holds = builder.binary("and", holds, anyLane(builder, access.running));
    const asKnown = () => {
      const base = this.sites.at(site, first);
      if (stride === 0n)
        return members.map(({ offset }) =>
          builder.splat(builder.load(type, builder.offset(base, BigInt(offset)), 1), widener.block.lanes),
        );
      const known: Access = {
        ...access,
        site: { kind: "known", base, offsets: widener.eachLane((lane) => lane * Number(stride)) },
      };
      if (!this.#asOneVector(group, known) && !this.#asWindows(group, [known]))
        return this.#gatherOrScatter(group, known);
      return kind === "load" ? known.values : [];
    };
    const values = ir.buildChoice(builder, holds, asKnown, otherwise, true);
    widener.remark(stride === 0n ? "uniform" : "contiguous", REASONS.tested);
    return values;
  }

  #loadRows(group: AccessGroup, site: IndexedSite, { running }: Access): ir.Value[] {
    this.widener.remark("gather", REASONS.rows);
    return loadRows(this.widener, this.sites, group, site, running);
  }

  #gatherOrScatter({ kind, members, type }: AccessGroup, { site, running, values }: Access): ir.Value[] {
    const builder = this.#builder;
    this.widener.remark(
      kind === "load" ? "gather" : "scatter",
      site.kind === "known" ? REASONS.apart : REASONS.unknown,
    );
    return members.flatMap(({ offset }, member) => {
      const value = present(values[member]);
      const words =
        kind === "load" &&
        gatherSmall(this.widener, this.sites.indexed(site, offset), builder.module.sizeOf(type), running);
      if (words) return [pieceOf(this.widener, words, 0, type)];
      const pointers = this.sites.pointers(site, offset);
      const overloads = [ir.typeOf(value), ir.typeOf(pointers)];
      if (kind === "load") return [builder.intrinsic("masked.gather", [pointers, running, value], overloads)];
      if (knownLanes(running) || hasScatter(this.widener.cpu, builder.module.sizeOf(type)))
        builder.intrinsic("masked.scatter", [value, pointers, running], overloads);
      else scatterEach(this.widener, value, pointers, running);
      return [];
    });
  }
}

/** Whether vectors of an access's type lie in memory as arrays of it do. */
export const hasVectorLayout = (module: ir.Module, access: ir.Instruction): boolean => {
  const type = accessedType(access);
  return ir.isScalar(type) && ir.bitsOf(type) === 8 * module.sizeOf(type);
};
