/** The structs of builtins/check/state.h, as the index of each 64-bit word that the host or the passes use. */

function struct<const Name extends string>(...fields: (Name | [Name, words: number])[]) {
  const at = {} as Record<Name, number>;
  let words = 0;
  for (const field of fields) {
    const [name, length] = typeof field === "string" ? [field, 1] : field;
    at[name] = words;
    words += length;
  }
  return { at, words };
}

export const OBJECT = struct(
  ...(["start", "bytes", "readable", "writable", "lead", "unset", "unsetMask", "required", "element"] as const),
  ...(["cells", "plane", "grain", "isLocal", "low", "high"] as const),
  ["imageSize", 3],
);
export type ObjectField = keyof typeof OBJECT.at;

/** The fields that follow these are the kernel's own. */
export const LAUNCH = struct(
  ["globalSize", 3],
  ["localSize", 3],
  ["groups", 3],
  ...(["subGroupSize", "reportsSameValues", "findings", "findingRoom", "found", "scopes", "items", "turns"] as const),
  ...(["releases", "localUnset", "localBytes", "objectCount"] as const),
);

export const FINDING = struct("key", "count", "item", "otherItem", "object", ["details", 2]);

/** Where the objects start, and the sizes of the structs that only the kernel reads. All count words. */
export const WORDS = { objects: 512, item: 19, turn: 2, release: 2 };

/** A cell for a writer, a reader, a second writer and a second reader. */
export const PLANES = 4;

export const EVENTS = ["access", "coordinate", "unset", "race", "divergence", "unequalCopy", "pendingCopy"] as const;
export const SCOPES = ["plain", "work_item", "sub_group", "work_group", "device"] as const;
export type Scope = (typeof SCOPES)[number];
export const SYNCHRONISATION = { reads: 1, writes: 2, acquires: 4, releases: 8, reachesDevice: 16 };

export const MOST_SITES = 2 ** 16;
export const MOST_OBJECTS = 2 ** 14;

/** An unset value's origin is one word: the site that read it, the object, and the offset, at these bits. */
export const ORIGIN = { site: 48n, object: 34n };
