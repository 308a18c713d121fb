/**
 * Oclgrind's simulation files, as a subject:
 *
 *   vecadd.cl  vecadd                 the source and the kernel
 *   1024 1 1   16 1 1                 the global and the local size
 *   <size=4096 range=0:1:1023>        then each argument: a header, and any values
 *   <size=4096 fill=0 dump>
 *   <size=4> 1024
 */
import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { Parameter, ScalarName } from "../../opencl/signature.js";
import { InputError, within } from "../../support/errors.js";
import { readText } from "../../support/files.js";
import { newBuffer } from "./buffers.js";
import { DEFAULT_TOLERANCE } from "./compare.js";
import { isDecimal, SCALARS, type Scalar, type Scalars, scalarType } from "./scalars.js";
import type { Binding, BufferBinding, LaunchFlags, Subject } from "./subject.js";

const SWITCHES = ["dump", "hex", "noinit", "null", "ro", "wo"];
const SETTINGS = ["size", "fill", "range"];

class Words {
  readonly #pattern = /#[^\r\n]*|<[^<>\r\n#]*>|[^\s#<]+|</g;
  #last = 0;

  constructor(
    readonly path: string,
    readonly text: string,
  ) {}

  /** The file and line of the word that was read last. */
  readonly place = () => `${this.path}:${this.text.slice(0, this.#last).split(/\r\n?|\n/).length}`;

  tryNext(): string | undefined {
    for (let match = this.#pattern.exec(this.text); match; match = this.#pattern.exec(this.text)) {
      this.#last = match.index;
      if (!match[0].startsWith("#")) return match[0];
    }
    return undefined;
  }

  /** Oclgrind ends a file's name at a space. Here it may go on, as far as `.cl` on the same line. */
  nextSource(): string {
    const first = this.next("the source's name");
    const [whole] = /^[^#\r\n]*?\.cl(?![^\s#])/i.exec(this.text.slice(this.#last)) ?? [first];
    this.#pattern.lastIndex = this.#last + whole.length;
    return whole;
  }

  next(what: string): string {
    const word = this.tryNext();
    if (word === undefined) throw new InputError(`the file ends before ${what}`);
    return word;
  }
}

function readSize(word: string | undefined, what: string): number {
  if (!word || !/^\d{1,15}$/.test(word)) throw new InputError(`${what} must be a whole number, not "${word ?? ""}"`);
  return Number(word);
}

function readPreamble(words: Words) {
  const sizes = (what: string) => [0, 1, 2].map(() => readSize(words.next(what), what));
  const [source, kernel] = [words.nextSource(), words.next("the kernel's name")];
  return { source, kernel, global: sizes("the global size"), local: sizes("the local size") };
}

function readScalar(word: string, scalar: ScalarName, isHex: boolean): Scalar {
  const [, sign, digits] = (isHex ? /^([-+]?)(?:0x)?([\da-f]{1,32})$/i : /^([-+]?)(\d{1,40})$/).exec(word) ?? [];
  if (!SCALARS[scalar].isFloat && digits) return BigInt(isHex ? `0x${digits}` : digits) * (sign === "-" ? -1n : 1n);
  if (SCALARS[scalar].isFloat && isDecimal(word)) return Number(word);
  throw new InputError(`expected a value of type ${scalar}, not "${word}"`);
}

function readHeader(word: string): { keys: Map<string, string>; scalar?: ScalarName } {
  if (!/^<.*>$/.test(word)) throw new InputError(`expected a header such as <size=4>, not "${word}"`);
  const header: ReturnType<typeof readHeader> = { keys: new Map() };
  for (const token of word.slice(1, -1).match(/\S+/g) ?? []) {
    const [key = "", value] = token.split("=", 2);
    if (Object.hasOwn(SCALARS, token) && !header.scalar) header.scalar = token as ScalarName;
    else if ((value ? SETTINGS : SWITCHES).includes(key)) header.keys.set(key, value ?? "");
    else throw new InputError(`unexpected "${token}"; a header has a type, ${[...SETTINGS, ...SWITCHES].join(", ")}`);
  }
  return header;
}

function fillRange(contents: Scalars, written: string, read: (word: string) => Scalar): void {
  const [first, step, last, extra] = written.split(":").map(read);
  if (first === undefined || step === undefined || last === undefined || extra !== undefined) {
    throw new InputError("range must be FIRST:STEP:LAST");
  }
  const steps = Number(step) === 0 ? contents.count - 1 : (Number(last) - Number(first)) / Number(step);
  if (Math.round(steps) !== contents.count - 1) {
    throw new InputError(`range=${written} does not give the ${contents.count} values that the size needs`);
  }
  contents.fill(
    () => (index) => (typeof first === "bigint" ? first + BigInt(index) * BigInt(step) : first + index * Number(step)),
  );
}

function readArgument(words: Words, parameter: Parameter): Binding {
  const { name } = parameter;
  if (parameter.kind === "sampler" || (parameter.kind === "buffer" && parameter.image)) {
    throw new InputError("a .sim file cannot give an image or a sampler; use a launch file");
  }
  const { keys, ...header } = readHeader(words.next("its header"));
  if (keys.has("null")) return { kind: "other", name, value: null };
  const bytes = readSize(keys.get("size"), "size");
  if (parameter.kind === "local") return { kind: "other", name, value: { bytes } };

  const type = parameter.kind === "value" ? parameter.type : parameter.element;
  const scalar = header.scalar ?? ("scalar" in type ? type.scalar : "uchar");
  if (bytes % SCALARS[scalar].size !== 0) throw new InputError(`size=${bytes} is no whole number of ${scalar}s`);
  const contents = newBuffer(scalarType(scalar), bytes / SCALARS[scalar].size);
  const read = (word: string) => readScalar(word, scalar, keys.has("hex"));
  const [fill, range] = [keys.get("fill"), keys.get("range")];
  if (fill) {
    const value = read(fill);
    contents.fill(() => () => value);
  } else if (range) fillRange(contents, range, read);
  else if (!keys.has("noinit")) contents.fill(() => () => read(words.next("the last of its values")));

  if (parameter.kind === "value") return { kind: "other", name, value: contents.bytes.buffer };
  const dump = keys.has("dump") ? (keys.has("hex") ? "hex" : "decimal") : undefined;
  const access = keys.has("ro") ? "read_only" : keys.has("wo") ? "write_only" : undefined;
  return { kind: "buffer", name, contents, isOutput: dump !== undefined, dump, access, isUnset: keys.has("noinit") };
}

export function readSimFile(path: string, flags: LaunchFlags): Subject {
  if (flags.arg) throw new InputError("--arg cannot change a .sim file's arguments");
  const text = readText(path);
  const opening = new Words(path, text);
  const { source, kernel, global, local } = within(opening.place, () => readPreamble(opening));
  // Oclgrind looks in the working folder, so its users' files may count on that.
  const beside = join(dirname(path), source);
  return {
    source: isAbsolute(source) || (existsSync(source) && !existsSync(beside)) ? source : beside,
    kernel: flags.kernel ?? kernel,
    options: "",
    range: { global: flags.global ?? global, local: flags.local ?? local, offset: flags.offset },
    tolerance: DEFAULT_TOLERANCE,
    bind({ parameters }) {
      const words = new Words(path, text);
      readPreamble(words);
      const bindings = parameters.map((parameter) =>
        within(
          () => `${words.place()}: ${parameter.typeName} ${parameter.name}`,
          () => readArgument(words, parameter),
        ),
      );
      const extra = words.tryNext();
      if (extra) throw new InputError(`${words.place()}: unexpected "${extra}" after the last argument`);
      return bindings;
    },
  };
}

/** As C's `%g`. */
function formatGeneral(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value < 0 ? "-inf" : "inf";
  if (Object.is(value, -0)) return "-0";
  const [mantissa, exponent] = value.toExponential(5).split("e").map(Number) as [number, number];
  if (exponent >= -4 && exponent < 6) return String(Number(value.toPrecision(6)));
  return `${mantissa}e${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
}

/** What Oclgrind prints for an argument that has `dump`. */
export function formatDump({ name, contents, dump }: BufferBinding): string {
  const { size, isFloat } = SCALARS[contents.slot(0).scalar];
  const format = (value: Scalar) => {
    if (isFloat) return formatGeneral(Number(value));
    const hex = () => BigInt.asUintN(size * 8, BigInt(value)).toString(16);
    return dump === "hex" ? `0x${hex().padStart(size * 2, "0")}` : String(value);
  };
  const lines = Array.from(
    { length: contents.count },
    (_, index) => `  ${name}[${index}] = ${format(contents.get(index))}\n`,
  );
  return `\nArgument '${name}': ${contents.bytes.length} bytes\n${lines.join("")}\n`;
}
