/** `glasscl tblgen --why` and `--what`, on a dialect of our own and on those that MLIR and LLVM install. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { after, before, describe, test } from "node:test";
import { Tracer } from "../dist/tools/tblgen/tracer.js";
import { glasscl, scratchFolder } from "./support/command.js";
import { FIXTURES, INCLUDE, MLIR_TBLGEN, PREFIX, tblgen, trace } from "./support/tblgen.js";
import { blameBy, describeVerdict, judge, passes, sampleEdits } from "./support/tblgen-edits.js";

const SHAPES = join(FIXTURES, "Shapes.td");
const sourceAt = ({ file, line }) => readFileSync(file, "utf8").split("\n")[line - 1];
const open = (backEnd, input, tool = MLIR_TBLGEN) =>
  Tracer.open({ tool, arguments: [backEnd, "-I", INCLUDE, input], folder: process.cwd() });

/** Asserts that the line with `text` is made for `record`, and has a confirmed cause whose steps include `sources` in order. */
function assertCause(map, text, record, field, ...sources) {
  const line = map.lines.find((each) => each.text.includes(text));
  assert.match(map.records[line.record].name, new RegExp(`^${record}$`));
  const chains = line.causes
    .map((index) => map.causes[index])
    .filter((cause) => cause.field === field && cause.evidence === "confirmed")
    .map(({ steps }) => steps.map(sourceAt));
  const follows = (chain) =>
    sources.every((source) => chain.splice(0, chain.findIndex((each) => each.includes(source)) + 1).length);
  assert.ok(
    chains.some((chain) => chain[0].includes(sources[0]) && follows([...chain])),
    JSON.stringify(chains, null, 2),
  );
}

describe("the ways of a value", () => {
  let tracer;
  let map;
  before(async () => {
    tracer = await open("-gen-op-decls", SHAPES);
    map = await tracer.everything();
  });
  after(() => tracer[Symbol.dispose]());

  const WAYS = {
    "template arguments": ['"shapes.area_in', "Shapes_AreaOp", "opName", '<"area">', "what #", ": Op<", "opName ="],
    "a default argument": ['"shapes.area_in', "Shapes_AreaOp", "opName", '"metres"', "# unit"],
    "a named argument": ['"shapes.girth_in', "Shapes_GirthOp", "opName", '"inches"', "# unit"],
    "another record": ['"shapes.area_in', "Shapes_AreaOp", "opDialect", 'name = "shapes"', "Op<Shapes_Dialect"],
    "a defvar": ["namespace geometry", "Shapes_AreaOp", "cppNamespace", "defvar namespaceName", "= namespaceName"],
    "a let in a class": ["getRadius()", "Shapes_AreaOp", "arguments", "$radius"],
    "a let around a def": [
      "::llvm::LogicalResult verify();",
      "Shapes_GirthOp",
      "hasVerifier",
      "let hasVerifier = 1 in",
    ],
    "one line of a code block": ["countSides", "Shapes_GirthOp", "extraClassDeclaration", "countSides"],
    "other scripts": ["周长", "Shapes_GirthOp", "extraClassDeclaration", "周长"],
    "an element of a list": ["void getEffects(", "Shapes_AreaOp", "traits", "[Pure]"],
    "two defms": ["spin_right", "Shapes_TurnQuickRightOp", "opName", '<"spin">', "# stem", '"_right"'],
    "a let in a multiclass": [" fold(", "Shapes_TurnQuickRightOp", "hasFolder", "let hasFolder"],
    "a defm's name, under an if": ["Shear_if_wanted", "Shapes_ShearOp", "opName", '"_if_wanted"'],
    "a loop": ["mark_South", "Shapes_MarkSouthOp", "opName", "foreach corner", '"mark_" # corner'],
  };
  for (const [way, expected] of Object.entries(WAYS)) test(way, () => assertCause(map, ...expected));

  test("fixed text is said to be such", () => {
    assert.equal(map.lines.find(({ text }) => text.includes("do not edit")).kind, "fixed");
    const { kind, record, causes } = map.lines.find(({ text }) => text.includes("using Op::print;"));
    assert.deepEqual([kind, map.records[record].name, causes], ["record", "Shapes_AreaOp", []]);
  });

  test("a record among those of a defm is only inferred", () => {
    const evidenceOf = (sought) => map.lines.find(({ text }) => text.includes(sought)).evidence;
    assert.deepEqual([evidenceOf("spin_left"), evidenceOf("area_in")], ["inferred", "confirmed"]);
  });

  test("--what gives the lines of a field, of a record that others use, and of a class", async () => {
    const textsOf = async (...subject) =>
      (await tracer.what(...subject)).lines.flatMap(({ text }) => text.trim() || []);
    assert.deepEqual(await textsOf("Shapes_GirthOp", "hasVerifier"), ["::llvm::LogicalResult verify();"]);
    assert.equal((await textsOf("Shapes_Pair", "hasFolder")).filter((text) => text.includes(" fold(")).length, 1);
    const named = await textsOf("Shapes_Dialect", "name");
    assert.deepEqual(
      named,
      map.lines.filter(({ text }) => text.includes('"shapes.')).map(({ text }) => text.trim()),
    );
  });
});

const COMPLEX = "mlir/Dialect/Complex/IR/Complex";
const ARITH = "mlir/Dialect/Arith/IR/Arith";
const ASYNC_TYPES = "mlir/Dialect/Async/IR/AsyncTypes.td";

/** The back end, its input, and then the arguments of `assertCause`. */
const BACK_ENDS = [
  ["op-defs", `${ARITH}Ops.td`, '<< "overflow"', "Arith_AddIOp", "assemblyFormat", "`overflow`"],
  ["op-decls", `${COMPLEX}Ops.td`, '"complex.conj"', "ConjOp", "opName", '<"conj"'],
  ["attrdef-decls", `${COMPLEX}Attributes.td`, "getImag() const", "Complex_NumberAttr", "parameters", "$imag"],
  ["attrdef-defs", `${COMPLEX}Attributes.td`, "NumberAttr::getReal()", "Complex_NumberAttr", "parameters", "$real"],
  ["typedef-decls", ASYNC_TYPES, '"async.coro.id"', "Async_CoroIdType", "mnemonic", '"coro.id"'],
  ["typedef-defs", ASYNC_TYPES, "::getValueType()", "Async_ValueType", "parameters", "$valueType"],
  ["enum-decls", `${ARITH}Base.td`, "  sle = 3", "Arith_CmpIPredicateAttr", "enumerants", '<"sle", 3>'],
  [
    "enum-defs",
    `${ARITH}Base.td`,
    'return "to_nearest_away"',
    "Arith_RoundingModeAttr",
    "enumerants",
    '"to_nearest_away"',
  ],
  [
    "op-interface-decls",
    `${ARITH}OpsInterfaces.td`,
    "(*hasNoSignedWrap)",
    "ArithIntegerOverflowFlagsInterface",
    "methods",
    '"hasNoSignedWrap"',
  ],
  [
    "op-interface-defs",
    `${ARITH}OpsInterfaces.td`,
    "::getRoundingModeAttr()",
    "ArithRoundingModeInterface",
    "methods",
    '"getRoundingModeAttr"',
  ],
  [
    "rewriters",
    join(FIXTURES, "Patterns.td"),
    "isSmallValue",
    "anonymous_\\d+",
    "constraints",
    "def IsSmall",
    "(IsSmall $left)",
  ],
  ["rewriters", join(FIXTURES, "Patterns.td"), "struct DoubleNegation", "DoubleNegation", "NAME", "def DoubleNegation"],
  ["rewriters", join(FIXTURES, "Patterns.td"), '"arith.negf", 2', "DoubleNegation", "benefitDelta", "(addBenefit 0)"],
  ["intrinsic-enums", "llvm/IR/Intrinsics.td", "// llvm.acos ", "int_acos", "NAME", "def int_acos"],
];

for (const [backEnd, input, text, ...expected] of BACK_ENDS) {
  test(`-gen-${backEnd} on ${basename(input)}: ${text}`, async () => {
    const tool = input.startsWith("llvm/") ? join(PREFIX, "bin/llvm-tblgen") : MLIR_TBLGEN;
    const tracer = await open(`-gen-${backEnd}`, input.startsWith("/") ? input : join(INCLUDE, input), tool);
    try {
      assertCause(await tracer.why(tracer.lines.findIndex((line) => line.includes(text)) + 1), text, ...expected);
    } finally {
      tracer[Symbol.dispose]();
    }
  });
}

test("sampled edits change the lines that the map says, and blaming everything would fail", () => {
  const { map, edits } = sampleEdits(
    { file: "Dialect/Async/IR/AsyncTypes.td", words: ["-gen-typedef-decls"], count: 12 },
    7,
  );
  const verdict = judge(edits, blameBy(map));
  assert.equal(verdict.edits, 12);
  assert.ok(passes([verdict]), describeVerdict(verdict));
  assert.ok(!passes([judge(edits, () => true)]));
  assert.ok(!passes([judge(edits, () => false)]));
});

test("without a question, the output is the generator's own", () => {
  const words = ["-gen-op-decls", `-I${INCLUDE}`, SHAPES];
  assert.equal(tblgen(words), execFileSync(MLIR_TBLGEN, words, { encoding: "utf8" }));
});

test("the report follows a value through a file with CRLF and spaces in its path, and writes nothing", () => {
  const files = {
    "my dialect/Shapes.td": readFileSync(SHAPES, "utf8").replaceAll("\n", "\r\n"),
    "Main.td": 'include "Shapes.td"',
  };
  const [cwd, TMPDIR] = [scratchFolder(files), scratchFolder()];
  const words = ["-gen-op-decls", "-I", "my dialect", "-I", INCLUDE, "Main.td", "-o", "out.inc", "-d", "out.d"];
  const report = tblgen([...words, "--why", "shapes.area"], { cwd, env: { TMPDIR } });
  assert.match(report, /Made for Shapes_AreaOp \(confirmed/);
  assert.match(
    report,
    /opName ← "area"\n +confirmed.*\n +Shapes.td:31 +argument what of Shapes_Measure, in Shapes_AreaOp\n/,
  );
  assert.deepEqual([readdirSync(cwd).sort(), readdirSync(TMPDIR)], [["Main.td", "my dialect"], []]);
  for (const [name, text] of Object.entries(files)) assert.equal(readFileSync(join(cwd, name), "utf8"), text);
});

test("without --tool, a back end of llvm-tblgen runs on llvm-tblgen", () => {
  const cwd = scratchFolder({ "a.td": 'include "llvm/IR/Attributes.td"' });
  assert.match(trace(["-gen-attrs", "-I", INCLUDE, "a.td", "--why", "1"], { cwd }).command, /\/llvm-tblgen -gen-attrs/);
});

const SOUND = ["-gen-op-decls", "-I", INCLUDE, SHAPES];
const MISTAKES = [
  [
    ["-gen-op-decls", "broken.td", "--why", "1"],
    /^broken.td:2:9: error: Couldn't find class 'Absent'\ndef B : Absent;/,
  ],
  [["-gen-op-decls", "-I", "nowhere", SHAPES], /folder nowhere does not exist\n.*libmlir-22-dev.*\nnote: add -I /],
  [["--tool", "build/mlir-tblgen", ...SOUND], /cannot find build\/mlir-tblgen.*mlir-22-tools/],
  [["-gen-op-decls", "absent.td", "--why", "1"], /cannot find .*absent.td/],
  [[...SOUND, "--why", "99999"], /no line 99999: the output has [\d,]+ lines/],
  [[...SOUND, "--why", "no such text"], /no generated line contains "no such text"/],
  [[...SOUND, "--what", "AreaOp"], /no record or class AreaOp; did you mean Shapes_AreaOp/],
  [[...SOUND, "--what", "Shapes_AreaOp.colour"], /has no field colour; its fields are opDialect/],
  [["empty.td", "--html"], /empty.td defines nothing/],
  [["-gen-op-decls", "--html", "broken.td"], /--html needs a name that ends in .html/],
];

for (const [words, message] of MISTAKES) {
  test(`a mistake: ${message.source.slice(0, 40)}`, () => {
    const { status, stderr } = glasscl(["tblgen", ...words], {
      cwd: scratchFolder({ "empty.td": "", "broken.td": "def A;\ndef B : Absent;\n" }),
    });
    assert.match(stderr, message);
    assert.equal(status, 2);
  });
}
