/**
 * Adds every check to the kernel, in one walk that has each value's place and shadow ready before its users.
 *
 * Guards split blocks. So that no phi has to change, each block's instructions move to new blocks in front of it, and
 * it keeps only its terminator. Instructions that were copied under a guard are replaced at the very end, so until then
 * every table is about the original values.
 */
import { Flow } from "../../../analysis/flow.js";
import * as ir from "../../../llvm/index.js";
import { present } from "../../../support/errors.js";
import { SYNCHRONISATION } from "../layout.js";
import { followsItems } from "../tables.js";
import { type Access, accessesOf, excuseGuesses } from "./accesses.js";
import { guardAccess, type Instruments } from "./guard-access.js";
import { variablesOf } from "./prepare.js";
import { Provenance } from "./provenance.js";
import { isUnsetMarker, Shadows } from "./shadows.js";
import { addSite, type CheckState, callRuntime, word } from "./state.js";
import { isDeviceBarrier, tellGathering, tellImage } from "./tell-builtins.js";
import { synchronisationOf, tellSynchronisation } from "./tell-races.js";
import { UnsetMemory } from "./unset-memory.js";

export function addChecks(state: CheckState): void {
  new Walk(state).run();
}

class Walk implements Instruments {
  readonly provenance: Provenance;
  readonly unset: UnsetMemory | undefined;
  racer: ir.Value | undefined;
  #item: ir.Value | undefined;
  #endSite: number | undefined;
  readonly #accesses: Map<ir.Instruction, Access[]>;
  readonly #replacements = new Map<ir.Instruction, ir.Value | undefined>();
  readonly #unfinished: ((() => void) | undefined)[] = [];

  constructor(readonly state: CheckState) {
    const { builder, kernel, objects, request } = state;
    const provenance = new Provenance(state);
    const all = ir.allInstructions(kernel);
    const objectsOf = (pointer: ir.Value) => provenance.originsOf(pointer).objects;
    this.provenance = provenance;
    this.#accesses = new Map(all.map((instruction) => [instruction, accessesOf(builder, instruction)]));
    if (request.wanted.races) {
      excuseGuesses(this.#accesses, objectsOf, (id) => objects[id]?.space === "private");
      const how = (instruction: ir.Instruction) => synchronisationOf(builder.context, instruction);
      state.releases =
        all.some((instruction) => how(instruction) & SYNCHRONISATION.writes) &&
        all.some((instruction) => how(instruction) & SYNCHRONISATION.releases || isDeviceBarrier(instruction));
    }
    const isTable = (id: number) => objects[id]?.space === "constant" && objects[id].parameter === undefined;
    const sources = all.filter((instruction) => {
      const pointer = ir.opcode(instruction) === "store" ? undefined : ir.accessedPointer(instruction);
      return pointer ? !objectsOf(pointer).every(isTable) : isUnsetMarker(instruction);
    });
    if (request.wanted.uninitialized) this.unset = new UnsetMemory(state, provenance, new Shadows(builder, sources));
  }

  run(): void {
    const { builder, kernel } = this.state;
    const { blocks } = new Flow(kernel);
    const heads = new Map(blocks.map((block) => [block, ir.appendBlock(kernel)]));
    const variables = variablesOf(kernel);
    for (const [block, head] of heads) {
      ir.moveBlockAfter(head, block);
      ir.moveBlockAfter(block, head);
      builder.atEnd(head);
      if (block === blocks[0]) this.#begin(variables);
      const end = ir.terminator(block);
      // Sites are placed by their neighbours where they have no line, so nothing moves until its turn.
      for (const instruction of ir.instructions(block)) {
        builder.locate(ir.nearestLocation(instruction));
        if (instruction === end) this.#visitEnd(end);
        else this.#visit(instruction);
      }
      builder.jump(block);
      for (const [index, next] of ir.successors(block).entries()) ir.setSuccessor(end, index, present(heads.get(next)));
    }
    for (const finish of this.#unfinished) finish?.();
    for (const [original, result] of this.#replacements) if (result) ir.replaceUses(original, result);
    for (const original of this.#replacements.keys()) ir.erase(original);
  }

  #begin(variables: ir.Instruction[]): void {
    const { builder, kernel, request } = this.state;
    for (const variable of variables) builder.move(variable);
    this.unset?.declareTwins();
    if (request.wanted.quick) {
      const [runs, skips] = [ir.appendBlock(kernel), ir.appendBlock(kernel)];
      builder.branch(callRuntime(builder, "is_first_or_last", [], builder.context.i1), runs, skips);
      builder.atEnd(skips).ret();
      builder.atEnd(runs);
    }
    this.state.position = callRuntime(builder, "own_position", [], builder.context.i64);
    if (followsItems(request.wanted)) this.#item = callRuntime(builder, "enter", [], builder.context.i64);
    if (request.wanted.races) this.racer = this.#item;
    this.provenance.begin();
    this.unset?.begin();
  }

  #visit(instruction: ir.Instruction): void {
    const { state, provenance, unset } = this;
    const { builder } = state;
    const accesses = present(this.#accesses.get(instruction));
    const isChecked =
      accesses.length > 0 && accesses.every(({ pointer }) => provenance.originsOf(pointer).objects.length);
    const synchronise = () => {
      const how = state.releases ? synchronisationOf(builder.context, instruction) : 0;
      if (how) tellSynchronisation(builder, present(this.racer), how, ir.accessedPointer(instruction));
    };
    if (isChecked) this.#replacements.set(instruction, guardAccess(this, instruction, accesses, synchronise));
    else if (isUnsetMarker(instruction)) this.#replacements.set(instruction, ir.zero(ir.typeOf(instruction)));
    else {
      builder.move(instruction);
      synchronise();
      if (ir.opcode(instruction) === "store") this.#visitPrinted(instruction);
      if (ir.opcode(instruction) === "call") {
        tellImage(this, instruction);
        unset?.afterCall(instruction);
        if (this.#item) tellGathering(state, instruction, this.#item);
      }
    }
    if (ir.isPointer(ir.typeOf(instruction))) this.#unfinished.push(provenance.follow(instruction));
    if (!ir.accessedPointer(instruction)) this.#unfinished.push(unset?.shadows.follow(instruction));
  }

  /** The only stores to the built-ins' own memory are printf's. */
  #visitPrinted(store: ir.Instruction): void {
    this.unset?.demand(ir.operand(store, 0), store, "output");
  }

  #visitEnd(end: ir.Instruction): void {
    const code = ir.opcode(end);
    const condition = code === "switch" ? ir.operand(end, 0) : ir.branchCondition(end);
    if (condition) this.unset?.demand(condition, end, "branch");
    if (code !== "ret" || !this.#item) return;
    this.#endSite ??= addSite(this.state, end, { action: "end" });
    callRuntime(this.state.builder, "leave", [word(this.#endSite), this.#item]);
  }
}
