/** The basic blocks of a program as the front end made them, before any optimiser has moved their code. */
import { CallGraph } from "../../analysis/call-graph.js";
import * as ir from "../../llvm/index.js";
import type { SourceLocation } from "../../opencl/signature.js";
import { present } from "../../support/errors.js";

export interface SourceBlock {
  id: number;
  function: string;
  /** Clang's name for it, such as `for.body`. */
  name: string;
  successors: number[];
  /** Whether the kernel can reach it. */
  isReachable: boolean;
  /** Where its statements stand. */
  locations: SourceLocation[];
  /** Where its closing jump stands, which clang often puts on a line that belongs to another block. */
  jump?: SourceLocation;
}

/** A block's id is its index here. Built-ins have no line tables, and count as part of the block that calls them. */
export function sourceBlocksOf(module: ir.Module): ir.Block[] {
  return module.functions().filter(ir.subprogramOf).flatMap(ir.blocks);
}

function placeOf(instruction: ir.Instruction): SourceLocation | undefined {
  const location = ir.realLocationOf(instruction);
  return location && ir.describeLocation(location);
}

function isJump(instruction: ir.Instruction): boolean {
  return ir.opcode(instruction) === "br" && !ir.branchCondition(instruction);
}

export function surveyBlocks(bitcode: Uint8Array, kernel: string): SourceBlock[] {
  using context = new ir.Context();
  using module = context.parse(bitcode);
  const reached = new CallGraph().reachedFrom(present(module.findFunction(kernel)));
  const ids = new Map(sourceBlocksOf(module).map((block, id) => [block, id]));
  return [...ids].map(([block, id]) => {
    const func = ir.functionOf(block);
    const statements = ir
      .instructions(block)
      .filter((instruction) => !isJump(instruction) && !ir.intrinsicName(instruction)?.startsWith("lifetime"));
    const declaration = block === ir.entryBlock(func) ? [ir.describeLocation(present(ir.functionLocation(func)))] : [];
    return {
      id,
      function: ir.nameOf(func),
      name: ir.blockName(block) || `block${id}`,
      successors: [...new Set(ir.successors(block))].map((successor) => present(ids.get(successor))),
      isReachable: reached.has(func),
      locations: [...declaration, ...statements.flatMap((instruction) => placeOf(instruction) ?? [])],
      jump: placeOf(ir.terminator(block)),
    };
  });
}
