/**
 * Checks a map against the truth, with none of the tracer's code: it edits one line of a `.td` file by a regular
 * expression, runs the generator, and has `diff` say which generated lines changed.
 */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "./command.js";
import { INCLUDE, MLIR_TBLGEN, trace } from "./tblgen.js";

const EDITS = [
  [/"([^"]*[a-z])"/, '"$1Edited"'],
  [/^(def \w+)/, "$1Edited"],
  [/:\$(\w+)/, ":$$$1Edited"],
  [/`(\w+)`/, "`$1_edited`"],
  [/`,`/, "`+`"],
  [/\b(let \w+ =) 1;/, "$1 0;"],
  [/, (\d+)([,>])/, (_, number, after) => `, ${Number(number) + 20}${after}`],
  [/^\s*let \w+ = .*;$/, ""],
  [/([[,] ?|^ +)[A-Z]\w+, ?/, "$1"],
  [/\b\w+(:\$\w+)/, "I16$1"],
  [/\b(\w+)(:\$\w+)/, "Optional<$1>$2"],
  [/^( {4,}.*?\b[a-z]{3,})/, "$1Edited"],
];

/** MLIR numbers its shared constraint functions in order of use, so one new constraint renumbers the others. */
const withoutNumbering = (text) => text.replace(/(__mlir_ods_local_\w+?)\d+\b/g, "$1");

/** The lines of the def or class around a line, by the layout that MLIR's sources keep. */
function findEnclosing(lines, line) {
  const opens = (text) => /^(def|class|defm|defvar|let)\b/.test(text);
  const next = lines.findIndex((text, index) => index >= line && opens(text));
  return [lines.slice(0, line).findLastIndex(opens) + 1, next < 0 ? lines.length : next];
}

/** Each item lists generated lines of which one must be blamed: a changed line, or the two around an insertion. */
function findChanges(folder, before, after) {
  writeFileSync(join(folder, "before"), withoutNumbering(before));
  writeFileSync(join(folder, "after"), withoutNumbering(after));
  const { stdout } = spawnSync("diff", ["before", "after"], { cwd: folder, encoding: "utf8", maxBuffer: 2 ** 28 });
  return [...stdout.matchAll(/^(\d+)(?:,(\d+))?([acd])/gm)].flatMap(([, from, to = from, kind]) =>
    kind === "a" ? [[+from, +from + 1]] : Array.from({ length: to - from + 1 }, (_, offset) => [+from + offset]),
  );
}

/** Whether a map blames a generated line on some of the lines of a source file. */
export function blameBy({ lines, records, causes }) {
  return (generated, path, [first, last]) => {
    const { record, causes: own = [] } = lines[generated - 1] ?? {};
    const places = [records[record] ?? [], ...own.map((index) => causes[index].steps)].flat();
    return places.some(({ file, line, lastLine }) => file === path && line <= last && first <= lastLine);
  };
}

/** Samples up to `count` edits that the generator accepts and that change its output, on a copy of one of MLIR's files. */
export function sampleEdits({ file, words, count }, seed) {
  const source = readFileSync(join(INCLUDE, "mlir", file), "utf8");
  const folder = scratchFolder({ [`mlir/${file}`]: source });
  const path = join(folder, "mlir", file);
  const command = [...words, "-I", folder, "-I", INCLUDE, path];
  const generate = () => spawnSync(MLIR_TBLGEN, command, { encoding: "utf8", maxBuffer: 2 ** 28 });
  const map = trace(command, { timeout: 3_600_000 });
  const before = generate().stdout;
  assert.equal(map.lines.map(({ text }) => `${text}\n`).join(""), before);

  const lines = source.split("\n");
  const candidates = lines.flatMap((text, index) =>
    EDITS.filter(([pattern]) => !/^(\s*\/\/|include|#)/.test(text) && pattern.test(text)).map(([pattern, to]) => ({
      line: index + 1,
      edited: text.replace(pattern, to),
    })),
  );
  const edits = [];
  for (let state = seed; edits.length < count && candidates.length > 0; ) {
    state = (state * 48271) % 2147483647;
    const [{ line, edited }] = candidates.splice(state % candidates.length, 1);
    writeFileSync(path, lines.with(line - 1, edited).join("\n"));
    const { status, stdout } = generate();
    const changes = status === 0 ? findChanges(folder, before, stdout) : [];
    if (changes.length > 0) edits.push({ file, path, line, edited, enclosing: findEnclosing(lines, line), changes });
  }
  return { map, edits };
}

/**
 * An edit is `explained` if every line that it changed is blamed on the edited line or its record. A pair of edits in
 * different records that change different lines is `confused` if the one is blamed for all that the other changed.
 */
export function judge(edits, blames) {
  const unblamed = ({ changes, path }, range) =>
    changes.filter((any) => !any.some((line) => blames(line, path, range)));
  const pairs = edits.flatMap((edit) => {
    const changed = new Set(edit.changes.flat());
    const isApart = (other) =>
      other.enclosing[0] !== edit.enclosing[0] && !other.changes.flat().some((line) => changed.has(line));
    return edits.filter(isApart).map((other) => [edit, other]);
  });
  const misses = edits
    .map((edit) => ({ ...edit, missed: unblamed(edit, edit.enclosing) }))
    .filter(({ missed }) => missed.length > 0);
  return {
    edits: edits.length,
    explained: edits.length - misses.length,
    pairs: pairs.length,
    confused: pairs.filter(([edit, other]) => unblamed(edit, [other.line, other.line]).length === 0).length,
    misses,
  };
}

export function passes(verdicts) {
  const total = (key) => verdicts.reduce((sum, verdict) => sum + verdict[key], 0);
  return total("explained") >= 0.95 * total("edits") && total("confused") < 0.05 * total("pairs");
}

export function describeVerdict({ edits, explained, pairs, confused, misses }) {
  const describeMiss = ({ file, line, edited, missed, changes }) =>
    `\n  ${file}:${line} ${edited.trim()}: ${missed.length} of ${changes.length} missed, from line ${missed[0][0]}`;
  return `${explained} of ${edits} edits explained, ${confused} of ${pairs} pairs confused${misses.map(describeMiss).join("")}`;
}
