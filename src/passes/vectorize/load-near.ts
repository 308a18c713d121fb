/**
 * Serves loads whose addresses are likely to lie close together from two registers, in place of a gather:
 *
 *   a[(int)(x * scale)]   ->   if (all lanes are within 128 bytes of the lower end lane) permute(two loads) else gather
 *
 * The two loads may go past what the lanes want, and past the buffer, but not into another page.
 */
import type { AccessGroup } from "../../analysis/access-groups.js";
import type { Shapes } from "../../analysis/shapes.js";
import { isSmooth } from "../../analysis/smooth-addresses.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import type { Cpu } from "../kernel-state.js";
import { pickSmall, pickWords, REGISTER_BYTES, suitsRegisters } from "./look-up.js";
import { anyLane, asInteger, restrict } from "./mask.js";
import { crossesPage } from "./row-loads.js";
import type { IndexedSite, Sites } from "./sites.js";
import type { Widener } from "./widener.js";

const WINDOW_BYTES = 2 * REGISTER_BYTES;
const MOST_MEMBERS = 8;

export function loadsNear(module: ir.Module, cpu: Cpu, shapes: Shapes, group: AccessGroup): boolean {
  const { kind, members, pointer, type } = group;
  const size = module.sizeOf(type);
  const { terms, scale, bits } = shapes.address(pointer);
  const isAligned = terms.every(({ factor }) => (factor * scale) % BigInt(size) === 0n);
  const isShort = present(members.at(-1)).offset < MOST_MEMBERS * size;
  const suits = kind === "load" && bits === 32 && isAligned && isShort && !ir.isPointer(type);
  return suits && suitsRegisters(cpu, shapes.block, size) && isSmooth(shapes, pointer);
}

export function loadNear(
  widener: Widener,
  sites: Sites,
  { members, type }: AccessGroup,
  site: IndexedSite,
  running: ir.Value,
  otherwise: () => ir.Value[],
): ir.Value[] {
  const { builder, block } = widener;
  const index = builder.freeze(site.index);
  const ends = [0, block.lanes - 1];
  const least = builder.intrinsic(
    "smin",
    ends.map((lane) => builder.extractElement(index, builder.i32(lane))),
  );
  const start = sites.at(site, least);
  const steps = builder.binary("sub", index, builder.splat(least, block.lanes));
  const room = BigInt(WINDOW_BYTES - builder.module.sizeOf(type) - present(members.at(-1)).offset);
  const strays = anyLane(builder, restrict(builder, running, builder.icmp("ugt", steps, room / site.unit)));
  // Only a running lane's address is known to be in a page that exists.
  const endBits = BigInt(ends.reduce((bits, lane) => bits + 2 ** lane, 0));
  const endIdles = builder.icmp("ne", builder.binary("and", asInteger(builder, running), endBits), endBits);
  const fails = [endIdles, crossesPage(builder, start, WINDOW_BYTES)].reduce(
    (a, b) => builder.binary("or", a, b),
    strays,
  );

  const fromWindow = () => {
    const words = widener.wideType(builder.context.i32);
    const [low, high] = [0, REGISTER_BYTES].map((at) => builder.load(words, builder.offset(start, BigInt(at)), 1));
    return members.map((member) => {
      const offset = builder.binary("add", builder.binary("mul", steps, site.unit), BigInt(member.offset));
      return pickSmall(widener, pickWords(builder, present(low), present(high), offset), offset, type);
    });
  };
  return ir.buildChoice(builder, builder.not(fails), fromWindow, otherwise, true);
}
