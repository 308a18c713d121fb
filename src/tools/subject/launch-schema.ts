/** The form of a launch file. schema/launch.schema.json, for editors, is generated from it. */
import * as v from "valibot";
import { CHANNEL_ORDERS, CHANNEL_TYPES } from "../../opencl/image.js";
import { DEFAULT_TOLERANCE } from "./compare.js";

const described = <Schema extends v.GenericSchema>(schema: Schema, description: string) =>
  v.pipe(schema, v.description<v.InferOutput<Schema>, string>(description));

const optional = <Schema extends v.GenericSchema>(schema: Schema, description: string) =>
  v.optional(described(schema, description));

const whole = (least: number) => {
  const message = `must be a whole number, ${least} or more`;
  return v.pipe(v.number(message), v.integer(message), v.minValue(least, message));
};

const sizes = (least: number) => {
  const message = "must be a list of 1 to 3 numbers";
  return v.pipe(v.array(whole(least), message), v.minLength(1, message), v.maxLength(3, message));
};

/** The numbers that JSON cannot spell go in strings. */
export const SPELT_NUMBER = /^(NaN|-?Infinity|-?\d+|-?0x[\da-fA-F]+)$/;

const NUMBER_MESSAGE = 'must be a number, or a string such as "NaN", "-Infinity" or "0xff"';
const number = v.union(
  [v.number(), v.nan(), v.bigint(), v.pipe(v.string(), v.regex(SPELT_NUMBER, NUMBER_MESSAGE))],
  NUMBER_MESSAGE,
);
const numbers = v.array(number, "must be a flat list of numbers");
const pair = (form: string) => v.pipe(v.array(number, `must be ${form}`), v.length(2, `must be ${form}`));
const text = v.string("must be a string");
const share = v.pipe(v.number("must be a number"), v.minValue(0, "must be 0 or more"));

function object<Entries extends v.ObjectEntries>(entries: Entries) {
  return v.strictObject(entries, ({ expected }) => {
    if (expected === "never") return `is not a known key; the keys are ${Object.keys(entries).join(", ")}`;
    return expected === "Object" ? "must be an object" : "is missing";
  });
}

const oneOf = (table: object) => v.picklist(Object.keys(table), `must be one of ${Object.keys(table).join(", ")}`);

const IMAGE = object({
  width: described(whole(1), "Pixels in a row."),
  height: optional(whole(1), "Rows, for a 2D or 3D image."),
  depth: optional(whole(1), "Slices, for a 3D image."),
  layers: optional(whole(1), "The length of an image array."),
  order: optional(oneOf(CHANNEL_ORDERS), "The channels of a pixel (rgba)."),
  type: optional(oneOf(CHANNEL_TYPES), "How each channel is held (float)."),
  rowPitch: optional(whole(1), "Bytes from one row to the next, if rows are padded."),
  slicePitch: optional(whole(1), "Bytes from one slice or layer to the next, if they are padded."),
});

export const BUFFER = object({
  image: optional(IMAGE, "For an image parameter, its sizes and format. The buffer's scalars are then its channels."),
  length: optional(whole(0), "The number of elements of the pointed-to type; a float4 counts once."),
  fill: optional(number, "Every scalar starts as this."),
  range: optional(pair("[first, step]"), "[first, step]: scalar i starts as first + i * step."),
  random: optional(pair("[low, high]"), "[low, high]: seeded uniform values, with high excluded."),
  values: optional(numbers, "The starting values, scalar by scalar, with four to a float3."),
  file: optional(text, "A .npy file, or a file of raw bytes, that holds the starting values."),
  same: optional(text, "Another argument, whose buffer is bound to this one too. It stands alone."),
  output: optional(v.boolean("must be true or false"), "Marks the buffer as a result."),
  expect: optional(
    v.union([numbers, text], "must be a flat list of numbers, or a file's name"),
    "The right result, scalar by scalar, or a file that holds it.",
  ),
});

/** What an argument must be depends on the kernel's signature, so `argument` checks only what it is given. */
export function launchSchema<Argument extends v.GenericSchema>(argument: Argument) {
  return object({
    $schema: v.optional(text),
    version: optional(
      v.literal(1, "must be 1, the only format that this glasscl reads; a later one needs a later glasscl"),
      "The version of this format.",
    ),
    source: described(text, "The OpenCL C file or program binary, relative to this file."),
    kernel: optional(text, "The kernel's name. It may be left out if the source has only one."),
    options: optional(text, "OpenCL build options, such as -D TILE=16."),
    global: described(sizes(0), "The number of work-items in each dimension."),
    local: optional(sizes(1), "The size of a work-group. Without it, glasscl chooses."),
    offset: optional(sizes(0), "The first global id in each dimension."),
    seed: optional(whole(0), "Selects other values for every `random` buffer."),
    tolerance: v.optional(
      object({
        relative: optional(
          share,
          `How far a float may be off, as a share of the largest finite expected magnitude (${DEFAULT_TOLERANCE.relative}).`,
        ),
        outliers: optional(
          v.pipe(share, v.maxValue(1, "must be 1 or less")),
          `The share of scalars that may differ (${DEFAULT_TOLERANCE.outliers}).`,
        ),
      }),
    ),
    args: described(argument, "The kernel's arguments by name."),
  });
}

/** A parameter may be called `constructor`, which a valibot record would drop. */
export const LAUNCH = launchSchema(
  v.custom<Record<string, unknown>>((args) => isRecord(args), "must be an object, with a key for each parameter"),
);

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export type BufferSpec = v.InferOutput<typeof BUFFER>;
