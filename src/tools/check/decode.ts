/** Turns the records that a checked launch leaves into findings, in the source's own terms. */
import { present } from "../../support/errors.js";
import { count } from "../../support/terminal.js";
import type { Sources } from "../sources.js";
import type { Finding, Side, WorkItem } from "./finding.js";
import type { LaunchState, LiveObject } from "./launch-state.js";
import { EVENTS, FINDING, MOST_OBJECTS, MOST_SITES, ORIGIN } from "./layout.js";
import { type Frame, LOOSE_OBJECT, NULL_OBJECT, type Site } from "./tables.js";

interface Occurrence {
  event: (typeof EVENTS)[number];
  site: Site;
  otherSite: Site;
  count: number;
  item: WorkItem;
  otherItem: WorkItem;
  id: number;
  object: LiveObject;
  details: [bigint, bigint];
}

/** What an event is, and for its other side, what that did. */
type Verdict = Pick<Finding, "kind" | "message" | "variable" | "hint"> & {
  /** Whether the other side comes first. */
  isSwapped?: boolean;
  other?: { message: string; site: Site; item?: WorkItem };
};

function variableAt({ name, space, bytes, elementBytes }: LiveObject, offset: number): Finding["variable"] {
  return {
    name,
    space,
    index: Math.floor(offset / elementBytes),
    length: Math.floor(bytes / elementBytes),
    offset,
    bytes,
  };
}

/** `tile[3][16]`, or for a place within an element, `byte 4 of items[2]`. */
function spell({ name, lengths, elementBytes }: LiveObject, offset: number): string {
  if (lengths?.length === 0) return offset === 0 ? name : `byte ${offset} of ${name}`;
  let index = Math.floor(offset / elementBytes);
  const within = offset - index * elementBytes;
  let subscripts = "";
  for (const length of lengths?.slice(1).reverse() ?? []) {
    subscripts = `[${index % length}]${subscripts}`;
    index = Math.trunc(index / length);
  }
  return `${within ? `byte ${within} of ` : ""}${name}[${index}]${subscripts}`;
}

function sizeOf({ name, space, lengths, bytes, elementBytes }: LiveObject): string {
  if (lengths?.length === 0) return `${name} has ${count(bytes, "byte")} of ${space} memory`;
  const elements =
    lengths && lengths.length > 1
      ? `${lengths.join(" x ")} elements`
      : count(Math.floor(bytes / elementBytes), "element");
  return `${name} has ${elements} (${count(bytes, "byte")} of ${space} memory)`;
}

function actionOf({ action, scope, isAsync }: Site): string {
  const verb = action === "update" ? "update" : action === "write" ? "write" : "read";
  return `${isAsync ? "async copy's " : scope && scope !== "plain" ? "atomic " : ""}${verb}`;
}

function judgeAccess({ site, id, object, details }: Occurrence): Verdict {
  const [offset, bytes] = [Number(BigInt.asIntN(64, details[0])), Number(details[1])];
  const action = `${actionOf(site)} of ${count(bytes, "byte")}`;
  if (id === NULL_OBJECT) return { kind: "null-pointer", message: `${action} through a null pointer` };
  if (id === LOOSE_OBJECT) {
    return {
      kind: "out-of-bounds",
      message: `${action} at address 0x${details[0].toString(16)}, which is in no buffer or variable`,
    };
  }
  const [variable, at] = [variableAt(object, offset), `${action} at ${spell(object, offset)}`];
  if (object.space !== "local" && object.parameter !== undefined && object.start === 0) {
    return { kind: "null-pointer", message: `${at}, but ${object.name} is null or empty`, variable };
  }
  if (offset < 0 || offset + bytes > object.bytes) {
    return { kind: "out-of-bounds", message: `${at} is out of bounds: ${sizeOf(object)}`, variable };
  }
  if (offset % (site.alignment ?? 1) !== 0) {
    return { kind: "misaligned", message: `${at} is not aligned to ${site.alignment} bytes`, variable };
  }
  const kind = object.access === "write_only" ? "write-only" : "read-only";
  return { kind, message: `${at}, but ${object.name} is ${kind}`, variable };
}

function judgeCoordinates({ site, object: { name, imageSize = [] }, details }: Occurrence): Verdict {
  const coordinates = [...new Float32Array(BigUint64Array.from(details).buffer, 0, imageSize.length)];
  const at = coordinates.map((value) => Number(value.toPrecision(7))).join(", ");
  const message = `${actionOf(site)} at (${at}) is outside the image ${name}, of ${imageSize.join(" x ")} pixels`;
  return { kind: "image-coordinates", message };
}

const UNSET_USES: Partial<Record<Site["action"], string>> = {
  branch: "a branch depends on an uninitialised value",
  address: "an address depends on an uninitialised value",
  output: "an uninitialised value is printed",
};

const originSite = ({ details }: Occurrence, { code }: LaunchState) => code.sites[Number(details[0] >> ORIGIN.site)];

function judgeUnset(occurrence: Occurrence, state: LaunchState): Verdict {
  const { site, details } = occurrence;
  const verb = site.action === "update" ? "goes into an atomic update of" : "is written to";
  const verdict: Verdict = {
    kind: "uninitialized",
    message:
      UNSET_USES[site.action] ?? `an uninitialised value ${verb} ${site.name ? `"${site.name}"` : "global memory"}`,
  };
  const from = originSite(occurrence, state);
  if (!from?.stack[0]) return verdict;
  if (from.action === "declare") {
    return {
      ...verdict,
      other: { site: from, message: `it comes from ${from.name}, which has not been given a value` },
    };
  }
  const object = present(state.objects[Number(details[0] >> ORIGIN.object) % MOST_OBJECTS]);
  const offset = Number(BigInt.asUintN(Number(ORIGIN.object), details[0]));
  const message = `it comes from ${spell(object, offset)}, which holds no value when it is read here`;
  return { ...verdict, variable: variableAt(object, offset), other: { site: from, message } };
}

/** The side that writes comes first. */
function judgeRace(occurrence: Occurrence): Verdict {
  const { object, details, site, otherSite, item, otherItem } = occurrence;
  const isSwapped = site.action === "read";
  const [first, second] = isSwapped ? [otherSite, site] : [site, otherSite];
  const offset = Number(details[0]);
  const sameGroup = `${item.group}` === `${otherItem.group}`;
  const isAtomic = [site, otherSite].every(({ scope }) => scope !== "plain");
  const hints: [unknown, string][] = [
    [isAtomic, "both are atomic, but the scope of one does not include the other work-item"],
    [
      details[1],
      `a barrier lies between them, but its flags lack CLK_${object.space === "local" ? "LOCAL" : "GLOBAL"}_MEM_FENCE`,
    ],
    [!sameGroup, "the two are in different work-groups, which no barrier orders"],
    [site.isAsync || otherSite.isAsync, "an async copy needs a barrier before it, and wait_group_events after it"],
  ];
  return {
    kind: "race",
    message: `data race on ${spell(object, offset)} in ${object.space} memory: nothing orders this ${actionOf(first)}`,
    variable: variableAt(object, offset),
    isSwapped,
    other: { site: second, item: isSwapped ? item : otherItem, message: `against this ${actionOf(second)}` },
    hint: hints.find(([applies]) => applies)?.[1],
  };
}

function judgeDivergence({ site, otherSite, item, otherItem }: Occurrence): Verdict {
  const isSwapped = site.action === "end";
  const [reached, missed] = isSwapped ? [otherSite, site] : [site, otherSite];
  const message =
    missed.action === "end" ? "another ends without reaching it" : `another is at this ${missed.name} instead`;
  return {
    kind: "divergence",
    message: `only some work-items of a group reach this ${reached.name}`,
    isSwapped,
    other: { site: missed, item: isSwapped ? item : otherItem, message },
  };
}

const JUDGES: Record<Occurrence["event"], (occurrence: Occurrence, state: LaunchState) => Verdict> = {
  access: judgeAccess,
  coordinate: judgeCoordinates,
  unset: judgeUnset,
  race: judgeRace,
  divergence: judgeDivergence,
  unequalCopy: ({ otherSite: site, otherItem: item }) => ({
    kind: "async-copy",
    message: "the work-items of a group must all start the same async copies, with the same arguments",
    other: { site, item, message: site.stack[0] ? "another's differ, up to this one" : "another starts none" },
  }),
  pendingCopy: () => ({ kind: "async-copy", message: "the kernel ends without waiting for this async copy" }),
};

function readOccurrence(record: BigUint64Array, { code, objects, launch: { geometry } }: LaunchState): Occurrence {
  const field = (name: keyof typeof FINDING.at, index = 0) => present(record[FINDING.at[name] + index]);
  const itemAt = (linear: bigint): WorkItem => {
    const [width, height] = geometry.global;
    const at = Number(linear);
    const position = [at % width, Math.floor(at / width) % height, Math.floor(at / width / height)].slice(
      0,
      geometry.dimensions,
    );
    return {
      global: position.map((id, axis) => id + present(geometry.offset[axis])),
      group: position.map((id, axis) => Math.floor(id / present(geometry.local[axis]))),
      local: position.map((id, axis) => id % present(geometry.local[axis])),
    };
  };
  const [key, id] = [Number(field("key")), Number(field("object"))];
  const part = (index: number) => Math.floor(key / MOST_SITES ** index) % MOST_SITES;
  return {
    event: present(EVENTS[part(2) % 256]),
    site: present(code.sites[part(0)]),
    otherSite: present(code.sites[part(1)]),
    count: Number(field("count")),
    item: itemAt(field("item")),
    otherItem: itemAt(field("otherItem")),
    id,
    object: present(objects[id]),
    details: [field("details"), field("details", 1)],
  };
}

export function sideAt(sources: Sources, message: string, frames: Frame[]): Side {
  const stack = frames.map((frame) => {
    const lines = sources.linesOf(frame.file);
    const [before = "", text = ""] = [lines[frame.line - 2], lines[frame.line - 1]];
    return { ...frame, text, comment: /^\s*\/[/*]/.test(before) ? before : undefined };
  });
  return { message, stack };
}

/** In the order of the source. */
export function decodeFindings(state: LaunchState, sources: Sources): Finding[] {
  const occurrences = state.findings().map((record) => readOccurrence(record, state));
  // A read that races may find nothing there yet, which is not worth a finding of its own.
  const racing = new Set(
    occurrences.flatMap(({ event, site, otherSite }) => (event === "race" ? [site, otherSite] : [])),
  );
  const diverged = occurrences.some(({ event }) => event === "divergence");
  const side = (message: string, { stack }: Site, item?: WorkItem) => ({ ...sideAt(sources, message, stack), item });
  const findings = occurrences.flatMap((occurrence): Finding[] => {
    const { event, site, otherSite, item, otherItem } = occurrence;
    const { kind, message, variable, hint, other, isSwapped } = JUDGES[event](occurrence, state);
    if (event === "unset" && other && (racing.has(other.site) || (diverged && variable?.space === "local"))) return [];
    const own = isSwapped ? side(message, otherSite, otherItem) : side(message, site, item);
    const rest = { variable, other: other && side(other.message, other.site, other.item), hint };
    return [{ kind, kernel: state.code.kernel.name, count: occurrence.count, ...own, ...rest }];
  });
  const rank = ({ stack, other, message }: Finding) =>
    [...stack.toReversed(), ...(other?.stack ?? [])].map(({ line, column }) => `${line}.${column}`).join(" ") + message;
  return findings.sort((a, b) => rank(a).localeCompare(rank(b), "en", { numeric: true }));
}
