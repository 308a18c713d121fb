/** `glasscl tblgen` in a build: finding the command, a project's own generator, and `--debug`. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { glasscl, scratchFolder } from "./support/command.js";
import { FIXTURES, INCLUDE, MLIR_TBLGEN, PREFIX, tblgen, trace } from "./support/tblgen.js";

const SOURCES = { "my source/Shapes.td": readFileSync(join(FIXTURES, "Shapes.td")) };

describe("Ninja", () => {
  const cwd = scratchFolder(SOURCES);
  const folder = join(cwd, "build/lib");
  const commandFor = (backEnd, output) =>
    `cd ${folder} && ${MLIR_TBLGEN} ${backEnd} -I ${INCLUDE} '../../my source/Shapes.td' --write-if-changed -o ${output}`;
  before(() => {
    mkdirSync(folder, { recursive: true });
    const rules = `rule custom
  command = $COMMAND
build lib/Ops.h.inc: custom
  COMMAND = ${commandFor("-gen-op-decls", "Ops.h.inc")} && true
build lib/Ops.cpp.inc.tmp: custom || lib/Ops.h.inc
  COMMAND = ${commandFor("-gen-op-defs", "Ops.cpp.inc.tmp")}
build lib/Ops.cpp.inc: custom lib/Ops.cpp.inc.tmp
  COMMAND = cp lib/Ops.cpp.inc.tmp lib/Ops.cpp.inc
`;
    writeFileSync(join(cwd, "build/build.ninja"), rules);
    writeFileSync(join(cwd, "ninja.log"), execFileSync("ninja", ["-v", "-C", "build"], { cwd }));
  });

  test("a build folder and a log both give the exact command", () => {
    assert.equal(tblgen(["build/lib/Ops.h.inc"], { cwd }), `${commandFor("-gen-op-decls", "Ops.h.inc")}\n`);
    const expected = `${commandFor("-gen-op-defs", "Ops.cpp.inc.tmp")}\n`;
    assert.equal(tblgen(["build/lib/Ops.cpp.inc"], { cwd }), expected);
    assert.equal(tblgen(["--log", "ninja.log", "Ops.cpp.inc"], { cwd }), expected);
  });

  test("a question is answered about the built file, with a warning once that is stale", () => {
    const path = join(folder, "Ops.h.inc");
    const line =
      readFileSync(path, "utf8")
        .split("\n")
        .findIndex((text) => text.includes("countSides")) + 1;
    const ask = () => glasscl(["tblgen", path, "--why", String(line)], { cwd });
    const fresh = ask();
    assert.match(fresh.stdout, /extraClassDeclaration ← static int countSides/);
    assert.equal(fresh.stderr, "");
    appendFileSync(path, "// edited\n");
    assert.match(ask().stderr, /Ops.h.inc differs from what the generator prints now/);
    assert.match(readFileSync(path, "utf8"), /edited\n$/);
  });

  test("an unknown or unnamed file is an error that says so", () => {
    assert.match(glasscl(["tblgen", "build/lib/Other.inc"], { cwd }).stderr, /unknown target 'lib\/Other.inc'/);
    assert.match(glasscl(["tblgen", "Other.inc"], { cwd }).stderr, /not in a Ninja build folder/);
    assert.match(glasscl(["tblgen", "--log", "ninja.log"], { cwd }).stderr, /makes 2 such files; name one/);
  });
});

test("a log of bazel build -s gives the command of an action and of a genrule", () => {
  const cwd = scratchFolder({ ...SOURCES, "bazel-out/host/bin/.keep": "" });
  const tool = "bazel-out/host/bin/mlir-tblgen";
  symlinkSync(MLIR_TBLGEN, join(cwd, tool));
  const wordsFor = (backEnd, output) =>
    `${backEnd} "my source/Shapes.td" -I ${INCLUDE} -o bazel-out/k8-opt/bin/shapes/${output}`;
  const log = `INFO: Analyzed target //shapes:ops (0 packages loaded, 0 targets configured).
\x1b[34mSUBCOMMAND: \x1b[0m# //shapes:ops [action 'TdGenerate shapes/Ops.h.inc', configuration: 1f3c, execution platform: @@platforms//host:host]
(cd ${cwd} && \\
  exec env - \\
    PATH=/bin:/usr/bin \\
  ${tool} ${wordsFor("-gen-op-decls", "Ops.h.inc")})
# Configuration: 1f3c
Shapes.td:3:1: warning: this isn't a command
SUBCOMMAND: # //shapes:defs [action 'Executing genrule //shapes:defs']
(cd ${cwd} && \\
  exec env - \\
  /bin/bash -c 'source external/bazel_tools/tools/genrule/genrule-setup.sh; ${tool} ${wordsFor("-gen-op-defs", "Ops.cpp.inc")}')
INFO: Build completed successfully, 3 total actions
`;
  const path = join(scratchFolder({ "bazel.log": log.replaceAll("\n", "\r\n") }), "bazel.log");
  const expected = (...words) => `${join(cwd, tool)} ${wordsFor(...words).replaceAll('"', "'")}\n`;
  const action = tblgen(["--log", path, "bazel-bin/shapes/Ops.h.inc"]);
  assert.equal(action, `cd ${cwd} && env PATH=/bin:/usr/bin ${expected("-gen-op-decls", "Ops.h.inc")}`);
  assert.equal(tblgen(["--log", path, "Ops.cpp.inc"]), `cd ${cwd} && ${expected("-gen-op-defs", "Ops.cpp.inc")}`);
  assert.equal(trace(["--log", path, "Ops.cpp.inc", "--why", "GirthOp::print"]).records[0].name, "Shapes_GirthOp");
});

describe("a project's own generator", () => {
  const cwd = scratchFolder({
    "colours.td": "class Colour<int level> {\n  int shade = level;\n}\ndef red : Colour<3>;\ndef teal : Colour<7>;\n",
    "palette.td": 'class Palette;\ninclude "colours.td"\ndef palette : Palette;\n',
  });
  before(() => {
    const run = (tool, ...words) => execFileSync(join(PREFIX, "bin", tool), words, { cwd });
    const libraries = ["-lLLVMTableGen", "-lLLVMSupport", "-lLLVMDemangle"];
    const source = join(FIXTURES, "generator.cpp");
    run("clang++", "-g", "-std=c++17", `-I${INCLUDE}`, source, `-L${PREFIX}/lib`, ...libraries, "-o", "with-symbols");
    run("llvm-strip", "with-symbols", "-o", "stripped");
  });

  test("is traced like any other", () => {
    const { lines, causes } = trace(["--tool", "./stripped", "colours.td", "--why", "teal"], { cwd });
    const found = lines[0].causes
      .map((index) => causes[index])
      .map(({ field, value, steps }) => [field, value, steps.map(({ line }) => line)]);
    assert.deepEqual(found, [
      ["NAME", "teal", [5]],
      ["shade", "7", [5, 2]],
    ]);
  });

  test("that rejects any shorter input has its lines tied to records by name", () => {
    const { lines, records } = trace(["--tool", "./stripped", "palette.td"], { cwd });
    assert.deepEqual(
      lines.map(({ record }) => records[record].name),
      ["red", "teal"],
    );
  });

  for (const name of ["gdb", "lldb"]) {
    const debug = (tool) => glasscl(["tblgen", "--tool", tool, "colours.td", "--debug", "--debugger", name], { cwd });

    test(`${name} stops in the back end of a generator with symbols`, () => {
      const { stdout, stderr } = debug("./with-symbols");
      assert.doesNotMatch(stderr, /no debug symbols/);
      assert.match(stdout, /emitColours ?\(.*generator\.cpp:9/s);
    });

    test(`with ${name}, a stripped generator is said first to have none, and how to get them`, () => {
      const { stderr } = debug("./stripped");
      assert.match(stderr, /^\S+stripped has no debug symbols: it is stripped/);
      assert.match(stderr, /--host_compilation_mode=dbg, or --host_copt=-g.*LLVM_OPTIMIZED_TABLEGEN=OFF/s);
    });
  }
});
