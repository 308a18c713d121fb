/**
 * Keeps vectors of chars and shorts in 32-bit lanes, where that spares packing them:
 *
 *   zext(select(%mask, trunc(%x), 0))   ->   select(%mask, %x, 0) & 255
 *
 * They take one register either way. But before AVX-512, to truncate a vector or a mask takes several shuffles. A lane's
 * upper bits may be anything, until an instruction reads them. instcombine must not run again.
 */
import { Flow } from "../../analysis/flow.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import type { KernelState } from "../kernel-state.js";
import { WideLanes } from "./wide-lanes.js";

/** What an operation needs in its operands' upper bits. */
type Upper = "any" | "zeros" | "signs";

// biome-ignore format: a table
const NEEDS: Partial<Record<string, Upper>> = {
  add: "any", sub: "any", mul: "any", and: "any", or: "any", xor: "any", shl: "any",
  select: "any", phi: "any", freeze: "any", trunc: "any", fptoui: "any", fptosi: "any",
  lshr: "zeros", zext: "zeros", uitofp: "zeros", umin: "zeros", umax: "zeros", "usub.sat": "zeros", icmp: "zeros",
  ashr: "signs", sext: "signs", sitofp: "signs", smin: "signs", smax: "signs", abs: "signs",
};

/** In instructions: what it takes to truncate a vector, to extend one, and to change the width of a mask. */
const COST = { packing: 3, unpacking: 0.5, mask: 1.5 };

const kindOf = (value: ir.Value) => ir.intrinsicName(value) ?? ir.opcode(value);

export function widenNarrow({ module, builder, cpu }: KernelState): void {
  const isNarrow = (value: ir.Value) => {
    const type = ir.typeOf(value);
    const fits = ir.isVector(type) && ir.laneCount(type) >= 4 && 4 * ir.laneCount(type) <= cpu.vectorBytes;
    return fits && ir.isInteger(ir.elementType(type)) && [8, 16].includes(ir.bitsOf(ir.elementType(type)));
  };
  const narrowInputs = (value: ir.Value) => ir.operands(value).filter(isNarrow);
  const isMember = (value: ir.Value) =>
    ir.isVector(ir.typeOf(value)) && NEEDS[kindOf(value)] && (isNarrow(value) || narrowInputs(value).length > 0);

  for (const func of module.functions().filter((func) => !ir.isDeclaration(func))) {
    const members = new Set<ir.Value>(new Flow(func).blocks.flatMap(ir.instructions).filter(isMember));
    const neighbours = (value: ir.Value) =>
      [...narrowInputs(value), ...(isNarrow(value) ? ir.users(value) : [])].filter((each) => members.has(each));
    const gain = (value: ir.Value) => {
      const [kind, isInside] = [kindOf(value), narrowInputs(value).length > 0];
      const sources = narrowInputs(value).filter((input) => ir.isInstruction(input) && !members.has(input));
      const leaves = isNarrow(value) && ir.users(value).some((user) => !members.has(user));
      const packs = !isInside && ["trunc", "fptoui", "fptosi"].includes(kind);
      const spared = ["select", "icmp"].includes(kind) ? COST.mask : isNarrow(value) ? 0 : COST.unpacking;
      return spared + COST.packing * (Number(packs) - Number(leaves)) - COST.unpacking * sources.length;
    };
    const [seen, chosen] = [new Set<ir.Value>(), new Set<ir.Value>()];
    for (const start of members) {
      if (seen.has(start)) continue;
      const web = new Set([start]);
      for (const value of web) for (const other of neighbours(value)) web.add(other);
      for (const value of web) seen.add(value);
      if ([...web].reduce((total, value) => total + gain(value), 0) > 0) for (const value of web) chosen.add(value);
    }
    const inOrder = [...members].filter((value) => chosen.has(value)).filter(ir.isInstruction);
    rewrite(builder, new WideLanes(builder, func, builder.context.i32, "zext"), new Set(inOrder), isNarrow);
  }
}

function rewrite(
  builder: ir.Builder,
  wide: WideLanes,
  members: Set<ir.Instruction>,
  isNarrow: (value: ir.Value) => boolean,
): void {
  const isMember = (value: ir.Value) => members.has(value as ir.Instruction);
  const fill = (value: ir.Value, upper: Upper) => {
    const [lanes, bits] = [wide.of(value), BigInt(ir.bitsOf(ir.elementType(ir.typeOf(value))))];
    if (upper === "any") return lanes;
    if (upper === "zeros") return builder.binary("and", lanes, (1n << bits) - 1n);
    return builder.binary("ashr", builder.binary("shl", lanes, 32n - bits), 32n - bits);
  };

  const build = (member: ir.Instruction): ir.Value => {
    const [code, kind] = [ir.opcode(member), kindOf(member)];
    const type = isNarrow(member) ? wide.typeOf(member) : ir.typeOf(member);
    const inputs = code === "call" ? ir.callArguments(member) : ir.operands(member);
    for (const input of inputs.filter(isNarrow)) wide.of(input);
    builder.before(member);
    const upper = code === "icmp" && ir.intPredicate(member).startsWith("s") ? "signs" : present(NEEDS[kind]);
    const values = inputs.map((input, index) => {
      if (isNarrow(input)) return fill(input, index === 1 && ["shl", "ashr"].includes(code) ? "zeros" : upper);
      // A truncation's input stands in for it, so that must not be one of those that go.
      return isMember(input) ? wide.of(input) : input;
    });
    const [a, b, c] = values as [ir.Value, ir.Value, ir.Value];
    if (ir.isBinary(code)) return builder.binary(code, a, b);
    if (code === "call") return builder.intrinsic(kind, values);
    if (code === "select") return builder.select(a, b, c);
    if (code === "freeze") return builder.freeze(a);
    // Where the upper bits are zeros, signed instructions serve, and x86 has only those.
    if (code === "icmp") return builder.icmp(ir.intPredicate(member).replace("u", "s") as ir.IntPredicate, a, b);
    if (code === "uitofp" || code === "sitofp") return builder.cast("sitofp", a, type);
    if (code === "fptoui" || code === "fptosi") return builder.cast("fptosi", a, type);
    return builder.resize(a, type, code === "sext" ? "sext" : "zext");
  };

  wide.rebuild(members, build);
  for (const member of [...members].filter((member) => !isNarrow(member) || !ir.users(member).every(isMember)))
    ir.replaceUses(member, builder.after(member).cast("trunc", wide.of(member), ir.typeOf(member)));
  for (const member of members) ir.replace(member, ir.poison(ir.typeOf(member)));
}
