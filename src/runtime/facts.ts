/** The facts that code can be specialised on: how each is read from a launch, and stated to the compiler. */
import { COMPACT_LIMIT, type LaunchFacts, SMALL_TABLE_BYTES } from "../opencl/artifact.js";
import { IMAGE_FIELDS, type ImageDescriptor, imageFieldOffset } from "../opencl/image.js";
import type { DataType, KernelSignature, Parameter, ScalarName } from "../opencl/signature.js";
import { present } from "../support/errors.js";
import type { Launch } from "./launch.js";

/** Two launches agree on a fact if its values are `===`. */
export type FactValue = number | bigint | boolean | string;

export interface Fact {
  read(launch: Launch): FactValue;
  state(facts: LaunchFacts, launch: Launch): void;
}

const INTEGER_READERS: Partial<Record<ScalarName, (view: DataView, offset: number) => number | bigint>> = {
  char: (view, offset) => view.getInt8(offset),
  uchar: (view, offset) => view.getUint8(offset),
  short: (view, offset) => view.getInt16(offset, true),
  ushort: (view, offset) => view.getUint16(offset, true),
  int: (view, offset) => view.getInt32(offset, true),
  uint: (view, offset) => view.getUint32(offset, true),
  long: (view, offset) => view.getBigInt64(offset, true),
  ulong: (view, offset) => view.getBigUint64(offset, true),
};

export function isCompact({ geometry: { global, offset }, arguments: block, reachableBytes = 0 }: Launch): boolean {
  if (reachableBytes >= COMPACT_LIMIT) return false;
  for (const { extent } of block.slots) if (extent.bytes >= COMPACT_LIMIT) return false;
  return Math.max(global[0] + offset[0], global[1] + offset[1], global[2] + offset[2]) < COMPACT_LIMIT;
}

function isDisjoint({ arguments: { slots }, reachableBytes }: Launch): boolean {
  if (reachableBytes) return false;
  for (const { parameter, extent: written } of slots) {
    if (parameter.kind !== "buffer" || !parameter.written) continue;
    for (const { parameter: other, extent } of slots) {
      if (other === parameter || other.kind !== "buffer") continue;
      if (written.start < extent.start + extent.bytes && extent.start < written.start + written.bytes) return false;
    }
  }
  return true;
}

export function launchFact<Name extends keyof LaunchFacts>(
  name: Name,
  value: (launch: Launch) => LaunchFacts[Name],
  read: Fact["read"],
): Fact {
  return {
    read,
    state(facts, launch) {
      facts[name] = value(launch);
    },
  };
}

const dimensionsOf = ({ geometry }: Launch) => geometry.dimensions;
export const hasEvenGroups = ({ geometry: { global, local } }: Launch) =>
  global[0] % local[0] === 0 && global[1] % local[1] === 0 && global[2] % local[2] === 0;

const LAUNCH_FACTS: Fact[] = [
  launchFact("evenGroups", hasEvenGroups, hasEvenGroups),
  launchFact("dimensions", dimensionsOf, dimensionsOf),
  launchFact("disjoint", isDisjoint, isDisjoint),
  ...(["global", "local", "offset"] as const).map((name) =>
    launchFact(
      name,
      ({ geometry }) => geometry[name],
      ({ geometry }) => geometry.keys[name],
    ),
  ),
];

function imageFact({ offset }: Parameter, index: number, names: readonly (keyof ImageDescriptor)[]): Fact {
  const offsets = names.map((name) => offset + imageFieldOffset(IMAGE_FIELDS.indexOf(name)));
  const values = (launch: Launch) => offsets.map((at) => launch.arguments.view.getInt32(at, true));
  return {
    read: (launch) => values(launch).join(),
    state(facts, launch) {
      const fields = Object.fromEntries(values(launch).map((value, field) => [names[field], value]));
      facts.images = { ...facts.images, [index]: { ...facts.images?.[index], ...fields } };
    },
  };
}

function formatFacts(parameter: Parameter, index: number): Fact[] {
  if (parameter.kind === "buffer" && parameter.image) return [imageFact(parameter, index, ["format"])];
  if (parameter.kind !== "sampler") return [];
  const read = (launch: Launch) => launch.arguments.view.getInt32(parameter.offset, true);
  const state: Fact["state"] = (facts, launch) => {
    facts.samplers = { ...facts.samplers, [index]: read(launch) };
  };
  return [{ read, state }];
}

interface Member {
  offset: number;
  size: number;
  scalar: ScalarName;
}

/** The scalars of a type, unless it has an array or a union: to state a part of those, a kernel would have to copy them. */
function membersOf(type: DataType, offset: number): Member[] | undefined {
  if (type.kind === "scalar") return [{ offset, size: type.size, scalar: type.scalar }];
  if (type.kind === "vector") {
    const size = type.size / (type.lanes === 3 ? 4 : type.lanes);
    return Array.from({ length: type.lanes }, (_, lane) => ({
      offset: offset + lane * size,
      size,
      scalar: type.scalar,
    }));
  }
  if (type.kind !== "struct") return undefined;
  const fields = type.fields.map((field) => membersOf(field.type, offset + field.offset));
  return fields.includes(undefined) ? undefined : fields.flatMap((members) => members ?? []);
}

function memberFacts(parameter: Parameter, type: DataType, index: number): Fact[] {
  return (membersOf(type, 0) ?? []).flatMap(({ offset, size, scalar }) => {
    const reader = INTEGER_READERS[scalar];
    if (!reader) return [];
    const read = (launch: Launch) => reader(launch.arguments.view, parameter.offset + offset);
    const state: Fact["state"] = (facts, launch) => {
      const member = { offset, size, value: BigInt(read(launch)) };
      facts.members = { ...facts.members, [index]: [...(facts.members?.[index] ?? []), member] };
    };
    return [{ read, state }];
  });
}

function parameterFacts(parameter: Parameter, index: number): Fact[] {
  if (parameter.kind === "buffer" && parameter.image) return [imageFact(parameter, index, IMAGE_FIELDS.slice(1))];
  if (parameter.kind === "buffer" && !parameter.written) {
    const read = (launch: Launch) => {
      const { start, bytes } = present(launch.arguments.slots[index]).extent;
      if (bytes > SMALL_TABLE_BYTES) return 0;
      // A pointer into the middle of an allocation is not the start of a table.
      return Number(launch.arguments.view.getBigUint64(parameter.offset, true)) === start ? bytes : 0;
    };
    const state: Fact["state"] = (facts, launch) => {
      if (read(launch) > 0) facts.tableBytes = { ...facts.tableBytes, [index]: read(launch) };
    };
    return [{ read, state }];
  }
  if (parameter.kind === "local") {
    const read = (launch: Launch) => present(launch.arguments.slots[index]).extent.bytes;
    const state: Fact["state"] = (facts, launch) => {
      facts.localBytes = { ...facts.localBytes, [index]: read(launch) };
    };
    return [{ read, state }];
  }
  if (parameter.kind === "value" && parameter.type.kind !== "scalar")
    return memberFacts(parameter, parameter.type, index);
  const reader =
    parameter.kind === "value" && parameter.type.kind === "scalar" && INTEGER_READERS[parameter.type.scalar];
  if (!reader) return [];
  const read = (launch: Launch) => reader(launch.arguments.view, parameter.offset);
  const state: Fact["state"] = (facts, launch) => {
    facts.integers = { ...facts.integers, [index]: BigInt(read(launch)) };
  };
  return [{ read, state }];
}

const hasSingleItems = ({ geometry: { local } }: Launch) => local[0] * local[1] * local[2] === 1;

/** Programs often ask a CPU for groups of one work-item, which would leave all other lanes idle. */
const SINGLE_ITEMS: Fact = {
  read: hasSingleItems,
  state(facts, launch) {
    if (hasSingleItems(launch)) facts.local = [1, 1, 1];
  },
};

/**
 * What every tier states, as one fact: `compact`, groups of one, and the images' formats and the samplers. Code that served every
 * format and sampler would be slow both to make and to run.
 */
export function basicFactOf(kernel: KernelSignature): Fact {
  const compact = launchFact("compact", isCompact, isCompact);
  const formats = kernel.parameters.flatMap(formatFacts);
  const parts = [compact, ...(kernel.observesGroups ? [SINGLE_ITEMS] : []), ...formats];
  const readFlags = (launch: Launch) =>
    Number(isCompact(launch)) + 2 * Number(kernel.observesGroups && hasSingleItems(launch));
  return {
    read: formats.length === 0 ? readFlags : (launch) => parts.map((part) => part.read(launch)).join(),
    state(facts, launch) {
      for (const part of parts) part.state(facts, launch);
    },
  };
}

/** What only the tuned tier states. */
export function factsOf(kernel: KernelSignature): Fact[] {
  return [...LAUNCH_FACTS, ...kernel.parameters.flatMap(parameterFacts)];
}

/** The value of a fact on which the members of a series differ. Code for such a series assumes nothing of it. */
const MIXED = "mixed";

/** The fact, for a kernel whose launches may be series. */
export function overSeries(fact: Fact): Fact {
  const read = (launch: Launch) => {
    const value = fact.read(launch);
    for (const member of launch.series ?? []) if (fact.read(member) !== value) return MIXED;
    return value;
  };
  return { read, state: (facts, launch) => (read(launch) === MIXED ? undefined : fact.state(facts, launch)) };
}
