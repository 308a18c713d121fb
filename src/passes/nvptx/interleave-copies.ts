/**
 * Makes one thread do the work of several, instruction by instruction. What is the same for all the copies is done once,
 * barriers too, and the loads of all are under way together.
 *
 *   %i = call @__glasscl_copy()          %a0 = load %a[%row + 0]
 *   %a = load %a[%row + %i]        ->    %a1 = load %a[%row + 1]
 *   %b = load %b[%column]                %b = load %b[%column]
 *   fmul %a, %b                          fmul %a0, %b; fmul %a1, %b
 */
import { findVariance, type Guard, type Region, type Variance } from "../../analysis/variance.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { COPY, type GpuState } from "./state.js";

/** One copy's values, by those of the original. A block is a value too. */
type Copy = Map<ir.Value, ir.Value>;

const valueIn = (copy: Copy, value: ir.Value) => copy.get(value) ?? value;

class Interleaver {
  readonly #copies: Copy[];
  readonly #first: Copy;
  readonly #blocks = new Map<ir.Block, ir.Block>();
  /** A phi's entries are added last, when all their values have been made. */
  readonly #pending: (() => void)[] = [];
  /** For each block that ends a region, what its phis take from the region, by phi and then by copy. */
  readonly #results = new Map<ir.Block, { from: ir.Block; values: Map<ir.Value, ir.Value[]> }[]>();
  /** The blocks whose branches have been made for each copy. */
  readonly #apart = new Set<ir.Block>();

  constructor(
    readonly builder: ir.Builder,
    readonly variance: Variance,
    count: number,
  ) {
    this.#copies = Array.from({ length: count }, () => new Map());
    this.#first = present(this.#copies[0]);
  }

  run(): void {
    const { flow, regions, guards } = this.variance;
    const inside = new Set([...regions.values()].flatMap(({ blocks }) => blocks));
    const together = flow.blocks.filter((block) => !inside.has(block));
    for (const block of together) {
      this.#blocks.set(block, this.#addBlock(ir.blockName(block)));
      this.#first.set(ir.blockValue(block), ir.blockValue(this.#blockFor(block)));
    }
    for (const block of together) {
      const [branch, region, guard] = [ir.terminator(block), regions.get(block), guards.get(block)];
      for (const value of ir.instructions(block)) if (value !== branch) this.#emitTogether(block, value);
      if (region) this.#emitRegion(block, region);
      else if (guard) this.#emitGuard(block, guard);
      else this.#clone(this.#blockFor(block), branch, this.#first);
    }
    for (const finish of this.#pending) finish();
  }

  #addBlock(name: string): ir.Block {
    return ir.appendBlock(this.variance.flow.func, name);
  }

  #blockFor(block: ir.Block): ir.Block {
    return present(this.#blocks.get(block));
  }

  #at(block: ir.Block, original: ir.Instruction): ir.Builder {
    return this.builder.atEnd(block, ir.nearestLocation(original));
  }

  #clone(block: ir.Block, value: ir.Instruction, copy: Copy): ir.Value {
    const operands = ir.operands(value).map((input) => valueIn(copy, input));
    return this.#at(block, value).copy(value, operands);
  }

  /** `source` gives the block that stands for a predecessor, or nothing to leave that entry out. */
  #clonePhi(block: ir.Block, phi: ir.Instruction, copy: Copy, source: (from: ir.Block) => ir.Block | undefined) {
    const made = this.#at(block, phi).phi(ir.typeOf(phi), ir.nameOf(phi));
    this.#pending.push(() => {
      for (const { value, block: old } of ir.incoming(phi)) {
        const from = source(old);
        if (from) ir.addIncoming(made, valueIn(copy, value), from);
      }
    });
    return made;
  }

  #emitTogether(block: ir.Block, value: ir.Instruction): void {
    const target = this.#blockFor(block);
    const make = (copy: Copy, index: number): ir.Value => {
      if (ir.calleeName(value) === COPY) return this.builder.i32(index);
      if (ir.opcode(value) !== "phi") return this.#clone(target, value, copy);
      const phi = this.#clonePhi(target, value, copy, (from) =>
        this.#apart.has(from) ? undefined : this.#blocks.get(from),
      );
      this.#pending.push(() => {
        for (const { from, values } of this.#results.get(block) ?? [])
          ir.addIncoming(phi, present(values.get(value)?.[index]), from);
      });
      return phi;
    };
    const shared = this.variance.varying.has(value) ? undefined : make(this.#first, 0);
    for (const [index, copy] of this.#copies.entries()) copy.set(value, shared ?? make(copy, index));
  }

  /** Runs a region for each copy in turn, from the end of `start`. Gives its last block, and what the exit's phis take. */
  #emitInTurn(start: ir.Block, head: ir.Block, { blocks, exit }: Region, copies: Copy[]) {
    const branch = ir.terminator(head);
    const values = new Map<ir.Value, ir.Value[]>(ir.phis(exit).map((phi) => [phi, []]));
    let from = start;
    for (const [index, copy] of copies.entries()) {
      const own = new Map([
        [head, from],
        ...blocks.map((block) => [block, this.#addBlock(ir.blockName(block))] as const),
      ]);
      const end = this.#addBlock("copy.done");
      const labels = new Map(
        [...own, [exit, end] as const].map(([old, made]) => [ir.blockValue(old), ir.blockValue(made)]),
      );
      const cloneBranch = (block: ir.Block) => {
        const last = ir.terminator(block);
        const operands = ir.operands(last).map((input) => labels.get(input) ?? valueIn(copy, input));
        this.#at(present(own.get(block)), last).copy(last, operands);
      };
      cloneBranch(head);
      for (const block of blocks) {
        const target = present(own.get(block));
        for (const value of ir.instructions(block).slice(0, -1)) {
          if (ir.calleeName(value) === COPY) copy.set(value, this.builder.i32(index));
          else if (ir.opcode(value) !== "phi") copy.set(value, this.#clone(target, value, copy));
          else
            copy.set(
              value,
              this.#clonePhi(target, value, copy, (old) => own.get(old)),
            );
        }
        cloneBranch(block);
      }
      for (const phi of ir.phis(exit)) values.get(phi)?.push(this.#clonePhi(end, phi, copy, (old) => own.get(old)));
      from = end;
    }
    this.#at(from, branch).jump(this.#blockFor(exit));
    return { from, values };
  }

  #emitRegion(head: ir.Block, region: Region): void {
    const result = this.#emitInTurn(this.#blockFor(head), head, region, this.#copies);
    this.#results.set(region.exit, [...(this.#results.get(region.exit) ?? []), result]);
    this.#apart.add(head);
  }

  #emitGuard(head: ir.Block, guard: Guard): void {
    const [branch, apart] = [ir.terminator(head), this.#addBlock("copies.apart")];
    const builder = this.#at(this.#blockFor(head), branch);
    const goesOn = this.#copies.map((copy) => {
      const condition = valueIn(copy, present(ir.branchCondition(branch)));
      return ir.successors(head)[0] === guard.onward ? condition : builder.not(condition);
    });
    const all = goesOn.reduce((a, b) => builder.binary("and", a, b));
    builder.branch(all, this.#blockFor(guard.onward), apart);
    // The same blocks are made again for the copies that go on together.
    const spare = this.#copies.map((copy) => new Map(copy));
    this.#emitInTurn(apart, head, guard, spare);
  }
}

export function interleaveCopies({ module, builder, kernel, layout }: GpuState): void {
  const marker = module.findFunction(COPY);
  if (!marker) return;
  const [across, down] = present(layout).copies;
  const variance = present(findVariance(kernel, ir.callsTo(marker)), "copies that can run together");
  const old = ir.blocks(kernel);
  new Interleaver(builder, variance, across * down).run();
  // Once another block comes first they are unreachable, and LLVM removes them.
  for (const block of old) ir.moveBlockInto(block, kernel);
}
