/**
 * Brings the accesses to one work-item's record into one basic block, where they can be done at once:
 *
 *   y[2 * i] = exp(x[2 * i]);                  a = x[2 * i], b = x[2 * i + 1];
 *   y[2 * i + 1] = exp(x[2 * i + 1]);     ->   c = exp(a), d = exp(b);
 *                                              y[2 * i] = c, y[2 * i + 1] = d;
 *
 * Any branch parts them, even a math function's for its rare cases. They only move among blocks that always run together.
 */
import { accessedType, areSeparate } from "../../analysis/access-groups.js";
import { magnitude } from "../../analysis/intervals.js";
import { likelyStride } from "../../analysis/likely-strides.js";
import type { Node, Scope } from "../../analysis/scopes.js";
import { isPerItem, type Shapes } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { entryOf } from "../../support/maps.js";
import type { KernelState } from "../kernel-state.js";
import { isUnchanging } from "./row-loads.js";
import { plainShapes } from "./survey.js";

/** More values than this would not stay in registers meanwhile. */
const MOST_MEMBERS = 16;

export function joinAccesses(state: KernelState): void {
  const body = present(state.bodies[0]);
  if (ir.blocks(body.func).length < 4) return;
  const shapes = plainShapes(state, body);
  for (const scope of shapes.subject.scope.all()) {
    for (const chain of chainsOf(shapes, scope)) {
      for (const record of recordsIn(state.module, shapes, chain)) {
        if (ir.opcode(present(record[0])) === "load") hoist(state, shapes, record);
        else if (maySink(shapes, scope, record))
          for (const store of record.slice(0, -1)) state.builder.before(present(record.at(-1))).move(store);
      }
    }
  }
}

/** Sequences of blocks of which a work-item runs all or none. */
function chainsOf({ subject }: Shapes, scope: Scope): ir.Block[][] {
  const chains: Node[][] = [];
  const continued = new Map<Node | undefined, Node[]>();
  for (const node of scope.order) {
    const chain = continued.get(node) ?? [];
    if (chain.length === 0) chains.push(chain);
    chain.push(node);
    const next = scope.postDominator(node);
    if (typeof node === "number" && typeof next === "number" && subject.ranges.flow.dominates(node, next))
      continued.set(next, chain);
  }
  return chains.map((chain) =>
    chain.filter((node) => typeof node === "number").filter((block) => !scope.inner.has(block)),
  );
}

/** The loads, and the stores, that are a few bytes apart but in several blocks, in program order. */
function recordsIn(module: ir.Module, shapes: Shapes, chain: readonly ir.Block[]): ir.Instruction[][] {
  const records = new Map<string, ir.Instruction[]>();
  for (const access of chain.length > 1 ? chain.flatMap(ir.instructions) : []) {
    const pointer = ir.accessedPointer(access);
    if (!pointer || isPerItem(access)) continue;
    const { root, key, constant } = shapes.subject.addresses.of(pointer);
    const [size, stride] = [BigInt(module.sizeOf(accessedType(access))), likelyStride(shapes, pointer)];
    if (ir.opcode(root) === "alloca" || (stride !== undefined && magnitude(stride) <= size)) continue;
    entryOf(
      records,
      `${ir.opcode(access)} ${key} ${size} ${constant / (size * BigInt(MOST_MEMBERS))}`,
      (): ir.Instruction[] => [],
    ).push(access);
  }
  return [...records.values()].filter((record) => new Set(record.map(ir.blockOf)).size > 1);
}

function hoist(state: KernelState, { subject: { addresses } }: Shapes, [first, ...rest]: ir.Instruction[]): void {
  const { builder } = state;
  const pointer = ir.operand(present(first), 0);
  if (!isUnchanging(state, addresses.of(pointer).root)) return;
  for (const load of rest) {
    const distance = addresses.of(ir.operand(load, 0)).constant - addresses.of(pointer).constant;
    // Nothing can be moved to just before itself.
    if (ir.previous(load) === first) continue;
    ir.setOperand(load, 0, builder.after(present(first)).offset(pointer, distance));
    builder.move(load);
  }
}

/** Whether nothing from the first store's block to the last one's could see or change what they write. */
function maySink({ subject: { addresses } }: Shapes, scope: Scope, stores: readonly ir.Instruction[]): boolean {
  const [from, to] = [present(stores[0]), present(stores.at(-1))].map((store) => scope.position(ir.blockOf(store)));
  const { root } = addresses.of(ir.operand(present(stores[0]), 1));
  const isHarmless = (value: ir.Instruction) => {
    const pointer = ir.accessedPointer(value);
    if (isPerItem(value) || ir.opcode(value) === "fence") return false;
    return !pointer || stores.includes(value) || areSeparate(root, addresses.of(pointer).root);
  };
  return scope.order
    .slice(from, present(to) + 1)
    .flatMap((node) => [...(scope.inner.get(node)?.loop?.blocks ?? [node as ir.Block])])
    .every((block) => ir.instructions(block).every(isHarmless));
}
