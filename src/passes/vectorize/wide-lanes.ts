/** For the passes that build some of a function's instructions again, in lanes of a wider integer. */
import * as ir from "../../llvm/index.js";
import { entryOf } from "../../support/maps.js";

export class WideLanes {
  readonly #wide = new Map<ir.Value, ir.Value>();

  constructor(
    private readonly builder: ir.Builder,
    private readonly func: ir.Func,
    private readonly element: ir.Type,
    private readonly extension: "sext" | "zext",
  ) {}

  typeOf(value: ir.Value): ir.Type {
    return ir.typeLike(ir.typeOf(value), this.element);
  }

  /** What was built in a value's place, or else its extension. It may move the builder. */
  of(value: ir.Value): ir.Value {
    const { builder } = this;
    return entryOf(this.#wide, value, () => {
      // Even a constant takes an instruction, if it is made from an address.
      if (ir.isInstruction(value)) builder.after(value);
      else builder.atStart(this.func);
      return builder.cast(this.extension, value, this.typeOf(value));
    });
  }

  /** Each of `originals` comes after its operands, unless it is a phi. `build` is for the others. */
  rebuild(originals: ReadonlySet<ir.Instruction>, build: (original: ir.Instruction) => ir.Value): void {
    const isPhi = (value: ir.Value) => ir.opcode(value) === "phi";
    for (const each of originals)
      this.#wide.set(each, isPhi(each) ? this.builder.before(each).phi(this.typeOf(each)) : build(each));
    for (const phi of [...originals].filter(isPhi))
      for (const { value, block } of ir.incoming(phi)) ir.addIncoming(this.of(phi), this.of(value), block);
  }
}
