/**
 * Feeds the parsers that we wrote with mutations of good input. Each input must give a result or an `InputError`, and
 * where a result can be checked against its input or another parser, it is.
 */
import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { compileSync, InputError } from "../../dist/index.js";
import { anchorBuildOptions, translateBuildOptions } from "../../dist/opencl/build-options.js";
import { demangle, spellFunction } from "../../dist/opencl/mangling.js";
import { parsePrintfFormat } from "../../dist/opencl/printf-format.js";
import { checkLiterals } from "../../dist/opencl/source-text.js";
import { printRecords } from "../../dist/runtime/printf.js";
import { Dice, times } from "../../dist/tools/fuzz/generator/dice.js";
import { keepLeaves, leavesOf, splitPipeline } from "../../dist/tools/opt/pipeline-text.js";
import { Registry } from "../../dist/tools/opt/registry.js";
import { parseJson } from "../../dist/tools/subject/json.js";
import { decodeNpy } from "../../dist/tools/subject/npy.js";
import { OpenLaunch, readSubject } from "../../dist/tools/subject/open.js";
import { ROOT, scratchFolder } from "./command.js";

const folder = scratchFolder();
const program = compileSync(`typedef struct { char tag; float at[2]; } Item;
  kernel void k(global float3* x, global long* y, global Item* items, local int* tile, Item item, uchar2 pair) {}`);
const registry = new Registry([], () => false);

/** Such an input asks for a buffer that is allowed, and takes long to fill. */
const LARGE_NUMBER = /(size=|length":\s*)(\d{6,10}\b|[\d.]+e)/i;

const openAs = (name) => (text) => {
  if (LARGE_NUMBER.test(text)) return false;
  // Writing over a file would wait for the disk.
  rmSync(join(folder, name), { force: true });
  writeFileSync(join(folder, name), text);
  const { kernel, subject, args } = new OpenLaunch(readSubject(join(folder, name)), program);
  kernel.request(subject.range, args, "quick");
};

const npyFile = (header, data) => {
  const size = Buffer.from(Uint32Array.of(Buffer.byteLength(header)).buffer);
  return Buffer.concat([Buffer.from("\x93NUMPY\x03\0", "latin1"), size, Buffer.from(header), data]);
};

function readNpy(file) {
  const { scalars, shape } = decodeNpy(file);
  assert.equal(scalars.length, shape.includes(0) ? 0 : shape.reduce((total, extent) => total * extent, 1));
  if (scalars.count > 0) scalars.get(scalars.count - 1);
}

const NPY_FOLDER = join(ROOT, "test/npy");
const LAUNCH = `{"version": 1, "source": "k.cl", "options": "-I a", "global": [4, 2], "local": [2, 1], "seed": 1, // a
  "tolerance": {"relative": 1e-5}, "args": {"x": {"length": 2, "random": [-1, 1], "output": true},
  "y": {"length": 2, "range": [9007199254740993, "0xff"], "expect": [1, 2]}, "items": {"values": [1, NaN, "-Infinity"]},
  "tile": {"length": 4}, "item": {"tag": 1, "at": [0.5, 1]}, "pair": "bytes:00ff"}}`;
const JSON_WORDS = [...'{}[],:"\\', "/*", "*/", "//", "null", "true", "NaN", "-Infinity", '"\\u', '"__proto__":'];

/** `words` are worth inserting. `parse` throws an `InputError`, or gives false, for input that it refuses. */
export const PARSERS = {
  "printf formats": {
    seeds: ["a %d %% %-8.3v4hlf %s\n", "%#08lx %c %p %.3s %+v16hhd %G %5.0a"],
    words: [..."%*.vhlzs#- ", "hl", "v3", "65536"],
    parse(text) {
      const format = parsePrintfFormat(text);
      if ("problem" in format) return false;
      assert.equal(format.map((piece) => piece.written ?? piece.replaceAll("%", "%%")).join(""), text);
      const record = Buffer.alloc(format.reduce((bytes, { lanes = 0 }) => bytes + 8 * lanes, 16));
      record.writeUInt32LE(record.length);
      record.writeUInt32LE(1, 8);
      return printRecords([format], record, () => {}) === 0;
    },
  },
  "mangled names": {
    seeds: ["_Z6sincosDv4_fPU3AS1S_", "_Z12atomic_storePU3AS3VU7_Atomicii12memory_order", "_Z1fPKvPDhS0_S1_"],
    words: ["P", "U3AS1", "U7_Atomic", "S_", "S0_", "SZZZZZZZZZZZZ_", "Dv16_", "Dh", "v", "K", "1a"],
    parse(text) {
      const overload = demangle(text);
      assert.ok(overload ? spellFunction(text).startsWith(`${overload.name}(`) : spellFunction(text) === text);
      return overload !== undefined;
    },
  },
  "build options": {
    seeds: [
      "-D A=1 -DB -D 'F(x)=(x + 1)' -U C",
      '-I "a b" -Ic -cl-std=CL2.0 -w -cl-fast-relaxed-math -g',
      "-I -Ia -I'\nb'",
    ],
    words: [..."'\"\\ =@#$", "$'", "\\x", "\\u", "\\c", "-I", "-D", " -I ", " -D ", "-Xclang", "constructor"],
    parse(text) {
      const flags = translateBuildOptions(text, "/here");
      for (const flag of flags) assert.match(flag, /^-([DU]\w|I\/|cl-|ffp-contract=fast$|w$|Werror$)[^\0]*$/);
      assert.deepEqual(translateBuildOptions(anchorBuildOptions(text, "/here"), "/elsewhere"), flags);
    },
  },
  pipelines: {
    seeds: ["frontend,cpu<vectorize>,function(sroa,loop-mssa(licm<allowspeculation>)),default<O2>", "gpu,a(b),c"],
    words: [..."()<>, ", "function(", "cpu<", "vectorize", "constructor", "a,"],
    parse(text) {
      const items = splitPipeline(text);
      registry.resolve(items);
      assert.deepEqual(splitPipeline(items.join()), items);
      assert.deepEqual(leavesOf(keepLeaves(items, () => true)), leavesOf(items));
    },
  },
  JSON: {
    seeds: ['{"a": [1, -2.5e3, "x\\n\\u00e9", null, true], "b": {"NaN": "/*"}}', LAUNCH],
    words: JSON_WORDS,
    parse(text) {
      const value = parseJson(text, "x.json");
      const plain = (_, part) => (typeof part === "bigint" ? Number(part) : part);
      let strict;
      try {
        strict = JSON.parse(text);
      } catch {
        return;
      }
      assert.equal(JSON.stringify(value, plain), JSON.stringify(strict));
    },
  },
  "launch files": {
    seeds: [LAUNCH],
    words: [...JSON_WORDS, '"fill": 1,', '"same": "x",', '"file": "",', '"image": {"width": 1},', "[0, 0]", "1,"],
    parse: openAs("x.json"),
  },
  ".sim files": {
    seeds: [
      `k.cl k # a\n4 1 1 2 1 1\n<size=16 range=0:0.5:1.5 dump>\n<size=16 hex ro> ff -0x10\n<size=12 noinit>
       <size=8> <size=12 uchar fill=1> <size=2> 1 2`,
    ],
    words: [..."<>#:= ", "null", " hex", " half", " bool", " long", " fill=", " range=", "1 "],
    parse: openAs("x.sim"),
  },
  ".npy headers": {
    seeds: [
      "{'descr': '>f4', 'fortran_order': True, 'shape': (2, 3), }",
      "{'descr': [('a', '|u1'), ('', '|V3'), ('b', [('c', '>i2', (2,))], (2,))], 'fortran_order': False, 'shape': (2,)}",
    ],
    words: [..."()[],'L", "'<c8'", "'|V0'", "('a', '|u1'),", "[('a',", "1,", "0,", "None"],
    parse: (text) => readNpy(npyFile(text, Buffer.alloc(24))),
  },
  ".npy files": {
    seeds: readdirSync(NPY_FOLDER).map((name) => readFileSync(join(NPY_FOLDER, name), "latin1")),
    words: ["\x01", "\x02", "\x03", "\xff"],
    parse: (text) => readNpy(Buffer.from(text, "latin1")),
  },
  "sources in other encodings": {
    seeds: ["// caf\xe9\n/* \xe9 ' */ printf(\"a\\\"b\", 'c');"],
    words: [..."\"'\\\xe9", "/*", "*/", "//", '\\"'],
    parse: (text) => checkLiterals(Buffer.from(text, "latin1"), "k.cl"),
  },
};

const NUMBERS = [
  "0",
  "1",
  "3",
  "-1",
  "0.5",
  "256",
  "65537",
  "4294967296",
  "9007199254740993",
  "1e999",
  "9".repeat(400),
];
const CHARACTERS = [..."\0\t\n\r\x7f\xa0é\u2028\uFEFF語😀", "\ud800"];

function mutate(dice, text, { seeds, words }) {
  const at = dice.between(0, text.length);
  const end = Math.min(text.length, at + dice.pick([0, 0, 1, 1, 2, 5, 20]));
  const replace = (part) => text.slice(0, at) + part + text.slice(end);
  return dice.oneOf(
    () => replace(""),
    () => replace(dice.pick(words)),
    () => replace(dice.pick(words)),
    () => replace(dice.pick(CHARACTERS)),
    () => replace(String.fromCharCode(dice.between(32, 126))),
    () => replace(dice.pick(seeds).substr(dice.between(0, 200), dice.between(1, 30))),
    () => replace(text.slice(at, end).repeat(dice.pick([2, 3, 70]))),
    () => text.slice(0, at) + text.slice(at).replace(/\d+/, dice.pick(NUMBERS)),
    () => text.slice(0, at) + text.slice(at).replace(/\d+/, dice.pick(NUMBERS)),
    dice.chance(0.2) && (() => text.slice(0, at)),
  );
}

/** Whether the parser took the input. */
export function tryInput({ parse }, text) {
  try {
    return parse(text) !== false;
  } catch (cause) {
    if (cause instanceof InputError) return false;
    throw new Error(`${JSON.stringify(text.slice(0, 1000))}: ${cause.stack.slice(0, 1000)}`);
  }
}

/** Gives how many of the inputs were taken. One that is taken may be mutated further. */
export async function fuzz(name, inputs) {
  const [parser, dice] = [PARSERS[name], new Dice(name)];
  const pool = [...parser.seeds];
  let taken = 0;
  for (let turn = 0; turn < inputs; turn++) {
    // Buffers are unmapped between turns of the event loop.
    if (turn % 200 === 0) await setImmediate();
    let text = dice.pick(dice.chance(0.5) ? parser.seeds : pool);
    for (let left = dice.pick([1, 1, 2, 4]); left > 0; left--) text = mutate(dice, text, parser);
    if (!tryInput(parser, text)) continue;
    if (text.length < 1000) pool[Math.min(taken % 200, pool.length)] = text;
    taken++;
  }
  return taken;
}

/** Each word, many times over, at each of so many `places` in a good input. */
export function* longInputs({ seeds: [seed], words }, length, places) {
  const dice = new Dice(seed);
  const repeat = (word) => word.repeat(length / word.length);
  const nests = [repeat("a(") + repeat(" )"), repeat("[('a',") + repeat("    )]")];
  for (const run of [...[...words, "9", "a"].map(repeat), `${repeat("9")}x `, ...nests]) {
    for (const at of [0, ...times(places - 2, () => dice.between(1, seed.length)), seed.length]) {
      yield seed.slice(0, at) + run + seed.slice(at);
    }
  }
}
