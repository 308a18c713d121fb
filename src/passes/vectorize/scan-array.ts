/**
 * Reaches into a short private array, at an index that differs among work-items, by going through all its elements:
 *
 *   x = a[i]   ->   x = i == 0 ? a[0] : i == 1 ? a[1] : ...
 *
 * The items' copies are interleaved, so each element is one vector, and a few of those cost less than a gather.
 */
import type { AccessGroup } from "../../analysis/access-groups.js";
import { gcd } from "../../analysis/intervals.js";
import type { Shapes } from "../../analysis/shapes.js";
import * as ir from "../../llvm/index.js";
import { present } from "../../support/errors.js";
import { buildSum } from "./build-sum.js";
import { restrict } from "./mask.js";
import type { Sites } from "./sites.js";
import type { Part, Widener } from "./widener.js";

const LONGEST = { load: 24, store: 12 };

/** The length of the array, if an access is best made this way. */
export function scannedLength(shapes: Shapes, { kind, pointer, members }: AccessGroup): number | undefined {
  const { root } = shapes.subject.addresses.of(pointer);
  const array = shapes.subject.arrays.get(root);
  if (!array?.interleaved || ir.opcode(root) !== "alloca" || members.length > 1) return undefined;
  const length = Math.floor(array.bytes / array.stride);
  const work = length * Math.max(1, array.stride / 4);
  return shapes.of(pointer).lane === undefined && length > 0 && work <= LONGEST[kind] ? length : undefined;
}

/** Stores `stored` if there is one, and else gives what is loaded. */
export function scanArray(
  widener: Widener,
  sites: Sites,
  group: AccessGroup,
  { part, running, stored }: { part: Part; running: ir.Value; stored: ir.Value | undefined },
): ir.Value[] {
  const { builder, shapes, block } = widener;
  const { root, terms, scale, constant } = shapes.subject.addresses.of(group.pointer);
  const [size, type] = [BigInt(builder.module.sizeOf(group.type)), widener.wideType(group.type)];
  // A sum of bytes may wrap, so its terms cannot be divided by the size one by one.
  const unit = gcd(scale, size);
  const perElement = size / unit;
  const steps = terms.map(({ value, factor }) => ({
    value: widener.vector(value, part),
    factor: (factor * scale) / unit,
  }));
  const index = builder.binary("add", buildSum(builder, steps, widener.wideType(builder.context.i32)), constant / unit);
  const first = builder.offset(sites.scalar(root, part.row), size * BigInt(part.vector * block.lanes));
  const elements = Array.from({ length: present(scannedLength(shapes, group)) }, (_, element) => {
    const pointer = builder.offset(first, size * BigInt(element * block.lanes * block.vectors * block.rows));
    return { pointer, value: builder.load(type, pointer, 1) as ir.Value };
  });
  if (stored) {
    for (const [element, { pointer, value }] of elements.entries()) {
      const isHit = restrict(builder, running, builder.icmp("eq", index, BigInt(element) * perElement));
      builder.store(builder.select(isHit, stored, value), pointer, 1);
    }
    return [];
  }
  // Each bit of the index halves the choice.
  let values = elements.map(({ value }) => value);
  for (let bit = perElement; values.length > 1; bit *= 2n) {
    const isSet = builder.icmp("ne", builder.binary("and", index, bit), 0n);
    values = values.flatMap((even, at, all) =>
      at % 2 === 0 ? [builder.select(isSet, all[at + 1] ?? even, even)] : [],
    );
  }
  return values;
}
