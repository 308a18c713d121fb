/** Changes to the control-flow graph that LLVM's C API lacks: splitting blocks and editing phis. */
import type { Block, Instruction } from "./api.js";
import type { Builder } from "./builder.js";
import {
  appendBlock,
  blockValue,
  collect,
  firstOrdinary,
  functionOf,
  moveBlockAfter,
  phis,
  successors,
} from "./functions.js";
import { addIncoming, blockOf, type Incoming, incoming, next, opcode, replace } from "./instructions.js";
import { nearestLocation } from "./locations.js";
import { nameOf, replaceUses, typeOf } from "./values.js";

/** Changes or drops the entries of a block's phis. The C API cannot edit one, so handles to them go stale. */
export function editPhis(builder: Builder, block: Block, edit: (entry: Incoming) => Incoming | undefined): void {
  for (const phi of phis(block)) {
    const edited = builder.before(phi).phi(typeOf(phi), nameOf(phi));
    for (const entry of incoming(phi).map(edit)) if (entry) addIncoming(edited, entry.value, entry.block);
    replace(phi, edited);
  }
}

/**
 * Makes the phis of a block's successors name an empty block in its place, and keeps handles to them good. Only replacing
 * the block does that. The way back restores the branches to it and nothing else, since the empty one has no successors.
 */
function renameInPhis(builder: Builder, block: Block, empty: Block): void {
  // A block that is its own successor leads to the empty one meanwhile, so its phis must wait there.
  const own = successors(block).includes(block) ? phis(block) : [];
  for (const phi of own) builder.atEnd(empty).move(phi);
  replaceUses(blockValue(block), blockValue(empty));
  replaceUses(blockValue(empty), blockValue(block));
  for (const phi of own) builder.before(firstOrdinary(block)).move(phi);
}

/**
 * Moves an instruction and all after it but allocas to a new block, which is returned. The old block is left without a terminator,
 * and the builder at its end.
 */
export function splitBefore(builder: Builder, instruction: Instruction, name = ""): Block {
  const head = blockOf(instruction);
  const location = nearestLocation(instruction);
  const tail = appendBlock(functionOf(head), name);
  moveBlockAfter(tail, head);
  renameInPhis(builder, head, tail);
  const rest = collect(instruction, next);
  builder.atEnd(tail, location);
  // An alloca is a fixed part of the frame only while it stays in the entry block.
  for (const moved of rest) if (opcode(moved) !== "alloca") builder.move(moved);
  builder.atEnd(head, location);
  return tail;
}
