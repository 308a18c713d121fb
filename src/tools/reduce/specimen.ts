/** What is being reduced, and the files that stand for it. Candidates are tested as the very files that would be saved. */
import { parse } from "node:path";
import type { ImageLayout } from "../../runtime/images.js";
import { contentKey } from "../../support/folders.js";
import type { Tolerance } from "../subject/compare.js";
import { isRecord } from "../subject/launch-schema.js";
import { Scalars } from "../subject/scalars.js";
import type { Choices } from "./search.js";

export interface BufferArgument {
  contents: Scalars;
  image?: ImageLayout;
  isOutput: boolean;
}

export interface Launch {
  kernel: string;
  global: number[];
  local?: number[];
  offset?: number[];
  tolerance: Tolerance;
  /** A value is in the form that the library takes, or is `{ same }`. */
  args: Record<string, BufferArgument | { value: unknown }>;
}

export interface Source {
  source: string;
  options: string;
  /** Whether the failure survives a new layout, so that each candidate gets one. */
  isTidy?: boolean;
  /** Whether the test never sees the options, which then serve only to parse the source. */
  keepsOptions?: boolean;
  launch?: Launch;
}

export type Specimen = Source | { ir: Uint8Array };

/** It is asked for level 0, 1 and so on, each time about the best specimen so far, until it has no more. */
export type Reduction = (current: Source, level: number) => Choices<Source> | undefined;

/** The bytes of the right results, by buffer. */
export type Expected = Record<string, Uint8Array>;
export type Files = Record<string, string | Uint8Array>;

const MOST_SPELT_SCALARS = 256;

/** JSON on one line, with a launch file's strings for what JSON lacks. */
function spell(value: unknown): string {
  if (value instanceof ArrayBuffer) return spell(new Uint8Array(value));
  if (ArrayBuffer.isView(value)) {
    return `"bytes:${Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString("hex")}"`;
  }
  if (Array.isArray(value)) return `[${value.map(spell).join(", ")}]`;
  if (isRecord(value)) return `{ ${entriesOf(value).join(", ")} }`;
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? `${value}` : `"${value}"`;
  if (typeof value === "number" && !Number.isFinite(value)) return `"${value}"`;
  return Object.is(value, -0) ? "-0.0" : JSON.stringify(value);
}

const entriesOf = (record: object): string[] =>
  Object.entries(record).flatMap(([key, value]) => (value === undefined ? [] : `${spell(key)}: ${spell(value)}`));

/** The scalars, if there are few and they say all that the bytes do: a NaN's bits or a union's tail would be lost. */
function valuesOf(contents: Scalars) {
  if (contents.count > MOST_SPELT_SCALARS) return undefined;
  const values = Array.from({ length: contents.count }, (_, index) => contents.get(index));
  const again = new Scalars(contents.element, new Uint8Array(contents.bytes.length));
  const isBytes = contents.slots.some(({ scalar }) => scalar === "bool");
  return !isBytes && Buffer.compare(again.fill(() => (index) => values[index] ?? 0).bytes, contents.bytes) === 0
    ? values
    : undefined;
}

/** A file of data is named after its contents, so it can never replace other data. */
export function filesOf(specimen: Specimen, name: string, expected: Expected = {}): Files {
  if ("ir" in specimen) return { [name]: specimen.ir };
  const { source, options, launch } = specimen;
  if (!launch) return { [name]: source };

  const stem = parse(name).name;
  const files: Files = { [`${stem}.cl`]: source };
  const store = ({ bytes }: Scalars) => {
    const file = `${stem}.${contentKey([bytes]).slice(0, 8)}.bin`;
    files[file] = bytes;
    return file;
  };
  const describe = (key: string, { contents, image, isOutput }: BufferArgument) => {
    const values = valuesOf(contents);
    const [length, [first]] = [contents.length, values ?? []];
    const start = contents.bytes.every((byte) => byte === 0)
      ? { length }
      : values?.every((value) => Object.is(value, first))
        ? { length, fill: first }
        : { values, file: values ? undefined : store(contents) };
    const right = Object.hasOwn(expected, key) && new Scalars(contents.element, expected[key] as Uint8Array);
    const isSaid =
      right && (isOutput || !Object.values(launch.args).some((each) => "isOutput" in each && each.isOutput));
    return {
      image,
      ...start,
      output: isOutput || undefined,
      expect: isSaid ? (valuesOf(right) ?? store(right)) : undefined,
    };
  };
  const { args, ...sizes } = launch;
  const described = Object.entries(args).map(([key, given]) => [
    key,
    "value" in given ? given.value : describe(key, given),
  ]);
  const head = entriesOf({ source: `${stem}.cl`, options: options || undefined, ...sizes });
  const lines = entriesOf(Object.fromEntries(described)).map((line) => `\n    ${line}`);
  files[name] = `{\n  ${head.join(",\n  ")},\n  "args": {${lines.join(",")}\n  }\n}\n`;
  return files;
}
