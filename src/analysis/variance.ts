/**
 * What differs between copies of a function that one thread runs together, given the instructions that are known to.
 * Where the copies may branch differently they cannot run together, and take a region of the code one after another.
 */
import * as ir from "../llvm/index.js";
import { reversePostOrder } from "../support/graphs.js";
import { Flow, immediateDominators } from "./flow.js";

/** The blocks between a head's branch and the block where its paths meet. */
export interface Region {
  blocks: ir.Block[];
  exit: ir.Block;
}

/** A branch that leaves the function or else goes `onward`. Where no copy leaves, they go on together. */
export interface Guard extends Region {
  onward: ir.Block;
}

export interface Variance {
  flow: Flow;
  varying: Set<ir.Value>;
  /** Both by their heads. No region is in another, and only its head leads into it. */
  regions: Map<ir.Block, Region>;
  guards: Map<ir.Block, Guard>;
}

/** Each needs all the code after it twice. */
const MOST_GUARDS = 3;

const isBarrier = (value: ir.Value): boolean => !!ir.intrinsicName(value)?.startsWith("nvvm.barrier");

/** Whether doing it once is not the same as doing it for each copy in turn, whatever its operands. */
function isForEachCopy(value: ir.Instruction): boolean {
  const code = ir.opcode(value);
  if (code === "load" || code === "store") return ir.isVolatile(value);
  if (code !== "call") return code === "alloca" || code === "atomicrmw" || code === "cmpxchg";
  const called = ir.callee(value);
  return !isBarrier(value) && !(called && ir.attributeNumber(called, "function", "memory") === 0);
}

class Regions {
  readonly #dominators: Map<ir.Block, ir.Block>;
  readonly #postDominators: Map<ir.Block, ir.Block>;

  constructor(
    readonly flow: Flow,
    readonly last: ir.Block,
  ) {
    const before = (block: ir.Block) => flow.predecessors(block);
    this.#dominators = immediateDominators(flow.blocks, before);
    this.#postDominators = immediateDominators(reversePostOrder(last, before), ir.successors);
  }

  /** The smallest region that has a block's branch. There is none where the block cannot reach the function's end. */
  around(block: ir.Block): [head: ir.Block, Region] | undefined {
    const after = this.#after(block);
    for (let head: ir.Block | undefined = block; head; head = this.#dominators.get(head)) {
      const exit = this.#after(head).find((later) => after.includes(later));
      if (!exit) return undefined;
      const inside = this.#between(head, exit);
      const isClosed = [...inside].every((to) =>
        this.flow.predecessors(to).every((from) => from === head || inside.has(from)),
      );
      if (isClosed && !inside.has(head) && (head === block || inside.has(block)))
        return [head, this.#region(inside, exit)];
    }
    return undefined;
  }

  /** Going on together gains only where there are loads to overlap. */
  guardAt(head: ir.Block): Guard | undefined {
    const [onward, ...others] = ir.successors(head).filter((to) => to !== this.last);
    const isTwoWay = ir.branchCondition(ir.terminator(head)) !== undefined;
    if (!isTwoWay || !onward || others.length > 0 || ir.instructions(this.last).length > 1) return undefined;
    const rest = this.#between(head, this.last);
    const hasLoads = [...rest].flatMap(ir.instructions).some((value) => ir.opcode(value) === "load");
    return hasLoads && !rest.has(head) ? { ...this.#region(rest, this.last), onward } : undefined;
  }

  #after(block: ir.Block): ir.Block[] {
    const next = this.#postDominators.get(block);
    return next ? ir.collect(next, (later) => this.#postDominators.get(later)) : [];
  }

  #between(head: ir.Block, exit: ir.Block): Set<ir.Block> {
    const found = new Set(ir.successors(head));
    for (const block of found) if (block !== exit) for (const to of ir.successors(block)) found.add(to);
    found.delete(exit);
    return found;
  }

  #region(inside: Set<ir.Block>, exit: ir.Block): Region {
    return { blocks: this.flow.blocks.filter((block) => inside.has(block)), exit };
  }
}

/** Gives nothing where the copies cannot run together. The function must have one return. */
export function findVariance(func: ir.Func, seeds: readonly ir.Instruction[]): Variance | undefined {
  const flow = new Flow(func);
  const last = flow.blocks.find((block) => ir.opcode(ir.terminator(block)) === "ret");
  if (!last) return undefined;
  const finder = new Regions(flow, last);
  const [found, guards] = [[] as [ir.Block, Region][], new Map<ir.Block, Guard>()];

  const varying = new Set<ir.Value>([...seeds, ...ir.allInstructions(func).filter(isForEachCopy)]);
  const enclosed = new Set<ir.Block>();
  for (const value of varying as Set<ir.Instruction>) {
    for (const user of ir.users(value)) varying.add(user);
    const block = ir.blockOf(value);
    if (value !== ir.terminator(block) || enclosed.has(block) || new Set(ir.successors(block)).size < 2) continue;
    const guard = guards.size < MOST_GUARDS && finder.guardAt(block);
    if (guard) {
      guards.set(block, guard);
      continue;
    }
    const around = finder.around(block);
    if (!around) return undefined;
    found.push(around);
    const [, { blocks, exit }] = around;
    for (const inner of blocks) enclosed.add(inner);
    for (const inner of [...blocks.flatMap(ir.instructions), ...ir.phis(exit)]) varying.add(inner);
  }

  const outermost = found.filter(([head]) => !enclosed.has(head));
  const regions = new Map(outermost.sort(([, a], [, b]) => a.blocks.length - b.blocks.length));
  const kept = [...regions.values()].flatMap(({ blocks }) => blocks);
  if (kept.length !== enclosed.size || new Set(kept).size !== kept.length) return undefined;
  for (const head of guards.keys()) if (enclosed.has(head) || regions.has(head)) guards.delete(head);

  // Threads that took different ways would meet each other's barriers. Kernels do return before one, and a GPU allows it.
  const apart = [...regions.values(), ...guards.values()].flatMap(({ blocks }) => blocks.flatMap(ir.instructions));
  return apart.some(isBarrier) ? undefined : { flow, varying, regions, guards };
}
