/** Builds the sum of an address's terms. */
import type { Term } from "../../analysis/addresses.js";
import * as ir from "../../llvm/index.js";

export function buildSum(builder: ir.Builder, terms: readonly Term[], type: ir.Type): ir.Value {
  const [first = ir.zero(type), ...rest] = terms.map(({ value, factor }) => {
    const resized = builder.resize(value, type, "sext");
    return factor === 1n ? resized : builder.binary("mul", resized, factor);
  });
  return rest.reduce((total, term) => builder.binary("add", total, term), first);
}
