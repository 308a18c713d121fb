/** Samplers. */
import { packSampler } from "../../opencl/image.js";
import { counted, creator, type Entries, object, properties, uint } from "../entry.js";
import { ClObject } from "../objects.js";
import { first, handles, query, words } from "../query.js";
import { demand } from "../status.js";
import { type Context, context } from "./context.js";

const PROPERTY = { normalized: 0x1152, addressing: 0x1153, filter: 0x1154 };

/** In the order of their codes, which start at the two below. */
const ADDRESSINGS = ["none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"] as const;
const FILTERS = ["nearest", "linear"] as const;
const [FIRST_ADDRESSING, FIRST_FILTER] = [0x1130, 0x1140];

export class ClSampler extends ClObject {
  static readonly invalid = "INVALID_SAMPLER";
  /** As a kernel gets it. */
  readonly bits: number;

  constructor(
    readonly context: Context,
    readonly propertyList: number[],
    readonly normalized = 1,
    readonly addressingCode = FIRST_ADDRESSING + ADDRESSINGS.indexOf("clamp"),
    readonly filterCode = FIRST_FILTER,
  ) {
    super();
    const [addressing, filter] = [ADDRESSINGS[addressingCode - FIRST_ADDRESSING], FILTERS[filterCode - FIRST_FILTER]];
    demand(addressing && filter && normalized <= 1, "INVALID_VALUE");
    this.bits = packSampler({ normalized: normalized === 1, addressing, filter });
    this.life.dependOn(context.life);
  }
}

export const SAMPLER_ENTRIES: Entries = {
  clCreateSampler: creator([context, uint, uint, uint], ([owner, ...rest]) => new ClSampler(owner, [], ...rest)),
  clCreateSamplerWithProperties: creator(
    [context, properties(Object.values(PROPERTY), "INVALID_VALUE")],
    ([owner, { list, values }]) =>
      new ClSampler(owner, list, ...Object.values(PROPERTY).map((name) => values.get(name))),
  ),
  ...counted("Sampler", ClSampler),
  clGetSamplerInfo: query([object(ClSampler)], first, {
    REFERENCE_COUNT: [0x1150, ({ references }) => references],
    CONTEXT: [0x1151, (target) => handles(target.context)],
    NORMALIZED_COORDS: [PROPERTY.normalized, ({ normalized }) => normalized],
    ADDRESSING_MODE: [PROPERTY.addressing, ({ addressingCode }) => addressingCode],
    FILTER_MODE: [PROPERTY.filter, ({ filterCode }) => filterCode],
    PROPERTIES: [0x1158, ({ propertyList }) => words(...propertyList)],
  }),
};
