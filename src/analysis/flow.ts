/** A snapshot of a function's control flow: block order, predecessors, dominators and natural loops. */
import * as ir from "../llvm/index.js";
import { present } from "../support/errors.js";
import { reversePostOrder } from "../support/graphs.js";

export interface Loop {
  header: ir.Block;
  /** In reverse post-order, with those of inner loops. */
  blocks: Set<ir.Block>;
  /** The blocks that branch back to the header. */
  latches: ir.Block[];
  parent: Loop | undefined;
  children: Loop[];
}

/** What a phi of a loop's header takes from before the loop, and from its latch. There must be one of each. */
export const onEntry = ({ blocks }: Loop, phi: ir.Value): ir.Incoming =>
  present(ir.incoming(phi).find(({ block }) => !blocks.has(block)));
export const onRepeat = ({ blocks }: Loop, phi: ir.Value): ir.Incoming =>
  present(ir.incoming(phi).find(({ block }) => blocks.has(block)));

/** Each node's immediate dominator, given the nodes in reverse post-order (Cooper, Harvey and Kennedy). */
export function immediateDominators<Node>(
  order: readonly Node[],
  predecessors: (node: Node) => readonly Node[],
): Map<Node, Node> {
  const position = new Map(order.map((node, index) => [node, index]));
  const parent = [0];
  const common = (left: number, right: number): number => {
    while (left !== right) {
      if (left > right) left = present(parent[left]);
      else right = present(parent[right]);
    }
    return left;
  };
  for (let changed = true; changed; ) {
    changed = false;
    for (const [index, node] of order.entries()) {
      if (index === 0) continue;
      const known = predecessors(node)
        .map((from) => position.get(from) ?? -1)
        .filter((from) => parent[from] !== undefined);
      const dominator = known.reduce(common);
      changed ||= parent[index] !== dominator;
      parent[index] = dominator;
    }
  }
  return new Map(order.slice(1).map((node, index) => [node, present(order[present(parent[index + 1])])]));
}

const LOOP_WEIGHT = 8;

export class Flow {
  /** The reachable blocks, in reverse post-order. */
  readonly blocks: ir.Block[];
  /** Outer loops come before the loops inside them. */
  readonly loops: Loop[] = [];
  readonly #position: Map<ir.Block, number>;
  readonly #predecessors = new Map<ir.Block, ir.Block[]>();
  readonly #dominator: Map<ir.Block, ir.Block>;
  readonly #innermost = new Map<ir.Block, Loop>();

  constructor(readonly func: ir.Func) {
    this.blocks = reversePostOrder(ir.entryBlock(func), ir.successors);
    this.#position = new Map(this.blocks.map((block, index) => [block, index]));
    for (const block of this.blocks) this.#predecessors.set(block, []);
    for (const block of this.blocks) for (const to of new Set(ir.successors(block))) this.predecessors(to).push(block);
    this.#dominator = immediateDominators(this.blocks, (block) => this.predecessors(block));
    for (const block of this.blocks) this.#findLoop(block);
  }

  predecessors(block: ir.Block): ir.Block[] {
    return this.#predecessors.get(block) ?? [];
  }

  position(block: ir.Block): number {
    return this.#position.get(block) ?? -1;
  }

  dominates(earlier: ir.Block, later: ir.Block): boolean {
    let block = later;
    while (this.position(block) > this.position(earlier)) block = present(this.#dominator.get(block));
    return block === earlier;
  }

  /** Whether some cycle can be entered at more than one block, and so is no natural loop. */
  get isIrreducible(): boolean {
    const goesBack = (from: ir.Block, to: ir.Block) => this.position(from) >= this.position(to);
    return this.blocks.some((to) =>
      this.predecessors(to).some((from) => goesBack(from, to) && !this.dominates(to, from)),
    );
  }

  /** The innermost loop that holds a block. */
  loopOf(block: ir.Block): Loop | undefined {
    return this.#innermost.get(block);
  }

  /** A guess at how often a block runs, from how deep in loops it lies. */
  weightOf(block: ir.Block): number {
    let weight = 1;
    for (let loop = this.loopOf(block); loop; loop = loop.parent) weight *= LOOP_WEIGHT;
    return weight;
  }

  /** The loops directly inside one, or the outermost. */
  loopsIn(parent: Loop | undefined): Loop[] {
    return parent?.children ?? this.loops.filter((loop) => !loop.parent);
  }

  /** The blocks outside a loop to which it branches. */
  exits(loop: Loop): ir.Block[] {
    return [...new Set([...loop.blocks].flatMap(ir.successors))].filter((block) => !loop.blocks.has(block));
  }

  /** Whether the one branch to a block has been marked as hardly ever taken. */
  isRare(block: ir.Block): boolean {
    const [from, ...others] = this.predecessors(block);
    const weights = from && others.length === 0 ? ir.branchWeights(ir.terminator(from)) : undefined;
    return !!from && !!weights && (weights[ir.successors(from).indexOf(block)] ?? 0) * 100 < Math.max(...weights);
  }

  #findLoop(header: ir.Block): void {
    const latches = this.predecessors(header).filter((from) => this.dominates(header, from));
    if (latches.length === 0) return;
    const members = new Set([header, ...latches]);
    for (const block of members) if (block !== header) for (const from of this.predecessors(block)) members.add(from);
    const blocks = new Set([...members].sort((left, right) => this.position(left) - this.position(right)));
    const loop: Loop = { header, blocks, latches, parent: this.loopOf(header), children: [] };
    loop.parent?.children.push(loop);
    for (const block of blocks) this.#innermost.set(block, loop);
    this.loops.push(loop);
  }
}
