/**
 * The manual is true: its links lead somewhere, its commands and programs run, and they print what it shows.
 *
 * A page's blocks run in order, in a folder that looks like a clone. A `js` block with no import goes on from the one
 * before it, and a comment after `console.log` is what that prints.
 */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, copyFileSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { marked } from "marked";
import { quote } from "shlex";
import { findOnPath, MAIN, ROOT, scratchFolder } from "./support/command.js";

const PAGES = ["README.md", "CHANGELOG.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter(
  (name) => name.endsWith(".md"),
);

/** What needs root, a GPU, a person or the reader's own project, or is a test or a benchmark itself. */
const NOT_RUN = /\b(sudo|npm|cuda|perf|bazel|ninja|MyPass)\b|\(gdb\)|bundle\.tar|^\.\/node |build[./]|train\.py/;

/** What a block may mention that not every machine has. */
const NEEDS = [
  [/\bdot -T/, () => findOnPath("dot")],
  [/\bclinfo\b/, () => findOnPath("clinfo")],
  [/\/mlir\//, () => existsSync("/usr/lib/llvm-22/include/mlir")],
  [/\bpython3 examples/, () => spawnSync("/usr/bin/python3", ["-c", "import pyopencl"]).status === 0],
];

const script = (...words) => `#!/bin/sh\nexec ${words.map(quote).join(" ")} "$@"\n`;
const HOST_PROGRAM = script(process.execPath, join(ROOT, "test/support/host-program.js"), "plain");
const PROGRAMS = {
  "bin/glasscl": script(process.execPath, MAIN),
  "bin/npx": script("env"),
  "bin/python3": script("/usr/bin/python3"),
  app: HOST_PROGRAM,
  "your-opencl-program": HOST_PROGRAM,
};

function openFolder() {
  const folder = scratchFolder({ ...PROGRAMS, "node_modules/.keep": "" });
  for (const name of Object.keys(PROGRAMS)) chmodSync(join(folder, name), 0o755);
  for (const name of ["examples", "bench", "dist"]) symlinkSync(join(ROOT, name), join(folder, name));
  for (const name of ["saxpy.cl", "saxpy.json"]) copyFileSync(join(ROOT, "examples", name), join(folder, name));
  symlinkSync(ROOT, join(folder, "node_modules/glasscl"));
  return folder;
}

function shell(cwd, text) {
  const env = { ...process.env, GLASSCL_VERIFY: "0", PATH: `${join(cwd, "bin")}:${process.env.PATH}` };
  return spawnSync("bash", ["-ec", `exec 2>&1\n${text}`], { cwd, env, encoding: "utf8", timeout: 3e5 });
}

function succeed(cwd, text) {
  const { status, stdout } = shell(cwd, text);
  assert.equal(status, 0, `${text}\n${stdout}`);
  return stdout;
}

/** What depends on the machine or the moment, and so need only be of the same kind. */
const VARYING = [
  [/^[\d.]+% .*/, "a row of a profile"],
  [/^[\da-f]+ {2}[a-z].*/, "an instruction"],
  [/[\d.]+ [nµm]?s\b|[\d.]+%/g, "a time"],
  [/\d+ lanes?( × \d+ \w+)*/g, "a block"],
  [/[\d,]+ (thread|sample|instruction|byte|test|more \w+?)s?\b/g, "a count"],
  [/program-\w{8}/g, "a name"],
  [/ \d+ \/ \d+ +(quick|tuned) code.*/, " a host's launch"],
  [/\s+/g, " "],
];
const settle = (line) => VARYING.reduce((text, [pattern, kind]) => text.replace(pattern, kind), line.trim());

/** Each line that is shown must be among those that are printed. `...` stands for any text. */
function assertShows(printed, shown) {
  const lines = printed.split("\n").map(settle);
  const isPrinted = ([start, end]) =>
    lines.some((line) => (end === undefined ? line === start : line.startsWith(start) && line.endsWith(end)));
  const missing = shown.filter((line) => !isPrinted(settle(line).split("...")));
  assert.deepEqual(missing, [], `it printed:\n${printed}\nwhich lacks:\n${missing.join("\n")}`);
}

const RUNNERS = {
  sh: (cwd, text) => succeed(cwd, text),
  console(cwd, text) {
    const lines = text.split("\n");
    const commands = lines.filter((line) => line.startsWith("$ ")).map((line) => line.slice(2));
    const shown = lines.filter((line) => !line.startsWith("$ "));
    assertShows(shell(cwd, commands.join("\n")).stdout, shown);
  },
  js(cwd, text) {
    writeFileSync(join(cwd, "example.mjs"), text);
    const shown = Array.from(text.matchAll(/console\.log\(.*; \/\/ (.*)/g), ([, comment]) => comment);
    assertShows(succeed(cwd, `${quote(process.execPath)} example.mjs`), shown);
  },
  json(cwd, text) {
    writeFileSync(join(cwd, "example.json"), text);
    succeed(cwd, "glasscl run example.json");
  },
};

function tokensOf(page, type) {
  const found = [];
  marked.walkTokens(marked.lexer(readFileSync(join(ROOT, page), "utf8")), (token) => {
    if (token.type === type) found.push(token);
  });
  return found;
}

function examplesOf(page) {
  const examples = [];
  for (const { lang, text } of tokensOf(page, "code")) {
    const earlier = lang === "js" && !text.startsWith("import ") && examples.findLast((each) => each.lang === "js");
    const lines = lang === "sh" && !text.includes("<<") ? text.split(/(?<!\\)\n/) : [text];
    const kept = lines.filter((line) => !NOT_RUN.test(line.replace(/ # .*/, ""))).join("\n");
    if (!kept || !(lang in RUNNERS) || (lang === "json" && !text.includes('"source"'))) continue;
    if (earlier) earlier.text += `\n${kept}`;
    else examples.push({ lang, text: kept });
  }
  return examples;
}

const anchorsOf = (page) =>
  tokensOf(page, "heading").map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

for (const page of PAGES) {
  test(`${page}: each link and each path of the repository leads somewhere`, () => {
    for (const { href } of [...tokensOf(page, "link"), ...tokensOf(page, "image")]) {
      if (href.startsWith("http")) continue;
      const [file, anchor] = href.split("#");
      const target = file ? join(dirname(page), file) : page;
      assert.ok(existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor)), href);
    }
    for (const { text } of tokensOf(page, "codespan"))
      if (/^(src|test|bench|examples|builtins|native|scripts)\/[\w./-]*$/.test(text))
        assert.ok(existsSync(join(ROOT, text)), text);
  });

  let cwd;
  for (const { lang, text } of examplesOf(page)) {
    const skip = NEEDS.some(([mention, isThere]) => mention.test(text) && !isThere()) && "it needs another program";
    test(`${page}: ${text.split("\n")[0]}`, { skip }, () => {
      cwd ??= openFolder();
      RUNNERS[lang](cwd, text);
    });
  }
}

test("the README lists every page", () => {
  const listed = tokensOf("README.md", "link").map(({ href }) => href);
  assert.deepEqual(
    PAGES.filter((page) => page !== "README.md" && !listed.includes(page)),
    [],
  );
});
