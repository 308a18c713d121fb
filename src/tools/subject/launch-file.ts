/** A launch file, or a `.cl` file whose launch is given in flags, as a subject. */
import { dirname, isAbsolute, join } from "node:path";
import * as v from "valibot";
import { anchorBuildOptions } from "../../opencl/build-options.js";
import type { Parameter } from "../../opencl/signature.js";
import { InputError, within } from "../../support/errors.js";
import { readText } from "../../support/files.js";
import { bindBuffer, bindImage, toScalar } from "./buffers.js";
import { DEFAULT_TOLERANCE } from "./compare.js";
import { locateInJson, parseJson } from "./json.js";
import { BUFFER, isRecord, LAUNCH, SPELT_NUMBER } from "./launch-schema.js";
import { isDecimal } from "./scalars.js";
import type { Binding, LaunchFlags, Subject } from "./subject.js";

type Path = (string | number)[];
/** Names the place where the value at a path was given. */
type Locate = (path: Path) => string;

const SAME_RULE = "`same` stands alone, and names a buffer that comes earlier in args";

function validate<Schema extends v.GenericSchema>(schema: Schema, value: unknown, at: Path, locate: Locate) {
  const result = v.safeParse(schema, value);
  if (result.success) return result.output;
  // A later version explains all else. A misspelt key is also a missing one, and the misspelling is what helps.
  const issue =
    result.issues.find(({ type }) => type === "literal") ??
    result.issues.find(({ expected }) => expected === "never") ??
    result.issues[0];
  const path = [...at, ...(issue.path ?? []).map(({ key }) => key as string | number)];
  const name = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`)).join("");
  throw new InputError(`${locate(path)}: ${name.slice(1) || "a launch"} ${issue.message}`);
}

/** A list stands for `values`, and a string for `file`. */
function expandShorthand(given: unknown): unknown {
  return Array.isArray(given) ? { values: given } : typeof given === "string" ? { file: given } : given;
}

function withNumbers(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withNumbers);
  if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, withNumbers(part)]));
  const hex = typeof value === "string" && /^bytes:((?:[\da-f]{2})*)$/i.exec(value)?.[1];
  if (hex) return Uint8Array.from(Buffer.from(hex, "hex")).buffer;
  return typeof value === "string" && SPELT_NUMBER.test(value) ? toScalar(value) : value;
}

/** Sets `NAME=VALUE` or `NAME.KEY=VALUE`. The value is JSON, or else a string, such as a file's name. */
function assign(args: Record<string, unknown>, assignment: string): Record<string, unknown> {
  const [, name, key, written] = /^([^.=]+)(?:\.([^.=]+))?=(.+)$/s.exec(assignment) ?? [];
  if (!name || !written) throw new InputError(`--arg takes NAME=VALUE or NAME.KEY=VALUE, not "${assignment}"`);
  const isJson = /^([[{"]|(true|false|null|-?(0|[1-9]\d*))$)/.test(written);
  const value = isJson ? parseJson(written, `--arg ${name}`) : isDecimal(written) ? Number(written) : written;
  if (!key) return { ...args, [name]: value };
  const before = expandShorthand(args[name]);
  return { ...args, [name]: { ...(isRecord(before) ? before : {}), [key]: value } };
}

function toSubject(written: unknown, folder: string, flags: LaunchFlags, locateInFile: Locate): Subject {
  const { arg: assignments = [], ...rest } = flags;
  const overrides = Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== undefined));
  const isAssigned = (name: unknown, key?: unknown) =>
    assignments.some((text) => text.startsWith(`${name}=`) || text.startsWith(key ? `${name}.${key}=` : `${name}.`));
  const locate: Locate = (path) => {
    if (Object.hasOwn(overrides, String(path[0]))) return `--${path[0]}`;
    return path[0] === "args" && isAssigned(path[1], path[2]) ? "--arg" : locateInFile(path);
  };
  const inFolder = (path: string) => (isAbsolute(path) ? path : join(folder, path));

  const launch = validate(LAUNCH, isRecord(written) ? { ...written, ...overrides } : null, [], locate);
  const args = assignments.reduce(assign, launch.args);

  const bindOne = (name: string, parameter: Parameter | undefined, reseed: number): Binding => {
    const given = args[name];
    if (parameter?.kind !== "buffer" || given === null) return { kind: "other", name, value: withNumbers(given) };
    const spec = validate(BUFFER, expandShorthand(given), ["args", name], locate);
    if (spec.same !== undefined) throw new InputError(`${locate(["args", name])}: ${SAME_RULE}`);
    for (const key of ["file", "expect"] as const) {
      const path = spec[key];
      if (typeof path === "string" && !isAssigned(name, key)) spec[key] = inFolder(path);
    }
    const place = () => `${locate(["args", name])}: ${parameter.typeName} ${name}`;
    const seed = (launch.seed ?? 0) + reseed;
    return within(place, () => {
      if (parameter.image) return bindImage(name, parameter.image.shape, spec, seed);
      if (spec.image) throw new InputError("it is no image, so it takes no `image`");
      return bindBuffer(name, parameter.element, spec, seed);
    });
  };

  return {
    source: inFolder(launch.source),
    kernel: launch.kernel,
    options: anchorBuildOptions(launch.options ?? "", folder),
    range: { global: launch.global, local: launch.local, offset: launch.offset },
    tolerance: { ...DEFAULT_TOLERANCE, ...launch.tolerance },
    bind({ parameters }, reseed = 0) {
      const byName = new Map(parameters.map((parameter) => [parameter.name, parameter]));
      const bound = new Map<string, Binding>();
      for (const [name, given] of Object.entries(args)) {
        const parameter = byName.get(name);
        const isAlias = parameter?.kind === "buffer" && isRecord(given) && Object.keys(given).join() === "same";
        const first = isAlias ? bound.get(String(given.same)) : undefined;
        const alias = first?.kind === "buffer" && { ...first, name, isOutput: false, expected: undefined };
        bound.set(name, alias || bindOne(name, parameter, reseed));
      }
      return [...bound.values()];
    },
  };
}

export function readLaunchFile(path: string, flags: LaunchFlags): Subject {
  const text = readText(path);
  return toSubject(parseJson(text, path), dirname(path), flags, (steps) => path + locateInJson(text, steps));
}

export function readSourceFile(path: string, flags: LaunchFlags): Subject {
  if (!flags.global) {
    throw new InputError(`${path} needs a launch, such as --global 1024 --arg x.length=1024 --arg a=0.5`);
  }
  return toSubject({ source: path, args: {} }, ".", flags, () => path);
}
