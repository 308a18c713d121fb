/**
 * Builds the vectorised function's control flow from the plans of `linearise`. Phis and the masks of joins pass through
 * stack variables, which mem2reg turns into phis again. A block's instructions never run under an empty mask, unless
 * `runsEmpty` allows it.
 */
import type { Node, Scope } from "../../analysis/scopes.js";
import { isPerItem } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { isLocalUpdate } from "./emit-per-item.js";
import { linearise } from "./linearise.js";
import { either, isEmpty, isFull, Mask } from "./mask.js";
import { testCorners } from "./test-corners.js";
import type { Widener } from "./widener.js";

export interface BlockEmitter {
  /** Builds all of a block but its phis and its terminator. */
  emit(block: ir.Block, mask: Mask): void;
  runsEmpty(block: ir.Block): boolean;
  isNeeded(value: ir.Value): boolean;
}

/** In instructions, counted once for each part. */
const COPIED_LOOP_SIZE = 800;

export class ControlEmitter {
  readonly #builder: ir.Builder;
  readonly #phiVariables = new Map<ir.Value, ir.Value[]>();

  constructor(
    private readonly widener: Widener,
    private readonly blocks: BlockEmitter,
    /** The constant mask under which small divergent loops first run, if they are to. */
    private readonly together?: Mask,
  ) {
    this.#builder = widener.builder;
  }

  /**
   * Builds a scope at the builder's position, and leaves the builder after it. With `staying`, a loop only goes on
   * while all its items do, and leaves there those that have more turns to take.
   */
  emitScope(scope: Scope, entering: Mask, staying?: MaskVariable): void {
    const { widener } = this;
    const { builder, shapes } = widener;
    const start = present(scope.order[0]) as ir.Block;
    const divergentLoop = shapes.isDivergentLoop(scope);
    const steps = linearise(scope, shapes, (node) => this.#runsEmpty(scope, node));
    const func = ir.functionOf(builder.block);
    const places = new Map(
      scope.order.map((node) => [node, ir.appendBlock(func, typeof node === "string" ? node : ir.blockName(node))]),
    );
    const place = (node: Node) => present(places.get(node));

    const masks = new Map<Node, Mask>();
    const isGathered = (node: Node) => steps.get(node)?.maskOf === node && scope.predecessors(node).length > 1;
    const gathered = new Map(
      [...scope.order.filter(isGathered), ...(divergentLoop ? ["repeat" as const] : [])].map((node) => [
        node,
        new MaskVariable(widener),
      ]),
    );
    const below = new Map<Node | undefined, Node[]>();
    for (const node of scope.order) {
      below.set(node, []);
      below.get(scope.dominator(node))?.push(node);
    }

    /** Hands the items that take an edge, and their phis' values, to its target. */
    const follow = (from: ir.Block, to: Node, mask: Mask) => {
      const target = to === "repeat" ? scope.loop?.header : to === "leave" ? scope.exit : to;
      if (target !== undefined && !scope.inner.has(from)) this.#assignPhis(from, target, mask);
      const variable = gathered.get(to);
      if (variable) variable.add(mask);
      else if (steps.get(to)?.maskOf === to) masks.set(to, mask);
    };

    gathered.get("repeat")?.set(entering);
    builder.jump(place(start));
    for (const [node, { jumps, skip, maskOf }] of steps) {
      const block = node as ir.Block;
      builder.atEnd(place(node), ir.nearestLocation(ir.firstOrdinary(block)));
      if (node === start) {
        const repeating = gathered.get("repeat")?.take();
        masks.set(node, staying || !repeating ? entering : repeating);
        staying?.clear();
        if (staying && scope.exit !== undefined) this.#clearPhis(scope.exit);
      }
      const mask = gathered.get(node)?.get() ?? present(masks.get(maskOf));
      masks.set(node, mask);
      if (skip !== undefined) this.#skipIfEmpty(block, mask, place(skip));
      for (const child of below.get(node) ?? []) {
        gathered.get(child)?.clear();
        if (typeof child === "number") this.#clearPhis(child);
      }

      const inner = scope.inner.get(node);
      if (inner) this.#emitLoop(inner, mask);
      else {
        this.#readPhis(block);
        this.blocks.emit(block, mask);
      }
      const branch = ir.terminator(block);
      const condition = inner ? undefined : ir.branchCondition(branch);
      const targets = scope.successors(node);
      builder.locate(ir.nearestLocation(branch));
      if (condition && shapes.isDivergentBranch(block)) {
        widener.remark(
          "masked",
          targets.includes("leave") && scope.loop
            ? "work-items leave this loop at different times"
            : "work-items take different sides of this branch",
        );
        for (const [index, to] of targets.entries()) follow(block, to, mask.where(condition, index === 0));
        builder.jump(place(present(jumps[0])));
        continue;
      }
      const edges = condition ? targets.map(() => ir.appendBlock(func)) : [builder.block];
      if (condition) {
        widener.remark("uniform", "all work-items take the same side of this branch");
        const made = builder.branch(widener.scalar(condition, 0), present(edges[0]), present(edges[1]));
        ir.setMetadata(made, "prof", ir.metadata(branch, "prof"));
      }
      for (const [index, to] of targets.entries()) {
        builder.atEnd(present(edges[index]), builder.location);
        follow(block, to, mask);
        builder.jump(place(present(jumps[index])));
      }
    }

    builder.atEnd(place("repeat"), builder.location);
    const remaining = gathered.get("repeat")?.get();
    if (remaining) {
      staying?.set(remaining);
      const again = staying ? (testCorners(widener, scope, entering) ?? remaining.has(entering)) : remaining.any();
      builder.branch(again, place(start), place("leave"));
    } else if (scope.loop) builder.jump(place(start));
    else builder.unreachable();
    builder.atEnd(place("leave"), builder.location);
  }

  /** Until an item leaves a loop, its accesses need no masks and its results no blends. So those turns get a copy. */
  #emitLoop(scope: Scope, entering: Mask): void {
    const { widener, together } = this;
    const code = [...present(scope.loop).blocks].flatMap(ir.instructions);
    const size = code.length * widener.block.vectors * widener.block.rows;
    const isSmall = scope.inner.size === 0 && size <= COPIED_LOOP_SIZE && code.filter(isPerItem).every(isLocalUpdate);
    if (!together || !isSmall || !widener.shapes.isDivergentLoop(scope)) {
      this.emitScope(scope, entering);
      return;
    }
    const staying = new MaskVariable(widener);
    staying.set(entering);
    ir.buildIf(widener.builder, entering.has(together), () => this.emitScope(scope, together, staying));
    const rest = staying.get();
    ir.buildIf(widener.builder, rest.any(), () => this.emitScope(scope, rest));
  }

  /** Only a block that leads straight to a join may: any other phi would take its values for those of a running item. */
  #runsEmpty(scope: Scope, node: Node): boolean {
    const [next, ...others] = scope.successors(node);
    if (typeof node === "string" || scope.inner.has(node) || others.length > 0) return false;
    const rejoins = typeof next === "number" ? this.widener.shapes.isJoin(next) : !scope.loop;
    return rejoins && !this.#isRare(node) && this.blocks.runsEmpty(node);
  }

  #isRare(block: ir.Block): boolean {
    return this.widener.shapes.subject.ranges.flow.isRare(block);
  }

  #skipIfEmpty(block: ir.Block, mask: Mask, skip: ir.Block): void {
    const builder = this.#builder;
    const body = ir.appendBlock(ir.functionOf(builder.block));
    const branch = builder.branch(builder.not(mask.any()), skip, body);
    if (this.#isRare(block)) ir.markLikely(builder, branch);
    builder.atEnd(body, builder.location);
  }

  #phis(block: ir.Block): ir.Instruction[] {
    return ir.phis(block).filter((phi) => this.blocks.isNeeded(phi));
  }

  #variables(phi: ir.Instruction): ir.Value[] {
    const { widener } = this;
    const shape = widener.shapes.of(phi);
    const type = shape.lane === undefined ? widener.wideType(ir.typeOf(phi)) : ir.typeOf(phi);
    const variables = this.#phiVariables.get(phi) ?? widener.parts(shape).map(() => widener.variable(type));
    this.#phiVariables.set(phi, variables);
    return variables;
  }

  #read(variable: ir.Value): ir.Value {
    return this.#builder.load(ir.allocatedType(variable), variable);
  }

  #readPhis(block: ir.Block): void {
    for (const phi of this.#phis(block))
      this.widener.define(phi, (_, index) => this.#read(present(this.#variables(phi)[index])));
  }

  /** Otherwise the lanes that a blend leaves alone would seem to live from one turn of a loop to the next. */
  #clearPhis(block: ir.Block): void {
    for (const phi of this.#phis(block)) {
      // An edge that brings `undef` assigns nothing, and must not leave poison, which would spread to bits that are set later.
      const mayStay = ir
        .incoming(phi)
        .some(({ value }) => ir.isUndefined(value) && value !== ir.poison(ir.typeOf(phi)));
      for (const variable of this.#variables(phi))
        this.#builder.store((mayStay ? ir.zero : ir.poison)(ir.allocatedType(variable)), variable);
    }
  }

  #assignPhis(from: ir.Block, to: ir.Block, mask: Mask): void {
    const { widener } = this;
    for (const phi of this.#phis(to)) {
      const value = ir.incomingFrom(phi, from);
      if (ir.isUndefined(value)) continue;
      const shape = widener.shapes.of(phi);
      for (const [index, part] of widener.parts(shape).entries()) {
        const variable = present(this.#variables(phi)[index]);
        const lanes = widener.shapes.isJoin(to) ? mask.at(shape, part) : undefined;
        if (lanes && isEmpty(lanes)) continue;
        const arriving = widener.inForm(value, shape, part);
        this.#builder.store(
          lanes && !isFull(lanes) ? this.#builder.select(lanes, arriving, this.#read(variable)) : arriving,
          variable,
        );
      }
    }
  }
}

/** A mask that is gathered from several edges. */
class MaskVariable {
  readonly #type: ir.Type;
  readonly #variables: ir.Value[];

  constructor(private readonly widener: Widener) {
    this.#type = widener.wideType(widener.builder.context.i1);
    this.#variables = widener.parts(Mask.shape(widener)).map(() => widener.variable(this.#type));
  }

  get(): Mask {
    return new Mask(
      this.widener,
      this.#variables.map((variable) => this.widener.builder.load(this.#type, variable)),
    );
  }

  set({ values }: Mask): void {
    for (const [index, variable] of this.#variables.entries())
      this.widener.builder.store(present(values[index]), variable);
  }

  clear(): void {
    this.set(Mask.build(this.widener, () => ir.zero(this.#type)));
  }

  take(): Mask {
    const mask = this.get();
    this.clear();
    return mask;
  }

  add({ values }: Mask): void {
    const before = this.get().values;
    this.set(
      Mask.build(this.widener, (_, index) =>
        either(this.widener.builder, [present(before[index]), present(values[index])]),
      ),
    );
  }
}
