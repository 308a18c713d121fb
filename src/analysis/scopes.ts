/**
 * Control flow as nested acyclic graphs: one scope for the function, and one for each loop. In its parent's scope a
 * loop is a single node, named by its header. Every loop must have a preheader, one latch and at most one exit block.
 */
import * as ir from "../llvm/index.js";
import { assert, present } from "../support/errors.js";
import { reversePostOrder } from "../support/graphs.js";
import { type Flow, immediateDominators, type Loop } from "./flow.js";

/** `repeat` stands for a loop's back edge, and `leave` for its exit or the function's return. */
export type Node = ir.Block | "repeat" | "leave";

export class Scope {
  /** Topological, and each node is followed by all that it dominates. The last two are `repeat` and `leave`. */
  readonly order: Node[] = [];
  /** The loops directly inside, by header. */
  readonly inner = new Map<Node, Scope>();
  readonly exit: ir.Block | undefined;
  readonly #successors = new Map<Node, Node[]>([
    ["repeat", []],
    ["leave", []],
  ]);
  readonly #predecessors = new Map<Node, Node[]>();
  readonly #position: Map<Node, number>;
  readonly #dominator: Map<Node, Node>;
  readonly #postDominator: Map<Node | "end", Node | "end">;

  constructor(
    flow: Flow,
    readonly loop?: Loop,
  ) {
    const exits = loop ? flow.exits(loop) : [];
    assert(exits.length <= 1 && (loop?.latches.length ?? 1) === 1, "a loop has one latch and one exit");
    this.exit = exits[0];
    for (const child of flow.loopsIn(loop)) this.inner.set(child.header, new Scope(flow, child));

    const start = loop?.header ?? ir.entryBlock(flow.func);
    const topological = reversePostOrder<Node>(start, (node) => this.#link(node)).filter(
      (node) => typeof node !== "string",
    );
    this.#dominator = immediateDominators<Node>(topological, (node) => this.predecessors(node));
    const children = new Map<Node, Node[]>(topological.map((node) => [node, []]));
    for (const node of topological.slice(1)) children.get(present(this.#dominator.get(node)))?.unshift(node);
    for (const stack: Node[] = [start]; stack.length > 0; ) {
      const node = present(stack.pop());
      this.order.push(node);
      stack.push(...present(children.get(node)));
    }
    this.order.push("repeat", "leave");
    this.#position = new Map(this.order.map((node, index) => [node, index]));
    this.#postDominator = immediateDominators<Node | "end">(["end", ...this.order.toReversed()], (node) =>
      typeof node === "string" ? ["end"] : this.successors(node),
    );
  }

  /** For a branch, in its order. */
  successors(node: Node): Node[] {
    return present(this.#successors.get(node));
  }

  predecessors(node: Node): Node[] {
    return this.#predecessors.get(node) ?? [];
  }

  position(node: Node): number {
    return present(this.#position.get(node));
  }

  dominator(node: Node): Node | undefined {
    return this.#dominator.get(node);
  }

  /** The first node that every path from this one meets, if they do not end apart. */
  postDominator(node: Node): Node | undefined {
    const found = this.#postDominator.get(node);
    return found === "end" ? undefined : found;
  }

  /** The nodes at which two paths first meet again after parting at a branch. */
  joins(branch: Node): Node[] {
    const origin = new Map<Node, Node>(this.successors(branch).map((node) => [node, node]));
    const joins = new Set<Node>();
    for (let index = this.position(branch) + 1; origin.size > 1 && index < this.order.length; index++) {
      const node = present(this.order[index]);
      const from = origin.get(node);
      origin.delete(node);
      if (from === undefined) continue;
      for (const to of this.successors(node)) {
        if ((origin.get(to) ?? from) !== from) joins.add(to);
        origin.set(to, joins.has(to) ? to : from);
      }
    }
    return [...joins];
  }

  /** This scope and all inside it. */
  all(): Scope[] {
    return [this, ...[...this.inner.values()].flatMap((scope) => scope.all())];
  }

  #link(node: Node): Node[] {
    if (typeof node === "string") return [];
    const inner = this.inner.get(node);
    const targets = inner ? [inner.exit].filter((exit) => exit !== undefined) : ir.successors(node);
    const nodes = targets.map((to): Node => (to === this.loop?.header ? "repeat" : to === this.exit ? "leave" : to));
    if (nodes.length === 0) nodes.push("leave");
    this.#successors.set(node, nodes);
    for (const to of nodes) this.#predecessors.set(to, [...this.predecessors(to), node]);
    return nodes;
  }
}
