/**
 * Builds the kernel's entry point (see `KernelArtifact`), which calls the bodies for a run of units:
 *
 *   for each unit, a work-group or a tile:
 *     body = the main one if the unit lies in the interior, else the edge's
 *     repeat: for each block of the unit: body(ids of the block)     until no block waits at a barrier
 *
 * The bodies are marked for inlining.
 */
import * as ir from "../../llvm/index.js";
import { LAUNCH_FIELDS } from "../../opencl/artifact.js";
import { ADDRESS_SPACES } from "../../opencl/features.js";
import { present } from "../../support/errors.js";
import {
  type Body,
  DIMENSIONS,
  type Dimension,
  type Input,
  type KernelState,
  type PerDimension,
  perDimension,
} from "../kernel-state.js";
import { markInline } from "../scalar/isolate-kernel.js";
import { isDebugged } from "../scalar/pin-variables.js";
import { hasEvenGroups, knownField } from "./bodies.js";
import { FINISHED } from "./cut-barriers.js";
import { blockExtent, gridOrigin } from "./tiling.js";

type Point = PerDimension<ir.Value>;

/** It cannot clash with a function of the C library, whatever the kernel is called. */
export const entryName = (kernel: string): string => `${kernel}.run`;

export function buildEntry(state: KernelState): void {
  const { module, builder, bodies, request } = state;
  const { ptr, i64 } = module.context;
  const entry = module.addFunction(
    entryName(request.kernel.name),
    ir.functionType(module.context.void, [ptr, ptr, ptr, i64, i64]),
  );
  ir.describeGenerated(module, entry, present(bodies[0]).func);
  ir.addAttribute(entry, "function", "nounwind");
  ir.addAttribute(entry, "function", "no-builtins", "");
  builder.atEnd(ir.appendBlock(entry));
  new EntryBuilder(state, entry).build();
  builder.ret();
  if (bodies[0]?.lockstep) inlineCollectives(state);
  for (const { func } of bodies) {
    pinSharedStores(state, func);
    ir.setLinkage(func, "internal");
    // The entry point has only a line table, so variables that were inlined into it could not be found.
    ir.addAttribute(func, "function", isDebugged(request) ? "noinline" : "alwaysinline");
  }
}

/** A collective's serial part has stayed a call to keep its own vectors. By now, the call only spills registers. */
function inlineCollectives({ module }: KernelState): void {
  const isLocal = (type: ir.Type) => ir.isPointer(type) && ir.addressSpace(type) === ADDRESS_SPACES.local;
  for (const func of module.functions().filter((func) => !ir.isDeclaration(func) && !ir.subprogramOf(func))) {
    if (ir.parameters(func).map(ir.typeOf).some(isLocal)) markInline(func);
  }
}

/** LLVM would move a store that all work-items make to one place out of these loops, and lose its source line. */
function pinSharedStores({ inputs }: KernelState, func: ir.Func): void {
  const moving = new Set(ir.parameters(func).filter((_, index) => "dimension" in present(inputs[index])));
  const code = ir.allInstructions(func);
  for (const phi of code.filter((value) => ir.opcode(value) === "phi")) moving.add(phi);
  for (const value of moving) for (const user of ir.users(value)) moving.add(user);
  for (const store of code.filter((value) => ir.opcode(value) === "store")) {
    const pointer = ir.operand(store, 1);
    if (!moving.has(pointer) && ir.addressSpace(ir.typeOf(pointer)) === ADDRESS_SPACES.global)
      ir.setVolatile(store, true);
  }
}

class EntryBuilder {
  readonly #builder: ir.Builder;
  readonly #parameters: Record<"launch" | "arguments" | "scratch" | "begin" | "end", ir.Value>;
  readonly #fields: ir.Value[];
  /** The inputs that are the same for every block. */
  readonly #fixed: Map<Input, ir.Value>;

  constructor(
    private readonly state: KernelState,
    entry: ir.Func,
  ) {
    const builder = state.builder;
    const parameter = (index: number) => present(ir.parameters(entry)[index]);
    this.#builder = builder;
    this.#parameters = {
      launch: parameter(0),
      arguments: parameter(1),
      scratch: parameter(2),
      begin: parameter(3),
      end: parameter(4),
    };
    for (const [name, value] of Object.entries(this.#parameters)) ir.setName(value, name);
    this.#fields = Array.from({ length: LAUNCH_FIELDS.itemArea + 1 }, (_, field) => {
      const known = field < LAUNCH_FIELDS.itemArea ? knownField(state.request.facts, field) : undefined;
      return known === undefined
        ? builder.load(builder.context.i64, builder.offset(parameter(0), BigInt(8 * field)))
        : builder.i64(known);
    });
    this.#fixed = new Map(
      state.inputs.flatMap((input) => {
        const value = this.#fixedInput(input);
        return value ? [[input, value] as const] : [];
      }),
    );
  }

  build(): void {
    const builder = this.#builder;
    const { byGroups, bodies, layout, interior } = this.state;
    const { block } = present(bodies[0]);
    const tile = byGroups ? perDimension(() => 1) : blockExtent(block, layout);
    const origin = byGroups ? perDimension(() => 0) : gridOrigin(block, layout, interior);
    const size = this.#sizes(byGroups ? "groups" : "global");
    const counts = perDimension((d) =>
      builder.binary("udiv", builder.binary("add", size[d], BigInt(tile[d] - 1 - origin[d])), BigInt(tile[d])),
    );
    this.#eachUnit(counts, (unit) => {
      const from = perDimension((d) =>
        builder.binary("add", builder.binary("mul", unit[d], BigInt(tile[d])), BigInt(origin[d])),
      );
      const to = perDimension((d) => builder.binary("add", from[d], BigInt(tile[d])));
      const run = (body: Body) => (byGroups ? this.#runGroup(body, unit) : this.#runTile(body, from, to));
      const [main, edge] = [present(bodies[0]), bodies[1]];
      if (!edge) return run(main);
      const tests = DIMENSIONS.filter((d) => byGroups || !main.spans || d !== layout.along).flatMap((d) => [
        builder.icmp("sge", from[d], interior?.[d].low ?? 0n),
        builder.icmp("sle", to[d], interior ? interior[d].high + 1n : size[d]),
      ]);
      const inside = tests.reduce((all, test) => builder.binary("and", all, test));
      ir.buildIf(
        builder,
        inside,
        () => run(main),
        () => run(edge),
      );
    });
  }

  #sizes(name: "global" | "local" | "offset" | "groups"): Point {
    return perDimension((dimension) => present(this.#fields[LAUNCH_FIELDS[name] + dimension]));
  }

  #fixedInput(input: Input): ir.Value | undefined {
    const builder = this.#builder;
    const inScratch = (offset: ir.Value | bigint) =>
      builder.cast("addrspacecast", builder.offset(this.#parameters.scratch, offset), input.type);
    if (input.kind === "variable") return inScratch(BigInt(input.offset));
    if (input.kind === "launch") return this.#fields[input.field];
    if (input.kind === "arguments") return this.#parameters.arguments;
    if (input.kind !== "argument") return undefined;
    const place = builder.offset(this.#parameters.arguments, BigInt(input.parameter.offset));
    if (input.parameter.kind === "local") return inScratch(builder.load(builder.context.i64, place));
    const isStruct = input.parameter.kind === "value" && "fields" in input.parameter.type;
    return isStruct ? place : builder.load(input.type, place, 1);
  }

  /** Walks the units from `begin` to `end`, a line at a time, so that there is one division for each line. */
  #eachUnit(counts: Point, visit: (unit: Point) => void): void {
    const builder = this.#builder;
    const { byGroups, layout } = this.state;
    const preferred = byGroups
      ? DIMENSIONS
      : layout.byColumns
        ? [layout.across, layout.along]
        : [layout.along, layout.across];
    const [first, second, third] = [...new Set([...preferred, ...DIMENSIONS])] as [Dimension, Dimension, Dimension];
    const { begin, end } = this.#parameters;
    ir.buildIf(builder, builder.icmp("ult", begin, end), () =>
      ir.buildLoop(builder, begin, (index) => {
        const [line, start] = [
          builder.binary("udiv", index, counts[first]),
          builder.binary("urem", index, counts[first]),
        ];
        const length = builder.intrinsic("umin", [
          builder.binary("sub", counts[first], start),
          builder.binary("sub", end, index),
        ]);
        const outer = {
          [second]: builder.binary("urem", line, counts[second]),
          [third]: builder.binary("udiv", line, counts[second]),
        };
        ir.buildCount(builder, start, builder.binary("add", start, length), 1, (position) =>
          visit(perDimension((d) => (ir.intValue(counts[d]) === 1n ? builder.i64(0) : (outer[d] ?? position)))),
        );
        const next = builder.binary("add", index, length);
        return { again: builder.icmp("ult", next, end), next };
      }),
    );
  }

  #runTile(body: Body, from: Point, to: Point): void {
    const builder = this.#builder;
    const [size, offset] = [this.#sizes("global"), this.#sizes("offset")];
    const call = (position: Point, live: ir.Value) => {
      const global = perDimension((d) => builder.binary("add", position[d], offset[d]));
      this.#call(body, { global }, { live, frame: this.#frames(), starting: ir.allOnes(builder.context.i1) });
    };
    if (body === this.state.bodies[0]) {
      const { along } = this.state.layout;
      call(from, builder.binary("sub", size[along], from[along]));
      return;
    }
    const clipped = (point: Point, limit: "smin" | "smax", bound: Point) =>
      perDimension((d) => builder.intrinsic(limit, [point[d], bound[d]]));
    this.#eachBlock(
      body,
      clipped(
        from,
        "smax",
        perDimension(() => builder.i64(0)),
      ),
      clipped(to, "smin", size),
      call,
    );
  }

  #runGroup(body: Body, group: Point): void {
    const builder = this.#builder;
    const [size, local, offset] = [this.#sizes("global"), this.#sizes("local"), this.#sizes("offset")];
    const start = perDimension((d) => builder.binary("mul", group[d], local[d]));
    const extent = hasEvenGroups(this.state.request.facts)
      ? local
      : perDimension((d) => builder.intrinsic("umin", [local[d], builder.binary("sub", size[d], start[d])]));
    const { i1, i32, ptr } = builder.context;
    const [cursor, waiting] = [this.#variable(ptr), this.#variable(i1)];
    const round = (starting: ir.Value) => {
      builder.store(this.#frames(), cursor);
      builder.store(ir.zero(i1), waiting);
      this.#eachBlock(
        body,
        perDimension(() => builder.i64(0)),
        extent,
        (position, live) => {
          const global = perDimension((d) =>
            builder.binary("add", builder.binary("add", start[d], offset[d]), position[d]),
          );
          const frame = builder.load(ptr, cursor);
          this.#call(body, { global, local: position, group, extent }, { live, frame, starting });
          if (!body.suspends) return;
          const waits = builder.icmp("ne", builder.load(i32, frame), BigInt(FINISHED));
          builder.store(builder.binary("or", builder.load(i1, waiting), waits), waiting);
          builder.store(builder.offset(frame, BigInt(body.frameBytes)), cursor);
        },
      );
      return builder.load(i1, waiting);
    };
    ir.buildLoop(builder, ir.allOnes(i1), (starting) => ({ again: round(starting), next: ir.zero(i1) }));
  }

  #variable(type: ir.Type): ir.Value {
    const { block } = this.#builder;
    const variable = this.#builder.atStart(ir.functionOf(block)).alloca(type);
    this.#builder.atEnd(block);
    return variable;
  }

  #frames(): ir.Value {
    return this.#builder.offset(this.#parameters.scratch, present(this.#fields[LAUNCH_FIELDS.itemArea]));
  }

  #eachBlock(body: Body, from: Point, to: Point, visit: (position: Point, live: ir.Value) => void): void {
    const builder = this.#builder;
    const { along } = this.state.layout;
    const step = blockExtent(body.block, this.state.layout);
    const nest = ([dimension, ...inner]: Dimension[], position: Point): void => {
      if (dimension === undefined) visit(position, builder.binary("sub", to[along], position[along]));
      else
        ir.buildCount(builder, from[dimension], to[dimension], step[dimension], (at) =>
          nest(inner, position.with(dimension, at) as Point),
        );
    };
    nest([...DIMENSIONS.filter((dimension) => dimension !== along).reverse(), along], from);
  }

  #call(
    body: Body,
    ids: Partial<Record<Input["kind"], Point>>,
    others: Partial<Record<Input["kind"], ir.Value>>,
  ): void {
    const builder = this.#builder;
    const values = this.state.inputs.map((input) => {
      let value = present(
        this.#fixed.get(input) ?? ("dimension" in input ? ids[input.kind]?.[input.dimension] : others[input.kind]),
      );
      if (input.kind === "live")
        value = builder.intrinsic("umin", [value, builder.i64(body.block.lanes * body.block.vectors)]);
      return ir.isInteger(input.type) ? builder.cast("trunc", value, input.type) : value;
    });
    builder.call(body.func, values);
  }
}
